#include "suspects.h"

#include <stdlib.h>

#include "../record/work_table.h"
#include "decode.h"
#include "slow_turns.h"

enum {
  DELAY_NS = 10 * LT_MILLISECOND,
  CHAIN_STEPS = 100,
  HUGE_CHAIN_STEPS = 100000,
  RECENT_HOLDERS = 4,
  VICTIMS_EACH = 3,
  CANDIDATES = 8,
  MAX_WAITING = 1000,
};

// Something that held the loop.
typedef struct {
  uint64_t start, end, iteration;
  size_t row;
  unsigned victims;
  size_t victim_rows[VICTIMS_EACH];
} holder;

typedef struct {
  lt_work work;
  uint64_t steps;
  bool is_internal;
} candidate;

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_rows *rows;
  holder holders[RECENT_HOLDERS];
  size_t holder_count;
  lt_work_table waiting;
  lt_turns turns;

  // The gap so far.
  candidate candidates[CANDIDATES];
  unsigned candidate_count;
  uint64_t steps[LT_QUEUE_COUNT];
  uint64_t longest_drain[LT_QUEUE_COUNT];
  lt_event bystanders[VICTIMS_EACH - 1]; // one seat is left for a callback
  unsigned bystander_count;
} scanner;

static lt_row *add(scanner *s, const lt_event *event, unsigned depth) {
  lt_row *row = lt_rows_add(s->rows, s->trace, event);
  if (row != nullptr) row->depth = depth;
  return row;
}

static holder *add_holder(scanner *s, const lt_event *event) {
  holder *h = &s->holders[s->holder_count++ % RECENT_HOLDERS];
  *h = (holder){event->start, event->end, event->iteration, s->rows->count, 0, {}};
  add(s, event, 0);
  return h;
}

static void add_victim(scanner *s, holder *h, const lt_event *victim, uint64_t count) {
  const lt_work *work = &victim->work;
  for (unsigned i = 0; i < h->victims; i++) {
    lt_row *like = &s->rows->items[h->victim_rows[i]];
    if (like->type != victim->type || like->kind != work->kind || like->fn != work->function ||
        like->site != work->site)
      continue;
    like->count += (double)count;
    return;
  }
  lt_row *row = h->victims < VICTIMS_EACH ? add(s, victim, 1) : nullptr;
  if (row == nullptr) return;
  row->holder = (double)h->row;
  row->count = (double)count;
  h->victim_rows[h->victims++] = s->rows->count - 1;
}

static void blame_holders(scanner *s, const lt_event *event) {
  const lt_work *work = &event->work;
  // Without `tasks` detail all that is known is that a timer ran at the first chance.
  bool may_be_timer = s->trace->detail == LT_DETAIL_DRAINS && event->phase == LT_PHASE_TIMERS;
  bool is_scheduled = lt_kind_is(work->kind, LT_IS_SCHEDULED) && work->queued_at != 0 &&
                      !(event->flags & LT_FLAG_INTERNAL);
  if (!may_be_timer && !is_scheduled) return;

  uint64_t due = work->queued_at + (uint64_t)work->delay * LT_MILLISECOND;
  for (size_t i = 0; i < RECENT_HOLDERS && i < s->holder_count; i++) {
    holder *h = &s->holders[i];
    uint64_t held_from = due > h->start ? due : h->start;
    if (may_be_timer ? h->victims == 0 && event->iteration <= h->iteration + 1 &&
                           event->start < h->end + DELAY_NS
                     : held_from + DELAY_NS <= h->end && h->end <= event->start)
      add_victim(s, h, event, 1);
  }
}

// A small tally that keeps whatever is frequent: a newcomer takes the rarest one's seat.
static void count_step(scanner *s, const lt_event *task) {
  candidate *rarest = s->candidates;
  for (candidate *c = s->candidates; c < s->candidates + s->candidate_count; c++) {
    if (c->work.function == task->work.function && c->work.site == task->work.site) {
      c->steps += task->count;
      return;
    }
    if (c->steps < rarest->steps) rarest = c;
  }
  if (s->candidate_count < CANDIDATES) rarest = &s->candidates[s->candidate_count++];
  *rarest = (candidate){task->work, task->count, (task->flags & LT_FLAG_INTERNAL) != 0};
}

static void count_bystander(scanner *s, const lt_event *task) {
  for (lt_event *like = s->bystanders; like < s->bystanders + s->bystander_count; like++) {
    if (like->work.function != task->work.function || like->work.site != task->work.site) continue;
    like->count += task->count;
    return;
  }
  if (s->bystander_count < VICTIMS_EACH - 1) s->bystanders[s->bystander_count++] = *task;
}

static void close_task(scanner *s, const lt_event *task) {
  const lt_work *work = &task->work;
  lt_queue other = task->queue == LT_QUEUE_TICK ? LT_QUEUE_MICROTASK : LT_QUEUE_TICK;
  if (s->steps[other] >= CHAIN_STEPS && work->queued_at != 0 &&
      work->cause + CHAIN_STEPS <= task->id && work->queued_at + DELAY_NS <= task->start &&
      lt_trace_origin(s->trace, work->function) == LT_ORIGIN_USER)
    count_bystander(s, task);
  s->steps[task->queue] += task->count;
  count_step(s, task);
}

// The user's function counts for more than the Node helpers that run between its steps.
static uint64_t weight_of(const candidate *c) {
  return c->steps * (c->is_internal ? 1 : CANDIDATES);
}

