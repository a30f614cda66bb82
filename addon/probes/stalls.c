// Reports a turn of the loop that lasts too long. It runs on the watchdog's thread and only reads
// what the loop's thread publishes, so it works however that thread is stuck.
#include <string.h>

#include "../record/stall.h"
#include "names.h"
#include "probes.h"
#include "watchdog.h"

enum {
  LOOKS_PER_STALL = 8,
  LONGEST_INTERVAL_MS = 250,
  NS_BETWEEN_SAMPLES = 200000,
  DEBUGGER_WAIT_SIZE = 256, // an upper bound on the code of Node's function
  BURST_OF_REPORTS = 3,
  MS_PER_REPORT = 60000,
};

static uint64_t threshold(const lt_watchdog *dog) {
  return (uint64_t)dog->stall_ms * LT_MILLISECOND;
}

static uint64_t look_interval(const lt_watchdog *dog) {
  uint64_t interval = threshold(dog) / LOOKS_PER_STALL;
  uint64_t longest = (uint64_t)LONGEST_INTERVAL_MS * LT_MILLISECOND;
  return interval < LT_MILLISECOND ? LT_MILLISECOND : interval > longest ? longest : interval;
}

void lt_stalls_note_drain(lt_tracer *tracer, uint64_t run_before) {
  lt_progress *progress = &tracer->progress;
  LT_STORE(progress->run_before_drain, run_before);
  LT_STORE(progress->drain_start, tracer->journal.now);
  uint64_t turn = LT_LOAD(tracer->journal.turn_start);
  if (LT_LOAD(progress->turn) == turn) return;
  // The first tick of a drain has been counted already.
  bool is_ticks = tracer->ticks.is_draining;
  LT_STORE(progress->ticks_before, lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN) - is_ticks);
  LT_STORE(progress->microtasks_before, lt_microtasks_run(tracer));
  LT_STORE(progress->turn, turn);
}

static lt_task_counts tasks_run_in(const lt_tracer *tracer, uint64_t turn) {
  if (LT_LOAD(tracer->progress.turn) != turn) return (lt_task_counts){};
  uint64_t ticks = lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN);
  return (lt_task_counts){ticks - LT_LOAD(tracer->progress.ticks_before),
                          lt_microtasks_run(tracer) - LT_LOAD(tracer->progress.microtasks_before)};
}

static bool is_due(const lt_watchdog *dog, const lt_ring *ring) {
  return ring->stall_ms != 0 && dog->turn.stuck_for >= (uint64_t)ring->stall_ms * LT_MILLISECOND;
}

static void store(const lt_watchdog *dog) {
  for (lt_ring *ring = dog->tracer->journal.rings; ring != nullptr; ring = ring->next) {
    if (!is_due(dog, ring)) continue;
    ring->report_count += ring->reported_turn != dog->turn.start;
    ring->reported_turn = dog->turn.start;
    lt_stall_store(ring->header, ring->report_count, &dog->stall);
  }
}

// Runs on the loop's thread, perhaps long after it was asked for.
static void on_interrupt(v8_isolate *, void *) {
  lt_tracer *tracer = lt_this_tracer;
  lt_watchdog *dog = tracer ? tracer->watchdog : nullptr;
  if (dog == nullptr) return;
  char stack[LT_STALL_STACK_SIZE] = "";
  bool has_programs_frame = lt_names_print_stack(tracer, stack, sizeof stack);

  uv_mutex_lock(&dog->lock);
  lt_stall *stall = &dog->stall;
  dog->is_interrupting = false;
  dog->has_answered = true;
  // A stack from after the stall would blame the wrong code.
  bool is_timely = dog->turn.is_reported && lt_tracer_is_in_turn(tracer, dog->turn.start);
  if (is_timely) lt_start_up_sample(&dog->turn.start_up, tracer, stack);
  if (is_timely && stack[0] != '\0' && !dog->has_programs_frame) {
    memcpy(stall->stack, stack, sizeof stack);
    dog->has_programs_frame = has_programs_frame;
    stall->is_stack_late =
        !dog->awaits_stack && !stall->ticks_advance && !stall->microtasks_advance;
    if (!dog->awaits_stack) store(dog);
  }
  uv_mutex_unlock(&dog->lock);
}

