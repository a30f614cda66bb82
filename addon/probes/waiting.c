// Timers, immediates and I/O, kept by async id from when they are queued until they have run.
#include "probes.h"
#include "scopes.h"

enum { SPARE_IO = 8192 };

static void notify(uv_timer_t *handle) {
  lt_tracer *tracer = handle->data;
  napi_env env = tracer->env;
  napi_handle_scope scope;
  napi_value listener, receiver;
  if (tracer->waiting.listener == NULL || napi_open_handle_scope(env, &scope) != napi_ok) return;
  if (napi_get_reference_value(env, tracer->waiting.listener, &listener) == napi_ok &&
      napi_get_global(env, &receiver) == napi_ok)
    napi_make_callback(env, NULL, receiver, listener, 0, NULL, NULL);
  napi_close_handle_scope(env, scope);
}

// Only `record` listens. Its own immediates have no owner, and must not wake it again.
static void tell_listener(lt_waiting *waiting, const lt_work *work) {
  if (waiting->listener != NULL && (work->owner != 0 || lt_kind_is(work->kind, LT_IS_IO)))
    uv_timer_start(&waiting->notifier, notify, 0, 0);
}

static void forget(lt_tracer *tracer, lt_work *work) {
  lt_waiting *waiting = &tracer->waiting;
  tell_listener(waiting, work);
  waiting->io_count -= lt_kind_is(work->kind, LT_IS_IO);
  lt_work_table_remove(&waiting->table, work);
}

// A server or a child is still there however long it has been quiet, and a request while libuv has
// any. They go only when there are more of their kind than there can be.
static bool is_sweepable(const lt_tracer *tracer, const lt_work *work, const size_t *of_kind) {
  if (work->ticket == 0 || !lt_kind_is(work->kind, LT_IS_IO)) return false;
  if (work->kind == LT_KIND_ACCEPT || work->kind == LT_KIND_PROCESS)
    return of_kind[work->kind] > SPARE_IO / 4 + tracer->loop->active_handles;
  return lt_kind_is(work->kind, LT_IS_HANDLE) ||
         of_kind[work->kind] > tracer->loop->active_reqs.count;
}

// Nothing tells when a handle without a close callback, or a request that failed at once, is gone.
// So when the table holds far more I/O than the loop does, the half that was quiet longest goes.
static void sweep_io(lt_tracer *tracer) {
  lt_waiting *waiting = &tracer->waiting;
  size_t alive = (size_t)tracer->loop->active_handles + tracer->loop->active_reqs.count;
  if (waiting->io_count < SPARE_IO + 4 * alive) return;

  lt_work_table *table = &waiting->table;
  double total = 0;
  size_t of_kind[LT_KIND_COUNT] = {0}, counted = 0;
  for (size_t i = 0; i < table->capacity; i++)
    of_kind[table->slots[i].kind] += table->slots[i].ticket != 0;
  for (const lt_work *work = table->slots; work < table->slots + table->capacity; work++) {
    if (!is_sweepable(tracer, work, of_kind)) continue;
    total += (double)work->last_used;
    counted++;
  }
  double mean = counted > 0 ? total / (double)counted : 0;
  for (size_t i = 0; i < table->capacity; i++) {
    lt_work *work = &table->slots[i];
    while (is_sweepable(tracer, work, of_kind) && (double)work->last_used <= mean) {
      waiting->io_count--;
      lt_work_table_remove(table, work);
    }
  }
}

// Node's housekeeping timers come and go with every request.
static bool is_worth_announcing(const lt_tracer *tracer, const lt_work *work) {
  if (lt_kind_is(work->kind, LT_IS_HANDLE)) return false;
  return !(work->flags & LT_FLAG_UNREFERENCED) ||
         lt_sites_origin(&tracer->journal.sites, work->function) == LT_ORIGIN_USER;
}

LT_APART void lt_waiting_decide(lt_tracer *tracer) {
  lt_waiting *waiting = &tracer->waiting;
  if (waiting->undecided != 0 && tracer->loop->active_reqs.count <= waiting->requests_before)
    lt_waiting_cancel(tracer, waiting->undecided);
  waiting->undecided = 0;
}

