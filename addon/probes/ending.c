// How the thread ends. A signal or a crash leaves no word, and the lack of one says so.
#include <string.h>

#include "../record/encode.h"
#include "names.h"
#include "probes.h"

// By custom, a program that exits for a signal adds this to the signal's number.
enum { FIRST_CODE_OF_SIGNAL = 128 };

static_assert(sizeof((lt_ending *)nullptr)->site >=
                  3 * LT_MAX_VARINT + LT_MAX_SITE_NAME + LT_MAX_SITE_FILE,
              "an ending has room for any site");

static int32_t exit_code(const lt_tracer *tracer) {
  return *tracer->node.has_exit_code ? *tracer->node.exit_code : 0;
}

static void post(lt_tracer *tracer, lt_how how) {
  lt_ending *ending = &tracer->journal.tally.ending;
  ending->how = (uint8_t)how;
  ending->code = exit_code(tracer);
  // Node picks a code of its own if a listener threw.
  ending->has_code =
      how != LT_ENDING_LISTENER_ERROR && (how != LT_ENDING_ERROR || ending->code != 0);
  lt_tally_post_ending(&tracer->journal.tally);
}

static bool has_ended(const lt_tracer *tracer) {
  return tracer->journal.tally.ending.how != LT_ENDING_NONE;
}

// `purpose` names a function of the links, which gives the error's text and its message.
static void describe_error(lt_tracer *tracer, const char *purpose) {
  napi_env env = tracer->env;
  napi_value text, message;
  lt_ending *ending = &tracer->journal.tally.ending;
  napi_value result =
      lt_tracer_call_link(tracer, purpose, tracer->uncaught != nullptr, &tracer->uncaught);
  if (result == nullptr || napi_get_element(env, result, 0, &text) != napi_ok ||
      napi_get_element(env, result, 1, &message) != napi_ok)
    return;
  lt_names_text(env, text, ending->error, sizeof ending->error);
  lt_names_text(env, message, ending->message, sizeof ending->message);
}

void lt_ending_foresee(lt_tracer *tracer) {
  if (!has_ended(tracer) && !lt_headroom_is_low(tracer, LT_FRAME()))
    describe_error(tracer, "noteError");
}

void lt_ending_forget_error(lt_tracer *tracer) {
  lt_ending *ending = &tracer->journal.tally.ending;
  if (!has_ended(tracer)) ending->error[0] = ending->message[0] = '\0';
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
  // In a worker, it is by `process.exit` that Node ends the thread for an error.
  bool is_fatal = tracer->uncaught != nullptr && site == 0;
  int32_t code = exit_code(tracer);
  if (tracer->uncaught != nullptr)
    describe_error(tracer, is_fatal ? "describeFatalError" : "describeHandledError");
  else if (code != 0 && code < FIRST_CODE_OF_SIGNAL)
    describe_error(tracer, lt_names_is_in_rejection_listener(tracer) ? "describeRejection"
                                                                     : "describeRecentError");
  post(tracer, is_fatal ? LT_ENDING_ERROR : LT_ENDING_EXIT);
}

// An `exit` listener that throws also ends a thread that had finished.
void lt_ending_fail(lt_tracer *tracer) {
  if (has_ended(tracer) && tracer->journal.tally.ending.how != LT_ENDING_FINISHED) return;
  // In a worker, Node catches what a listener throws, so the handler was terminated.
  if (tracer->uncaught == nullptr && tracer->thread_id != 0) {
    lt_ending_forget_error(tracer);
    return;
  }
  if (!has_ended(tracer)) lt_census_take(tracer, 0);
  if (tracer->uncaught != nullptr) describe_error(tracer, "describeFatalError");
  post(tracer, tracer->uncaught != nullptr ? LT_ENDING_ERROR : LT_ENDING_LISTENER_ERROR);
}

void lt_ending_conclude(lt_tracer *tracer) {
  if (has_ended(tracer)) post(tracer, (lt_how)tracer->journal.tally.ending.how);
}
