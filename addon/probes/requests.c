// Requests of the thread pool's: whether one is under way, and how many threads there are for it.
#include <stdlib.h>

#include "../runtime/uv_layout.h"
#include "probes.h"

// libuv reads the variable once, when it is first given work.
static uint32_t pool_size(const lt_tracer *tracer, bool has_work) {
  static _Atomic uint32_t size;
  static _Atomic bool is_fixed;
  // The main thread may be changing the environment, so a worker reads it no more often than libuv.
  if (is_fixed || (size != 0 && tracer->thread_id != 0 && !has_work)) return size;
  size = lt_pool_size_of(getenv("UV_THREADPOOL_SIZE")); // NOLINT(concurrency-mt-unsafe): see above
  if (has_work) is_fixed = true;
  return size;
}

LT_APART void lt_requests_decide(lt_tracer *tracer) {
  lt_requests *requests = &tracer->requests;
  uint64_t ticket = requests->undecided;
  requests->undecided = 0;
  if (ticket == 0) return;
  if (tracer->loop->active_reqs.count > requests->count_before) {
    pool_size(tracer, true);
    return;
  }
  lt_work *work = lt_work_table_find(&tracer->waiting.table, ticket);
  if (work == nullptr) return;
  // A request that libuv refused still calls back, with the error.
  if (work->kind == LT_KIND_CRYPTO)
    lt_waiting_cancel(tracer, ticket);
  else
    lt_unfinished_unlist(tracer, work);
}

void lt_requests_begin(lt_tracer *tracer, lt_work *work, lt_sort sort) {
  if (sort == LT_SORT_LOOKUP || sort == LT_SORT_ZLIB) work->pool_size = pool_size(tracer, true);
  if (sort != LT_SORT_CRYPTO && sort != LT_SORT_FS) return;
  work->pool_size = pool_size(tracer, false);
  tracer->requests = (lt_requests){work->ticket, tracer->loop->active_reqs.count};
}
