#include "decode.h"

#include "cursor.h"
#include "spans.h"

typedef struct {
  lt_spans spans;
  lt_cursor in;
  uint64_t time; // in record units
  // At the start of a chunk, its restated spans are compared with those that are open.
  bool is_restating;
  unsigned restated;
  uint64_t lost_events, lost_since;
  const lt_chunk *chunk;
  bool is_before_window;
  bool has_usual_kinds;
  bool leads_to_poll; // the chunk began in a phase whose number was not known yet
} decoder;

static void reach(decoder *d, uint64_t now) {
  if (now > d->spans.now) d->spans.now = now;
  if (d->is_before_window && now >= d->spans.trace->window.from) {
    d->is_before_window = false;
    lt_spans_reveal(&d->spans);
  }
}

static void advance(decoder *d, uint64_t step) {
  d->time += step;
  reach(d, d->time << LT_TIME_SHIFT);
}

static bool require(decoder *d, bool condition) {
  if (!condition) lt_cursor_fail(&d->in);
  return !d->in.failed;
}

// Whether a span of this type may open here. Sinks can then rely on the shape of the tree.
static bool may_open(decoder *d, lt_type type) {
  lt_spans *spans = &d->spans;
  if (spans->depth == 0 || type == LT_TYPE_PHASE)
    return require(d, spans->depth == 0 && type == LT_TYPE_PHASE);
  bool in_drain = lt_event_is_drain(lt_spans_top(spans));
  return require(d, spans->depth < LT_MAX_DEPTH && (type != LT_TYPE_TASK || in_drain) &&
                        (type != LT_TYPE_CALLBACK || spans->depth == 1));
}

static void open_phase(decoder *d, lt_phase phase, uint64_t iteration) {
  lt_spans *spans = &d->spans;
  lt_spans_close_down_to(spans, 1, 0);
  if (spans->gap.start != 0) lt_spans_end_gap(spans, 0);
  lt_spans_close(spans, 0);
  spans->phase = phase;
  spans->iteration = iteration;
  lt_spans_open(spans, lt_spans_next(spans, LT_TYPE_PHASE));
}

static void close_callback(lt_spans *spans) {
  if (lt_spans_top(spans)->type == LT_TYPE_CALLBACK) lt_spans_close(spans, 0);
}

static void open_callback(decoder *d) {
  lt_spans *spans = &d->spans;
  close_callback(spans);
  if (!may_open(d, LT_TYPE_CALLBACK)) return;
  if (spans->gap.start != 0) lt_spans_end_gap(spans, 0);
  spans->callback_id = ++spans->last_id;
  lt_event *callback = lt_spans_next(spans, LT_TYPE_CALLBACK);
  callback->id = spans->last_id;
  callback->count = 1;
  if (d->has_usual_kinds) callback->work.kind = lt_usual_kind_in(spans->phase);
  lt_spans_open(spans, callback);
}

static void open_drain(decoder *d, lt_type type) {
  if (may_open(d, type)) lt_spans_open(&d->spans, lt_spans_next(&d->spans, type));
}

static void empty_drain(decoder *d, lt_type type) {
  if (d->spans.sink->point) lt_spans_point(&d->spans, lt_spans_next(&d->spans, type));
}

static void close_task(lt_spans *spans) {
  if (lt_spans_top(spans)->type == LT_TYPE_TASK) lt_spans_close(spans, 0);
}

static bool close_drain(decoder *d) {
  uint64_t count = lt_get_number(&d->in);
  close_task(&d->spans);
  if (!require(d, lt_event_is_drain(lt_spans_top(&d->spans)))) return false;
  lt_spans_top(&d->spans)->count = count;
  lt_spans_close(&d->spans, 0);
  return true;
}

static void open_task(decoder *d) {
  lt_spans *spans = &d->spans;
  close_task(spans);
  lt_event *task = lt_spans_next(spans, LT_TYPE_TASK);
  lt_get_work(&d->in, &task->work, spans->last_id, d->time);
  if (!may_open(d, LT_TYPE_TASK)) return;
  task->id = ++spans->last_id;
  task->count = 1;
  lt_spans_open(spans, task);
}

static void repeat_task(decoder *d, uint8_t pattern, uint64_t repeats) {
  lt_event *task = lt_spans_top(&d->spans);
  if (!require(d, task->type == LT_TYPE_TASK && repeats <= LT_MAX_REPEATS)) return;
  task->pattern = pattern;
  task->count += repeats;
  d->spans.last_id += repeats;
  d->spans.last_step_start = d->spans.now;
}

