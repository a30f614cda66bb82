#include "diff.h"

#include <stdlib.h>

#include "../record/hash.h"
#include "decode.h"

enum { CONTEXT = 3, NOT_COMPARED = 0 };

typedef struct {
  uint64_t key, count;
} step;

// The trace is read twice: for its steps, and then for the events of the few that are wanted.
typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_detail detail; // what both traces have
  step *steps;
  size_t count, capacity;
  size_t at;      // the first step that differs,
  uint64_t taken; // and how many of its repeats still agreed
  size_t first_wanted, last_wanted, counterpart;
  lt_rows *rows;
} side;

// Files do not count, so that runs from two checkouts compare.
static uint64_t key_of(const side *s, const lt_event *event) {
  if (lt_trace_hides(s->trace, event->work.owner)) return NOT_COMPARED;
  // Between two attempts at a test, log lines differ by their times and counters.
  if (s->trace->owner_count > 0 && (event->flags & LT_FLAG_CONSOLE)) return NOT_COMPARED;
  if (event->type == LT_TYPE_MARK) return lt_hash_bytes(0, event->text, event->text_length) | 1;
  const lt_work *work = &event->work;
  // The step in which recording began is not part of what was recorded.
  if (event->flags & LT_FLAG_PARTIAL) return NOT_COMPARED;
  if ((event->flags & (LT_FLAG_INTERNAL | LT_FLAG_INHERITED)) &&
      lt_trace_origin(s->trace, work->function) != LT_ORIGIN_USER)
    return NOT_COMPARED;
  bool has_site = s->detail == LT_DETAIL_STACKS && work->site != 0;
  if (!has_site && lt_trace_origin(s->trace, work->function) != LT_ORIGIN_USER) return NOT_COMPARED;
  // How often a handle calls back depends on how its data happened to arrive, and Node writes,
  // shuts down and closes on its own schedule.
  if (lt_kind_is(work->kind, LT_IS_SERVICE)) return NOT_COMPARED;
  lt_site function = lt_trace_site(s->trace, work->function);
  uint64_t key = lt_hash_bytes(function.line, function.name, function.name_length);
  if (work->function == 0) key = work->kind;
  return lt_hash_word(key, has_site ? lt_trace_site(s->trace, work->site).line : 0) | 1;
}

static void on_open(lt_sink *sink, lt_event *event) {
  side *s = (side *)sink;
  event->is_shown =
      event->type == LT_TYPE_MARK || (lt_event_runs_code(event) && s->detail != LT_DETAIL_DRAINS);
  if (!event->is_shown) return;
  if (lt_grow(&s->steps, &s->capacity, s->count, sizeof(step))) {
    event->cookie = s->count++;
  } else {
    event->is_shown = false;
    s->rows->failed = sink->is_done = true;
  }
}

static void note_step(lt_sink *sink, lt_event *event) {
  side *s = (side *)sink;
  s->steps[event->cookie] = (step){key_of(s, event), event->count ? event->count : 1};
}

static void pick_step(lt_sink *sink, lt_event *event) {
  side *s = (side *)sink;
  size_t index = event->cookie;
  bool is_near = index >= s->first_wanted && index <= s->last_wanted;
  if (s->steps[index].key == NOT_COMPARED || (!is_near && index != s->counterpart)) return;
  int role = index < s->at ? LT_DIFF_BEFORE : index == s->at ? LT_DIFF_HERE : LT_DIFF_AFTER;
  for (int copy = !is_near; copy <= (index == s->counterpart); copy++) {
    lt_row *row = lt_rows_add(s->rows, s->trace, event);
    if (row == nullptr) return;
    row->role = copy ? LT_DIFF_COUNTERPART : role;
    row->position = (double)index;
    if (index == s->at) row->agreed = (double)s->taken;
  }
}

static void on_point(lt_sink *sink, lt_event *event) {
  if (event->type != LT_TYPE_MARK) return;
  on_open(sink, event);
  if (event->is_shown) sink->close(sink, event);
}

static void read_steps(side *s, lt_sink_fn *close) {
  s->sink = (lt_sink){.open = on_open, .close = close, .point = on_point};
  s->count = 0;
  lt_decode(s->trace, &s->sink);
}

static uint64_t next_key(side *s) {
  while (s->at < s->count &&
         (s->steps[s->at].key == NOT_COMPARED || s->taken == s->steps[s->at].count)) {
    s->at++;
    s->taken = 0;
  }
  return s->at < s->count ? s->steps[s->at].key : NOT_COMPARED;
}

static bool find_difference(side *a, side *b) {
  while (next_key(a) == next_key(b)) {
    if (a->at == a->count) return false;
    uint64_t left_in_a = a->steps[a->at].count - a->taken;
    uint64_t left_in_b = b->steps[b->at].count - b->taken;
    uint64_t common = left_in_a < left_in_b ? left_in_a : left_in_b;
    a->taken += common;
    b->taken += common;
  }
  return true;
}

static void choose_steps(side *s, uint64_t other_key) {
  s->first_wanted = s->last_wanted = s->at;
  for (int found = 0; found < CONTEXT && s->first_wanted > 0;)
    found += s->steps[--s->first_wanted].key != NOT_COMPARED;
  for (int found = 0; found < CONTEXT && s->last_wanted + 1 < s->count;)
    found += s->steps[++s->last_wanted].key != NOT_COMPARED;
  s->counterpart = other_key == NOT_COMPARED ? s->count : s->at;
  while (s->counterpart < s->count && s->steps[s->counterpart].key != other_key) s->counterpart++;
}

void lt_diff(lt_rows rows[2], const lt_trace *const traces[2]) {
  lt_detail detail = traces[0]->detail < traces[1]->detail ? traces[0]->detail : traces[1]->detail;
  side sides[2];
  for (int i = 0; i < 2; i++) {
    sides[i] = (side){.trace = traces[i], .detail = detail, .rows = &rows[i]};
    read_steps(&sides[i], note_step);
  }
  if (!rows[0].failed && !rows[1].failed && find_difference(&sides[0], &sides[1])) {
    choose_steps(&sides[0], next_key(&sides[1]));
    choose_steps(&sides[1], next_key(&sides[0]));
    read_steps(&sides[0], pick_step);
    read_steps(&sides[1], pick_step);
  }
  free(sides[0].steps);
  free(sides[1].steps);
}
