#include "rows.h"

#include <stdlib.h>
#include <string.h>

#include "decode.h"

static inline double as_double(uint64_t number) {
  return (double)(int64_t)number;
}

double lt_milliseconds(const lt_trace *trace, uint64_t time) {
  return as_double(time - trace->header->time_origin) / 1e6;
}

static void fill_fact(lt_row *row, const lt_event *event) {
  const lt_fact *fact = &event->fact;
  *row = (lt_row){
      .type = LT_TYPE_FACT,
      .id = as_double(event->id),
      .order = as_double(event->order),
      .relation = fact->relation,
      .object = as_double(fact->object),
      .other = as_double(fact->other),
      .scope = fact->act.scope,
      .executor = fact->act.executor,
      .via = fact->act.via,
      .opens = fact->opens,
      .owner = fact->owner,
      .fn = fact->function,
      .site = fact->site,
  };
}

static void fill(lt_row *row, const lt_trace *trace, const lt_event *event) {
  if (event->type == LT_TYPE_FACT) {
    fill_fact(row, event);
    return;
  }
  const lt_work *work = &event->work;
  *row = (lt_row){
      .type = event->type,
      .depth = event->depth,
      .phase = event->phase,
      .queue = event->queue,
      .flags = event->flags,
      .start = lt_milliseconds(trace, event->start),
      .end = lt_milliseconds(trace, event->end),
      .iteration = as_double(event->iteration),
      .count = as_double(event->count),
      .particular = as_double(event->particular),
      .id = as_double(event->id),
      .callback = as_double(event->callback_id),
      .text = event->text ? (double)((const uint8_t *)event->text - trace->bytes) : 0,
      .textLength = event->text_length,
      .kind = work->kind,
      .fn = work->function,
      .site = work->site,
      .owner = work->owner,
      .cause = as_double(work->cause),
      .subscriber = as_double(work->subscriber),
      .settler = as_double(work->settler),
      .queuedAt = work->queued_at ? lt_milliseconds(trace, work->queued_at) : 0,
      .delay = work->delay,
      .pattern = event->pattern,
      .order = as_double(event->order),
      .scope = work->act.scope,
      .executor = work->act.executor,
      .via = work->act.via,
      .promise = work->promise,
      .times = 0,
      .busy = 0,
      .marks = 0,
      .ticket = as_double(work->ticket),
  };
}

static lt_row *reserve(lt_rows *rows) {
  if (rows->count < rows->capacity ||
      lt_grow(&rows->items, &rows->capacity, rows->count, sizeof(lt_row)))
    return &rows->items[rows->count++];
  rows->failed = true;
  return nullptr;
}

lt_row *lt_rows_add(lt_rows *rows, const lt_trace *trace, const lt_event *event) {
  lt_row *row = reserve(rows);
  if (row != nullptr) fill(row, trace, event);
  return row;
}

void lt_rows_free(lt_rows *rows) {
  free(rows->items);
  *rows = (lt_rows){};
}

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_rows *rows;
  uint32_t types;
} collector;

static void on_open(lt_sink *sink, lt_event *event) {
  collector *c = (collector *)sink;
  event->cookie = c->rows->count;
  event->is_shown = (c->types >> event->type & 1) && reserve(c->rows) != nullptr;
}

static void on_close(lt_sink *sink, lt_event *event) {
  collector *c = (collector *)sink;
  fill(&c->rows->items[event->cookie], c->trace, event);
}

static void on_point(lt_sink *sink, lt_event *event) {
  collector *c = (collector *)sink;
  if (c->types >> event->type & 1) lt_rows_add(c->rows, c->trace, event);
}

void lt_rows_of_chunk(lt_rows *rows, const lt_trace *trace, uint32_t chunk, uint32_t types) {
  collector c = {{.open = on_open, .close = on_close, .point = on_point}, trace, rows, types};
  lt_decode_chunk(trace, chunk, &c.sink);
}

typedef struct {
  lt_sink sink;
  const char *label;
  size_t length;
  lt_event found;
} mark_search;

static void ignore_span(lt_sink *, lt_event *event) {
  event->is_shown = false;
}

static void match_mark(lt_sink *sink, lt_event *event) {
  mark_search *search = (mark_search *)sink;
  if (event->type != LT_TYPE_MARK) return;
  bool fits = event->flags & LT_FLAG_CUT ? event->text_length <= search->length
                                         : event->text_length == search->length;
  if (fits && memcmp(event->text, search->label, event->text_length) == 0) search->found = *event;
}

void lt_rows_of_last_mark(lt_rows *rows, const lt_trace *trace, const char *label, size_t length) {
  mark_search search = {{.open = ignore_span, .point = match_mark}, label, length, {}};
  for (uint32_t chunk = trace->chunk_count; chunk-- > 0 && search.found.text == nullptr;)
    lt_decode_chunk(trace, chunk, &search.sink);
  if (search.found.text != nullptr) lt_rows_add(rows, trace, &search.found);
}

typedef struct {
  lt_sink sink;
  uint64_t start, end;
} extent;

static void extend(lt_sink *sink, lt_event *event) {
  extent *e = (extent *)sink;
  if (event->start < e->start) e->start = event->start;
  if (event->end > e->end) e->end = event->end;
}

static void extend_by_step(lt_sink *sink, lt_event *event) {
  if (lt_event_runs_code(event)) extend(sink, event);
}

static extent extent_of(const lt_trace *trace, lt_sink_fn *widen) {
  extent e = {{.close = widen}, UINT64_MAX, 0};
  lt_decode(trace, &e.sink);
  return e;
}

void lt_trace_extent(const lt_trace *trace, uint64_t *start, uint64_t *end) {
  *start = *end = trace->header->time_origin;
  if (trace->chunk_count == 0) return;
  const lt_window *window = &trace->window;
  uint64_t first = trace->chunks[0]->time >> LT_TIME_SHIFT << LT_TIME_SHIFT;
  extent e;
  if (window->first_iteration > 0 || window->last_iteration < UINT64_MAX) {
    e = extent_of(trace, extend);
    if (e.end != 0 && e.start > first) first = e.start;
  } else {
    lt_trace last_chunk = *trace;
    last_chunk.window = (lt_window){0, UINT64_MAX, 0, UINT64_MAX};
    last_chunk.first_chunk = trace->chunk_count - 1;
    e = extent_of(&last_chunk, extend);
  }
  *start = first > window->from ? first : window->from;
  *end = e.end < window->to ? e.end : window->to;
  if (*end < *start) *end = *start;
}

void lt_trace_shown_extent(const lt_trace *trace, uint64_t *start, uint64_t *end) {
  lt_trace_extent(trace, start, end);
  if (trace->followed == 0) return;
  // The phases and drains around a job's steps are mostly not the job's.
  extent steps = extent_of(trace, extend_by_step);
  if (steps.end < *end) *end = steps.end > *start ? steps.end : *start;
  if (steps.start > *start) *start = steps.start < *end ? steps.start : *end;
}
