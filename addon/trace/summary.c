#include "summary.h"

#include <stdlib.h>

#include "decode.h"

enum {
  LONGEST = 5,
  // Each doubling of duration is split into this many buckets. Short durations get one each.
  FINE_BITS = 7,
  BUCKETS = (64 - LT_TIME_SHIFT - FINE_BITS + 1) << FINE_BITS,
};

typedef struct {
  uint64_t count, longest;
} bucket;

typedef struct {
  lt_event events[LONGEST];
  uint64_t durations[LONGEST];
  unsigned count;
} ranking;

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_summary *summary;
  uint64_t iteration;
  uint64_t phase_work; // time in the children of the open phase
  ranking callbacks, drains;
  bucket buckets[LT_TIMED_COUNT][BUCKETS];
} tally;

static size_t bucket_of(uint64_t duration) {
  uint64_t units = duration >> LT_TIME_SHIFT;
  if (units >> FINE_BITS == 0) return units;
  unsigned shift = 63 - (unsigned)__builtin_clzll(units) - FINE_BITS;
  return ((size_t)shift << FINE_BITS) + (units >> shift);
}

static void add_time(tally *t, unsigned timed, uint64_t duration) {
  bucket *b = &t->buckets[timed][bucket_of(duration)];
  b->count++;
  if (duration > b->longest) b->longest = duration;
  t->summary->timings[timed].count++;
  t->summary->timings[timed].time += duration;
}

static uint64_t percentile(const bucket *b, uint64_t count, unsigned percent) {
  uint64_t rank = (count * percent + 99) / 100;
  for (uint64_t seen = b->count; seen < rank; seen += b->count) b++;
  return b->longest;
}

static void rank(ranking *r, const lt_event *event, uint64_t duration) {
  if (r->count == LONGEST && duration <= r->durations[LONGEST - 1]) return;
  unsigned at = r->count < LONGEST ? r->count++ : LONGEST - 1;
  for (; at > 0 && r->durations[at - 1] < duration; at--) {
    r->events[at] = r->events[at - 1];
    r->durations[at] = r->durations[at - 1];
  }
  r->events[at] = *event;
  r->durations[at] = duration;
}

static void close_phase(tally *t, const lt_event *phase, uint64_t duration) {
  add_time(t, phase->phase, duration);
  if (phase->phase != LT_PHASE_MAIN && phase->iteration != t->iteration) {
    t->iteration = phase->iteration;
    t->summary->iterations++;
  }
  if (phase->phase == LT_PHASE_POLL) {
    // libuv's figure is written when a poll ends. Until then, it slept whenever it ran nothing.
    uint64_t sleep = duration > t->phase_work ? duration - t->phase_work : 0;
    if (!(phase->flags & (LT_FLAG_OPEN | LT_FLAG_END_LOST)) && phase->slept < sleep)
      sleep = phase->slept;
    add_time(t, LT_TIMED_SLEEP, sleep);
    add_time(t, LT_TIMED_WORK, duration - sleep);
  }
  t->phase_work = 0;
}

static unsigned timed_drain(const lt_event *drain) {
  return drain->type == LT_TYPE_TICKS ? LT_TIMED_TICKS : LT_TIMED_MICROTASKS;
}

static void on_close(lt_sink *sink, lt_event *event) {
  tally *t = (tally *)sink;
  const lt_window *window = &t->trace->window;
  uint64_t start = event->start > window->from ? event->start : window->from;
  uint64_t end = event->end < window->to ? event->end : window->to;
  uint64_t duration = end > start ? end - start : 0;
  if (event->depth == 1) t->phase_work += duration;

  if (event->type == LT_TYPE_PHASE) {
    close_phase(t, event, duration);
  } else if (event->type == LT_TYPE_CALLBACK) {
    add_time(t, LT_TIMED_CALLBACKS, duration);
    rank(&t->callbacks, event, duration);
  } else if (lt_event_is_drain(event)) {
    add_time(t, timed_drain(event), duration);
    t->summary->timings[timed_drain(event)].tasks += event->count;
    rank(&t->drains, event, duration);
  } else if (event->type == LT_TYPE_GC) {
    add_time(t, LT_TIMED_GC, duration);
  }
}

static void on_point(lt_sink *sink, lt_event *event) {
  if (lt_event_is_drain(event)) ((tally *)sink)->summary->timings[timed_drain(event)].empty++;
  if (event->type == LT_TYPE_GC) on_close(sink, event);
}

static void add_rows(lt_rows *rows, const lt_trace *trace, const ranking *r) {
  for (unsigned i = 0; i < r->count; i++) lt_rows_add(rows, trace, &r->events[i]);
}

bool lt_summarize(lt_summary *summary, const lt_trace *trace) {
  *summary = (lt_summary){};
  tally *t = calloc(1, sizeof *t);
  if (t == nullptr) return false;
  t->sink = (lt_sink){.close = on_close, .point = on_point};
  t->trace = trace;
  t->summary = summary;
  lt_decode(trace, &t->sink);

  for (unsigned timed = 0; timed < LT_TIMED_COUNT; timed++) {
    lt_timing *timing = &summary->timings[timed];
    timing->p50 = percentile(t->buckets[timed], timing->count, 50);
    timing->p99 = percentile(t->buckets[timed], timing->count, 99);
    timing->max = percentile(t->buckets[timed], timing->count, 100);
  }
  add_rows(&summary->longest_callbacks, trace, &t->callbacks);
  add_rows(&summary->longest_drains, trace, &t->drains);
  free(t);
  return true;
}
