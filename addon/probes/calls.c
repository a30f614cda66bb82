// V8 reports every call from C++ into JavaScript, and also calls that only build objects or drain
// the tick queue. A callback is an outermost call that Node makes inside an async scope. Its end
// is noticed by whatever comes next: a checkpoint, another call or a probe of the phases.
#include "names.h"
#include "probes.h"

// A bare call is one outside any async scope. It is recorded if it calls the addon or takes this
// long.
enum { NOTICEABLE_NS = 100000 };

// Node's native immediates come first, in a scope of their own.
static bool runs_immediates(const lt_tracer *tracer) {
  return tracer->calls.is_batch && lt_tracer_scope_depth(tracer) == 1 &&
         lt_phases_runs_immediates(tracer);
}

void lt_calls_begin_callback(lt_tracer *tracer, lt_kind kind) {
  lt_jobs_attribute(tracer);
  lt_journal_begin_callback(&tracer->journal);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNSURE, false);
  if (kind != LT_KIND_UNKNOWN)
    lt_journal_describe_callback(&tracer->journal, &(lt_work){.kind = kind});
  else if (tracer->journal.phase == LT_PHASE_CHECK && !runs_immediates(tracer))
    lt_journal_deny_usual_kind(&tracer->journal);
}

void lt_calls_end_callback(lt_tracer *tracer) {
  if (tracer->journal.top->type != LT_TYPE_CALLBACK) return;
  lt_jobs_attribute(tracer);
  lt_journal_end_callback(&tracer->journal);
}

// Node tells `before` hooks which timer or immediate is next. The hook is enabled only during their
// batch, because it would cost every other callback a second call into JavaScript.
void lt_calls_want_before(lt_tracer *tracer, bool wanted) {
  *tracer->node.before_hooks += (uint32_t)wanted - (uint32_t)tracer->calls.wants_before;
  tracer->calls.wants_before = wanted;
}

static void end_call(lt_tracer *tracer) {
  if (tracer->ticks.is_draining) lt_ticks_abort(tracer);
  lt_calls_end_callback(tracer);
  if (tracer->calls.wants_before) lt_calls_want_before(tracer, false);
  tracer->calls.is_batch = tracer->calls.is_scoped = false;
  LT_STORE(tracer->calls.is_open, false);
}

LT_RARELY void lt_calls_unwind(lt_tracer *tracer) {
  end_call(tracer);
}

static bool runs_in_batches(lt_phase phase) {
  return phase == LT_PHASE_TIMERS || phase == LT_PHASE_CHECK || phase == LT_PHASE_UNKNOWN;
}

static void begin_scoped_call(lt_tracer *tracer) {
  lt_journal *journal = &tracer->journal;
  uint64_t async_id = (uint64_t)(int64_t)*tracer->node.async_id;
  tracer->calls.is_batch = async_id == 0 && runs_in_batches(journal->phase);
  if (journal->phase == LT_PHASE_MAIN && *tracer->node.loop_exit >= 0) lt_ending_finish(tracer);

  lt_journal_begin_turn(journal);
  lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
  if (!lt_tracer_follows_tasks(tracer)) return;
  if (tracer->calls.is_batch)
    lt_calls_want_before(tracer, true);
  else
    lt_waiting_run_io(tracer, async_id);
}

LT_RARELY static void record_bare_call(lt_tracer *tracer, uint64_t start) {
  uint64_t end = tracer->journal.now;
  tracer->journal.now = start;
  lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
  tracer->journal.now = end;
}

void lt_calls_complete(lt_tracer *tracer) {
  lt_journal *journal = &tracer->journal;
  uint64_t last_reading = journal->now;
  lt_journal_read_clock(journal);
  if (journal->top == journal->spans && journal->now > last_reading + NOTICEABLE_NS &&
      LT_LOAD(journal->turn_start) == last_reading)
    record_bare_call(tracer, last_reading);
  end_call(tracer);
}

LT_HOT static void on_call_entered(v8_isolate *isolate) {
  lt_tracer *tracer = lt_tracer_of(isolate);
  lt_calls *calls = &tracer->calls;
  uintptr_t frame = LT_FRAME();
  uintptr_t scope = lt_v8_innermost_call(&calls->in_v8);
  bool is_open = LT_LOAD(calls->is_open);
  if (LT_LOAD(tracer->microtasks.is_draining) ||
      (is_open && lt_calls_is_within(calls, lt_v8_call_around(&calls->in_v8, scope)))) {
    lt_journal_set_slot(&tracer->journal, LT_SLOT_UNSURE, true);
    if (lt_tracer_follows_tasks(tracer) && lt_headroom_is_low(tracer, frame))
      lt_headroom_pause_hook(tracer, frame);
    return;
  }

  bool is_scoped = lt_tracer_scope_depth(tracer) > 0 || calls->will_resume;
  if (is_open) {
    lt_calls_complete(tracer);
  } else {
    lt_journal_glance_at_clock(&tracer->journal);
    if (tracer->journal.top != tracer->journal.spans) lt_calls_unwind(tracer);
  }
  lt_phases_locate(tracer, frame);
  calls->scope = scope;
  calls->will_resume = false;
  calls->is_scoped = is_scoped;
  LT_STORE(calls->is_open, true);
  lt_watchdog_rouse(tracer);
  if (is_scoped)
    begin_scoped_call(tracer);
  else if (!*tracer->node.has_tick && !*tracer->node.has_rejection)
    lt_journal_begin_turn(&tracer->journal);
}