static void ask_for_stack(lt_watchdog *dog) {
  if (dog->is_interrupting) return;
  dog->is_interrupting = true;
  v8.request_interrupt(dog->tracer->isolate, on_interrupt, nullptr);
}

// A thread that is blocked in a system call gives no stack until that returns, so the wait is
// short. A thread that is not blocked gets longer, since it may be waiting for a processor.
static bool is_worth_waiting(const lt_watchdog *dog, uint64_t waited) {
  uint64_t intervals = waited / look_interval(dog);
  return intervals < 2 ||
         (intervals < 5 && (dog->has_answered || !lt_platform_thread_is_blocked(dog->loop_thread)));
}

// Samples until a stack has a frame of the program's. In a chain of `await`s most have none.
static void wait_for_stack(lt_watchdog *dog) {
  uint64_t start = lt_platform_time();
  dog->has_answered = dog->has_programs_frame = false;
  dog->awaits_stack = true;
  while (!dog->has_programs_frame && !dog->is_stopping &&
         lt_tracer_is_in_turn(dog->tracer, dog->turn.start) &&
         is_worth_waiting(dog, lt_platform_time() - start)) {
    ask_for_stack(dog);
    // V8 would serve a request made right after an answer at the very same spot.
    uv_cond_timedwait(&dog->wake, &dog->lock, NS_BETWEEN_SAMPLES);
  }
  dog->awaits_stack = false;
}

static void report(lt_watchdog *dog) {
  lt_journal *journal = &dog->tracer->journal;
  lt_watched_turn *turn = &dog->turn;
  lt_task_counts now = tasks_run_in(dog->tracer, turn->start);
  lt_stall stall = {
      .start = turn->since,
      .time = lt_platform_time(),
      .iteration = lt_journal_slot(journal, LT_SLOT_ITERATION),
      .ticks = now.ticks,
      .microtasks = now.microtasks,
      .phase = (uint8_t)lt_journal_slot(journal, LT_SLOT_PHASE),
      .queue = (uint8_t)lt_journal_slot(journal, LT_SLOT_QUEUE),
      .ticks_advance = now.ticks > turn->halfway.ticks,
      .microtasks_advance = now.microtasks > turn->halfway.microtasks,
  };
  if (!lt_tracer_is_in_turn(dog->tracer, turn->start)) return;
  LT_STORE(journal->stalled_turn, turn->start);
  memcpy(&dog->stall, &stall, sizeof stall);
  if (!turn->is_reported) lt_start_up_begin(&turn->start_up, dog->tracer, &stall, threshold(dog));
  turn->awaits_printing |= !turn->is_reported;
  turn->is_reported = true;
  wait_for_stack(dog);
  store(dog);
}

// Each recorder has its own threshold.
static bool owes_report(const lt_watchdog *dog) {
  for (const lt_ring *ring = dog->tracer->journal.rings; ring != nullptr; ring = ring->next)
    if (is_due(dog, ring) && ring->reported_turn != dog->turn.start) return true;
  return false;
}

// Three reports at once, and one a minute after that. A stall that outlasts the wait is printed
// late.
static void print_if_allowed(lt_watchdog *dog, uint64_t now, bool goes_on) {
  const uint64_t cost = (uint64_t)MS_PER_REPORT * LT_MILLISECOND;
  uint64_t spent_until = dog->budget_spent_until > now ? dog->budget_spent_until : now;
  if (spent_until + cost > now + BURST_OF_REPORTS * cost) return;
  lt_stall stall;
  memcpy(&stall, &dog->stall, sizeof stall);
  if (goes_on && now > stall.time) {
    lt_task_counts by_now = tasks_run_in(dog->tracer, dog->turn.start);
    stall.time = now;
    stall.ticks = by_now.ticks;
    stall.microtasks = by_now.microtasks;
  }
  // A slow terminal must not hold up a snapshot.
  uv_mutex_unlock(&dog->lock);
  bool is_printed = lt_stall_print(&stall, dog->tracer->thread_id, dog->unprinted);
  uv_mutex_lock(&dog->lock);
  if (!is_printed) return;
  dog->budget_spent_until = spent_until + cost;
  dog->unprinted = 0;
  dog->turn.awaits_printing = false;
}

