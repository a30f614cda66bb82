// A thread that notices when the loop does not turn. It only reads what the loop's thread
// publishes, so it works however that thread is stuck.
#include <stdlib.h>
#include <string.h>

#include "../record/stall.h"
#include "names.h"
#include "probes.h"

enum {
  MILLISECOND = 1000000,
  LOOKS_PER_STALL = 8,
  LONGEST_NAP_MS = 250,
  STACK_SAMPLES = 200,
  DEBUGGER_WAIT_SIZE = 256, // an upper bound on the code of Node's function
  BURST_OF_REPORTS = 3,
  MS_PER_REPORT = 60000,
};

typedef struct {
  uint64_t ticks, microtasks;
} steps;

struct lt_watchdog {
  lt_tracer *tracer;
  uv_thread_t thread;
  uv_mutex_t lock;
  uv_cond_t wake;
  long loop_thread;
  uint32_t stall_ms;
  bool is_stopping;

  bool is_interrupting, has_answered, has_programs_frame;
  char stack[LT_STALL_STACK_SIZE];

  uint64_t report_count, unprinted;
  uint64_t budget_spent_until; // see may_print
};

static uint64_t nap_length(const lt_watchdog *dog) {
  uint64_t nap = (uint64_t)dog->stall_ms * MILLISECOND / LOOKS_PER_STALL;
  uint64_t longest = (uint64_t)LONGEST_NAP_MS * MILLISECOND;
  return nap < MILLISECOND ? MILLISECOND : nap > longest ? longest : nap;
}

static bool is_stuck_in(const lt_tracer *tracer, uint64_t turn) {
  return LT_LOAD(tracer->journal.turn_start) == turn &&
         (LT_LOAD(tracer->calls.is_open) || LT_LOAD(tracer->microtasks.is_draining));
}

static steps steps_in(const lt_tracer *tracer, uint64_t turn) {
  if (LT_LOAD(tracer->gap_turn) != turn) return (steps){0};
  uint64_t ticks = lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN);
  return (steps){ticks - LT_LOAD(tracer->ticks_before_gap),
                 lt_microtasks_run(tracer) - LT_LOAD(tracer->microtasks_before_gap)};
}

// Runs on the loop's thread, perhaps long after it was asked for.
static void on_interrupt(v8_isolate *isolate, void *data) {
  (void)isolate, (void)data;
  lt_tracer *tracer = lt_this_tracer;
  lt_watchdog *dog = tracer ? tracer->watchdog : NULL;
  if (dog == NULL) return;
  char stack[LT_STALL_STACK_SIZE];
  bool has_programs_frame = lt_names_print_stack(tracer, stack, sizeof stack);

  uv_mutex_lock(&dog->lock);
  if (stack[0] != '\0') memcpy(dog->stack, stack, strlen(stack) + 1);
  dog->has_programs_frame = has_programs_frame;
  dog->has_answered = true;
  dog->is_interrupting = false;
  uv_cond_signal(&dog->wake);
  uv_mutex_unlock(&dog->lock);
}

// In a chain of `await`s most samples fall between two functions. A native call gives none at all.
static void sample_stack(lt_watchdog *dog, uint64_t turn) {
  uint64_t deadline = lt_platform_time() + 2 * nap_length(dog);
  dog->stack[0] = '\0';
  dog->has_answered = dog->has_programs_frame = false;
  for (int samples = 0; samples < STACK_SAMPLES && !dog->has_programs_frame && !dog->is_stopping;) {
    uint64_t now = lt_platform_time();
    if (now >= deadline || !is_stuck_in(dog->tracer, turn)) return;
    if (!dog->is_interrupting) {
      dog->is_interrupting = true;
      samples++;
      v8.request_interrupt(dog->tracer->isolate, on_interrupt, NULL);
    }
    uv_cond_timedwait(&dog->wake, &dog->lock, deadline - now);
  }
}

// Three reports at once, and one a minute after that.
static bool may_print(lt_watchdog *dog, uint64_t now) {
  const uint64_t cost = (uint64_t)MS_PER_REPORT * MILLISECOND;
  uint64_t spent_until = dog->budget_spent_until > now ? dog->budget_spent_until : now;
  if (spent_until + cost > now + BURST_OF_REPORTS * cost) return false;
  dog->budget_spent_until = spent_until + cost;
  return true;
}

static void store(const lt_watchdog *dog, const lt_stall *stall) {
  for (lt_ring *ring = dog->tracer->journal.rings; ring != NULL; ring = ring->next) {
    if (ring->stall_ms == 0) continue;
    lt_stall *slot = &ring->header->stalls[dog->report_count % LT_STALL_SLOTS];
    LT_STORE(slot->number, 0);
    atomic_signal_fence(memory_order_release);
    memcpy(&slot->start, &stall->start, sizeof *stall - offsetof(lt_stall, start));
    atomic_store_explicit(&slot->number, dog->report_count, memory_order_release);
    LT_STORE(ring->header->oldest_shown, 0);
  }
}