void lt_waiting_queue(lt_tracer *tracer, lt_work *work, uint64_t trigger) {
  lt_waiting *waiting = &tracer->waiting;
  lt_journal *journal = &tracer->journal;
  if (waiting->undecided != 0) lt_waiting_decide(tracer);
  if (work->kind == LT_KIND_INTERVAL && journal->top->type == LT_TYPE_CALLBACK &&
      journal->top->work.ticket == work->ticket) {
    // An interval counts from the start of its last run, and still belongs to the line that set it.
    work->cause = journal->top->id;
    work->queued_at = journal->top->start;
    work->site = journal->top->work.site;
    work->flags |= journal->top->work.flags & LT_FLAG_INHERITED;
    work->owner = journal->top->work.owner;
  } else if (trigger != 0 && journal->top == journal->spans) {
    // Node made it with no JavaScript running, as it does an accepted socket.
    const lt_work *parent = lt_work_table_find(&waiting->table, trigger);
    work->site = parent ? parent->site : 0;
    work->owner = parent ? parent->owner : 0;
    work->flags |= LT_FLAG_INHERITED;
  } else {
    lt_scopes_credit(tracer, work);
  }

  if (lt_kind_is(work->kind, LT_IS_IO)) {
    work->last_used = journal->last_id;
    sweep_io(tracer);
  }
  if (work->kind == LT_KIND_CRYPTO) {
    waiting->undecided = work->ticket;
    waiting->requests_before = tracer->loop->active_reqs.count;
  }
  size_t count = waiting->table.count;
  if (!lt_work_table_put(&waiting->table, work)) return;
  if (lt_kind_is(work->kind, LT_IS_IO)) waiting->io_count += waiting->table.count - count;
  if (!is_worth_announcing(tracer, work)) return;
  if (work->queued_at > journal->now) journal->now = work->queued_at;
  lt_journal_queued(journal, work);
}

void lt_waiting_cancel(lt_tracer *tracer, uint64_t ticket) {
  lt_work *work = lt_work_table_find(&tracer->waiting.table, ticket);
  if (work == NULL) return;
  if (is_worth_announcing(tracer, work)) lt_journal_cancelled(&tracer->journal, ticket);
  forget(tracer, work);
}

void lt_waiting_run_scheduled(lt_tracer *tracer, const lt_work *seen, napi_value function) {
  lt_journal *journal = &tracer->journal;
  lt_work work = *seen;
  lt_work *queued = lt_work_table_find(&tracer->waiting.table, seen->ticket);
  if (queued != NULL) {
    work = *queued;
    work.flags = (work.flags & ~LT_FLAG_UNREFERENCED) | seen->flags;
    forget(tracer, queued);
  } else {
    work.function = lt_names_function(tracer, lt_heap_object(function));
  }

  if (journal->top->type == LT_TYPE_CALLBACK && journal->top->work.kind != LT_KIND_UNKNOWN) {
    lt_journal_read_clock(journal);
    lt_calls_end_callback(tracer);
  }
  if (journal->top == journal->spans) lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
  if (journal->top->type == LT_TYPE_CALLBACK) lt_journal_describe_callback(journal, &work);
}

LT_APART void lt_waiting_run_io(lt_tracer *tracer, uint64_t ticket) {
  lt_waiting *waiting = &tracer->waiting;
  lt_journal *journal = &tracer->journal;
  bool is_closing = journal->phase == LT_PHASE_CLOSE;
  lt_work *known = ticket ? lt_work_table_find(&waiting->table, ticket) : NULL;
  if (known != NULL && !lt_kind_is(known->kind, LT_IS_IO)) return;

  if (known != NULL && lt_kind_is(known->kind, LT_IS_HANDLE) && !is_closing) {
    known->last_used = journal->last_id;
    tell_listener(waiting, known);
    // A handle's callbacks were not waiting since it was made.
    known->queued_at = 0;
    lt_journal_describe_callback(journal, known);
    return;
  }

  // One completion can take several calls, when other async hooks are on.
  lt_work *finished = &waiting->last_request;
  if (known != NULL) {
    *finished = *known;
    forget(tracer, known);
  } else if (ticket == 0 || finished->ticket != ticket) {
    if (!is_closing) return;
    *finished = (lt_work){0};
  }
  if (is_closing) {
    finished->kind = LT_KIND_CLOSE;
    finished->queued_at = 0;
  }
  lt_journal_describe_callback(journal, finished);
}

void lt_waiting_adopt_running(lt_tracer *tracer, lt_kind kind) {
  const lt_span *top = tracer->journal.top;
  if (top->type == LT_TYPE_CALLBACK && top->work.kind == LT_KIND_UNKNOWN)
    lt_journal_describe_callback(&tracer->journal, &(lt_work){.kind = kind});
}

void lt_waiting_forget_all(lt_tracer *tracer) {
  lt_work_table_free(&tracer->waiting.table);
  tracer->waiting.io_count = tracer->waiting.undecided = 0;
  uv_timer_stop(&tracer->waiting.notifier);
}
