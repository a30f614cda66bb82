// Timers, immediates and I/O, kept by async id from when they are queued until they have run.
#include "probes.h"
#include "scopes.h"

enum { SPARE_IO = 8192 };

static void notify(uv_timer_t *handle) {
  lt_tracer *tracer = handle->data;
  napi_env env = tracer->env;
  napi_handle_scope scope;
  napi_value listener, receiver;
  if (tracer->waiting.listener == nullptr || napi_open_handle_scope(env, &scope) != napi_ok) return;
  if (napi_get_reference_value(env, tracer->waiting.listener, &listener) == napi_ok &&
      napi_get_global(env, &receiver) == napi_ok)
    napi_make_callback(env, nullptr, receiver, listener, 0, nullptr, nullptr);
  napi_close_handle_scope(env, scope);
}

// Only `record` listens. Its own immediates have no owner, and must not wake it again.
static void tell_listener(lt_waiting *waiting, const lt_work *work) {
  if (waiting->listener != nullptr && (work->owner != 0 || lt_kind_is(work->kind, LT_IS_IO)))
    uv_timer_start(&waiting->notifier, notify, 0, 0);
}

static void forget(lt_tracer *tracer, lt_work *work) {
  lt_waiting *waiting = &tracer->waiting;
  tell_listener(waiting, work);
  lt_unfinished_unlist(tracer, work);
  waiting->io_count -= lt_kind_is(work->kind, LT_IS_IO);
  lt_work_table_remove(&waiting->table, work);
}

// What the tally counts is known to be there, however long it has been quiet.
static bool is_sweepable(const lt_work *work) {
  return work->ticket != 0 && lt_kind_is(work->kind, LT_IS_IO) && work->group == 0;
}