static void on_call_completed(v8_isolate *isolate) {
  lt_tracer *tracer = lt_tracer_of(isolate);
  if (LT_LOAD(tracer->microtasks.is_draining) || !LT_LOAD(tracer->calls.is_open)) return;
  lt_calls_complete(tracer);
  if (tracer->phases.needs_backtrace) lt_phases_catch_up(tracer);
}

LT_RARELY void lt_calls_hear_ends(lt_tracer *tracer, bool is_wanted) {
  (is_wanted ? v8.add_call_completed : v8.remove_call_completed)(tracer->isolate,
                                                                 on_call_completed);
}

// A drain ends the open callback, unless that callback asked for it with `process._tickCallback()`.
// The async id tells the two apart: it is 0 between two timers, and not inside one.
void lt_calls_before_drain(lt_tracer *tracer) {
  if (*tracer->node.async_id == 0 || !LT_LOAD(tracer->calls.is_open)) lt_calls_end_callback(tracer);
  lt_jobs_attribute(tracer);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_UNSURE, false);
}

// Both queues are empty. V8 reports no call for each timer or immediate of a batch. But Node drains
// inside a batch only when another callback follows, so that callback begins here.
void lt_calls_after_drains(lt_tracer *tracer) {
  if (tracer->journal.top != tracer->journal.spans) return;
  if (tracer->calls.is_scoped) {
    lt_journal_begin_turn(&tracer->journal);
    lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
  } else if (*tracer->node.has_rejection && LT_LOAD(tracer->calls.is_open)) {
    lt_calls_begin_callback(tracer, LT_KIND_REJECTIONS);
  }
}

void lt_calls_after_initial_drain(lt_tracer *tracer, bool is_in_call) {
  lt_calls *calls = &tracer->calls;
  LT_STORE(calls->is_open, is_in_call);
  calls->is_batch = calls->is_scoped = is_in_call && lt_tracer_scope_depth(tracer) > 0;
  lt_calls_want_before(tracer, calls->is_batch && lt_tracer_follows_tasks(tracer));
}

LT_RARELY void lt_calls_open_missing_span(lt_tracer *tracer) {
  lt_journal *journal = &tracer->journal;
  lt_type drain = lt_journal_above_task(journal)->type;
  // A bare call began at the last reading of the clock.
  if (drain == LT_TYPE_PHASE)
    lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
  else if (drain == LT_TYPE_MICROTASKS)
    lt_jobs_run_unannounced(tracer);
  else
    lt_journal_begin_task(journal, &(lt_work){.kind = LT_KIND_TICK});
}

void lt_calls_uncaught(lt_tracer *tracer) {
  lt_journal *journal = &tracer->journal;
  if (LT_LOAD(tracer->microtasks.is_draining)) {
    // V8 goes on with the next microtask.
    lt_calls_settle(tracer);
    lt_journal_threw(journal, false, false);
    return;
  }
  // With JavaScript on the stack, Node is reporting an error that ended no callback.
  if (lt_names_has_caller(tracer)) return;

  lt_journal_read_clock(journal);
  tracer->calls.will_resume = tracer->calls.is_batch && journal->phase == LT_PHASE_TIMERS;
  if (tracer->ticks.is_draining)
    lt_ticks_abort(tracer);
  else
    lt_journal_threw(journal, false, !*tracer->node.has_tick && !lt_microtasks_are_waiting(tracer));
  lt_calls_end_callback(tracer);
  lt_calls_begin_callback(tracer, LT_KIND_UNCAUGHT);
}

void lt_calls_start(lt_tracer *tracer, bool is_in_microtask) {
  lt_journal *journal = &tracer->journal;
  lt_calls *calls = &tracer->calls;
  bool is_in_tick = tracer->ticks.is_draining;
  // A timer or an immediate has a scope of its own inside that of its batch, and a tick has a
  // third.
  uint32_t depth = lt_tracer_scope_depth(tracer);
  calls->is_scoped = !is_in_microtask && depth > is_in_tick;
  calls->is_batch = calls->is_scoped && runs_in_batches(journal->phase);
  calls->will_resume = false;
  calls->scope = UINTPTR_MAX;
  LT_STORE(calls->is_open, !is_in_microtask);
  if (!is_in_microtask && !is_in_tick)
    lt_journal_assume(journal, LT_TYPE_CALLBACK,
                      *tracer->node.loop_start < 0 ? LT_KIND_SCRIPT : LT_KIND_UNKNOWN);
  lt_journal_set_slot(journal, LT_SLOT_UNSURE, true);
  v8.add_call_entered(tracer->isolate, on_call_entered);
}

void lt_calls_stop(lt_tracer *tracer) {
  v8.remove_call_entered(tracer->isolate, on_call_entered);
  lt_calls_hear_ends(tracer, false);
}

LT_RARELY void lt_calls_hide(lt_tracer *tracer, void (*action)(lt_tracer *)) {
  v8.remove_call_entered(tracer->isolate, on_call_entered);
  action(tracer);
  v8.add_call_entered(tracer->isolate, on_call_entered);
}
