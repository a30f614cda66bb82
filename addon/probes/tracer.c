#include <stdlib.h>
#include <unistd.h>

#include "names.h"
#include "probes.h"

thread_local lt_tracer *lt_this_tracer;
_Atomic(v8_isolate *) lt_first_isolate;
lt_tracer *lt_first_tracer;

static void set_recording(lt_tracer *tracer, bool is_recording) {
  tracer->is_recording = is_recording;
  tracer->generation++;
  lt_journal_set_slot(&tracer->journal, LT_SLOT_RECORDING, is_recording);
}

static void start_probes(lt_tracer *tracer) {
  const v8_queue *queue = tracer->microtasks.queue;
  bool is_in_microtask = queue->methods->is_running(queue);
  lt_journal_reset(&tracer->journal, lt_phases_at_start(tracer), lt_phases_loop_count(tracer));
  lt_phases_start(tracer);
  lt_ticks_start(tracer, !is_in_microtask && *tracer->node.has_tick && lt_names_is_in_tick(tracer));
  lt_microtasks_start(tracer);
  lt_calls_start(tracer, is_in_microtask);
  lt_gc_start(tracer);
  set_recording(tracer, true);
}

static void stop_probes(lt_tracer *tracer) {
  lt_tracer_set_detail(tracer, LT_DETAIL_DRAINS);
  set_recording(tracer, false);
  lt_gc_stop(tracer);
  lt_calls_stop(tracer);
  lt_microtasks_stop(tracer);
  lt_phases_stop(tracer);
  lt_census_forget(tracer);
}

void lt_tracer_set_detail(lt_tracer *tracer, lt_detail detail) {
  bool followed_tasks = lt_tracer_follows_tasks(tracer);
  tracer->detail = detail;
  if (followed_tasks == lt_tracer_follows_tasks(tracer)) return;

  lt_headroom_resume_hook(tracer);
  lt_ticks_forget_queued(tracer);
  lt_work_queue_free(&tracer->microtasks.queued);
  lt_waiting_forget_all(tracer);
  lt_requests_decide(tracer);
  lt_census_forget(tracer);
  lt_calls_want_before(tracer, tracer->calls.is_batch && !followed_tasks);
  if (!followed_tasks) lt_jobs_start(tracer);
}

int lt_tracer_add_ring(lt_tracer *tracer, lt_ring *ring) {
  if (tracer->is_recording)
    lt_calls_settle(tracer);
  else
    start_probes(tracer);
  if (ring->mailbox != nullptr) lt_mail_init(tracer);
  lt_journal_read_clock(&tracer->journal);
  lt_watchdog_lock(tracer);
  lt_journal_add_ring(&tracer->journal, ring);
  lt_watchdog_unlock(tracer);

  int error = lt_watchdog_update(tracer);
  if (error != 0) lt_tracer_remove_ring(tracer, ring, LT_ENDING_STOPPED);
  return error;
}

static void close_ring(lt_tracer *tracer, lt_ring *ring, lt_how how, bool has_crashed) {
  lt_watchdog_lock(tracer);
  lt_watchdog_review(tracer);
  lt_tracer_note_progress(tracer, lt_clock_read(&tracer->journal.clock));
  lt_journal_remove_ring(&tracer->journal, ring);
  lt_watchdog_unlock(tracer);
  lt_ring_close(ring,
                &(lt_board_view){&tracer->journal.tally, how, LT_EVERY_OWNER, ring->wants_console},
                has_crashed);
}

void lt_tracer_remove_ring(lt_tracer *tracer, lt_ring *ring, lt_how how) {
  close_ring(tracer, ring, how, false);
  lt_watchdog_update(tracer);
  if (tracer->journal.rings == nullptr) stop_probes(tracer);
}

void lt_tracer_note_progress(lt_tracer *tracer, uint64_t now) {
  lt_queue queue = (lt_queue)lt_journal_slot(&tracer->journal, LT_SLOT_QUEUE);
  // The microtask that is running has not been counted yet; the tick has.
  uint64_t run = queue == LT_QUEUE_TICK ? lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN)
                                        : lt_microtasks_run(tracer) + 1;
  uint64_t start = LT_LOAD(tracer->progress.drain_start);
  uint64_t before = LT_LOAD(tracer->progress.run_before_drain);
  for (lt_ring *ring = tracer->journal.rings; ring != nullptr; ring = ring->next) {
    LT_STORE(ring->header->last_seen, now);
    LT_STORE(ring->header->open_drain_count,
             queue != LT_QUEUE_NONE && run > before ? run - before : 0);
    LT_STORE(ring->header->open_drain_start, start);
  }
}