// Shows the point whose record has just been read.
static void show_point(decoder *d, lt_event *event) {
  event->order =
      LT_LOAD(d->chunk->sequence) * LT_MAX_CHUNK_SIZE + (uint64_t)(d->in.at - d->chunk->records);
  if (!d->in.failed) lt_spans_point(&d->spans, event);
}

static void read_mark(decoder *d) {
  lt_spans *spans = &d->spans;
  uint64_t time = d->time << LT_TIME_SHIFT | (uint64_t)lt_get_byte(&d->in) << (LT_TIME_SHIFT - 8);
  reach(d, time);
  lt_event *mark = lt_spans_next(spans, LT_TYPE_MARK);
  mark->flags = lt_get_byte(&d->in) & (LT_FLAG_CONSOLE | LT_FLAG_CUT | LT_FLAG_PRIVATE_QUEUE |
                                       LT_FLAG_DETAILED | LT_FLAG_SCOPED);
  if (mark->flags & LT_FLAG_PRIVATE_QUEUE) mark->queue = LT_QUEUE_MICROTASK;
  if (mark->flags & LT_FLAG_DETAILED) {
    mark->work.owner = (uint32_t)lt_get_number(&d->in);
    mark->work.site = (uint16_t)lt_get_number(&d->in);
  }
  if (mark->flags & LT_FLAG_SCOPED) {
    mark->work.act.scope = (uint32_t)lt_get_number(&d->in);
    mark->work.act.via = lt_get_below(&d->in, LT_VIA_COUNT);
  }
  mark->text = lt_get_text(&d->in, &mark->text_length);
  show_point(d, mark);
}

LT_APART static void read_fact(decoder *d) {
  lt_event *event = lt_spans_next(&d->spans, LT_TYPE_FACT);
  lt_get_fact(&d->in, &event->fact);
  show_point(d, event);
}

// A note, or the news that work was queued.
LT_APART static void read_work_point(decoder *d, lt_type type) {
  lt_event *event = lt_spans_next(&d->spans, type);
  if (type == LT_TYPE_NOTE) event->note = lt_get_below(&d->in, LT_NOTE_COUNT);
  lt_get_work(&d->in, &event->work, d->spans.last_id, d->time);
  if (type == LT_TYPE_NOTE) event->text = lt_get_text(&d->in, &event->text_length);
  show_point(d, event);
}

static void read_site(decoder *d) {
  uint16_t id = (uint16_t)lt_get_number(&d->in);
  const uint8_t *site = d->in.at;
  lt_get_site(&d->in);
  if (require(d, id != 0)) d->spans.trace->sites[id] = site;
}

static void note_throw(lt_spans *spans, bool aborts_drain, bool queues_are_empty) {
  lt_spans_split_repeat(spans);
  lt_event *top = lt_spans_top(spans);
  if (lt_event_runs_code(top)) top->flags |= LT_FLAG_THREW;
  if (top->type == LT_TYPE_CALLBACK) top->queues_were_empty = queues_are_empty;
  top -= top->type == LT_TYPE_TASK;
  if (aborts_drain && lt_event_is_drain(top)) top->flags |= LT_FLAG_THREW;
}

LT_APART static void read_two_numbers(decoder *d, lt_rare_op op, uint64_t earliest) {
  lt_spans *spans = &d->spans;
  uint64_t first = lt_get_number(&d->in);
  uint64_t second = lt_get_number(&d->in);
  if (!require(d, op != LT_RARE_PHASE || first < LT_PHASE_UNKNOWN)) return;
  if (op == LT_RARE_PHASE) {
    open_phase(d, (lt_phase)first, second);
  } else if (op == LT_RARE_TICKS_INSIDE) {
    open_drain(d, LT_TYPE_TICKS);
  } else if (op == LT_RARE_THREW) {
    note_throw(spans, first != 0, second != 0);
  } else if (op == LT_RARE_GC) {
    lt_event *pause = lt_spans_next(spans, LT_TYPE_GC);
    uint64_t start = first < d->time ? (d->time - first) << LT_TIME_SHIFT : 0;
    pause->start = start > earliest && start <= pause->end ? start : earliest;
    pause->is_major = second & LT_GC_MAJOR;
    pause->flags = second & LT_GC_THOROUGH ? LT_FLAG_THOROUGH : 0;
    pause->heap_size = (uint64_t)(uint32_t)(second >> LT_GC_SIZE_SHIFT) * 1024;
    lt_spans_point(spans, pause);
  } else {
    lt_event *cancellation = lt_spans_next(spans, LT_TYPE_CANCELLED);
    cancellation->work.ticket = first;
    lt_spans_point(spans, cancellation);
  }
}

