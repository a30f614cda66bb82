// Events as rows of doubles, the form in which they cross into JavaScript.
#ifndef LT_ROWS_H
#define LT_ROWS_H

#include "event.h"

// Times are milliseconds since the trace's time origin. `text` is an offset into its bytes. Names
// that share a column belong to different types of event (see lt_event) or to different queries.
// clang-format off
#define LT_COLUMNS(ONE, SHARED) \
  ONE(type) ONE(depth) ONE(phase) ONE(queue) ONE(flags) ONE(start) ONE(end) ONE(iteration) \
  SHARED(count, ticks, omittedType) \
  SHARED(particular, slept, microtasks, note, isMajor, queuesWereEmpty, lastIteration) \
  ONE(id) ONE(callback) ONE(text) ONE(textLength) ONE(fn) ONE(site) ONE(owner) \
  ONE(subscriber) ONE(settler) ONE(queuedAt) ONE(delay) ONE(pattern) ONE(order) \
  ONE(scope) ONE(executor) ONE(via) \
  SHARED(kind, relation) SHARED(ticket, object, heapSize) SHARED(cause, other) \
  SHARED(promise, opens) \
  SHARED(times, role, holder) /* fold.h, diff.h, suspects.h */ \
  SHARED(busy, position)      /* fold.h; a step's place in the order that diff.h compares */ \
  SHARED(marks, agreed)       /* fold.h; how many repeats of the differing step were alike */
// clang-format on

#define LT_OWN_COLUMN(name) double name;
#define LT_SHARED_COLUMN(...)                                                                      \
  union {                                                                                          \
    double __VA_ARGS__;                                                                            \
  };
typedef struct {
  LT_COLUMNS(LT_OWN_COLUMN, LT_SHARED_COLUMN)
} lt_row;

typedef struct {
  lt_row *items;
  size_t count, capacity;
  bool failed; // memory ran out
} lt_rows;

double lt_milliseconds(const lt_trace *trace, uint64_t time);

// Returns the new row, or nullptr.
lt_row *lt_rows_add(lt_rows *rows, const lt_trace *trace, const lt_event *event);
void lt_rows_free(lt_rows *rows);

// Adds the events of the types in the bit mask that begin in one chunk, parents first.
void lt_rows_of_chunk(lt_rows *rows, const lt_trace *trace, uint32_t chunk, uint32_t types);

// Adds the last mark with this label, if there is one.
void lt_rows_of_last_mark(lt_rows *rows, const lt_trace *trace, const char *label, size_t length);

// When the trace's window begins and ends, in nanoseconds.
void lt_trace_extent(const lt_trace *trace, uint64_t *start, uint64_t *end);

// The same, but for one job, only the time that its steps cover.
void lt_trace_shown_extent(const lt_trace *trace, uint64_t *start, uint64_t *end);

#endif
