// What the reader makes of records, and how it hands that on.
#ifndef LT_EVENT_H
#define LT_EVENT_H

#include "trace.h"

typedef struct {
  uint8_t type; // lt_type
  uint8_t depth;
  uint8_t phase, queue; // where it is; a drain is in its own queue
  uint16_t flags;
  uint8_t pattern; // of a task that stands for several; see LT_CAUSE_ADVANCES
  bool is_shown;
  uint32_t text_length;
  const char *text;    // of a mark or note: UTF-8, unless the file is damaged
  uint64_t start, end; // nanoseconds
  uint64_t iteration;
  uint64_t id;          // of a callback or task; for a point, of the one that it is in
  uint64_t callback_id; // the latest callback, whose drains these are
  union {
    uint64_t count;        // a drain's tasks, a task's steps, or how many events were dropped
    uint64_t ticks;        // of a gap
    uint64_t omitted_type; // what an OMITTED row stands for
  };
  union {
    uint64_t slept;             // nanoseconds, for poll
    uint64_t microtasks;        // of a gap
    uint64_t note;              // an lt_note
    uint64_t is_major;          // for a collection
    uint64_t queues_were_empty; // for a callback that threw
    uint64_t last_iteration;    // for a folded range of them
    uint64_t particular;        // whichever of these the type has
  };
  size_t cookie;  // the sink's own, kept from `open` to `close`
  uint64_t order; // of a mark, a fact or queued work: it rises through the trace
  union {
    lt_work work;
    lt_fact fact;
    uint64_t heap_size; // after a collection, in bytes; 0 if it is not known
  };
} lt_event;

typedef struct lt_sink lt_sink;
typedef void lt_sink_fn(lt_sink *sink, lt_event *event);

// A consumer puts this first in its own struct. Any function may be nullptr. A span is complete
// only at `close`; a span that the trace does not see end gets LT_FLAG_OPEN or LT_FLAG_END_LOST
// there.
struct lt_sink {
  lt_sink_fn *open, *close;
  lt_sink_fn *point; // an event with nothing inside: a mark, a note, a pause, an empty drain
  lt_sink_fn *gap;   // after the drains that lie between two callbacks, if they ran anything
  bool is_done;      // set it to stop early
};

static inline bool lt_event_runs_code(const lt_event *event) {
  return event->type == LT_TYPE_CALLBACK || event->type == LT_TYPE_TASK;
}

static inline bool lt_event_is_drain(const lt_event *event) {
  return event->type == LT_TYPE_TICKS || event->type == LT_TYPE_MICROTASKS;
}

static inline uint64_t lt_event_duration(const lt_event *event) {
  return event->end > event->start ? event->end - event->start : 0;
}

// Two spans have the same only if one of them took no time.
static inline uint64_t lt_span_key(const lt_event *span) {
  if (lt_event_runs_code(span)) return span->id << 8 | span->type;
  return (span->start >> LT_TIME_SHIFT << 8 | span->type) | (uint64_t)span->phase << 4;
}

int lt_compare_keys(const void *left, const void *right);

// Whether work is Node's own, or a dependency's that no line of the user's asked for.
bool lt_work_is_internal(const lt_trace *trace, const lt_work *work);

// Whether it is not internal, or is an adoption by a promise of the user's. That runs no code, but
// is why what follows comes late.
bool lt_event_is_for_users(const lt_trace *trace, const lt_event *event);

// Makes room for one more item in any growing array.
bool lt_grow(void *items_pointer, size_t *capacity, size_t count, size_t item_size);

#endif