// The spans that the chunk did not restate ended in what was lost before it.
LT_APART static void end_restating(decoder *d) {
  lt_spans *spans = &d->spans;
  d->is_restating = false;
  uint64_t now = spans->now;
  spans->now = d->lost_since;
  lt_spans_close_down_to(spans, d->restated, LT_FLAG_END_LOST);
  if (spans->gap.start >> LT_TIME_SHIFT != d->chunk->gap.start >> LT_TIME_SHIFT) {
    lt_spans_end_gap(spans, LT_FLAG_END_LOST);
    spans->gap_end = now;
  }
  spans->now = now;
  spans->gap = d->chunk->gap;
  spans->iteration = d->chunk->iteration + d->leads_to_poll;
  spans->callback_id = d->chunk->last_callback_id;
  if (d->lost_events == 0) return;

  lt_event *loss = lt_spans_next(spans, LT_TYPE_DROPPED);
  loss->start = d->lost_since;
  loss->count = d->lost_events;
  lt_spans_point(spans, loss);
}

static bool is_same_span(const lt_event *open, const lt_event *restated) {
  if (open->type != restated->type) return false;
  if (lt_event_runs_code(open)) return open->id + open->count - 1 == restated->id;
  return open->start >> LT_TIME_SHIFT == restated->start >> LT_TIME_SHIFT;
}

LT_APART static void read_still_open(decoder *d) {
  lt_spans *spans = &d->spans;
  lt_event span = {.type = lt_get_below(&d->in, LT_TYPE_GC)};
  span.flags = lt_get_byte(&d->in) & LT_FLAG_PARTIAL;
  span.start = lt_get_earlier(&d->in, d->time) << LT_TIME_SHIFT;
  if (span.type == LT_TYPE_PHASE) span.phase = lt_get_below(&d->in, LT_PHASE_COUNT);
  if (lt_event_runs_code(&span)) {
    span.id = lt_get_earlier(&d->in, spans->last_id);
    lt_get_work(&d->in, &span.work, spans->last_id, d->time);
  }

  uint8_t first = spans->trace->header->first_phase;
  uint8_t first_phase = first & ~LT_LEADS_TO_POLL;
  bool is_first_phase =
      span.type == LT_TYPE_PHASE && span.phase == LT_PHASE_UNKNOWN && first_phase < LT_PHASE_COUNT;
  if (span.type == LT_TYPE_PHASE) d->leads_to_poll = is_first_phase && (first & LT_LEADS_TO_POLL);

  if (d->is_restating) {
    if (d->restated < spans->depth && is_same_span(&spans->open[d->restated], &span)) {
      d->restated++;
      return;
    }
    end_restating(d);
  }
  if (!may_open(d, span.type)) return;
  if (span.type == LT_TYPE_PHASE) spans->phase = is_first_phase ? first_phase : span.phase;
  lt_event *event = lt_spans_next(spans, span.type);
  uint64_t earliest = spans->depth > 0 ? event[-1].start : 0;
  if (earliest < d->lost_since) earliest = d->lost_since;
  event->start = span.start > earliest ? span.start : earliest;
  event->flags = span.flags;
  event->id = span.id;
  event->work = span.work;
  event->count = lt_event_runs_code(event);
  lt_spans_open(spans, event);
}

static void read_rare(decoder *d, lt_rare_op rare, uint64_t before) {
  if (rare == LT_RARE_NOTE)
    read_work_point(d, LT_TYPE_NOTE);
  else if (rare == LT_RARE_FACT)
    read_fact(d);
  else
    read_two_numbers(d, rare, before);
}

