// All that one thread's probes know. It lives as long as the thread's Node environment.
// Any probe may read any field, but only the file named above a struct writes it. The states are
// listed in docs/architecture.md.
#ifndef LT_TRACER_H
#define LT_TRACER_H

#include <uv.h>

#include "../record/journal.h"
#include "../record/work_queue.h"
#include "../record/work_table.h"
#include "../runtime/v8_heap.h"

// Pointers to numbers in the memory that Node's C++ shares with its JavaScript. No API gives these.
// calls.c changes the count of `before` hooks, and headroom.c that of `init` hooks.
typedef struct {
  const uint32_t *stacked_scopes, *lazy_scopes; // see lt_tracer_scope_depth
  uint32_t *init_hooks, *before_hooks;          // how many async hooks want each call
  const double *async_id; // of the resource whose callback runs; 0 between timers
  const double *last_async_id;
  const uint8_t *has_tick, *has_rejection;
  const double *loop_start, *loop_exit; // negative until then
  const uint32_t *timers, *immediates;  // how many are referenced
  const int32_t *has_exit_code, *exit_code;
} lt_node_state;

// Written by phases.c.
typedef struct {
  uv_timer_t timers_begin, timers_end;
  uv_idle_t idle_begin, idle_end;
  uv_prepare_t prepare_end;
  uv_check_t check_begin, check_end;
  uintptr_t loop_frame; // the stack's depth just below uv_run
  uint64_t idle_time;   // of all polls before this one
  bool is_in_step; // the probes have seen every pass since the last poll, and the loop is running
  bool may_sleep;  // in this poll
  bool needs_backtrace;     // no probe will tell where this pass ends
  bool is_pending_or_close; // the phase is unknown, but the backtrace leaves only these two
  bool is_before_loop;      // this timers pass is the one that precedes the first iteration
} lt_phases;

// Written by calls.c.
typedef struct {
  _Atomic bool is_open; // Node has called into JavaScript, and no probe has seen the call return
  bool is_batch;        // the call runs several timers or immediates, with drains between
  bool is_scoped;       // it is a callback in Node's sense, and not a bare call
  bool will_resume;     // a timer threw, so Node calls again for the rest
  bool wants_before;    // looptrace is counted among Node's `before` hooks
  uintptr_t scope;      // V8's, of the open call
  lt_v8_calls in_v8;
} lt_calls;

// lib/hooks/ticks.js reads it, and writes LT_TICKS_EXHAUSTED.
typedef enum { LT_TICKS_IDLE, LT_TICKS_RUNNING, LT_TICKS_EXHAUSTED } lt_tick_state;

// Written by ticks.c.
typedef struct {
  uint64_t run_before;  // how many ticks had run when the open drain began
  uint32_t scope_depth; // how many async scopes were open then
  bool is_draining;
  lt_work_queue queued;
} lt_ticks;

// Written by microtasks.c, down to `run_before`.
typedef struct {
  v8_queue *queue;
  const v8_queue_methods *original;
  _Atomic bool is_draining;
  bool is_initial_drain; // the drain began before recording did
  bool has_drained_hook; // V8's hook for the end of that drain is installed
  double *markers;       // how many of the finished microtasks were looptrace's
  uint64_t run_before;   // how many microtasks had run when the open drain began
  // Written by jobs.c, at `tasks` detail. A position counts jobs from the queue's creation.
  lt_work_queue queued;
  uint64_t attributed; // the last position whose cause is known
  uint64_t queued_at;  // of the jobs after it
  uint64_t running;    // the position of the open task
  uint64_t peeked;     // the position that `next` describes
  lt_work next;
  napi_ref next_target; // the promise that it helps to settle, if it is plumbing
  uint64_t clean_up;    // the position of a job that Node's timers put in the empty queue
} lt_microtasks;

// Written by waiting.c.
typedef struct {
  lt_work_table table;
  size_t io_count;
  lt_work last_request;
  uint64_t repeating; // the interval that ran last, unless it has been set again
  uv_timer_t notifier;
  napi_ref listener; // told when work that an owner may wait for is over
} lt_waiting;

