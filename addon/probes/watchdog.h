// What the watchdog's thread shares with stalls.c. Its lock guards all of it.
#ifndef LT_WATCHDOG_H
#define LT_WATCHDOG_H

#include "start_up.h"

typedef struct {
  uint64_t ticks, microtasks;
} lt_task_counts;

// The turn that the loop was in at the last look.
typedef struct {
  uint64_t start;
  uint64_t since;         // its start, or the end of the last pause in a debugger
  uint64_t stuck_for;     // since then, without the time for which the process was suspended
  lt_task_counts halfway; // how many had run at half the threshold
  bool is_reported, awaits_printing;
  bool is_held_back; // from printing, as a start-up that may yet finish
  lt_start_up start_up;
} lt_watched_turn;

struct lt_watchdog {
  lt_tracer *tracer;
  uv_thread_t thread;
  uv_mutex_t lock;
  uv_cond_t wake;
  long loop_thread;
  bool wants_samples, is_stopping;
  bool was_kept_waiting; // the loop's thread has held the lock since the last look

  uint32_t stall_ms; // the shortest threshold of any ring, or 0

  // The rest is written by stalls.c.
  uint64_t last_look;
  lt_watched_turn turn;
  lt_stall stall; // the latest report
  bool awaits_stack, is_interrupting, has_answered, has_programs_frame;

  uint64_t unprinted;
  uint64_t budget_spent_until; // see print_if_allowed
};

// Returns when it wants to look again.
uint64_t lt_stalls_look(lt_watchdog *dog, uint64_t now);
// Call it once the watched turn is over.
void lt_stalls_conclude(lt_watchdog *dog, uint64_t now);

#endif