static void read_record(decoder *d) {
  lt_spans *spans = &d->spans;
  uint8_t first = *d->in.at++;
  lt_op op = first >> 4;
  uint64_t step = first & LT_LONG_STEP;
  if (step == LT_LONG_STEP) step += lt_get_number(&d->in);

  lt_rare_op rare = LT_RARE_PHASE;
  if (op == LT_OP_RARE) {
    rare = lt_get_below(&d->in, LT_RARE_COUNT);
    if (rare == LT_RARE_SITE) read_site(d);
    if (rare == LT_RARE_STILL_OPEN) read_still_open(d);
    if (rare == LT_RARE_SITE || rare == LT_RARE_STILL_OPEN) return;
  }
  if (d->is_restating) end_restating(d);
  if (!require(d, spans->depth > 0)) return;
  uint64_t before = spans->now;
  advance(d, step);

  switch (op) {
  case LT_OP_RARE:
    read_rare(d, rare, before);
    break;
  case LT_OP_NEXT_PHASE:
    if (require(d, spans->phase <= LT_PHASE_CLOSE))
      open_phase(d, lt_phase_after(spans->phase),
                 spans->iteration + (spans->phase == LT_PHASE_TIMERS));
    break;
  case LT_OP_CALLBACK:
    open_callback(d);
    break;
  case LT_OP_CALLBACK_END:
    if (require(d, lt_spans_top(spans)->type == LT_TYPE_CALLBACK)) lt_spans_close(spans, 0);
    break;
  case LT_OP_TICKS:
    close_callback(spans);
    open_drain(d, LT_TYPE_TICKS);
    break;
  case LT_OP_NO_TICKS_THEN_MICROTASKS:
    empty_drain(d, LT_TYPE_TICKS);
    open_drain(d, LT_TYPE_MICROTASKS);
    break;
  case LT_OP_NO_TICKS_NO_MICROTASKS:
    empty_drain(d, LT_TYPE_TICKS);
    empty_drain(d, LT_TYPE_MICROTASKS);
    break;
  case LT_OP_TICKS_END_THEN_MICROTASKS:
    if (close_drain(d)) open_drain(d, LT_TYPE_MICROTASKS);
    break;
  case LT_OP_TICKS_END_NO_MICROTASKS:
    if (close_drain(d)) empty_drain(d, LT_TYPE_MICROTASKS);
    break;
  case LT_OP_DRAIN_END:
    close_drain(d);
    break;
  case LT_OP_TASK:
    open_task(d);
    break;
  case LT_OP_DESCRIBE:
    lt_spans_split_repeat(spans);
    if (require(d, lt_event_runs_code(lt_spans_top(spans))))
      lt_get_work(&d->in, &lt_spans_top(spans)->work, spans->last_id, d->time);
    break;
  case LT_OP_MARK:
    read_mark(d);
    break;
  case LT_OP_REPEAT: {
    uint8_t pattern = lt_get_byte(&d->in);
    repeat_task(d, pattern, lt_get_number(&d->in));
    break;
  }
  case LT_OP_SLEPT:
    spans->open[0].slept += lt_get_number(&d->in) << LT_TIME_SHIFT;
    break;
  case LT_OP_QUEUED:
    read_work_point(d, LT_TYPE_QUEUED);
    break;
  }
}

static bool is_finished(const decoder *d) {
  const lt_spans *spans = &d->spans;
  const lt_window *window = &spans->trace->window;
  return spans->sink->is_done || (spans->shown == 0 && (spans->now > window->to ||
                                                        spans->iteration > window->last_iteration));
}

static void begin_chunk(decoder *d, uint32_t index) {
  const lt_trace *trace = d->spans.trace;
  const lt_chunk *chunk = d->chunk = trace->chunks[index];
  uint64_t seen = index > 0 ? trace->chunks[index - 1]->events_after : 0;
  bool follows_on = lt_trace_follows_on(trace, index);
  d->lost_events = !follows_on && chunk->events_before > seen ? chunk->events_before - seen : 0;
  d->lost_since = d->spans.now;
  d->is_restating = true;
  d->restated = 0;
  d->spans.last_id = chunk->last_id;
  d->time = chunk->time >> LT_TIME_SHIFT;
  uint32_t used = lt_commit_unpack(LT_LOAD(chunk->commit)).used;
  d->in = (lt_cursor){.at = chunk->records, .end = chunk->records + used};
  // As finely as a mark, so that nothing here comes before the last mark of the chunk before.
  reach(d, chunk->time >> (LT_TIME_SHIFT - 8) << (LT_TIME_SHIFT - 8));
}

