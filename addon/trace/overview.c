#include "overview.h"

#include <string.h>

#include "decode.h"
#include "rows.h"

typedef struct {
  lt_sink sink;
  lt_load *slots;
  uint64_t start, end;
  double slots_per_nanosecond;
  uint64_t now;
  uint8_t types[LT_MAX_DEPTH + 3]; // by depth + 1
} surveyor;

// Gives the time since the last boundary to a type of span.
static void spend(surveyor *s, lt_type type, uint64_t until) {
  if (until > s->end) until = s->end;
  if (until <= s->now) return;
  double from = (double)(s->now - s->start) * s->slots_per_nanosecond;
  double to = (double)(until - s->start) * s->slots_per_nanosecond;
  s->now = until;
  if (type == LT_TYPE_PHASE) return;
  for (unsigned slot = (unsigned)from; slot < LT_OVERVIEW_SLOTS && slot < to; slot++) {
    lt_load *load = &s->slots[slot];
    *(type == LT_TYPE_CALLBACK ? &load->callback
      : type == LT_TYPE_TICKS  ? &load->ticks
      : type == LT_TYPE_GC     ? &load->gc
                               : &load->microtasks) +=
        (to < slot + 1 ? to : slot + 1) - (from > slot ? from : slot);
  }
}

static void on_open(lt_sink *sink, lt_event *event) {
  surveyor *s = (surveyor *)sink;
  uint8_t outer = s->types[event->depth];
  spend(s, outer, event->start);
  s->types[event->depth + 1] = event->type == LT_TYPE_TASK ? outer : event->type;
}

static void on_close(lt_sink *sink, lt_event *event) {
  surveyor *s = (surveyor *)sink;
  spend(s, s->types[event->depth + 1], event->end);
}

static void on_point(lt_sink *sink, lt_event *event) {
  if (event->type != LT_TYPE_GC) return;
  on_open(sink, event);
  on_close(sink, event);
}

typedef struct {
  lt_sink sink;
  uint64_t start, end;
} cover;

static void widen(lt_sink *sink, lt_event *span) {
  cover *c = (cover *)sink;
  // The phases and drains around a job's steps are mostly not the job's.
  if (!lt_event_runs_code(span)) return;
  if (span->start < c->start) c->start = span->start;
  if (span->end > c->end) c->end = span->end;
}

void lt_overview_extent(const lt_trace *trace, uint64_t *start, uint64_t *end) {
  lt_trace_extent(trace, start, end);
  if (trace->followed == 0) return;
  cover c = {{.close = widen}, UINT64_MAX, 0};
  lt_decode(trace, &c.sink);
  if (c.end < *end) *end = c.end > *start ? c.end : *start;
  if (c.start > *start) *start = c.start < *end ? c.start : *end;
}

void lt_overview(lt_load slots[LT_OVERVIEW_SLOTS], const lt_trace *trace) {
  memset(slots, 0, LT_OVERVIEW_SLOTS * sizeof *slots);
  surveyor s = {.sink = {.open = on_open, .close = on_close, .point = on_point}, .slots = slots};
  lt_overview_extent(trace, &s.start, &s.end);
  if (s.end == s.start) return;
  s.now = s.start;
  s.slots_per_nanosecond = LT_OVERVIEW_SLOTS / (double)(s.end - s.start);
  lt_decode(trace, &s.sink);
}
