// For lib/hooks/. Those that run for every task take their numbers from the shared slots. A hook
// that could not be taken out may call at any time, so each checks that it is still wanted.

#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "glue.h"

static lt_tracer *tracer_of_tasks() {
  lt_tracer *tracer = lt_this_tracer;
  return lt_tracer_follows_tasks(tracer) ? tracer : nullptr;
}

static uint64_t slot(const lt_tracer *tracer, int index) {
  return lt_journal_slot(&tracer->journal, index);
}

#define HOOK(name)                                                                                 \
  LT_HOT static napi_value name([[maybe_unused]] napi_env env,                                     \
                                [[maybe_unused]] napi_callback_info info)

HOOK(begin_ticks) {
  lt_tracer *tracer = lt_this_tracer;
  if (tracer->is_recording) lt_ticks_begin_drain(tracer);
  return nullptr;
}

HOOK(settle) {
  if (lt_this_tracer->is_recording) lt_calls_settle(lt_this_tracer);
  return nullptr;
}

HOOK(queue_tick) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer != nullptr) lt_ticks_queue(tracer);
  return nullptr;
}

HOOK(run_tick) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer != nullptr) lt_ticks_run(tracer, argv[0]);
  return nullptr;
}

static void put_act(lt_tracer *tracer, lt_act act) {
  lt_journal_set_slot(&tracer->journal, LT_SLOT_SCOPE, act.scope);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_EXECUTOR, act.executor);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_VIA, act.via);
}

static lt_act act_in_slots(const lt_tracer *tracer) {
  return (lt_act){(uint32_t)slot(tracer, LT_SLOT_SCOPE), (uint32_t)slot(tracer, LT_SLOT_EXECUTOR),
                  (uint8_t)slot(tracer, LT_SLOT_VIA)};
}

static uint32_t top_flag(const lt_tracer *tracer, const lt_caller *caller) {
  bool is_users = lt_sites_origin(&tracer->journal.sites, caller->site) == LT_ORIGIN_USER;
  return caller->is_top && is_users ? LT_SITE_IS_TOP : 0;
}

// Leaves the packed site in FIRST, the act, and in PROMISE the number of one that is settled by
// hand.
HOOK(make_promise) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_caller caller = lt_names_caller(tracer);
  lt_act act;
  lt_journal_set_slot(&tracer->journal, LT_SLOT_PROMISE,
                      lt_scopes_make_promise(tracer, caller, &act));
  lt_journal_set_slot(&tracer->journal, LT_SLOT_FIRST,
                      caller.site | top_flag(tracer, &caller) |
                          (caller.is_rejecting ? LT_SITE_REJECTS : 0) |
                          (caller.is_entering ? LT_SITE_ENTERS : 0));
  lt_journal_set_slot(&tracer->journal, LT_SLOT_ASKED_AT, lt_scopes_asked_at(tracer, &caller));
  lt_journal_set_slot(&tracer->journal, LT_SLOT_PATH, lt_path_of(&caller));
  put_act(tracer, act);
  return nullptr;
}

// The promise and the act are in the slots.
HOOK(settle_at_once) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_journal_fact(&tracer->journal, (lt_fact){.relation = LT_RELATION_SETTLED,
                                              .object = slot(tracer, LT_SLOT_PROMISE),
                                              .act = act_in_slots(tracer)});
  return nullptr;
}

// Leaves the packed site in FIRST, the time in SECOND, the caller's entry in THIRD, and the act.
HOOK(subscribe) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_work work = {};
  lt_caller caller = lt_scopes_credit(tracer, &work);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_FIRST,
                      work.site | (uint32_t)work.flags << LT_SITE_BITS | top_flag(tracer, &caller));
  lt_journal_set_slot(&tracer->journal, LT_SLOT_SECOND, work.queued_at);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_THIRD, caller.entry);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_ASKED_AT, work.asked_at);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_PATH, lt_path_of(&caller));
  put_act(tracer, work.act);
  lt_jobs_expect(tracer, work.queued_at);
  return nullptr;
}

HOOK(expect_job) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer != nullptr) lt_jobs_expect(tracer, lt_clock_read(&tracer->journal.clock));
  return nullptr;
}

