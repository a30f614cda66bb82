// For lib/hooks/owners.js: whose work is running, and what of it still waits.
#include "../probes/probes.h"
#include "glue.h"

// setOwner(owner) holds until the running callback or task ends, or until the next call.
static napi_value set_owner(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return lt_number(env, 0);
  lt_calls_settle(tracer);
  lt_jobs_attribute(tracer);
  uint64_t previous = lt_journal_slot(&tracer->journal, LT_SLOT_OWNER);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_OWNER, (uint32_t)lt_to_number(env, argv[0]));
  return lt_number(env, (double)previous);
}

static napi_value work_object(napi_env env, const lt_work *work) {
  static const char *const keys[] = {"asyncId", "kind", "owner", "fn", "site", "delay", "flags"};
  const napi_value values[] = {
      lt_number(env, (double)work->ticket), lt_number(env, work->kind), lt_number(env, work->owner),
      lt_number(env, work->function),       lt_number(env, work->site), lt_number(env, work->delay),
      lt_number(env, work->flags),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

// waitingFor(owner): its timers, immediates and requests that have not run.
static napi_value waiting_for(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_tracer *tracer = lt_this_tracer;
  const lt_work_table *table = &tracer->pending.waiting;
  uint32_t owner = (uint32_t)lt_to_number(env, argv[0]);
  napi_value list;
  LT_CHECK(env, napi_create_array(env, &list));
  uint32_t count = 0;
  for (size_t i = 0; i < table->capacity; i++) {
    const lt_work *work = &table->slots[i];
    if (work->ticket == 0 || work->owner != owner || lt_kind_is_handle(work->kind)) continue;
    // A request that failed at once never calls back; then libuv has none.
    if (lt_kind_is_io(work->kind) && work->kind != LT_KIND_PROCESS && work->kind != LT_KIND_DNS &&
        tracer->loop->active_reqs.count == 0)
      continue;
    LT_CHECK(env, napi_set_element(env, list, count++, work_object(env, work)));
  }
  return list;
}

// onWorkDone(listener | null): called from the loop after work that has an owner has ended.
static napi_value on_work_done(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_pending *pending = &lt_this_tracer->pending;
  napi_valuetype type;
  LT_CHECK(env, napi_typeof(env, argv[0], &type));
  if (pending->listener != NULL) napi_delete_reference(env, pending->listener);
  pending->listener = NULL;
  uv_timer_stop(&pending->notifier);
  if (type == napi_function)
    LT_CHECK(env, napi_create_reference(env, argv[0], 1, &pending->listener));
  return NULL;
}

static napi_value live_site(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_sites *sites = &lt_this_tracer->journal.sites;
  uint32_t id = (uint32_t)lt_to_number(env, argv[0]);
  return id > 0 && id <= sites->count ? lt_site_object(env, sites->by_id[id]) : NULL;
}

bool lt_export_owners(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("setOwner", set_owner),
      LT_FUNCTION("waitingFor", waiting_for),
      LT_FUNCTION("onWorkDone", on_work_done),
      LT_FUNCTION("liveSite", live_site),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
