// What each probe offers to the others and to the glue. A function that does not read the clock
// records its event at the time of the journal's last reading.
#ifndef LT_PROBES_H
#define LT_PROBES_H

#include "tracer.h"

// phases.c: the boundaries between libuv's phases.
void lt_phases_init(lt_tracer *tracer);
void lt_phases_start(lt_tracer *tracer);
void lt_phases_stop(lt_tracer *tracer);
// Returns how many handles it closes, and so how often `on_close` will be called.
unsigned lt_phases_close(lt_tracer *tracer, uv_close_cb on_close);
// In the check phase: whether the running handle is the one for Node's immediates.
bool lt_phases_runs_immediates(const lt_tracer *tracer);
lt_phase lt_phases_at_start(const lt_tracer *tracer);
uint64_t lt_phases_loop_count(const lt_tracer *tracer);
// Corrects the phase at boundaries that have no probe. Call it when the loop is about to run
// JavaScript, with none on the stack.
void lt_phases_locate(lt_tracer *tracer, uintptr_t frame);
// Names the phase in which recording began, once JavaScript has returned to the loop.
void lt_phases_catch_up(lt_tracer *tracer);

// backtrace.c: the phase as the native stack shows it, or LT_PHASE_UNKNOWN. Pending and close are
// inlined into uv_run, so only their neighbours tell them apart.
lt_phase lt_backtrace_phase(bool *is_pending_or_close);
// uv__io_poll keeps 1024 events on its stack, so its callbacks run deeper than any other pass's.
enum { LT_POLL_FRAME_SIZE = 1024 * 12 };

// calls.c: calls from C++ into JavaScript.
void lt_calls_start(lt_tracer *tracer, bool is_in_microtask);
void lt_calls_stop(lt_tracer *tracer);
// From a probe: runs JavaScript of looptrace's own, which is left out of the trace.
void lt_calls_hide(lt_tracer *tracer, void (*action)(lt_tracer *));
void lt_calls_begin_callback(lt_tracer *tracer, lt_kind kind);
void lt_calls_end_callback(lt_tracer *tracer);
// Ends the open call and its spans.
void lt_calls_unwind(lt_tracer *tracer);
// The open call has returned, at the last reading of the clock or before.
void lt_calls_complete(lt_tracer *tracer);
// Outside the loop nothing may follow a call for long, and until a probe fires only the native
// stack tells a call's phase. Then it is worth having V8 report each end.
void lt_calls_hear_ends(lt_tracer *tracer, bool is_wanted);
void lt_calls_before_drain(lt_tracer *tracer);
void lt_calls_after_drains(lt_tracer *tracer);
// The microtask drain in which recording began has ended, inside a call or not.
void lt_calls_after_initial_drain(lt_tracer *tracer, bool is_in_call);
void lt_calls_uncaught(lt_tracer *tracer);
void lt_calls_want_before(lt_tracer *tracer, bool wanted);
void lt_calls_open_missing_span(lt_tracer *tracer);

// ticks.c
void lt_ticks_start(lt_tracer *tracer, bool is_in_tick);
void lt_ticks_begin_drain(lt_tracer *tracer);
// Returns the count of the drain that has just run out, or 0 if there is none.
uint64_t lt_ticks_take_drain(lt_tracer *tracer);
void lt_ticks_abort(lt_tracer *tracer);
// Sets the open drain aside while a microtask drain runs inside one of its ticks.
typedef struct {
  uint64_t count;
  uint32_t scope_depth;
} lt_suspended_ticks;
lt_suspended_ticks lt_ticks_suspend(lt_tracer *tracer);
void lt_ticks_resume(lt_tracer *tracer, lt_suspended_ticks drain);
void lt_ticks_queue(lt_tracer *tracer);
void lt_ticks_run(lt_tracer *tracer, napi_value function);
void lt_ticks_forget_queued(lt_tracer *tracer);

// microtasks.c: checkpoints and their drains.
void lt_microtasks_init(lt_tracer *tracer);
// `markers` is a counter in the memory that is shared with JavaScript.
void lt_microtasks_connect(lt_tracer *tracer, double *markers);
void lt_microtasks_start(lt_tracer *tracer);
void lt_microtasks_stop(lt_tracer *tracer);
uint64_t lt_microtasks_run(const lt_tracer *tracer);
// Whether any job is queued, other than Node's clean-up after a throw.
bool lt_microtasks_are_waiting(const lt_tracer *tracer);
// Whether the running code is a microtask of a drain that no probe sees.
bool lt_microtasks_run_unseen(const lt_tracer *tracer);
// The running job is one of looptrace's own, which drains do not count.
void lt_microtasks_count_marker(lt_tracer *tracer);

