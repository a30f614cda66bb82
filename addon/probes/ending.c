// How the thread ends. A signal or a crash leaves no word, and the lack of one says so.
#include <string.h>

#include "../record/encode.h"
#include "names.h"
#include "probes.h"

_Static_assert(sizeof((lt_ending *)NULL)->site >=
                   3 * LT_MAX_VARINT + LT_MAX_SITE_NAME + LT_MAX_SITE_FILE,
               "an ending has room for any site");

static void post(lt_tracer *tracer, lt_how how) {
  lt_ending *ending = &tracer->journal.tally.ending;
  ending->how = (uint8_t)how;
  ending->has_code = true;
  ending->code = *tracer->node.has_exit_code ? *tracer->node.exit_code : 0;
  lt_tally_post_ending(&tracer->journal.tally);
}

static bool has_ended(const lt_tracer *tracer) {
  return tracer->journal.tally.ending.how != LT_ENDING_NONE;
}

// Node is about to read the same to print the error.
static void describe_error(lt_tracer *tracer) {
  napi_env env = tracer->env;
  napi_value error = tracer->uncaught, text = NULL;
  napi_valuetype type;
  bool is_error = false;
  if (error == NULL || napi_typeof(env, error, &type) != napi_ok) return;
  napi_is_error(env, error, &is_error);
  napi_status status = napi_ok;
  if (is_error)
    status = napi_get_named_property(env, error, "stack", &text);
  else if (type != napi_object && type != napi_function && type != napi_symbol)
    status = napi_coerce_to_string(env, error, &text);
  if (status != napi_ok) {
    napi_get_and_clear_last_exception(env, &text);
    return;
  }
  lt_ending *ending = &tracer->journal.tally.ending;
  lt_names_text(env, text, ending->error, sizeof ending->error);
}

LT_RARELY void lt_ending_finish(lt_tracer *tracer) {
  if (has_ended(tracer)) return;
  lt_census_take(tracer, 0);
  post(tracer, LT_ENDING_FINISHED);
}

void lt_ending_exit(lt_tracer *tracer) {
  if (has_ended(tracer)) return;
  uint16_t site = lt_names_line(tracer);
  if (site != 0)
    lt_put_site_fields(tracer->journal.tally.ending.site, tracer->journal.sites.by_id[site]);
  describe_error(tracer);
  // In a worker, it is by `process.exit` that Node ends the thread for an error.
  post(tracer, tracer->uncaught != NULL && site == 0 ? LT_ENDING_ERROR : LT_ENDING_EXIT);
}

// An `exit` listener that throws also ends a thread that had finished.
void lt_ending_fail(lt_tracer *tracer) {
  if (has_ended(tracer) && tracer->journal.tally.ending.how != LT_ENDING_FINISHED) return;
  if (!has_ended(tracer)) lt_census_take(tracer, 0);
  describe_error(tracer);
  post(tracer, LT_ENDING_ERROR);
}

void lt_ending_conclude(lt_tracer *tracer) {
  lt_ending *ending = &tracer->journal.tally.ending;
  if (has_ended(tracer)) post(tracer, (lt_how)ending->how);
  // Node picks a code of its own if the error's listener threw.
  if (ending->how == LT_ENDING_ERROR && ending->code == 0) ending->has_code = false;
}
