// The pool is first in, first out. So while the loop has nothing to do, and every thread has an
// earlier request that has not called back, a request has certainly not begun.
#include "pool_waits.h"

#include <stdlib.h>

#include "../record/work_table.h"
#include "decode.h"

enum { LONG_WAIT_NS = 40000000, MOST_WAITS = 1000, LARGEST_POOL = 1024 };

typedef struct {
  uint64_t ticket;
  uint64_t queued_at, iteration;
  uint64_t idle_before;
} waiter;

typedef struct {
  lt_sink sink;
  const lt_trace *trace;
  lt_rows *rows;
  uint64_t idle, busy_until;
  lt_work_table requests; // those that have not called back
  lt_work running[LARGEST_POOL];
  uint32_t running_count;
  waiter *queue;
  size_t first, count, capacity;
} pool;

static bool is_alike(const lt_work *a, const lt_work *b) {
  return a->kind == b->kind && a->site == b->site;
}

static lt_event commonest_running(const pool *p) {
  enum { SAMPLED = 16 };
  lt_event commonest = {.type = LT_TYPE_QUEUED};
  for (uint32_t i = 0; i < p->running_count && i < SAMPLED; i++) {
    uint64_t count = 0;
    for (uint32_t j = 0; j < p->running_count; j++)
      count += is_alike(&p->running[i], &p->running[j]);
    if (count <= commonest.count) continue;
    commonest.count = count;
    commonest.work = p->running[i];
  }
  return commonest;
}

static void report(pool *p, const waiter *w, const lt_work *work, uint64_t now, uint16_t flags) {
  uint64_t waited = p->idle - w->idle_before;
  if (waited < LONG_WAIT_NS || p->rows->count >= 2 * (size_t)MOST_WAITS) return;
  lt_event ahead = commonest_running(p);
  // A batch that waits for itself is only using the pool.
  if (is_alike(&ahead.work, work) || lt_work_is_internal(p->trace, work)) return;
  lt_event event = {.type = LT_TYPE_QUEUED, .start = w->queued_at, .end = now, .work = *work};
  event.iteration = w->iteration;
  event.flags = work->flags | flags;
  event.slept = waited;
  lt_rows_add(p->rows, p->trace, &event);
  ahead.flags = ahead.work.flags;
  ahead.depth = 1;
  lt_rows_add(p->rows, p->trace, &ahead);
}

// Lookups may have only half of the threads, so one that has not called back may not have begun.
static void begin(pool *p, const lt_work *work) {
  if (work->kind != LT_KIND_DNS && p->running_count < LARGEST_POOL)
    p->running[p->running_count++] = *work;
}

// The first that still waits, and its request. nullptr if there is none.
static const lt_work *take_waiter(pool *p, waiter *w) {
  while (p->first < p->count) {
    *w = p->queue[p->first++];
    const lt_work *work = lt_work_table_find(&p->requests, w->ticket);
    if (work != nullptr && work->queued_at == w->queued_at) return work;
  }
  p->first = p->count = 0;
  return nullptr;
}

static void finish(pool *p, uint64_t ticket, uint64_t now) {
  lt_work *request = ticket ? lt_work_table_find(&p->requests, ticket) : nullptr;
  if (request == nullptr) return;
  lt_work_table_remove(&p->requests, request);
  uint32_t thread = 0;
  while (thread < p->running_count && p->running[thread].ticket != ticket) thread++;
  if (thread == p->running_count) return;

  waiter w;
  const lt_work *next;
  while ((next = take_waiter(p, &w)) != nullptr) {
    report(p, &w, next, now, 0);
    if (next->kind != LT_KIND_DNS) break;
  }
  p->running[thread] = next ? *next : p->running[--p->running_count];
}

static void queue(pool *p, const lt_event *event) {
  const lt_work *work = &event->work;
  if (!lt_kind_is(work->kind, LT_IS_POOL) || work->pool_size == 0) return;
  p->rows->failed |= !lt_work_table_put(&p->requests, work);
  if (p->running_count < work->pool_size)
    begin(p, work);
  else if (lt_grow((void *)&p->queue, &p->capacity, p->count, sizeof *p->queue))
    p->queue[p->count++] = (waiter){work->ticket, work->queued_at, event->iteration, p->idle};
}

static void rest_until(pool *p, uint64_t time) {
  if (p->busy_until != 0 && time > p->busy_until) p->idle += time - p->busy_until;
}

static void on_open(lt_sink *sink, lt_event *event) {
  pool *p = (pool *)sink;
  if (event->depth != 1) return;
  rest_until(p, event->start);
  p->busy_until = 0;
}

static void on_close(lt_sink *sink, lt_event *event) {
  pool *p = (pool *)sink;
  if (event->depth != 1) return;
  if (!(event->flags & LT_FLAG_OPEN)) p->busy_until = event->end;
  if (event->type != LT_TYPE_CALLBACK) return;
  // A zlib stream queues its next chunk from the callback of the last.
  const lt_work *again = lt_work_table_find(&p->requests, event->work.ticket);
  if (again == nullptr || again->cause != event->id) finish(p, event->work.ticket, event->start);
}

static void on_point(lt_sink *sink, lt_event *event) {
  pool *p = (pool *)sink;
  if (event->type == LT_TYPE_QUEUED) {
    finish(p, event->work.ticket, event->start);
    queue(p, event);
  }
  if (event->type == LT_TYPE_CANCELLED) finish(p, event->work.ticket, event->start);
  if (event->type != LT_TYPE_DROPPED) return;
  lt_work_table_free(&p->requests);
  p->busy_until = p->first = p->count = p->running_count = 0;
}

void lt_pool_waits(lt_rows *rows, const lt_trace *trace) {
  if (trace->detail == LT_DETAIL_DRAINS) return;
  pool *p = calloc(1, sizeof *p);
  rows->failed = p == nullptr;
  if (p == nullptr) return;
  p->sink = (lt_sink){.open = on_open, .close = on_close, .point = on_point};
  p->trace = trace;
  p->rows = rows;
  lt_decode(trace, &p->sink);

  uint64_t start, end;
  lt_trace_extent(trace, &start, &end);
  rest_until(p, end);
  waiter w;
  for (const lt_work *work; (work = take_waiter(p, &w));) report(p, &w, work, end, LT_FLAG_OPEN);
  lt_work_table_free(&p->requests);
  free(p->queue);
  free(p);
}
