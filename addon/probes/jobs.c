// Single microtasks. The queue is first-in first-out and counts what it has run, so the position of
// a job says exactly who queued it. Promise hooks add who subscribed, and announce each reaction.
#include "probes.h"
#include "scopes.h"

void lt_jobs_start(lt_tracer *tracer) {
  lt_microtasks *microtasks = &tracer->microtasks;
  microtasks->attributed = microtasks->running = microtasks->peeked = microtasks->queued_at = 0;
  // Nobody saw who queued what is there already.
  lt_jobs_attribute(tracer);
  lt_work *earlier = lt_work_queue_seek(&microtasks->queued, 0);
  if (earlier != nullptr) *earlier = (lt_work){.ticket = earlier->ticket};
}

LT_APART void lt_jobs_attribute_slowly(lt_tracer *tracer, uint64_t last_position) {
  lt_microtasks *microtasks = &tracer->microtasks;
  lt_work *entry = lt_work_queue_add(&microtasks->queued);
  if (entry == nullptr) return;
  *entry = (lt_work){.ticket = last_position,
                     .cause = lt_journal_slot(&tracer->journal, LT_SLOT_CURRENT),
                     .owner = (uint32_t)lt_journal_slot(&tracer->journal, LT_SLOT_OWNER),
                     .lineage = tracer->journal.strays.running,
                     .queued_at = microtasks->queued_at};
  microtasks->attributed = last_position;
  microtasks->queued_at = 0;
}

void lt_jobs_expect(lt_tracer *tracer, uint64_t now) {
  lt_jobs_attribute(tracer);
  tracer->microtasks.queued_at = now;
}

static lt_work queued_at_position(lt_tracer *tracer, uint64_t position) {
  const lt_work *entry = lt_work_queue_seek(&tracer->microtasks.queued, position);
  lt_work work = entry ? *entry : (lt_work){};
  if (work.kind == LT_KIND_UNKNOWN) work.kind = LT_KIND_MICROTASK;
  return work;
}

static void begin(lt_tracer *tracer, uint64_t position, const lt_work *work) {
  lt_journal_read_clock(&tracer->journal);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNSURE, false);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNANNOUNCED, false);
  tracer->microtasks.running = position;
  tracer->microtasks.queued_at = 0;
  lt_journal_begin_task(&tracer->journal, work);
}

void lt_jobs_run_unannounced(lt_tracer *tracer) {
  // What has been queued since the last task began may be this one's doing, or a silent one's.
  lt_journal_set_slot(&tracer->journal, LT_SLOT_CURRENT, 0);
  lt_jobs_attribute(tracer);
  lt_work work = queued_at_position(tracer, lt_jobs_position(tracer));
  begin(tracer, lt_jobs_position(tracer), &work);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNANNOUNCED, true);
  // The caller may be inside a private queue's drain.
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNSURE, true);
}

// A collection may come before the job begins, so the promise needs a reference.
static void hold_target(lt_tracer *tracer, v8_object promise) {
  napi_handle_scope scope;
  napi_ref *target = &tracer->microtasks.next_target;
  if (*target != nullptr) napi_delete_reference(tracer->env, *target);
  *target = nullptr;
  if (promise == 0 || napi_open_handle_scope(tracer->env, &scope) != napi_ok) return;
  napi_create_reference(tracer->env, lt_heap_handle(tracer->env, promise), 1, target);
  napi_close_handle_scope(tracer->env, scope);
}

napi_value lt_jobs_take_target(lt_tracer *tracer) {
  lt_microtasks *microtasks = &tracer->microtasks;
  napi_value promise = nullptr;
  if (microtasks->next_target == nullptr) return nullptr;
  if (microtasks->peeked == microtasks->running)
    napi_get_reference_value(tracer->env, microtasks->next_target, &promise);
  hold_target(tracer, 0);
  return promise;
}

// The job is read while the queue still holds it, since that keeps the pointer good.
LT_APART void lt_jobs_peek(lt_tracer *tracer, uint64_t position) {
  lt_microtasks *microtasks = &tracer->microtasks;
  if (microtasks->queue->size == 0) return;
  lt_job job = lt_heap_next_job(&tracer->heap, microtasks->queue);
  microtasks->peeked = position;
  microtasks->next.kind = LT_KIND_ADOPT;
  microtasks->next.function = 0;
  v8_object target = job.handler ? lt_names_handler(tracer, job.handler, &microtasks->next) : 0;
  hold_target(tracer, job.is_announced ? target : 0);
  if (job.is_announced) return;

  if (position > lt_jobs_position(tracer)) lt_jobs_attribute(tracer);
  lt_work work = queued_at_position(tracer, position);
  work.kind = microtasks->next.kind;
  work.function = microtasks->next.function;
  work.settler = work.cause;
  begin(tracer, position, &work);
  // Nothing will announce the job after it either.
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNANNOUNCED, true);
}

