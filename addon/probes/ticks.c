// The native half of lib/hooks/ticks.js, which counts ticks and calls here when a drain begins. A
// drain's end needs no call, because a microtask checkpoint follows it at once.
#include "probes.h"
#include "scopes.h"

static uint64_t ticks_run(const lt_tracer *tracer) {
  return lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN);
}

static void set_draining(lt_tracer *tracer, bool is_draining) {
  tracer->ticks.is_draining = is_draining;
  lt_journal_set_slot(&tracer->journal, LT_SLOT_TICK_STATE,
                      is_draining ? LT_TICKS_RUNNING : LT_TICKS_IDLE);
}

// JavaScript counts the drain's first tick before it calls the addon.
static void note_drain(lt_tracer *tracer, uint32_t scope_depth) {
  tracer->ticks.run_before = ticks_run(tracer) - 1;
  tracer->ticks.scope_depth = scope_depth;
  set_draining(tracer, true);
  lt_stalls_note_drain(tracer, tracer->ticks.run_before);
}

void lt_ticks_start(lt_tracer *tracer, bool is_in_tick) {
  set_draining(tracer, false);
  if (!is_in_tick) return;
  uint32_t depth = lt_tracer_scope_depth(tracer);
  note_drain(tracer, depth > 0 ? depth - 1 : 0);
  lt_journal_assume(&tracer->journal, LT_TYPE_TICKS, LT_KIND_UNKNOWN);
}

void lt_ticks_begin_drain(lt_tracer *tracer) {
  lt_journal *journal = &tracer->journal;
  if (tracer->ticks.is_draining) {
    set_draining(tracer, true);
    return;
  }
  // If no span is open, the preceding call or checkpoint has just read the clock.
  if (journal->top != journal->spans) lt_journal_read_clock(journal);
  lt_calls_before_drain(tracer);
  note_drain(tracer, lt_tracer_scope_depth(tracer));
  lt_journal_begin_ticks(journal);
}

uint64_t lt_ticks_take_drain(lt_tracer *tracer) {
  lt_ticks *ticks = &tracer->ticks;
  // A tick may itself ask for a drain or a checkpoint; its own drain then goes on.
  bool has_ended = ticks->is_draining && lt_tracer_scope_depth(tracer) <= ticks->scope_depth &&
                   lt_journal_slot(&tracer->journal, LT_SLOT_TICK_STATE) == LT_TICKS_EXHAUSTED;
  set_draining(tracer, ticks->is_draining && !has_ended);
  return has_ended ? ticks_run(tracer) - ticks->run_before : 0;
}

LT_RARELY void lt_ticks_abort(lt_tracer *tracer) {
  lt_jobs_attribute(tracer);
  lt_journal_threw(&tracer->journal, true, false);
  lt_journal_end_drain(&tracer->journal, ticks_run(tracer) - tracer->ticks.run_before);
  set_draining(tracer, false);
}

lt_suspended_ticks lt_ticks_suspend(lt_tracer *tracer) {
  lt_suspended_ticks drain = {.count = ticks_run(tracer) - tracer->ticks.run_before,
                              .scope_depth = tracer->ticks.scope_depth};
  set_draining(tracer, false);
  return drain;
}

// Ticks that ran while the drain was suspended do not count towards it.
void lt_ticks_resume(lt_tracer *tracer, lt_suspended_ticks drain) {
  tracer->ticks.run_before = ticks_run(tracer) - drain.count;
  tracer->ticks.scope_depth = drain.scope_depth;
  set_draining(tracer, true);
}

void lt_ticks_queue(lt_tracer *tracer) {
  lt_work tick = {.kind = LT_KIND_TICK};
  lt_scopes_credit(tracer, &tick);
  tick.ticket = lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_QUEUED);
  lt_work *entry = lt_work_queue_add(&tracer->ticks.queued);
  if (entry != nullptr) *entry = tick;
}

void lt_ticks_run(lt_tracer *tracer, napi_value function) {
  if (lt_journal_slot(&tracer->journal, LT_SLOT_TICK_STATE) == LT_TICKS_RUNNING)
    lt_journal_read_clock(&tracer->journal);
  else
    lt_ticks_begin_drain(tracer);
  lt_jobs_attribute(tracer);

  uint16_t site = lt_names_function(tracer, lt_heap_object(function));
  const lt_work *queued = lt_work_queue_seek(&tracer->ticks.queued, ticks_run(tracer));
  lt_work tick =
      queued && queued->ticket == ticks_run(tracer) ? *queued : (lt_work){.kind = LT_KIND_TICK};
  tick.function = site;
  lt_journal_begin_task(&tracer->journal, &tick);
}

void lt_ticks_forget_queued(lt_tracer *tracer) {
  lt_work_queue_free(&tracer->ticks.queued);
}