// Promise hooks also run for the private queue of a vm context.
static lt_tracer *tracer_of_job() {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr || !LT_LOAD(tracer->microtasks.is_draining)) return nullptr;
  return slot(tracer, LT_SLOT_UNSURE) && lt_microtasks_run_unseen(tracer) ? nullptr : tracer;
}

// Leaves the job's kind in SECOND. For one that begins an adoption, leaves a flag in FIRST and the
// job's cause in THIRD.
HOOK(run_reaction) {
  lt_tracer *tracer = tracer_of_job();
  if (tracer == nullptr) return nullptr;
  uint32_t packed = (uint32_t)slot(tracer, LT_SLOT_FIRST);
  lt_work subscription = {
      .site = (uint16_t)packed,
      .flags = (uint8_t)(packed >> LT_SITE_BITS),
      .subscriber = slot(tracer, LT_SLOT_SECOND),
      .settler = slot(tracer, LT_SLOT_THIRD),
      .owner = (uint32_t)slot(tracer, LT_SLOT_FOURTH),
      .promise = (uint32_t)slot(tracer, LT_SLOT_PROMISE),
      .asked_at = (uint16_t)slot(tracer, LT_SLOT_ASKED_AT),
      .act = act_in_slots(tracer),
  };
  if (lt_jobs_run_reaction(tracer, &subscription, packed & LT_SITE_IS_ADOPTION,
                           packed & LT_SITE_IS_TOP)) {
    lt_journal_set_slot(&tracer->journal, LT_SLOT_FIRST, LT_SITE_BEGINS_ADOPTION);
    lt_journal_set_slot(&tracer->journal, LT_SLOT_THIRD, tracer->journal.top->work.cause);
  }
  lt_journal_set_slot(&tracer->journal, LT_SLOT_SECOND, tracer->journal.top->work.kind);
  return lt_jobs_take_target(tracer);
}

HOOK(end_reaction) {
  lt_tracer *tracer = tracer_of_job();
  if (tracer != nullptr) lt_jobs_peek(tracer, lt_jobs_position(tracer) + 1);
  return nullptr;
}

static lt_work work_in_slots(const lt_tracer *tracer) {
  return (lt_work){.ticket = slot(tracer, LT_SLOT_FIRST),
                   .kind = (uint8_t)slot(tracer, LT_SLOT_SECOND),
                   .delay = (uint32_t)slot(tracer, LT_SLOT_THIRD),
                   .flags = (uint8_t)slot(tracer, LT_SLOT_FOURTH)};
}

// schedule(callback), with the async id, kind, delay and flags in the slots.
HOOK(schedule) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_work work = work_in_slots(tracer);
  work.function = lt_names_function(tracer, lt_heap_object(argv[0]));
  lt_sort sort = work.kind == LT_KIND_INTERVAL ? LT_SORT_INTERVAL : LT_SORT_TIMEOUT;
  lt_waiting_queue(tracer, &work, work.kind == LT_KIND_IMMEDIATE ? LT_SORT_IMMEDIATE : sort, 0);
  return nullptr;
}

HOOK(run_scheduled) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_work work = work_in_slots(tracer);
  lt_waiting_run_scheduled(tracer, &work, argv[0]);
  return nullptr;
}

HOOK(cancel) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer != nullptr) lt_waiting_cancel(tracer, slot(tracer, LT_SLOT_FIRST));
  return nullptr;
}

// The slots have the async id; the kind, with the sort in the next byte; the id of what triggered
// it; and for a socket that is reused, its id until now.
HOOK(begin_io) {
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  lt_work work = {.ticket = slot(tracer, LT_SLOT_FIRST),
                  .kind = (uint8_t)slot(tracer, LT_SLOT_SECOND)};
  lt_sort sort = (lt_sort)(slot(tracer, LT_SLOT_SECOND) >> 8);
  uint64_t old_ticket = slot(tracer, LT_SLOT_FOURTH);
  lt_waiting_queue(tracer, &work, sort, slot(tracer, LT_SLOT_THIRD));
  lt_census_expect(tracer, work.ticket, old_ticket);
  return nullptr;
}

// nameRequest(handler), with the request's async id in the slots.
HOOK(name_request) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  uint64_t ticket = slot(tracer, LT_SLOT_FIRST);
  uint16_t function = lt_names_completion(tracer, argv[0]);
  lt_work *work = lt_work_table_find(&tracer->waiting.table, ticket);
  if (work == nullptr || function == 0) return nullptr;
  work->function = function;
  lt_unfinished_describe(tracer, work, LT_SORT_NONE, 0, 0);
  return nullptr;
}