// Nothing tells when a handle without a close callback, or a request that failed at once, is gone.
// So when the table holds far more I/O than the tally does, the half that was quiet longest goes.
static void sweep_io(lt_tracer *tracer) {
  lt_waiting *waiting = &tracer->waiting;
  if (waiting->io_count <
      SPARE_IO + 4 * (tracer->journal.tally.total + tracer->loop->active_handles))
    return;

  lt_work_table *table = &waiting->table;
  double total = 0;
  size_t counted = 0;
  for (const lt_work *work = table->slots; work < table->slots + table->capacity; work++) {
    if (!is_sweepable(work)) continue;
    total += (double)work->last_used;
    counted++;
  }
  double mean = counted > 0 ? total / (double)counted : 0;
  for (size_t i = 0; i < table->capacity; i++) {
    lt_work *work = &table->slots[i];
    while (is_sweepable(work) && (double)work->last_used <= mean) {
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

static void announce(lt_journal *journal, const lt_work *work) {
  if (work->queued_at > journal->now) journal->now = work->queued_at;
  lt_journal_queued(journal, work);
}

void lt_waiting_queue_chunk(lt_tracer *tracer, uint64_t ticket) {
  lt_work *work = lt_work_table_find(&tracer->waiting.table, ticket);
  if (work == nullptr || work->group != 0) return;
  lt_calls_settle(tracer);
  lt_requests_begin(tracer, work, LT_SORT_ZLIB);
  lt_unfinished_list(tracer, work, LT_SORT_ZLIB, 0);
  lt_work chunk = *work;
  chunk.cause = lt_journal_slot(&tracer->journal, LT_SLOT_CURRENT);
  chunk.queued_at = lt_clock_read(&tracer->journal.clock);
  announce(&tracer->journal, &chunk);
}

// Returns the name of the function of `fs` that made it, if one did.
static uint16_t credit(lt_tracer *tracer, lt_work *work, lt_sort sort) {
  lt_caller caller = lt_scopes_credit(tracer, work);
  // What may hold the loop for good is worth a search of the whole stack.
  if (caller.is_cut && (sort == LT_SORT_INTERVAL ||
                        (sort != LT_SORT_NONE && lt_kind_is(work->kind, LT_IS_HANDLE)))) {
    uint16_t site = lt_names_line(tracer);
    if (lt_sites_origin(&tracer->journal.sites, site) == LT_ORIGIN_USER) work->asked_at = site;
  }
  return caller.fs_call;
}

// A timer that is refreshed, or repeats, takes its own place.
static bool keep(lt_tracer *tracer, lt_work *work, lt_sort sort, uint16_t label) {
  lt_waiting *waiting = &tracer->waiting;
  lt_work *earlier = lt_work_table_find(&waiting->table, work->ticket);
  if (earlier != nullptr) {
    work->group = earlier->group;
    *earlier = *work;
    lt_unfinished_list(tracer, earlier, sort, label);
    return true;
  }
  lt_unfinished_list(tracer, work, sort, label);
  if (work->ticket == 0 || !lt_work_table_put(&waiting->table, work)) {
    lt_unfinished_unlist(tracer, work);
    return false;
  }
  waiting->io_count += lt_kind_is(work->kind, LT_IS_IO);
  return true;
}

// An interval counts from the start of its last run, and still belongs to the line that set it.
static void credit_repeat(lt_work *work, const lt_span *run) {
  work->cause = run->id;
  work->queued_at = run->start;
  work->site = run->work.site;
  work->asked_at = run->work.asked_at;
  work->lineage = run->work.lineage;
  work->flags |= run->work.flags & LT_FLAG_INHERITED;
  work->owner = run->work.owner;
}

// Node made it with no JavaScript running, as it does an accepted socket. Returns its true sort.
static lt_sort credit_parent(lt_work *work, const lt_work *parent, lt_sort sort) {
  work->flags |= LT_FLAG_INHERITED;
  if (parent == nullptr) return sort;
  work->site = parent->site;
  work->asked_at = parent->asked_at;
  work->owner = parent->owner;
  bool is_stream = sort == LT_SORT_SOCKET || sort == LT_SORT_PIPE;
  return is_stream && parent->kind == LT_KIND_ACCEPT ? LT_SORT_CONNECTION : sort;
}

void lt_waiting_queue(lt_tracer *tracer, lt_work *work, lt_sort sort, uint64_t trigger) {
  lt_waiting *waiting = &tracer->waiting;
  lt_journal *journal = &tracer->journal;
  uint16_t label = 0;
  if (tracer->requests.undecided != 0) lt_requests_decide(tracer);
  if (work->kind == LT_KIND_INTERVAL && journal->top->type == LT_TYPE_CALLBACK &&
      journal->top->work.ticket == work->ticket)
    credit_repeat(work, journal->top);
  else if (trigger != 0 && journal->top == journal->spans)
    sort = credit_parent(work, lt_work_table_find(&waiting->table, trigger), sort);
  else
    label = credit(tracer, work, sort);

  if (lt_kind_is(work->kind, LT_IS_IO)) {
    work->last_used = journal->last_id;
    sweep_io(tracer);
    lt_requests_begin(tracer, work, sort);
  }
  if (work->ticket == waiting->repeating) waiting->repeating = 0;
  if (keep(tracer, work, sort, label) && is_worth_announcing(tracer, work)) announce(journal, work);
}

void lt_waiting_cancel(lt_tracer *tracer, uint64_t ticket) {
  lt_work *work = lt_work_table_find(&tracer->waiting.table, ticket);
  if (work == nullptr) return;
  if (is_worth_announcing(tracer, work)) lt_journal_cancelled(&tracer->journal, ticket);
  forget(tracer, work);
}

void lt_waiting_end_interval(lt_tracer *tracer) {
  if (tracer->waiting.repeating != 0) lt_waiting_cancel(tracer, tracer->waiting.repeating);
  tracer->waiting.repeating = 0;
}

void lt_waiting_run_scheduled(lt_tracer *tracer, const lt_work *seen, napi_value function) {
  lt_journal *journal = &tracer->journal;
  lt_work work = *seen;
  lt_waiting_end_interval(tracer);
  lt_work *queued = lt_work_table_find(&tracer->waiting.table, seen->ticket);
  if (queued != nullptr) {
    work = *queued;
    work.flags = (work.flags & ~LT_FLAG_UNREFERENCED) | seen->flags;
    // An interval is unfinished even while it runs.
    if (work.kind == LT_KIND_INTERVAL) {
      tracer->waiting.repeating = work.ticket;
      tell_listener(&tracer->waiting, queued);
    } else {
      forget(tracer, queued);
    }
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
  lt_work *known = ticket ? lt_work_table_find(&waiting->table, ticket) : nullptr;
  if (known != nullptr && !lt_kind_is(known->kind, LT_IS_IO)) return;

  if (known != nullptr && lt_kind_is(known->kind, LT_IS_HANDLE) && !is_closing) {
    known->last_used = journal->last_id;
    // A zlib stream calls back when its chunk is done, and a worker when it has exited.
    lt_sort sort = lt_tally_key(&journal->tally, known->group).sort;
    if (sort == LT_SORT_ZLIB || sort == LT_SORT_WORKER) lt_unfinished_unlist(tracer, known);
    tell_listener(waiting, known);
    // A handle's callbacks were not waiting since it was made.
    known->queued_at = 0;
    lt_journal_describe_callback(journal, known);
    return;
  }

  // One completion can take several calls, when other async hooks are on.
  lt_work *finished = &waiting->last_request;
  if (known != nullptr) {
    *finished = *known;
    forget(tracer, known);
  } else if (ticket == 0 || finished->ticket != ticket) {
    if (!is_closing) return;
    *finished = (lt_work){};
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

void lt_waiting_adopt_handle(lt_tracer *tracer, uint64_t ticket, lt_kind kind) {
  lt_waiting *waiting = &tracer->waiting;
  if (ticket == 0 || lt_work_table_find(&waiting->table, ticket) != nullptr) return;
  lt_work work = {.ticket = ticket, .kind = kind, .last_used = tracer->journal.last_id};
  waiting->io_count += lt_work_table_put(&waiting->table, &work);
}

void lt_waiting_forget_all(lt_tracer *tracer) {
  lt_work_table_free(&tracer->waiting.table);
  tracer->waiting.io_count = tracer->waiting.repeating = 0;
  uv_timer_stop(&tracer->waiting.notifier);
}