// Written by requests.c.
typedef struct {
  uint64_t undecided;    // one that may turn out to be synchronous, or to fail at once,
  unsigned count_before; // and how many libuv had when it was made
} lt_requests;

// Written by census.c.
typedef struct {
  lt_work_table tickets;            // by a handle's address: `cause` has its ticket
  uint64_t expected[LT_SORT_COUNT]; // the latest of each sort, until its handle is found
  unsigned expected_count;
  const void *newest; // the end of libuv's list of handles, when new ones were last looked for
  // The last walk of that list: its length, its end, and how many handles then held the loop.
  uint64_t number;
  unsigned walked, active;
  const void *last_walked;
  uint64_t debt_if_changed, debt_if_same;
  uint32_t unseen[LT_SORT_COUNT]; // what holds the loop and is in no table
} lt_census;

// Written by headroom.c.
typedef struct {
  bool is_paused; // the async hook is off, because the stack is nearly full
  intptr_t lent;  // by how many bytes V8's stack limit has been lowered meanwhile
} lt_headroom;

enum {
  LT_MAX_SCOPES = 32,
  LT_MAX_EXECUTORS = 8,
  LT_REMEMBERED_PATHS = 8,
  LT_REMEMBERED_RELAYS = 4
};

typedef struct {
  uint32_t relay, id;
} lt_relay;

typedef struct {
  uint64_t step;
  uint32_t id;
  bool is_batch;
  unsigned path_count, relay_count;
  uint32_t paths[LT_REMEMBERED_PATHS];
  lt_relay relays[LT_REMEMBERED_RELAYS];
} lt_open_scope;

enum { LT_EVENT_FAILS = 1, LT_EVENT_MAY_RESOLVE, LT_EVENT_RESOLVES };

typedef struct {
  uint64_t step;
  uint32_t promise, holders;
  uint16_t site, path; // where the promise was made
  uint16_t event;      // the name of the event that settles it, as far as can be told
  uint8_t event_rank;  // how far that is; one of the above
} lt_executor;

// Written by scopes.c.
typedef struct {
  uint32_t last_id;
  unsigned depth;
  lt_open_scope open[LT_MAX_SCOPES];       // the first stands for the callback or task itself
  lt_executor executors[LT_MAX_EXECUTORS]; // by depth, the latest promise that was made there
} lt_scopes;

// Written by stalls.c on the loop's thread, and read on the watchdog's.
typedef struct {
  _Atomic uint64_t turn;                            // the latest turn in which a drain began
  _Atomic uint64_t ticks_before, microtasks_before; // how many had run before its first drain
  _Atomic uint64_t drain_start;                     // when the latest drain began
  _Atomic uint64_t run_before_drain;                // how many tasks of its queue had run by then
  _Atomic bool is_parked; // the watchdog sleeps until it is woken; it sets this itself
} lt_progress;

enum { LT_UNMAPPED_SITES = 64 };

// Written by samples.c.
typedef struct {
  uint64_t watched_turn, next_due, retries; // the watchdog's own
  uint64_t asked_turn, asked_at;            // the watchdog's, until it sets `is_asked`
  _Atomic bool is_asked;
  int clock;                     // of the loop thread's processor time,
  _Atomic uint64_t used_by_then; // and its reading just after the request, or 0
  uint64_t noted_at;
  long sleeps;      // of the loop's thread, by the latest sample
  bool was_prompt;  // the turn's latest answer that was not preempted
  uint64_t excused; // how much of the wait for the answer has gone on collections
  uint64_t excused_work, used_by_pause; // the same in processor time, and when the latest began
  uint64_t suspended_at;                // the watchdog's, until it sets `resumed_at`
  _Atomic uint64_t resumed_at;
  _Atomic bool was_blank;        // the latest sample had no frame
  _Atomic uint64_t loading_turn; // it comes before the loop, and needs no more samples
  uint64_t turn;                 // of the latest sample
  unsigned site_count;
  unsigned slow_site_count; // so many of them are from turns that proved slow
  uint16_t unmapped[LT_UNMAPPED_SITES];
} lt_samples;