HOOK(site_of_function) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = tracer_of_tasks();
  uint16_t id = tracer ? lt_names_function(tracer, lt_heap_object(argv[0])) : 0;
  return id != 0 ? lt_site_object(env, tracer->journal.sites.by_id[id]) : nullptr;
}

HOOK(is_in_async_hook) {
  return lt_boolean(env, lt_names_is_in_async_hook(lt_this_tracer));
}

// hashStack(seed)
HOOK(hash_stack) {
  LT_ARGUMENTS(argv, 1);
  uint64_t hash = lt_names_hash_stack(lt_this_tracer, (uint64_t)lt_to_number(env, argv[0]) << 32);
  return lt_number(env, (double)(hash >> 11));
}

// note(kind, text, earlierId, earlierSite, earlierTime)
HOOK(note) {
  LT_ARGUMENTS(argv, 5);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  char text[LT_MAX_SITE_NAME];
  lt_mark here = {.text = text, .length = lt_names_text(env, argv[1], text, sizeof text)};
  lt_work earlier = {.cause = (uint64_t)lt_to_number(env, argv[2]),
                     .site = (uint16_t)(uint32_t)lt_to_number(env, argv[3]),
                     .queued_at = (uint64_t)lt_to_number(env, argv[4])};
  lt_calls_settle(tracer);
  here.site = lt_names_caller(tracer).site;
  lt_journal_read_clock(&tracer->journal);
  lt_journal_note(&tracer->journal, (lt_note)lt_to_number(env, argv[0]), &here, &earlier);
  return nullptr;
}

// noteRequest(note, text, idOfItsStart, status). Returns the id of the running callback or task.
HOOK(note_request) {
  LT_ARGUMENTS(argv, 4);
  lt_tracer *tracer = tracer_of_tasks();
  if (tracer == nullptr) return nullptr;
  char text[LT_MAX_SITE_FILE];
  lt_mark here = {.text = text, .flags = LT_FLAG_CONSOLE};
  here.length = lt_names_text(env, argv[1], text, sizeof text);
  lt_work start = {.kind = LT_KIND_HTTP,
                   .cause = (uint64_t)lt_to_number(env, argv[2]),
                   .delay = (uint32_t)lt_to_number(env, argv[3])};
  lt_calls_settle(tracer);
  lt_journal_read_clock(&tracer->journal);
  lt_journal_note(&tracer->journal, (lt_note)lt_to_number(env, argv[0]), &here, &start);
  return lt_number(env, (double)slot(tracer, LT_SLOT_CURRENT));
}

// learnJobs(handler, awaiter, generator), from inside the context that has queued the samples.
HOOK(learn_jobs) {
  LT_ARGUMENTS(argv, 3);
  lt_tracer *tracer = lt_this_tracer;
  const v8_queue *queue = v8.queue_of_context(v8.entered_context(tracer->isolate));
  return lt_boolean(env, lt_heap_learn_jobs(&tracer->heap, env, queue, argv));
}

bool lt_export_hooks(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("beginTicks", begin_ticks),
      LT_FUNCTION("settle", settle),
      LT_FUNCTION("queueTick", queue_tick),
      LT_FUNCTION("runTick", run_tick),
      LT_FUNCTION("subscribe", subscribe),
      LT_FUNCTION("makePromise", make_promise),
      LT_FUNCTION("settleAtOnce", settle_at_once),
      LT_FUNCTION("expectJob", expect_job),
      LT_FUNCTION("runReaction", run_reaction),
      LT_FUNCTION("endReaction", end_reaction),
      LT_FUNCTION("schedule", schedule),
      LT_FUNCTION("runScheduled", run_scheduled),
      LT_FUNCTION("cancel", cancel),
      LT_FUNCTION("beginIo", begin_io),
      LT_FUNCTION("note", note),
      LT_FUNCTION("noteRequest", note_request),
      LT_FUNCTION("learnJobs", learn_jobs),
      LT_FUNCTION("nameRequest", name_request),
      LT_FUNCTION("siteOfFunction", site_of_function),
      LT_FUNCTION("isInAsyncHook", is_in_async_hook),
      LT_FUNCTION("hashStack", hash_stack),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