// The few tasks of the rounds after a long drain are not part of its chain.
static uint64_t chain_length(uint64_t total, uint64_t longest_drain) {
  return longest_drain >= total - total / CHAIN_STEPS ? longest_drain : total;
}

static void on_gap(lt_sink *sink, lt_event *gap) {
  scanner *s = (scanner *)sink;
  gap->ticks = chain_length(gap->ticks, s->longest_drain[LT_QUEUE_TICK]);
  gap->microtasks = chain_length(gap->microtasks, s->longest_drain[LT_QUEUE_MICROTASK]);
  s->longest_drain[LT_QUEUE_TICK] = s->longest_drain[LT_QUEUE_MICROTASK] = 0;
  uint64_t steps = gap->ticks + gap->microtasks;
  if (steps >= HUGE_CHAIN_STEPS || (steps >= CHAIN_STEPS && lt_event_duration(gap) >= DELAY_NS)) {
    const candidate *busiest = s->candidates;
    for (unsigned i = 1; i < s->candidate_count; i++)
      if (weight_of(&s->candidates[i]) > weight_of(busiest)) busiest = &s->candidates[i];
    if (s->candidate_count > 0) gap->work = busiest->work;
    holder *h = add_holder(s, gap);
    for (unsigned i = 0; i < s->bystander_count; i++)
      add_victim(s, h, &s->bystanders[i], s->bystanders[i].count);
  }
  s->candidate_count = s->bystander_count = 0;
  s->steps[LT_QUEUE_TICK] = s->steps[LT_QUEUE_MICROTASK] = 0;
}

static void forget(scanner *s, uint64_t ticket) {
  lt_work *work = ticket ? lt_work_table_find(&s->waiting, ticket) : nullptr;
  if (work != nullptr) lt_work_table_remove(&s->waiting, work);
}

static void on_open(lt_sink *sink, lt_event *event) {
  lt_turns_open(&((scanner *)sink)->turns, event);
}

static void on_close(lt_sink *sink, lt_event *event) {
  scanner *s = (scanner *)sink;
  lt_turns_close(&s->turns, event);
  if (event->type == LT_TYPE_TASK) close_task(s, event);
  if (lt_event_is_drain(event) && event->count > s->longest_drain[event->queue])
    s->longest_drain[event->queue] = event->count;
  if (event->type == LT_TYPE_CALLBACK) {
    // An interval is queued again from inside its own callback.
    const lt_work *again = lt_work_table_find(&s->waiting, event->work.ticket);
    if (again != nullptr && again->cause != event->id) forget(s, event->work.ticket);
    if (s->holder_count > 0) blame_holders(s, event);
  }
  if (lt_event_runs_code(event) && event->count == 1 && lt_event_duration(event) >= LT_SLOW_NS)
    add_holder(s, event);
  else if (event->flags & LT_FLAG_THREW)
    add(s, event, 0);
}

static bool is_of_request(lt_note note) {
  return note == LT_NOTE_REQUESTED || note == LT_NOTE_ADOPTED || note == LT_NOTE_ABANDONED ||
         note == LT_NOTE_ANSWERED;
}

static void on_point(lt_sink *sink, lt_event *event) {
  scanner *s = (scanner *)sink;
  if (lt_turns_take_point(&s->turns, event)) return;
  if ((event->type == LT_TYPE_NOTE && !is_of_request(event->note)) ||
      event->type == LT_TYPE_DROPPED)
    add(s, event, 0);
  if (event->type == LT_TYPE_CANCELLED) forget(s, event->work.ticket);
  if (event->type == LT_TYPE_QUEUED && !lt_work_is_internal(s->trace, &event->work))
    s->rows->failed |= !lt_work_table_put(&s->waiting, &event->work);
  // Work may have run in what was lost, unless one turn of the loop spans the loss.
  if (event->type == LT_TYPE_DROPPED && event->depth == 0) lt_work_table_free(&s->waiting);
}

static int by_queue_time(const void *left, const void *right) {
  const lt_work *a = left;
  const lt_work *b = right;
  if ((a->ticket == 0) != (b->ticket == 0)) return a->ticket == 0 ? 1 : -1;
  return (a->queued_at > b->queued_at) - (a->queued_at < b->queued_at);
}

static void add_waiting(scanner *s) {
  if (s->waiting.count == 0) return;
  uint64_t start, end;
  lt_trace_extent(s->trace, &start, &end);
  qsort(s->waiting.slots, s->waiting.capacity, sizeof(lt_work), by_queue_time);
  for (size_t i = 0; i < s->waiting.count && i < MAX_WAITING; i++) {
    lt_event event = {
        .type = LT_TYPE_QUEUED, .start = end, .end = end, .work = s->waiting.slots[i]};
    event.flags = event.work.flags;
    add(s, &event, 0);
    blame_holders(s, &event);
  }
}

void lt_suspects(lt_rows *rows, const lt_trace *trace) {
  scanner s = {.sink = {.open = on_open, .close = on_close, .point = on_point, .gap = on_gap}};
  s.trace = trace;
  s.rows = rows;
  s.turns = (lt_turns){.trace = trace, .rows = rows};
  lt_decode(trace, &s.sink);
  lt_turns_finish(&s.turns);
  // A slice cannot tell what ran after its end.
  if (trace->window.to == UINT64_MAX && trace->window.last_iteration == UINT64_MAX) add_waiting(&s);
  lt_work_table_free(&s.waiting);
}