napi_value lt_tracer_call_link(const lt_tracer *tracer, const char *name, size_t count,
                               const napi_value *arguments) {
  napi_env env = tracer->env;
  napi_value links, function, result;
  if (napi_get_reference_value(env, tracer->links, &links) == napi_ok &&
      napi_get_named_property(env, links, name, &function) == napi_ok &&
      napi_call_function(env, links, function, count, arguments, &result) == napi_ok)
    return result;
  napi_get_and_clear_last_exception(env, &result);
  return nullptr;
}

static void on_handle_closed(uv_handle_t *handle) {
  lt_tracer *tracer = handle->data;
  if (--tracer->open_handles > 0) return;
  napi_remove_async_cleanup_hook(tracer->cleanup);
  lt_sites_free(&tracer->journal.sites);
  lt_strays_free(&tracer->journal.strays);
  free(tracer);
}

// Node does not free the references of a thread that ends. Deleting nullptr does nothing.
static void delete_references(lt_tracer *tracer) {
  napi_delete_reference(tracer->env, tracer->links);
  napi_delete_reference(tracer->env, tracer->microtasks.next_target);
  napi_delete_reference(tracer->env, tracer->waiting.listener);
  for (int i = 0; i < LT_SAMPLE_COUNT; i++)
    napi_delete_reference(tracer->env, tracer->heap.sample_handlers[i]);
}

// A closing handle would keep the loop awake, so the handles stay, stopped, until this point.
static void on_environment_cleanup(napi_async_cleanup_hook_handle, void *data) {
  lt_tracer *tracer = data;
  lt_ending_conclude(tracer);
  // With no ending yet, it is a worker that was terminated.
  while (tracer->journal.rings != nullptr)
    lt_tracer_remove_ring(tracer, tracer->journal.rings, LT_ENDING_NONE);
  lt_microtasks_stop(tracer);
  lt_names_free(tracer);
  delete_references(tracer);
  lt_this_tracer = nullptr;
  atomic_compare_exchange_strong(&lt_first_isolate, &(v8_isolate *){tracer->isolate}, nullptr);
  tracer->open_handles += 1 + lt_mail_close(tracer, on_handle_closed);
  uv_close((uv_handle_t *)&tracer->waiting.notifier, on_handle_closed);
  tracer->open_handles += lt_phases_close(tracer, on_handle_closed);
}

static pid_t own_process;

// After `process.exit` or a fatal error, Node cleans up its workers but not the main thread. V8 is
// half gone by now, so the probes stay.
static void on_process_exit() {
  lt_tracer *tracer = lt_this_tracer;
  // A child of fork() has neither the rings nor the watchdog.
  if (tracer == nullptr || getpid() != own_process) return;
  lt_watchdog_stop(tracer, true);
  lt_ending_conclude(tracer);
  while (tracer->journal.rings != nullptr)
    close_ring(tracer, tracer->journal.rings, LT_ENDING_EXIT, tracer->has_uncaught_error);
}

static void watch_for_exit() {
  own_process = getpid();
  (void)atexit(on_process_exit);
}

lt_tracer *lt_tracer_new(napi_env env) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, watch_for_exit);
  lt_tracer *tracer = calloc(1, sizeof *tracer);
  if (tracer == nullptr) return nullptr;
  if (napi_get_uv_event_loop(env, &tracer->loop) != napi_ok ||
      napi_add_async_cleanup_hook(env, on_environment_cleanup, tracer, &tracer->cleanup) !=
          napi_ok) {
    free(tracer);
    return nullptr;
  }
  tracer->env = env;
  tracer->journal.tally.sites = &tracer->journal.sites;
  tracer->isolate = v8.current_isolate();
  if (atomic_compare_exchange_strong(&lt_first_isolate, &(v8_isolate *){}, tracer->isolate))
    lt_first_tracer = tracer;
  lt_microtasks_init(tracer);
  uv_timer_init(tracer->loop, &tracer->waiting.notifier);
  tracer->waiting.notifier.data = tracer;
  lt_phases_init(tracer);
  return lt_this_tracer = tracer;
}
