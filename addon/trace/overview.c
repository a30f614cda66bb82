#include "overview.h"

#include <string.h>

#include "decode.h"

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

void lt_overview(lt_load slots[LT_OVERVIEW_SLOTS], const lt_trace *trace, uint64_t start,
                 uint64_t end) {
  memset(slots, 0, LT_OVERVIEW_SLOTS * sizeof *slots);
  if (end == start) return;
  surveyor s = {.sink = {.open = on_open, .close = on_close, .point = on_point},
                .slots = slots,
                .start = start,
                .end = end,
                .now = start,
                .slots_per_nanosecond = LT_OVERVIEW_SLOTS / (double)(end - start)};
  lt_decode(trace, &s.sink);
}