static bool is_paused_in_debugger(const lt_watchdog *dog) {
  return v8.wait_for_debugger != nullptr &&
         lt_platform_thread_waits_in(dog->loop_thread, v8.wait_for_debugger, DEBUGGER_WAIT_SIZE);
}

// A slow start-up is stored as a stall while it lasts, since the process may be killed during it.
// The report is withdrawn when it finishes.
static void withdraw_start_up(lt_watchdog *dog) {
  lt_watched_turn *turn = &dog->turn;
  if (!turn->awaits_printing || !lt_start_up_may_finish(&turn->start_up, threshold(dog))) return;
  for (lt_ring *ring = dog->tracer->journal.rings; ring != nullptr; ring = ring->next) {
    if (ring->reported_turn != turn->start) continue;
    lt_stall_withdraw(ring->header, ring->report_count--);
    ring->reported_turn = 0;
  }
  turn->awaits_printing = turn->is_reported = turn->is_held_back = false;
}

void lt_stalls_conclude(lt_watchdog *dog, uint64_t now) {
  lt_watched_turn *turn = &dog->turn;
  withdraw_start_up(dog);
  if (!turn->is_held_back || !turn->awaits_printing) return;
  // Its stack came late, and showed that it was no start-up after all.
  turn->is_held_back = false;
  dog->stall.time = turn->since + turn->stuck_for;
  print_if_allowed(dog, now, false);
}

static void print_unless_starting(lt_watchdog *dog, uint64_t now) {
  lt_watched_turn *turn = &dog->turn;
  if (lt_start_up_may_finish(&turn->start_up, threshold(dog))) {
    turn->is_held_back = true;
    ask_for_stack(dog);
    return;
  }
  // The first report of a start-up that was held back is out of date, so make a new one.
  if (turn->is_held_back && lt_start_up_applies(&turn->start_up)) report(dog);
  turn->is_held_back = false;
  print_if_allowed(dog, now, true);
}

static void look(lt_watchdog *dog, uint64_t now, uint64_t waited) {
  lt_tracer *tracer = dog->tracer;
  lt_watched_turn *turn = &dog->turn;
  uint64_t latest = LT_LOAD(tracer->journal.turn_start);
  if (latest != turn->start) {
    lt_stalls_conclude(dog, now);
    dog->unprinted += turn->awaits_printing;
    *turn = (lt_watched_turn){.start = latest, .since = latest};
  } else if (!lt_tracer_is_in_turn(tracer, latest) || is_paused_in_debugger(dog)) {
    turn->since = now;
    turn->stuck_for = 0;
  } else {
    turn->stuck_for += waited;
    lt_start_up_add_time(&turn->start_up, waited);
  }
  if (turn->stuck_for <= threshold(dog) / 2) turn->halfway = tasks_run_in(tracer, turn->start);
  if (owes_report(dog)) report(dog);
  // If no sample of a chain has had a frame of the program's, ask again, for the stored report.
  if (turn->is_reported && turn->stuck_for > 0 && !dog->has_programs_frame &&
      (dog->stall.ticks_advance || dog->stall.microtasks_advance))
    ask_for_stack(dog);
  if (turn->awaits_printing && turn->stuck_for > 0) print_unless_starting(dog, now);
}

uint64_t lt_stalls_look(lt_watchdog *dog, uint64_t now) {
  uint64_t interval = look_interval(dog), waited = now - dog->last_look;
  if (waited < interval) return dog->last_look + interval;
  // If this thread did not run either, the whole process was suspended.
  look(dog, now, waited < 3 * interval ? waited : interval);
  dog->last_look = now;
  return now + interval;
}
