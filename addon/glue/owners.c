// For lib/hooks/owners.js: whose work is running, and what of it still waits.
#include <errno.h>
#include <stdlib.h>

#include "../probes/probes.h"
#include "glue.h"

static uint32_t swap_owner(lt_tracer *tracer, uint32_t owner) {
  if (!lt_tracer_follows_tasks(tracer)) return 0;
  lt_calls_settle(tracer);
  lt_jobs_attribute(tracer);
  uint32_t previous = (uint32_t)lt_journal_slot(&tracer->journal, LT_SLOT_OWNER);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_OWNER, owner);
  return previous;
}

// setOwner(owner) holds until the running callback or task ends, or until the next call.
static napi_value set_owner(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_number(env, swap_owner(lt_this_tracer, (uint32_t)lt_to_number(env, argv[0])));
}

// applyAs(owner, function, receiver, arguments). Being native, it is in no stack trace.
static napi_value apply_as(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 4);
  uint32_t count;
  LT_CHECK(env, napi_get_array_length(env, argv[3], &count));
  napi_value *arguments = calloc((size_t)count + 1, sizeof(napi_value));
  if (arguments == nullptr) return lt_throw_errno(env, ENOMEM);
  for (uint32_t i = 0; i < count; i++) napi_get_element(env, argv[3], i, &arguments[i]);

  lt_tracer *tracer = lt_this_tracer;
  uint32_t previous = swap_owner(tracer, (uint32_t)lt_to_number(env, argv[0]));
  napi_value context = v8.current_context(tracer->isolate);
  napi_value result = v8.call(argv[1], context, argv[2], (int)count, arguments);
  swap_owner(tracer, previous);
  free(arguments);
  return result;
}

static napi_value work_object(napi_env env, const lt_work *work) {
  static const char *const keys[] = {"asyncId", "kind",  "owner", "fn",      "site",
                                     "delay",   "flags", "runs",  "firstId", "lineage"};
  const napi_value values[] = {
      lt_number(env, (double)work->ticket),
      lt_number(env, work->kind),
      lt_number(env, work->owner),
      lt_number(env, work->function),
      lt_number(env, work->site),
      lt_number(env, work->delay),
      lt_number(env, work->flags),
      lt_number(env, (double)work->runs),
      lt_number(env, (double)work->first_run),
      lt_number(env, work->lineage),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

// endOwner(owner): from now on, its work is a stray.
static napi_value end_owner(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  uint32_t owner = (uint32_t)lt_to_number(env, argv[0]);
  return lt_strays_end_owner(&lt_this_tracer->journal.strays, owner) ? nullptr
                                                                     : lt_throw_errno(env, ENOMEM);
}

// takeStrays(): those that have run since the last call, if any.
static napi_value take_strays(napi_env env, napi_callback_info) {
  lt_work_table *seen = &lt_this_tracer->journal.strays.seen;
  if (seen->count == 0) return nullptr;
  napi_value list;
  LT_CHECK(env, napi_create_array(env, &list));
  uint32_t count = 0;
  for (size_t i = 0; i < seen->capacity; i++)
    if (seen->slots[i].ticket != 0)
      LT_CHECK(env, napi_set_element(env, list, count++, work_object(env, &seen->slots[i])));
  lt_work_table_free(seen);
  return list;
}

static bool holds_loop(const lt_tracer *tracer, const lt_work *work) {
  return work->group != 0 && lt_group_holds(lt_tally_key(&tracer->journal.tally, work->group));
}

// isWaiting(asyncId): whether that work still holds the loop.
static napi_value is_waiting(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_tracer *tracer = lt_this_tracer;
  const lt_work *work =
      lt_work_table_find(&tracer->waiting.table, (uint64_t)lt_to_number(env, argv[0]));
  return lt_boolean(env, work != nullptr && holds_loop(tracer, work));
}

// waitingFor(owner, withLoose): one by one, what the tally counts for it, or with -1 for anyone.
static napi_value waiting_for(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  bool with_loose = lt_to_boolean(env, argv[1]);
  lt_tracer *tracer = lt_this_tracer;
  lt_census_settle(tracer);
  const lt_work_table *table = &tracer->waiting.table;
  double owner = lt_to_number(env, argv[0]);
  napi_value list;
  LT_CHECK(env, napi_create_array(env, &list));
  uint32_t count = 0;
  for (const lt_work *work = table->slots; work < table->slots + table->capacity; work++)
    if (work->ticket != 0 && (owner < 0 || work->owner == owner) &&
        (with_loose ? work->group != 0 : holds_loop(tracer, work)))
      LT_CHECK(env, napi_set_element(env, list, count++, work_object(env, work)));
  return list;
}

// onWorkDone(listener | null): called from the loop after I/O, or an owner's work, has ended.
static napi_value on_work_done(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_waiting *waiting = &lt_this_tracer->waiting;
  napi_valuetype type;
  LT_CHECK(env, napi_typeof(env, argv[0], &type));
  if (waiting->listener != nullptr) napi_delete_reference(env, waiting->listener);
  waiting->listener = nullptr;
  uv_timer_stop(&waiting->notifier);
  if (type == napi_function)
    LT_CHECK(env, napi_create_reference(env, argv[0], 1, &waiting->listener));
  return nullptr;
}

static napi_value live_site(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_sites *sites = &lt_this_tracer->journal.sites;
  uint32_t id = (uint32_t)lt_to_number(env, argv[0]);
  return id > 0 && id <= sites->count ? lt_site_object(env, sites->by_id[id]) : nullptr;
}

bool lt_export_owners(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("setOwner", set_owner),     LT_FUNCTION("applyAs", apply_as),
      LT_FUNCTION("endOwner", end_owner),     LT_FUNCTION("takeStrays", take_strays),
      LT_FUNCTION("waitingFor", waiting_for), LT_FUNCTION("onWorkDone", on_work_done),
      LT_FUNCTION("liveSite", live_site),     LT_FUNCTION("isWaiting", is_waiting),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