// jobs.c: single microtasks, and who queued them.
void lt_jobs_start(lt_tracer *tracer);
// Credits the jobs queued since the last call to the callback or task that is running.
void lt_jobs_attribute_slowly(lt_tracer *tracer, uint64_t last_position);
// The running code is about to queue a job, or may be.
void lt_jobs_expect(lt_tracer *tracer, uint64_t now);
void lt_jobs_enqueue(lt_tracer *tracer, const v8_queue_methods *methods, napi_value function);
// Looks at the job at the front of the queue, which has this position.
void lt_jobs_peek(lt_tracer *tracer, uint64_t position);
// Returns whether the job is the one that makes a promise follow another. `is_direct` says that
// no code lay between the subscription's line and V8.
bool lt_jobs_run_reaction(lt_tracer *tracer, const lt_work *subscription, bool is_adoption,
                          bool is_direct);
// The promise that the job which has just begun helps to settle, if it is plumbing.
napi_value lt_jobs_take_target(lt_tracer *tracer);
void lt_jobs_run_unannounced(lt_tracer *tracer);

// waiting.c: timers, immediates and I/O, from when they are queued until they run.
void lt_waiting_queue(lt_tracer *tracer, lt_work *work, lt_sort sort, uint64_t trigger);
// A zlib stream hands its next chunk to the thread pool.
void lt_waiting_queue_chunk(lt_tracer *tracer, uint64_t ticket);
void lt_waiting_cancel(lt_tracer *tracer, uint64_t ticket);
// Forgets the interval that ran last, if Node has not set it again.
void lt_waiting_end_interval(lt_tracer *tracer);
void lt_waiting_run_scheduled(lt_tracer *tracer, const lt_work *seen, napi_value function);
void lt_waiting_run_io(lt_tracer *tracer, uint64_t ticket);
// The open callback began before anyone followed tasks, and turns out to be of this kind.
void lt_waiting_adopt_running(lt_tracer *tracer, lt_kind kind);
// The same for a handle that was open by then.
void lt_waiting_adopt_handle(lt_tracer *tracer, uint64_t ticket, lt_kind kind);
void lt_waiting_forget_all(lt_tracer *tracer);

// requests.c
void lt_requests_begin(lt_tracer *tracer, lt_work *work, lt_sort sort);
// Finds out whether the latest is under way. Call it before the loop goes on.
void lt_requests_decide(lt_tracer *tracer);

// unfinished.c: which of that work the tally counts, and as what.
void lt_unfinished_list(lt_tracer *tracer, lt_work *work, lt_sort sort, uint16_t label);
void lt_unfinished_unlist(lt_tracer *tracer, lt_work *work);
// The bits of `mask` in its state become those of `state`.
void lt_unfinished_set_state(lt_tracer *tracer, lt_work *work, unsigned mask, unsigned state);
// Takes up the work's function, and each of these that is not 0.
void lt_unfinished_describe(lt_tracer *tracer, lt_work *work, lt_sort sort, uint16_t label,
                            uint32_t amount);
// Takes note of the facts that say that a timer or a handle has changed.
void lt_unfinished_hear(lt_tracer *tracer, const lt_fact *fact);

// census.c: what libuv and Node say is holding the loop.
// The work's handle is about to be made, or has been made already for the work with `old_ticket`.
void lt_census_expect(lt_tracer *tracer, uint64_t ticket, uint64_t old_ticket);
// Finds the handles that have been made since. Call it before the loop goes on, and may free any.
void lt_census_pair(lt_tracer *tracer);
// Takes out of the tally what the hooks announced, and then came to nothing.
void lt_census_settle(lt_tracer *tracer);
void lt_census_before_sleep(lt_tracer *tracer);
// Node counts a timer until its callback has returned.
void lt_census_take(lt_tracer *tracer, unsigned running_timers);
// Also empties the tally.
void lt_census_forget(lt_tracer *tracer);

// ending.c. The first ending stands.
void lt_ending_finish(lt_tracer *tracer);
void lt_ending_exit(lt_tracer *tracer);
// Notes an uncaught error before its listeners run, since nothing can be asked once one throws.
void lt_ending_foresee(lt_tracer *tracer);
void lt_ending_forget_error(lt_tracer *tracer);
void lt_ending_fail(lt_tracer *tracer);
// The thread is going, so its exit code will not change again.
void lt_ending_conclude(lt_tracer *tracer);

// headroom.c: hooks on a stack that is nearly full. V8 wants 40 KiB of it to compile a function.
enum { LT_HEADROOM = 64 * 1024 };
// C++ is calling JavaScript from `frame`, where the stack is low.
void lt_headroom_pause_hook(lt_tracer *tracer, uintptr_t frame);
void lt_headroom_resume_hook(lt_tracer *tracer);
void lt_headroom_resume_if_unwound(lt_tracer *tracer);
// V8 reports an overflow in a promise hook as an uncaught error, and then goes on.
bool lt_headroom_is_hook_overflow(lt_tracer *tracer, napi_value error);

