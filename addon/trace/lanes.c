#include "lanes.h"

#include <stdlib.h>

#include "decode.h"

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_lanes *lanes;
  uint64_t order;
  unsigned levels[LT_LANE_TOTAL];
  const lt_event *callback; // the one that is open
  lt_work next_run;         // of a timer that was set again while it ran
  bool failed;
} packer;

static lt_lane lane_of(const lt_event *event) {
  static const uint8_t lanes[LT_TYPE_COUNT] = {
      [LT_TYPE_PHASE] = LT_LANE_PHASE,  [LT_TYPE_CALLBACK] = LT_LANE_CALLBACK,
      [LT_TYPE_TICKS] = LT_LANE_TICKS,  [LT_TYPE_MICROTASKS] = LT_LANE_MICROTASKS,
      [LT_TYPE_GC] = LT_LANE_GC,        [LT_TYPE_MARK] = LT_LANE_MARK,
      [LT_TYPE_DROPPED] = LT_LANE_HOLE,
  };
  if (event->type != LT_TYPE_TASK) return lanes[event->type];
  return event->queue == LT_QUEUE_TICK ? LT_LANE_TICK : LT_LANE_MICROTASK;
}

static void put(lt_table *table, lt_field field, uint64_t value) {
  lt_column *column = &table->columns[field];
  if (field <= LT_FIELD_ID) {
    value = value > column->last ? value - column->last : 0;
    column->last += value;
  }
  if (value == 0) return;
  for (; column->count < table->rows; column->count++) lt_bytes_add_varint(&column->bytes, 0);
  lt_bytes_add_varint(&column->bytes, value);
  column->count++;
}

static uint64_t distance(uint64_t earlier, uint64_t now) {
  return earlier == 0 || earlier > now ? 0 : now - earlier + 1;
}

static void put_work(lt_table *table, const lt_event *event) {
  const lt_work *work = &event->work;
  put(table, LT_FIELD_ID, event->id);
  put(table, LT_FIELD_FUNCTION, work->function);
  put(table, LT_FIELD_WAIT,
      distance(work->queued_at >> LT_TIME_SHIFT, event->start >> LT_TIME_SHIFT));
  put(table, LT_FIELD_DELAY, lt_kind_is(work->kind, LT_IS_TIMER) ? work->delay : 0);
  put(table, LT_FIELD_CAUSE, distance(work->cause, event->id));
  put(table, LT_FIELD_SUBSCRIBER, distance(work->subscriber, event->id));
  put(table, LT_FIELD_SETTLER, distance(work->settler, event->id));
  put(table, LT_FIELD_IS_CHAIN, event->count > 1 && (event->pattern & LT_CAUSE_ADVANCES));
}

static void note_timer(packer *p, const lt_work *timer) {
  if (timer->ticket == 0 || !lt_kind_is(timer->kind, LT_IS_TIMER)) return;
  if (p->callback != nullptr && p->callback->work.ticket == timer->ticket) {
    if (p->next_run.ticket == 0) p->next_run = *timer;
  } else if (lt_work_table_find(&p->lanes->timers, timer->ticket) == nullptr) {
    p->failed |= !lt_work_table_put(&p->lanes->timers, timer);
  }
}

// The timer as it was first set, or else zeros.
static lt_work take_timer(packer *p, uint64_t ticket) {
  lt_work *found = ticket ? lt_work_table_find(&p->lanes->timers, ticket) : nullptr;
  if (found == nullptr) return (lt_work){};
  lt_work timer = *found;
  lt_work_table_remove(&p->lanes->timers, found);
  return timer;
}

static void put_first_setting(packer *p, lt_table *table, const lt_event *callback) {
  lt_work first = take_timer(p, callback->work.ticket);
  if (first.ticket == 0 ||
      first.queued_at >> LT_TIME_SHIFT >= callback->work.queued_at >> LT_TIME_SHIFT)
    return;
  put(table, LT_FIELD_FIRST_WAIT,
      distance(first.queued_at >> LT_TIME_SHIFT, callback->start >> LT_TIME_SHIFT));
  put(table, LT_FIELD_FIRST_CAUSE, distance(first.cause, callback->id));
}