// With `only_to_close` it stops as soon as the sink has no open span left.
LT_HOT static void read_chunk(decoder *d, uint32_t index, bool only_to_close) {
  begin_chunk(d, index);
  while (d->in.at < d->in.end) {
    if (only_to_close && d->spans.shown == 0) return;
    read_record(d);
  }
  lt_commit commit = lt_commit_unpack(LT_LOAD(d->chunk->commit));
  if (commit.repeats > 0 && !d->in.failed && d->spans.depth > 0) {
    advance(d, commit.elapsed);
    repeat_task(d, (uint8_t)commit.pattern, commit.repeats);
  }
}

static void close_open_spans(lt_spans *spans) {
  const lt_trace *trace = spans->trace;
  const lt_header *header = trace->header;
  const lt_chunk *last = trace->chunks[trace->chunk_count - 1];
  bool is_the_end = LT_LOAD(last->sequence) >= LT_LOAD(header->newest_sequence);
  uint16_t flag = is_the_end ? LT_FLAG_OPEN : LT_FLAG_END_LOST;
  if (is_the_end && LT_LOAD(header->last_seen) > spans->now)
    spans->now = LT_LOAD(header->last_seen);

  uint16_t gap_flag = 0;
  while (spans->depth > 0) {
    lt_event *span = lt_spans_top(spans);
    if (lt_event_is_drain(span)) {
      gap_flag = flag;
      if (span->start >> LT_TIME_SHIFT == LT_LOAD(header->open_drain_start) >> LT_TIME_SHIFT &&
          span->count < LT_LOAD(header->open_drain_count))
        span->count = LT_LOAD(header->open_drain_count);
    }
    if (spans->depth == 1) lt_spans_end_gap(spans, gap_flag);
    lt_spans_close(spans, flag);
  }
}

static void init(decoder *d, const lt_trace *trace, lt_sink *sink, uint32_t first_chunk) {
  *d = (decoder){.spans = {.trace = trace, .sink = sink, .phase = LT_PHASE_UNKNOWN}};
  d->has_usual_kinds = trace->detail == LT_DETAIL_DRAINS && trace->header->version > 1;
  d->is_before_window = first_chunk == trace->first_chunk;
}

// The window begins in its first chunk, or in the silence right after it.
static void end_first_chunk(decoder *d) {
  const lt_trace *trace = d->spans.trace;
  bool is_last = trace->first_chunk + 1 == trace->chunk_count;
  if (d->is_before_window && (!is_last || LT_LOAD(trace->header->last_seen) >= trace->window.from))
    lt_spans_reveal(&d->spans);
  d->is_before_window = false;
}

void lt_decode(const lt_trace *trace, lt_sink *sink) {
  if (trace->chunk_count == 0) return;
  decoder d;
  init(&d, trace, sink, trace->first_chunk);
  for (uint32_t index = trace->first_chunk; index < trace->chunk_count; index++) {
    if (is_finished(&d)) return;
    read_chunk(&d, index, false);
    end_first_chunk(&d);
  }
  close_open_spans(&d.spans);
}

void lt_decode_chunk(const lt_trace *trace, uint32_t chunk, lt_sink *sink) {
  if (chunk < trace->first_chunk || chunk >= trace->chunk_count) return;
  decoder d;
  init(&d, trace, sink, chunk);

  // Spans that earlier chunks have shown are taken up in silence.
  if (chunk > trace->first_chunk) {
    d.spans.is_quiet = true;
    if (lt_trace_follows_on(trace, chunk)) {
      begin_chunk(&d, chunk);
      while (d.in.end - d.in.at > 1 && d.in.at[0] == LT_OP_RARE &&
             (d.in.at[1] == LT_RARE_SITE || d.in.at[1] == LT_RARE_STILL_OPEN))
        read_record(&d);
    } else {
      read_chunk(&d, chunk - 1, false);
    }
    d.spans.is_quiet = false;
  }
  read_chunk(&d, chunk, false);
  end_first_chunk(&d);

  d.spans.is_quiet = true;
  while (d.spans.shown > 0 && ++chunk < trace->chunk_count) read_chunk(&d, chunk, true);
  if (d.spans.shown > 0) close_open_spans(&d.spans);
}

bool lt_decode_is_sound(const lt_trace *trace, uint32_t chunk) {
  decoder d;
  lt_sink nobody = {};
  init(&d, trace, &nobody, chunk);
  read_chunk(&d, chunk, false);
  return !d.in.failed;
}
