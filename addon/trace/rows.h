// Events as rows of doubles, the form in which they cross into JavaScript.
#ifndef LT_ROWS_H
#define LT_ROWS_H

#include "event.h"

// Times are milliseconds since the trace's time origin. `text` is an offset into its bytes.
// clang-format off
#define LT_COLUMNS(X) \
  X(type) X(depth) X(phase) X(queue) X(flags) X(start) X(end) X(iteration) X(count) X(amount) \
  X(id) X(callback) X(text) X(textLength) X(kind) X(fn) X(site) X(owner) X(cause) \
  X(subscriber) X(settler) X(queuedAt) X(delay) X(pattern) X(times) X(busy) X(marks) \
  X(ticket)
// clang-format on

#define LT_COLUMN_FIELD(name) double name;
typedef struct {
  LT_COLUMNS(LT_COLUMN_FIELD)
} lt_row;

typedef struct {
  lt_row *items;
  size_t count, capacity;
  bool failed; // memory ran out
} lt_rows;

double lt_milliseconds(const lt_trace *trace, uint64_t time);

// Returns the new row, or NULL.
lt_row *lt_rows_add(lt_rows *rows, const lt_trace *trace, const lt_event *event);
void lt_rows_free(lt_rows *rows);

// Adds the events of the types in the bit mask that begin in one chunk, parents first.
void lt_rows_of_chunk(lt_rows *rows, const lt_trace *trace, uint32_t chunk, uint32_t types);

// Adds the last mark with this label, if there is one.
void lt_rows_of_last_mark(lt_rows *rows, const lt_trace *trace, const char *label, size_t length);

// When the trace's window begins and ends, in nanoseconds.
void lt_trace_extent(const lt_trace *trace, uint64_t *start, uint64_t *end);

#endif
