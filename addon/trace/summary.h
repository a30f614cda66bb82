// Counts and times of a whole trace, in one pass.
#ifndef LT_SUMMARY_H
#define LT_SUMMARY_H

#include "rows.h"

// What is timed, after the phases, which have their own numbers. SLEEP and WORK split each poll.
#define LT_TIMED(X)                                                                                \
  X(CALLBACKS, "callbacks")                                                                        \
  X(TICKS, "ticks")                                                                                \
  X(MICROTASKS, "microtasks")                                                                      \
  X(GC, "gc")                                                                                      \
  X(SLEEP, "sleep")                                                                                \
  X(WORK, "work")

#define LT_TIMED_ENUM(id, name) LT_TIMED_##id,
enum { LT_TIMED_LAST_PHASE = LT_PHASE_COUNT - 1, LT_TIMED(LT_TIMED_ENUM) LT_TIMED_COUNT };

// Nanoseconds. A percentile is a duration that occurred, less than 1% above the exact one.
typedef struct {
  uint64_t count, time, p50, p99, max;
  uint64_t tasks, empty; // for drains; the empty ones are not counted or timed above
} lt_timing;

typedef struct {
  uint64_t iterations;
  lt_timing timings[LT_TIMED_COUNT];
  lt_rows longest_callbacks, longest_drains; // longest first; the caller frees them
} lt_summary;

// Only the part of a span that lies in the window counts. Returns false if memory ran out.
bool lt_summarize(lt_summary *summary, const lt_trace *trace);

#endif
