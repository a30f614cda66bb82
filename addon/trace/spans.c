#include "spans.h"

#include <stdlib.h>

static bool in_iterations(const lt_window *window, uint64_t iteration) {
  return iteration >= window->first_iteration && iteration <= window->last_iteration;
}

LT_APART static bool is_followed(const lt_trace *trace, const lt_event *event, bool is_span) {
  if (!is_span) return event->id != 0 && lt_trace_has_step(trace, trace->followed, event->id, 1);
  uint64_t key = lt_span_key(event);
  return trace->around_count > 0 &&
         bsearch(&key, trace->around, trace->around_count, sizeof key, lt_compare_keys) != nullptr;
}

static bool in_window(const lt_spans *spans, const lt_event *event) {
  const lt_window *window = &spans->trace->window;
  return !spans->is_quiet && spans->now >= window->from && event->start <= window->to &&
         in_iterations(window, spans->iteration);
}

static void show(lt_spans *spans, lt_event *event) {
  event->is_shown = false;
  if (spans->trace->followed != 0 && !is_followed(spans->trace, event, true)) return;
  event->is_shown = true;
  if (spans->sink->open) spans->sink->open(spans->sink, event);
  spans->shown += event->is_shown;
}

LT_APART static void split_off_last_step(lt_spans *spans, lt_event *task) {
  lt_event last = *task;
  uint64_t earlier = --task->count;
  uint64_t now = spans->now;
  spans->now = spans->last_step_start;
  lt_spans_close(spans, 0);
  spans->now = now;

  last.id += earlier;
  last.count = 1;
  last.start = spans->last_step_start;
  last.work.queued_at = 0;
  if (last.pattern & LT_CAUSE_ADVANCES) last.work.cause += earlier;
  if (last.pattern & LT_SUBSCRIBER_ADVANCES) last.work.subscriber += earlier;
  if (last.pattern & LT_SETTLER_ADVANCES) last.work.settler += earlier;
  // In a view of one job, the last step may be the only one that is shown.
  last.is_shown |= spans->trace->followed != 0 && task[-1].is_shown && !spans->is_quiet;
  last.is_shown &= last.start <= spans->trace->window.to;
  spans->open[spans->depth++] = last;
  if (last.is_shown) show(spans, task);
}

void lt_spans_split_repeat(lt_spans *spans) {
  lt_event *task = lt_spans_top(spans);
  if (task->type == LT_TYPE_TASK && task->count > 1) split_off_last_step(spans, task);
}

lt_event *lt_spans_next(lt_spans *spans, lt_type type) {
  lt_event *event = &spans->open[spans->depth];
  const lt_event *parent = spans->depth > 0 ? event - 1 : nullptr;
  if (parent != nullptr && parent->type == LT_TYPE_TASK) lt_spans_split_repeat(spans);
  // Field by field: compilers clear a whole struct with a string instruction, which is slow to
  // start.
  event->type = (uint8_t)type;
  event->depth = (uint8_t)spans->depth;
  event->phase = (uint8_t)spans->phase;
  event->queue = parent ? parent->queue : LT_QUEUE_NONE;
  event->flags = event->pattern = event->is_shown = 0;
  event->text_length = 0;
  event->text = nullptr;
  event->start = event->end = spans->now;
  event->iteration = spans->iteration;
  event->id = parent ? parent->id : 0;
  event->callback_id = spans->callback_id;
  event->count = event->particular = event->cookie = event->order = 0;
  event->work = (lt_work){};
  if (lt_event_is_drain(event)) {
    event->queue = type == LT_TYPE_TICKS ? LT_QUEUE_TICK : LT_QUEUE_MICROTASK;
    event->id = 0;
  }
  return event;
}

void lt_spans_open(lt_spans *spans, lt_event *event) {
  spans->depth++;
  if (lt_event_is_drain(event) && spans->gap.start == 0) spans->gap.start = event->start;
  if (in_window(spans, event)) show(spans, event);
}

void lt_spans_point(lt_spans *spans, lt_event *event) {
  if (spans->sink->point == nullptr || !in_window(spans, event)) return;
  if (spans->trace->followed == 0 || is_followed(spans->trace, event, false))
    spans->sink->point(spans->sink, event);
}

void lt_spans_close(lt_spans *spans, uint16_t flags) {
  lt_event *event = &spans->open[--spans->depth];
  event->end = spans->now;
  event->flags |= flags;
  if (lt_event_is_drain(event)) {
    *(event->type == LT_TYPE_TICKS ? &spans->gap.ticks : &spans->gap.microtasks) += event->count;
    spans->gap_end = spans->now;
  } else if (event->type == LT_TYPE_TASK) {
    // So far; a drain's own record has the last word.
    event[-1].count += event->count;
  }
  if (!event->is_shown) return;
  spans->shown--;
  if (lt_event_runs_code(event)) {
    event->flags |= event->work.flags;
    if (lt_work_is_internal(spans->trace, &event->work)) event->flags |= LT_FLAG_INTERNAL;
  }
  if (spans->sink->close) spans->sink->close(spans->sink, event);
}

void lt_spans_close_down_to(lt_spans *spans, unsigned depth, uint16_t flags) {
  while (spans->depth > depth) lt_spans_close(spans, flags);
}

LT_RARELY void lt_spans_reveal(lt_spans *spans) {
  if (spans->is_quiet || !in_iterations(&spans->trace->window, spans->iteration)) return;
  for (unsigned i = 0; i < spans->depth; i++)
    if (!spans->open[i].is_shown && spans->open[i].start <= spans->trace->window.to)
      show(spans, &spans->open[i]);
}

LT_APART void lt_spans_end_gap(lt_spans *spans, uint16_t flags) {
  lt_gap gap = spans->gap;
  spans->gap = (lt_gap){};
  if (gap.ticks + gap.microtasks == 0 || spans->sink->gap == nullptr || spans->trace->followed != 0)
    return;
  const lt_window *window = &spans->trace->window;
  if (spans->gap_end < window->from || gap.start > window->to ||
      !in_iterations(window, spans->iteration))
    return;
  lt_event *event = lt_spans_next(spans, LT_TYPE_GAP);
  event->flags = flags;
  event->start = gap.start;
  event->end = spans->gap_end;
  event->ticks = gap.ticks;
  event->microtasks = gap.microtasks;
  spans->sink->gap(spans->sink, event);
}