// gc.c
void lt_gc_start(lt_tracer *tracer);
void lt_gc_stop(lt_tracer *tracer);
v8_heap_statistics lt_gc_heap(const lt_tracer *tracer);

// samples.c: where a long turn spends its time.
// On the watchdog's thread. Returns when it wants to look again.
uint64_t lt_samples_look(lt_tracer *tracer, uint64_t now);
// A collection also keeps an interrupt waiting.
void lt_samples_pause(lt_tracer *tracer);
void lt_samples_excuse(lt_tracer *tracer, uint64_t start, uint64_t end);
// A watchdog that wakes very late suggests that the process was suspended.
void lt_samples_overslept(lt_tracer *tracer, uint64_t due, uint64_t now);
// Runs JavaScript.
void lt_samples_map(lt_tracer *tracer);

// mail.c: requests from other processes.
void lt_mail_init(lt_tracer *tracer);
// As `lt_phases_close`.
unsigned lt_mail_close(lt_tracer *tracer, uv_close_cb on_close);
// On the watchdog's thread. Returns by when it must look again.
uint64_t lt_mail_look(lt_tracer *tracer, uint64_t now);

// stalls.c. On the loop's thread: a drain begins, and `run_before` tasks of its queue have run.
void lt_stalls_note_drain(lt_tracer *tracer, uint64_t run_before);

// watchdog.c. The lock guards the list of rings and their headers.
// Starts, changes or stops the thread, as the rings need. Returns 0 or a libuv error.
int lt_watchdog_update(lt_tracer *tracer);
void lt_watchdog_wake(lt_tracer *tracer);
void lt_watchdog_stop(lt_tracer *tracer, bool is_exiting);
// Withdraws the report of a start-up that has finished. The caller holds the lock.
void lt_watchdog_review(lt_tracer *tracer);
void lt_watchdog_lock(lt_tracer *tracer);
void lt_watchdog_unlock(lt_tracer *tracer);

// Whether V8's innermost call, or the one around a new call, is the open one or lies inside it.
static inline bool lt_calls_is_within(const lt_calls *calls, uintptr_t scope) {
  return scope - 1 < calls->scope;
}

static inline bool lt_calls_has_returned(const lt_calls *calls) {
  return LT_LOAD(calls->is_open) && !lt_calls_is_within(calls, lt_v8_innermost_call(&calls->in_v8));
}

// JavaScript is about to run.
static inline void lt_watchdog_rouse(lt_tracer *tracer) {
  if (LT_LOAD(tracer->progress.is_parked)) lt_watchdog_wake(tracer);
}

static inline bool lt_headroom_is_low(const lt_tracer *tracer, uintptr_t frame) {
  return frame <
         lt_v8_stack_limit(tracer->isolate) + (uintptr_t)tracer->headroom.lent + LT_HEADROOM;
}

// The position of the job that runs, while the queue drains.
static inline uint64_t lt_jobs_position(const lt_tracer *tracer) {
  return (uint64_t)tracer->microtasks.queue->finished + 1;
}

static inline uint64_t lt_jobs_last_position(const lt_microtasks *microtasks) {
  return (uint64_t)(microtasks->queue->finished + microtasks->queue->size) +
         LT_LOAD(microtasks->is_draining);
}

// Call it before the running callback, task or owner changes.
static inline void lt_jobs_attribute(lt_tracer *tracer) {
  if (!lt_tracer_follows_tasks(tracer)) return;
  if (tracer->headroom.is_paused) lt_headroom_resume_if_unwound(tracer);
  if (tracer->requests.undecided != 0) lt_requests_decide(tracer);
  if (tracer->census.expected_count != 0) lt_census_pair(tracer);
  uint64_t last = lt_jobs_last_position(&tracer->microtasks);
  if (last > tracer->microtasks.attributed) lt_jobs_attribute_slowly(tracer, last);
}

// JavaScript is calling the addon. Makes sure that the span that it runs in is open.
static inline void lt_calls_settle(lt_tracer *tracer) {
  lt_type type = tracer->journal.top->type;
  if (type == LT_TYPE_CALLBACK) return;
  if (type == LT_TYPE_PHASE ||
      (lt_tracer_follows_tasks(tracer) &&
       (type != LT_TYPE_TASK || (tracer->journal.top[-1].type == LT_TYPE_MICROTASKS &&
                                 tracer->microtasks.running != lt_jobs_position(tracer)))))
    lt_calls_open_missing_span(tracer);
}

#endif
