#include "fold.h"

#include <stdlib.h>

#include "../record/hash.h"
#include "decode.h"
#include "outline.h"

enum {
  SLOW_NS = 10000000, // whoever's work it is, it is shown
  LONG_RUN = 100,
  EXACT_ROWS = 80, // a longer timeline is folded again, more loosely
};

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_outline outline;
  lt_event iteration, turn; // the open groups; a type of 0 means that there is none
  size_t exact_rows;
  bool is_too_long;
  uint64_t paused; // for garbage collection, in the open task
  struct {
    uint64_t key, steps, start;
  } hidden; // the latest run of like tasks that are not the user's
} folder;

// A pause that falls in one step of a chain is no reason to set that step apart.
static bool is_slow(const folder *f, const lt_event *event) {
  return lt_event_duration(event) >= SLOW_NS + (event->type == LT_TYPE_TASK ? f->paused : 0);
}

static uint64_t key_of(const folder *f, const lt_event *event) {
  const uint16_t telling = LT_FLAG_THREW | LT_FLAG_OPEN | LT_FLAG_CONSOLE;
  const lt_work *work = &event->work;
  uint64_t key = event->type | (uint64_t)work->kind << 8 | (uint64_t)work->function << 16 |
                 (uint64_t)work->site << 32 | (uint64_t)(event->flags & telling) << 48;
  if (event->type == LT_TYPE_MARK) return lt_hash_bytes(key, event->text, event->text_length);
  if (event->type == LT_TYPE_PHASE) return lt_hash_word(key, event->phase);
  if (event->type == LT_TYPE_DROPPED) return lt_hash_word(key, event->end);
  // A slow callback is not lost among its quick twins.
  if (lt_event_runs_code(event)) return lt_hash_word(key, event->count == 1 && is_slow(f, event));
  return lt_hash_word(key, lt_event_is_drain(event) && f->outline.is_exact ? event->count : 0);
}

static bool is_of_other_owner(const folder *f, const lt_event *event) {
  return f->outline.options->owner >= 0 && event->work.owner != f->outline.options->owner;
}

static bool shows_work(const folder *f, const lt_event *event, bool stands_out) {
  bool is_users = lt_event_is_for_users(f->trace, event);
  if (is_of_other_owner(f, event)) return is_users && !lt_trace_hides(f->trace, event->work.owner);
  return is_users || stands_out || (event->type == LT_TYPE_TASK && f->hidden.steps >= LONG_RUN);
}

static lt_worth worth_of(const folder *f, const lt_event *event) {
  if (f->outline.options->shows_all) return LT_WORTH_SHOWING;
  bool stands_out = (event->flags & LT_FLAG_THREW) || is_slow(f, event);
  switch (event->type) {
  case LT_TYPE_PHASE:
    return event->phase == LT_PHASE_POLL ? LT_CONTEXT : LT_HIDDEN;
  case LT_TYPE_CALLBACK:
  case LT_TYPE_TASK:
    if (shows_work(f, event, stands_out)) return LT_WORTH_SHOWING;
    return event->type == LT_TYPE_CALLBACK ? LT_CONTEXT : LT_HIDDEN;
  case LT_TYPE_TICKS:
  case LT_TYPE_MICROTASKS:
    if (f->trace->detail == LT_DETAIL_DRAINS)
      return event->count > 0 || stands_out ? LT_WORTH_SHOWING : LT_HIDDEN;
    return stands_out && f->outline.options->owner < 0 ? LT_WORTH_SHOWING : LT_HIDDEN;
  case LT_TYPE_MARK:
    return lt_trace_hides(f->trace, event->work.owner) ? LT_HIDDEN : LT_WORTH_SHOWING;
  case LT_TYPE_GC:
    return stands_out && event->queue == LT_QUEUE_NONE ? LT_CONTEXT : LT_HIDDEN;
  default:
    return LT_WORTH_SHOWING;
  }
}

static void close_group(folder *f, lt_event *group) {
  if (group->type == 0) return;
  uint64_t key = lt_hash_word(group->type, group->phase == LT_PHASE_MAIN);
  lt_outline_close(&f->outline, group, key, LT_HIDDEN);
  group->type = 0;
}

static void open_group(folder *f, lt_event *group, lt_type type, const lt_event *first) {
  close_group(f, group);
  *group =
      (lt_event){.type = type, .phase = first->phase, .start = first->start, .end = first->end};
  group->iteration = group->last_iteration = first->iteration;
  lt_outline_open(&f->outline);
}