typedef struct lt_names lt_names;
typedef struct lt_watchdog lt_watchdog;

typedef struct {
  lt_journal journal;
  bool is_recording;
  lt_detail detail; // of the probes: the highest that anyone needs
  uint32_t generation;
  lt_node_state node;
  lt_calls calls;
  lt_ticks ticks;
  lt_microtasks microtasks;
  lt_phases phases;
  lt_waiting waiting;
  lt_requests requests;
  lt_census census;
  lt_headroom headroom;
  uint64_t gc_start;       // of the latest pause; written by gc.c
  bool has_uncaught_error; // Node is reporting one, or is about to exit for it
  napi_value uncaught;     // that error, for as long as Node's handler of it runs

  lt_progress progress;
  lt_watchdog *watchdog;
  uv_async_t doorbell; // see mail.c

  napi_env env;
  napi_ref links; // keeps alive the memory that is shared with JavaScript
  v8_isolate *isolate;
  uv_loop_t *loop;
  lt_heap heap;
  lt_names *names;
  uint32_t thread_id;
  napi_async_cleanup_hook_handle cleanup;
  unsigned open_handles;
  lt_scopes scopes;
  lt_samples samples;
} lt_tracer;

// V8's call and checkpoint hooks carry no data, so the thread has to find its tracer.
extern thread_local lt_tracer *lt_this_tracer;

// A shared library's thread-local storage takes a call to reach, so one thread goes without.
extern _Atomic(v8_isolate *) lt_first_isolate;
extern lt_tracer *lt_first_tracer;

static inline lt_tracer *lt_tracer_of(const v8_isolate *isolate) {
  return __builtin_expect(isolate == LT_LOAD(lt_first_isolate), true) ? lt_first_tracer
                                                                      : lt_this_tracer;
}

lt_tracer *lt_tracer_new(napi_env env);

// Starts the probes if need be. Returns 0 or a libuv error, in which case the ring is closed.
int lt_tracer_add_ring(lt_tracer *tracer, lt_ring *ring);
// Closes the ring, and stops the probes after the last one. `how` is for a thread with no ending
// yet.
void lt_tracer_remove_ring(lt_tracer *tracer, lt_ring *ring, lt_how how);
void lt_tracer_set_detail(lt_tracer *tracer, lt_detail detail);

// Tells every ring's header that the thread still exists, and how far the open drain has come. It
// may be called from the watchdog's thread; the caller holds the watchdog's lock.
void lt_tracer_note_progress(lt_tracer *tracer, uint64_t now);

// Calls a function of the links. Returns nullptr, and leaves no exception, if that fails.
napi_value lt_tracer_call_link(const lt_tracer *tracer, const char *name, size_t count,
                               const napi_value *arguments);

// Whether JavaScript is still running in that turn. It may be asked on the watchdog's thread.
static inline bool lt_tracer_is_in_turn(const lt_tracer *tracer, uint64_t turn) {
  return LT_LOAD(tracer->journal.turn_start) == turn &&
         ((LT_LOAD(tracer->calls.is_open) && lt_v8_innermost_call(&tracer->calls.in_v8) != 0) ||
          LT_LOAD(tracer->microtasks.is_draining));
}

static inline bool lt_tracer_follows_tasks(const lt_tracer *tracer) {
  return tracer->detail != LT_DETAIL_DRAINS;
}

// How many async scopes are open. From Node 26.15 a native callback's scope is counted apart, and
// stays off the stack of ids.
static inline uint32_t lt_tracer_scope_depth(const lt_tracer *tracer) {
  return *tracer->node.stacked_scopes + *tracer->node.lazy_scopes;
}

#define LT_FRAME() ((uintptr_t)__builtin_frame_address(0))

#endif