bool lt_jobs_run_reaction(lt_tracer *tracer, const lt_work *subscription, bool is_adoption,
                          bool is_direct) {
  lt_microtasks *microtasks = &tracer->microtasks;
  uint64_t position = lt_jobs_position(tracer);
  if (microtasks->running + 1 != position && tracer->journal.top->type == LT_TYPE_TASK &&
      microtasks->peeked != position)
    lt_journal_set_slot(&tracer->journal, LT_SLOT_CURRENT, 0);
  lt_jobs_attribute(tracer);

  lt_work work = queued_at_position(tracer, position);
  bool was_peeked = microtasks->peeked == position;
  work.kind = was_peeked ? microtasks->next.kind : LT_KIND_THEN;
  work.function = was_peeked ? microtasks->next.function : 0;
  work.promise = subscription->promise;
  bool begins_adoption = work.kind == LT_KIND_ADOPT;
  if (begins_adoption) {
    work.subscriber = work.settler = work.cause;
    work.site = subscription->site;
    work.asked_at = subscription->asked_at;
    if (work.cause == subscription->subscriber) work.act = subscription->act;
  } else {
    if (work.kind == LT_KIND_RACE && is_adoption) work.kind = LT_KIND_ADOPT;
    work.subscriber = subscription->subscriber;
    work.settler = work.cause == work.subscriber ? subscription->settler : work.cause;
    work.site = subscription->site;
    work.asked_at = subscription->asked_at;
    work.flags = subscription->flags;
    work.owner = subscription->owner;
    work.act = subscription->act;
  }
  if (work.kind == LT_KIND_ADOPT && work.site != 0 && !is_direct) work.flags |= LT_FLAG_INHERITED;
  begin(tracer, position, &work);
  return begins_adoption;
}

// No hook runs around a `queueMicrotask` callback, so a native job goes before and after it. They
// change no order, and drains do not count them.
static lt_tracer *count_marker() {
  lt_tracer *tracer = lt_this_tracer;
  if (tracer == nullptr) return nullptr;
  lt_microtasks_count_marker(tracer);
  return lt_tracer_follows_tasks(tracer) && LT_LOAD(tracer->microtasks.is_draining) ? tracer
                                                                                    : nullptr;
}

static void before_callback(void *) {
  lt_tracer *tracer = count_marker();
  if (tracer == nullptr) return;
  lt_jobs_attribute(tracer);
  lt_work work = queued_at_position(tracer, lt_jobs_position(tracer));
  // Another copy of looptrace may have put its own marker between this one and the callback.
  begin(tracer, lt_jobs_position(tracer) + 1 + work.foreign_markers, &work);
}

static void after_callback(void *) {
  lt_tracer *tracer = count_marker();
  if (tracer != nullptr) lt_jobs_peek(tracer, lt_jobs_position(tracer) + 1);
}

void lt_jobs_enqueue(lt_tracer *tracer, const v8_queue_methods *methods, napi_value function) {
  lt_microtasks *microtasks = &tracer->microtasks;
  v8_queue *queue = microtasks->queue;
  lt_work work = {.kind = LT_KIND_MICROTASK};
  lt_scopes_credit(tracer, &work);
  work.function = lt_names_microtask(tracer, function);
  lt_jobs_attribute(tracer);

  intptr_t size = queue->size;
  methods->enqueue_callback(queue, tracer->isolate, before_callback, nullptr);
  methods->enqueue_function(queue, tracer->isolate, function);
  methods->enqueue_callback(queue, tracer->isolate, after_callback, nullptr);
  work.foreign_markers = (uint32_t)(queue->size - size - 3) / 2;
  work.ticket = lt_jobs_last_position(microtasks);
  lt_work *entry = lt_work_queue_add(&microtasks->queued);
  if (entry == nullptr) return;
  *entry = work;
  microtasks->attributed = work.ticket;
}