static void on_open(lt_sink *sink, lt_event *event) {
  folder *f = (folder *)sink;
  f->paused = 0;
  if (event->type == LT_TYPE_PHASE) {
    if (f->iteration.type == 0 || f->iteration.iteration != event->iteration ||
        f->iteration.phase == LT_PHASE_MAIN || event->phase == LT_PHASE_MAIN)
      open_group(f, &f->iteration, LT_TYPE_ITERATION, event);
  } else if (event->type == LT_TYPE_CALLBACK || (event->depth == 1 && f->turn.type == 0)) {
    open_group(f, &f->turn, LT_TYPE_TURN, event);
  }
  lt_outline_open(&f->outline);
}

// A run of Node's own tasks is shown once it proves long, and then from its first step.
static void follow_hidden_run(folder *f, lt_event *task) {
  uint64_t key = (uint64_t)task->work.function << 16 | task->work.site;
  bool is_hidden = (task->flags & LT_FLAG_INTERNAL) != 0;
  if (!is_hidden || key != f->hidden.key) f->hidden.steps = 0;
  if (!is_hidden) return;
  if (f->hidden.steps == 0) f->hidden.start = task->start;
  bool was_short = f->hidden.steps < LONG_RUN;
  f->hidden.key = key;
  f->hidden.steps += task->count;
  if (!was_short || f->hidden.steps < LONG_RUN) return;
  task->count = f->hidden.steps;
  task->start = f->hidden.start;
}

static void on_close(lt_sink *sink, lt_event *event) {
  folder *f = (folder *)sink;
  lt_event task;
  if (event->type == LT_TYPE_TASK) {
    task = *event;
    follow_hidden_run(f, event = &task);
  }
  // What has been shown is not counted a second time.
  bool is_shown = f->outline.levels[f->outline.depth - 1].is_worth_showing || is_slow(f, event);
  if (lt_event_is_drain(event) ||
      (event->type == LT_TYPE_TASK && is_shown && f->hidden.steps < LONG_RUN))
    f->hidden.steps = 0;
  if (event->type == LT_TYPE_PHASE) close_group(f, &f->turn);
  lt_outline_close(&f->outline, event, key_of(f, event), worth_of(f, event));
  f->iteration.end = f->turn.end = event->end;
  f->is_too_long |= f->outline.is_exact && f->outline.count > 2 * f->exact_rows;
  sink->is_done = f->is_too_long || f->outline.failed;
}

static void on_point(lt_sink *sink, lt_event *event) {
  folder *f = (folder *)sink;
  if (event->type == LT_TYPE_GC) f->paused += lt_event_duration(event);
  if (event->type == LT_TYPE_DROPPED) {
    if (event->depth == 0) close_group(f, &f->iteration);
  } else if (event->type > LT_TYPE_MARK || worth_of(f, event) == LT_HIDDEN) {
    return;
  }
  lt_outline_open(&f->outline);
  on_close(sink, event);
}

static bool try_folding(lt_rows *rows, const lt_trace *trace, const lt_fold_options *options,
                        bool is_exact) {
  folder f = {.sink = {.open = on_open, .close = on_close, .point = on_point}, .trace = trace};
  f.outline = (lt_outline){.options = options, .is_exact = is_exact};
  // With no limit the caller wants everything, as it happened.
  f.exact_rows = options->limit == SIZE_MAX    ? SIZE_MAX / 4
                 : options->limit < EXACT_ROWS ? options->limit
                                               : EXACT_ROWS;
  lt_outline_open(&f.outline);
  lt_decode(trace, &f.sink);
  if (!f.is_too_long) {
    close_group(&f, &f.iteration);
    lt_outline_finish(&f.outline);
  }

  bool fits = !is_exact || (!f.is_too_long && f.outline.count <= f.exact_rows);
  rows->failed |= f.outline.failed;
  for (size_t i = 1; fits && !rows->failed && i < f.outline.count; i++) {
    const lt_node *node = &f.outline.nodes[i];
    lt_row *row = lt_rows_add(rows, trace, &node->event);
    if (row == nullptr) break;
    row->times = (double)node->times;
    row->busy = (double)node->busy / 1e6;
    row->marks = (double)node->marks;
  }
  free(f.outline.nodes);
  return fits;
}

void lt_fold(lt_rows *rows, const lt_trace *trace, const lt_fold_options *options) {
  if (!try_folding(rows, trace, options, true)) try_folding(rows, trace, options, false);
}
