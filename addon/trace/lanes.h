// The end of a trace as the HTML page holds it: a table for each lane of the timeline, stored by
// column, since that compresses well and the page can unpack a column when it first needs it.
#ifndef LT_LANES_H
#define LT_LANES_H

#include "../record/work_table.h"
#include "bytes.h"

#define LT_LANES(X)                                                                                \
  X(PHASE, "phase")                                                                                \
  X(CALLBACK, "callback")                                                                          \
  X(TICKS, "ticks")                                                                                \
  X(TICK, "tick")                                                                                  \
  X(MICROTASKS, "microtasks")                                                                      \
  X(MICROTASK, "microtask")                                                                        \
  X(GC, "gc")                                                                                      \
  X(MARK, "mark")                                                                                  \
  X(HOLE, "hole")

// `order` numbers events parents first, and `size` counts those inside, so the two give the tree.
// Times are units of the trace's clock, from `base`. The columns up to `id` hold the rise since the
// row before. `wait`, `cause`, `subscriber` and `settler` are a distance back, plus one, or 0.
// So are `firstWait` and `firstCause`, which say when a timer that was refreshed began to wait.
// `heap` is in KiB. `text` is plain bytes: the labels, one after another.
#define LT_FIELDS(X)                                                                               \
  X(ORDER, "order")                                                                                \
  X(START, "start")                                                                                \
  X(ITERATION, "iteration")                                                                        \
  X(ID, "id")                                                                                      \
  X(SIZE, "size")                                                                                  \
  X(DURATION, "duration")                                                                          \
  X(FLAGS, "flags")                                                                                \
  X(PHASE, "phase")                                                                                \
  X(AMOUNT, "amount")                                                                              \
  X(COUNT, "count")                                                                                \
  X(KIND, "kind")                                                                                  \
  X(FUNCTION, "fn")                                                                                \
  X(SITE, "site")                                                                                  \
  X(WAIT, "wait")                                                                                  \
  X(DELAY, "delay")                                                                                \
  X(CAUSE, "cause")                                                                                \
  X(SUBSCRIBER, "subscriber")                                                                      \
  X(SETTLER, "settler")                                                                            \
  X(FIRST_WAIT, "firstWait")                                                                       \
  X(FIRST_CAUSE, "firstCause")                                                                     \
  X(HEAP, "heap")                                                                                  \
  X(JOB, "job")                                                                                    \
  X(IS_CHAIN, "isChain")                                                                           \
  X(TEXT_LENGTH, "textLength")                                                                     \
  X(TEXT, "text")

#define LT_LANE_ENUM(id, name) LT_LANE_##id,
#define LT_FIELD_ENUM(id, name) LT_FIELD_##id,
typedef enum { LT_LANES(LT_LANE_ENUM) LT_LANE_TOTAL } lt_lane;
typedef enum { LT_FIELDS(LT_FIELD_ENUM) LT_FIELD_TOTAL } lt_field;

// Varints, without the zeros at the end.
typedef struct {
  lt_bytes bytes;
  size_t count;
  uint64_t last;
} lt_column;

// No two rows overlap, so they are in order of start and of end.
typedef struct {
  size_t rows;
  lt_column columns[LT_FIELD_TOTAL];
} lt_table;

typedef struct {
  uint64_t base;  // nanoseconds
  uint64_t since; // when the part that it holds begins, or 0 if it holds the whole window
  lt_table tables[LT_LANE_TOTAL][LT_MAX_DEPTH]; // by how many spans of the lane lie around
  bool uses_site[LT_MAX_SITES];
  lt_work_table timers; // those that still wait, each as it was before any refresh
} lt_lanes;

// The bytes of the chunks that the window touches.
size_t lt_window_size(const lt_trace *trace);

// Packs the window's last `max_size` bytes of records, without the empty drains and the empty
// phases that took no time. Returns nullptr if memory ran out.
lt_lanes *lt_lanes_pack(const lt_trace *trace, size_t max_size);
void lt_lanes_free(lt_lanes *lanes);

#endif