static void report(lt_watchdog *dog, uint64_t turn, steps halfway) {
  lt_tracer *tracer = dog->tracer;
  const lt_journal *journal = &tracer->journal;
  steps now = steps_in(tracer, turn);
  lt_stall stall = {
      .start = turn,
      .time = lt_platform_time(),
      .iteration = lt_journal_slot(journal, LT_SLOT_ITERATION),
      .ticks = now.ticks,
      .microtasks = now.microtasks,
      .phase = (uint8_t)lt_journal_slot(journal, LT_SLOT_PHASE),
      .queue = (uint8_t)lt_journal_slot(journal, LT_SLOT_QUEUE),
      .ticks_advance = now.ticks > halfway.ticks,
      .microtasks_advance = now.microtasks > halfway.microtasks,
  };
  if (!is_stuck_in(tracer, turn)) return;
  LT_STORE(tracer->journal.stalled_turn, turn);
  sample_stack(dog, turn);
  // A stack from after the stall would blame the wrong code.
  if (is_stuck_in(tracer, turn)) memcpy(stall.stack, dog->stack, strlen(dog->stack));
  dog->report_count++;
  store(dog, &stall);

  if (!may_print(dog, stall.time)) {
    dog->unprinted++;
    return;
  }
  uint64_t unprinted = dog->unprinted;
  dog->unprinted = 0;
  // A full pipe must not hold up a snapshot.
  uv_mutex_unlock(&dog->lock);
  lt_stall_print(&stall, tracer->thread_id, unprinted);
  uv_mutex_lock(&dog->lock);
}

static bool is_paused_in_debugger(const lt_watchdog *dog) {
  return v8.wait_for_debugger != NULL &&
         lt_platform_thread_waits_in(dog->loop_thread, v8.wait_for_debugger, DEBUGGER_WAIT_SIZE);
}

static void watch(void *data) {
  lt_watchdog *dog = data;
  lt_tracer *tracer = dog->tracer;
  uint64_t turn = 0, stuck_for = 0, last_look = lt_platform_time();
  steps halfway = {0};
  bool has_reported = false;

  uv_mutex_lock(&dog->lock);
  while (!dog->is_stopping) {
    uint64_t nap = nap_length(dog);
    uv_cond_timedwait(&dog->wake, &dog->lock, nap);
    uint64_t now = lt_platform_time();
    // If this thread did not run either, the whole process was suspended.
    uint64_t waited = now - last_look < 3 * nap ? now - last_look : nap;
    last_look = now;
    lt_tracer_note_progress(tracer, now);

    uint64_t limit = (uint64_t)dog->stall_ms * MILLISECOND;
    if (!is_stuck_in(tracer, turn) || is_paused_in_debugger(dog)) {
      uint64_t latest = LT_LOAD(tracer->journal.turn_start);
      has_reported &= latest == turn;
      turn = latest;
      stuck_for = 0;
    } else {
      stuck_for += waited;
    }
    if (stuck_for <= limit / 2) halfway = steps_in(tracer, turn);
    if (stuck_for >= limit && !has_reported && !dog->is_stopping) {
      has_reported = true;
      report(dog, turn, halfway);
    }
  }
  uv_mutex_unlock(&dog->lock);
}

int lt_watchdog_watch(lt_tracer *tracer, uint32_t stall_ms) {
  lt_watchdog *dog = tracer->watchdog;
  if (dog != NULL) {
    uv_mutex_lock(&dog->lock);
    dog->stall_ms = stall_ms;
    uv_cond_signal(&dog->wake);
    uv_mutex_unlock(&dog->lock);
    return 0;
  }

  dog = calloc(1, sizeof *dog);
  if (dog == NULL) return UV_ENOMEM;
  dog->tracer = tracer;
  dog->stall_ms = stall_ms;
  dog->loop_thread = lt_platform_thread_id();
  int error = uv_mutex_init(&dog->lock);
  if (error != 0) goto free_dog;
  error = uv_cond_init(&dog->wake);
  if (error != 0) goto destroy_lock;
  error = uv_thread_create(&dog->thread, watch, dog);
  if (error != 0) goto destroy_wake;
  tracer->watchdog = dog;
  return 0;

destroy_wake:
  uv_cond_destroy(&dog->wake);
destroy_lock:
  uv_mutex_destroy(&dog->lock);
free_dog:
  free(dog);
  return error;
}

// Interrupting an isolate that is gone would crash, so the thread is joined.
void lt_watchdog_stop(lt_tracer *tracer) {
  lt_watchdog *dog = tracer->watchdog;
  if (dog == NULL) return;
  uv_mutex_lock(&dog->lock);
  dog->is_stopping = true;
  uv_cond_signal(&dog->wake);
  uv_mutex_unlock(&dog->lock);
  uv_thread_join(&dog->thread);
  uv_cond_destroy(&dog->wake);
  uv_mutex_destroy(&dog->lock);
  free(dog);
  tracer->watchdog = NULL;
}

void lt_watchdog_lock(lt_tracer *tracer) {
  if (tracer->watchdog != NULL) uv_mutex_lock(&tracer->watchdog->lock);
}

void lt_watchdog_unlock(lt_tracer *tracer) {
  if (tracer->watchdog != NULL) uv_mutex_unlock(&tracer->watchdog->lock);
}
