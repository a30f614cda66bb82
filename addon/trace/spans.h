// The reader's stack of open spans: gives each event its place, and shows the sink those that lie
// in the window.
#ifndef LT_SPANS_H
#define LT_SPANS_H

#include "event.h"

typedef struct {
  const lt_trace *trace;
  lt_sink *sink;
  uint64_t now; // nanoseconds
  uint64_t iteration;
  uint64_t last_id, callback_id;
  uint64_t last_step_start; // of the open task, if it stands for several
  lt_gap gap;
  uint64_t gap_end;
  lt_phase phase;
  bool is_quiet;  // show nothing that begins now
  unsigned depth; // how many spans are open
  unsigned shown; // how many of them the sink has seen
  lt_event open[LT_MAX_DEPTH + 2];
} lt_spans;

static inline lt_event *lt_spans_top(lt_spans *spans) {
  return &spans->open[spans->depth - 1];
}

// Fills in the next event, which is then passed to `lt_spans_open` or `lt_spans_point`.
lt_event *lt_spans_next(lt_spans *spans, lt_type type);
void lt_spans_open(lt_spans *spans, lt_event *event);
void lt_spans_point(lt_spans *spans, lt_event *event);

void lt_spans_close(lt_spans *spans, uint16_t flags);
void lt_spans_close_down_to(lt_spans *spans, unsigned depth, uint16_t flags);

// Makes the last step of a repeated task a span of its own, since something happened in it.
void lt_spans_split_repeat(lt_spans *spans);

// Shows the spans that began before the window and reach into it.
void lt_spans_reveal(lt_spans *spans);

void lt_spans_end_gap(lt_spans *spans, uint16_t flags);

#endif