static void add_row(packer *p, const lt_event *event, uint64_t order) {
  lt_lane lane = lane_of(event);
  lt_table *table = &p->lanes->tables[lane][p->levels[lane]];
  uint64_t base = p->lanes->base >> LT_TIME_SHIFT;
  uint64_t start = event->start >> LT_TIME_SHIFT;
  uint64_t end = event->end >> LT_TIME_SHIFT;
  put(table, LT_FIELD_ORDER, order);
  put(table, LT_FIELD_SIZE, p->order - order);
  put(table, LT_FIELD_START, start > base ? start - base : 0);
  put(table, LT_FIELD_DURATION, end > start ? end - start : 0);
  put(table, LT_FIELD_FLAGS,
      lt_event_is_for_users(p->trace, event) ? event->flags & ~LT_FLAG_INTERNAL : event->flags);
  put(table, LT_FIELD_KIND, event->work.kind);
  put(table, LT_FIELD_SITE, event->work.site);
  put(table, LT_FIELD_JOB, lt_job_in(p->trace->stretches, p->trace->stretch_count, event->id));
  p->lanes->uses_site[event->work.function] = p->lanes->uses_site[event->work.site] = true;
  if (lane != LT_LANE_CALLBACK) put(table, LT_FIELD_COUNT, event->count);
  if (lt_event_runs_code(event) && p->trace->detail != LT_DETAIL_DRAINS) put_work(table, event);
  if (lane == LT_LANE_CALLBACK) put_first_setting(p, table, event);
  if (lane == LT_LANE_GC) {
    put(table, LT_FIELD_AMOUNT, event->is_major);
    put(table, LT_FIELD_HEAP, event->heap_size / 1024);
  }
  if (lane == LT_LANE_PHASE) {
    put(table, LT_FIELD_PHASE, event->phase);
    put(table, LT_FIELD_ITERATION, event->iteration);
    put(table, LT_FIELD_AMOUNT, event->slept >> LT_TIME_SHIFT);
  }
  if (lane == LT_LANE_MARK) {
    put(table, LT_FIELD_TEXT_LENGTH, event->text_length);
    lt_bytes_add(&table->columns[LT_FIELD_TEXT].bytes, event->text, event->text_length);
  }
  table->rows++;
}

static void on_open(lt_sink *sink, lt_event *event) {
  packer *p = (packer *)sink;
  event->cookie = ++p->order;
  p->levels[lane_of(event)]++;
  if (event->type == LT_TYPE_CALLBACK) p->callback = event;
}

static void on_close(lt_sink *sink, lt_event *event) {
  packer *p = (packer *)sink;
  p->levels[lane_of(event)]--;
  if (event->type == LT_TYPE_PHASE && event->cookie == p->order && event->start == event->end)
    p->order--;
  else
    add_row(p, event, event->cookie);
  if (event != p->callback) return;
  p->callback = nullptr;
  note_timer(p, &p->next_run);
  p->next_run.ticket = 0;
}

static void on_point(lt_sink *sink, lt_event *event) {
  packer *p = (packer *)sink;
  // What was dropped before the first event is no hole.
  bool is_hole = event->type == LT_TYPE_DROPPED && p->order > 0;
  if (event->type == LT_TYPE_MARK || event->type == LT_TYPE_GC || is_hole)
    add_row(p, event, ++p->order);
  if (event->type == LT_TYPE_QUEUED) note_timer(p, &event->work);
  if (event->type == LT_TYPE_CANCELLED) take_timer(p, event->work.ticket);
}

size_t lt_window_size(const lt_trace *trace) {
  return (size_t)(lt_trace_end_chunk(trace) - trace->first_chunk) * trace->header->chunk_size;
}

static uint32_t first_chunk_that_fits(const lt_trace *trace, size_t max_size) {
  size_t chunks = lt_window_size(trace) / trace->header->chunk_size;
  size_t most = max_size / trace->header->chunk_size;
  if (most == 0) most = 1;
  return trace->first_chunk + (uint32_t)(chunks > most ? chunks - most : 0);
}

static void note_start(lt_sink *sink, lt_event *event) {
  ((packer *)sink)->lanes->base = event->start >> LT_TIME_SHIFT << LT_TIME_SHIFT;
  sink->open = on_open;
  on_open(sink, event);
}

lt_lanes *lt_lanes_pack(const lt_trace *trace, size_t max_size) {
  lt_lanes *lanes = calloc(1, sizeof *lanes);
  if (lanes == nullptr) return nullptr;
  lt_trace tail = *trace;
  tail.first_chunk = first_chunk_that_fits(trace, max_size);
  if (tail.first_chunk > trace->first_chunk) lanes->since = tail.chunks[tail.first_chunk]->time;
  lanes->base = trace->header->time_origin;
  packer p = {.sink = {.open = note_start, .close = on_close, .point = on_point},
              .trace = &tail,
              .lanes = lanes};
  lt_decode(&tail, &p.sink);

  for (size_t lane = 0; lane < LT_LANE_TOTAL; lane++)
    for (size_t level = 0; level < LT_MAX_DEPTH; level++)
      for (size_t field = 0; field < LT_FIELD_TOTAL; field++)
        p.failed |= lanes->tables[lane][level].columns[field].bytes.failed;
  if (!p.failed) return lanes;
  lt_lanes_free(lanes);
  return nullptr;
}

void lt_lanes_free(lt_lanes *lanes) {
  for (size_t lane = 0; lane < LT_LANE_TOTAL; lane++)
    for (size_t level = 0; level < LT_MAX_DEPTH; level++)
      for (size_t field = 0; field < LT_FIELD_TOTAL; field++)
        free(lanes->tables[lane][level].columns[field].bytes.data);
  lt_work_table_free(&lanes->timers);
  free(lanes);
}
