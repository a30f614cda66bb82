// One callback may run several listeners, or callbacks that a dependency had put by. Each is a
// scope: code that runs as one piece, but that another schedule might run somewhere else.
#include "scopes.h"

#include <string.h>

#include "probes.h"

static uint64_t current_step(const lt_tracer *tracer) {
  return lt_journal_slot(&tracer->journal, LT_SLOT_CURRENT);
}

// The innermost listener, or else the callback or task itself.
static lt_open_scope *base_of(lt_tracer *tracer) {
  lt_scopes *scopes = &tracer->scopes;
  uint64_t step = current_step(tracer);
  if (scopes->open[scopes->depth].step == step) return &scopes->open[scopes->depth];
  if (scopes->open[0].step != step) scopes->open[0] = (lt_open_scope){.step = step};
  return &scopes->open[0];
}

static uint32_t begin_scope(lt_tracer *tracer, lt_fact fact) {
  fact.opens = ++tracer->scopes.last_id;
  lt_journal_fact(&tracer->journal, fact);
  return fact.opens;
}

static void begin_next_message(lt_tracer *tracer, lt_open_scope *base) {
  base->id =
      begin_scope(tracer, (lt_fact){.relation = LT_RELATION_REPEATED, .act.scope = base->id});
  base->path_count = base->relay_count = 0;
}

void lt_scopes_take_chunk(lt_tracer *tracer) {
  lt_open_scope *base = base_of(tracer);
  if (base->is_batch && base->path_count > 0) begin_next_message(tracer, base);
  base->relay_count = 0;
}

// Nothing marks where a parser's next message begins. A path that acts again in one chunk of data
// may be acting for the next, so what follows is set apart.
static void split_if_repeated(lt_tracer *tracer, lt_open_scope *base, uint32_t path) {
  bool is_repeat = false;
  for (unsigned i = 0; i < base->path_count && i < LT_REMEMBERED_PATHS; i++)
    is_repeat |= base->paths[i] == path;
  if (is_repeat) begin_next_message(tracer, base);
  base->paths[base->path_count++ % LT_REMEMBERED_PATHS] = path;
}

static uint32_t relay_scope(lt_tracer *tracer, lt_open_scope *base, uint32_t relay, uint8_t via) {
  for (unsigned i = 0; i < base->relay_count && i < LT_REMEMBERED_RELAYS; i++)
    if (base->relays[i].relay == relay) return base->relays[i].id;
  lt_fact fact = {.relation = LT_RELATION_RELAYED, .object = relay, .act = {base->id, 0, via}};
  uint32_t id = begin_scope(tracer, fact);
  base->relays[base->relay_count++ % LT_REMEMBERED_RELAYS] = (lt_relay){relay, id};
  return id;
}

static lt_executor *executor_at(lt_tracer *tracer, unsigned depth) {
  if (depth >= LT_MAX_EXECUTORS) return nullptr;
  lt_executor *executor = &tracer->scopes.executors[depth];
  return executor->step == current_step(tracer) ? executor : nullptr;
}

// Whatever an executor hands on may hold its resolvers.
static void count_holder(lt_tracer *tracer, unsigned executors) {
  for (unsigned depth = 0; depth < executors; depth++) {
    lt_executor *executor = executor_at(tracer, depth);
    if (executor != nullptr && ++executor->holders == 2)
      lt_journal_fact(&tracer->journal,
                      (lt_fact){.relation = LT_RELATION_SHARED, .object = executor->promise});
  }
}

// A handle's callback has no function of its own. It takes the name of its first listener of the
// user's, or for HTTP that of the last of the handlers that a framework calls.
static void name_callback(lt_tracer *tracer, uint16_t function, bool is_handler) {
  lt_journal *journal = &tracer->journal;
  const lt_work *work = &journal->top->work;
  if (journal->top->type != LT_TYPE_CALLBACK || !lt_kind_is(work->kind, LT_IS_HANDLE) ||
      lt_sites_origin(&journal->sites, function) != LT_ORIGIN_USER)
    return;
  if (work->function != 0) {
    const lt_site *old = journal->sites.by_id[work->function],
                  *next = journal->sites.by_id[function];
    bool is_same = old->name_length == next->name_length && old->file_length == next->file_length &&
                   memcmp(old->name, next->name, old->name_length) == 0 &&
                   memcmp(old->file, next->file, old->file_length) == 0;
    if (!is_handler || work->kind != LT_KIND_HTTP ||
        (is_same && (old->name_length > 0 || work->function == function)))
      return;
  }
  lt_journal_name_step(journal, function);
}

static lt_act locate(lt_tracer *tracer, const lt_caller *caller, bool may_repeat) {
  if (tracer->detail != LT_DETAIL_STACKS) return (lt_act){};
  if (caller->handler != 0) name_callback(tracer, caller->handler, true);
  lt_open_scope *base = base_of(tracer);
  if (may_repeat && base->is_batch) split_if_repeated(tracer, base, caller->path);
  lt_act act = {.scope = base->id, .via = caller->via};
  if (caller->relay != 0) {
    act.scope = relay_scope(tracer, base, caller->relay, caller->relay_via);
  } else if (caller->is_dispatched && base == tracer->scopes.open && caller->via < LT_VIA_NODE) {
    // The call began before recording did.
    act.scope = relay_scope(tracer, base, 1, LT_VIA_NODE);
  }
  const lt_executor *executor =
      caller->executors ? executor_at(tracer, caller->executors - 1U) : nullptr;
  if (executor != nullptr) act.executor = executor->promise;
  return act;
}

static lt_executor *executor_of(lt_tracer *tracer, uint32_t promise) {
  for (unsigned depth = 0; promise != 0 && depth < LT_MAX_EXECUTORS; depth++)
    if (tracer->scopes.executors[depth].promise == promise) return &tracer->scopes.executors[depth];
  return nullptr;
}

lt_executor lt_scopes_maker_of(lt_tracer *tracer, uint32_t promise, uint16_t site) {
  // `events.once` gives a promise that follows the one with the executor.
  for (unsigned depth = 0; promise == 0 && site != 0 && depth < LT_MAX_EXECUTORS; depth++) {
    const lt_executor *executor = executor_at(tracer, depth);
    if (executor != nullptr && executor->site == site) promise = executor->promise;
  }
  const lt_executor *executor = executor_of(tracer, promise);
  return executor ? *executor : (lt_executor){};
}

static bool is_named(const lt_tracer *tracer, uint16_t id, const char *name) {
  const lt_site *site = id ? tracer->journal.sites.by_id[id] : nullptr;
  return site != nullptr && site->file_length == 0 && site->name_length == strlen(name) &&
         memcmp(site->name, name, site->name_length) == 0;
}

// The event that has `resolve` for its listener, or else the only one that is not 'error'.
static void note_event(lt_tracer *tracer, const lt_fact *subscription) {
  lt_executor *executor = executor_of(tracer, subscription->act.executor);
  if (executor == nullptr) return;
  uint8_t rank =
      is_named(tracer, subscription->site, "error") ? LT_EVENT_FAILS : LT_EVENT_MAY_RESOLVE;
  // Node's listeners here are those of `events.once`.
  bool is_nodes = lt_sites_origin(&tracer->journal.sites, subscription->function) == LT_ORIGIN_NODE;
  if (is_named(tracer, subscription->function, "resolve") || (is_nodes && rank != LT_EVENT_FAILS))
    rank = LT_EVENT_RESOLVES;
  if (rank < executor->event_rank) return;
  bool is_ambiguous = rank == executor->event_rank && subscription->site != executor->event;
  executor->event = is_ambiguous ? 0 : subscription->site;
  executor->event_rank = rank;
}

uint16_t lt_scopes_fact(lt_tracer *tracer, lt_fact fact, unsigned how) {
  lt_scopes *scopes = &tracer->scopes;
  lt_calls_settle(tracer);
  if (how & LT_FACT_LOCATED) {
    lt_caller caller = lt_names_caller(tracer);
    fact.act = locate(tracer, &caller, how & LT_FACT_OPENS);
    if (fact.site == 0) fact.site = caller.site;
    if (how & LT_FACT_HANDS_ON) count_holder(tracer, caller.executors);
    if (fact.relation == LT_RELATION_SUBSCRIBED) note_event(tracer, &fact);
  } else if (how & LT_FACT_BY_NODE) {
    fact.act = (lt_act){.scope = base_of(tracer)->id, .via = LT_VIA_NODE};
  }
  if (fact.relation == LT_RELATION_EMITTED) name_callback(tracer, fact.function, false);
  if (!(how & LT_FACT_OPENS)) {
    lt_journal_fact(&tracer->journal, fact);
  } else if (scopes->depth + 1 < LT_MAX_SCOPES) {
    uint32_t id = begin_scope(tracer, fact);
    lt_open_scope *scope = &scopes->open[++scopes->depth];
    scope->step = current_step(tracer);
    scope->id = id;
    scope->is_batch = how & LT_FACT_BATCHES;
    scope->path_count = scope->relay_count = 0;
  }
  return fact.site;
}

void lt_scopes_locate_mark(lt_tracer *tracer, lt_mark *mark) {
  lt_caller caller = lt_names_caller(tracer);
  mark->site = caller.site;
  mark->act = locate(tracer, &caller, true);
}

uint16_t lt_scopes_asked_at(const lt_tracer *tracer, const lt_caller *caller) {
  const lt_journal *journal = &tracer->journal;
  if (lt_sites_origin(&journal->sites, caller->site) == LT_ORIGIN_USER) return caller->site;
  // The user's function has gone on from the line that led to it.
  bool has_gone_on =
      caller->is_cut &&
      lt_sites_origin(&journal->sites, journal->top->work.function) == LT_ORIGIN_USER;
  return current_step(tracer) != 0 && !has_gone_on ? journal->top->work.asked_at : 0;
}

lt_caller lt_scopes_credit(lt_tracer *tracer, lt_work *work) {
  lt_journal *journal = &tracer->journal;
  lt_calls_settle(tracer);
  lt_caller caller = lt_names_caller(tracer);
  // One `await`, or one call of Node's, queues several things from one path.
  work->act = locate(tracer, &caller, work->kind != LT_KIND_UNKNOWN && caller.via == LT_VIA_NONE);
  count_holder(tracer, caller.executors);
  work->cause = current_step(tracer);
  work->owner = (uint32_t)lt_journal_slot(journal, LT_SLOT_OWNER);
  work->queued_at = lt_clock_read(&journal->clock);
  work->site = caller.site;
  work->lineage = journal->strays.running;
  work->asked_at = lt_scopes_asked_at(tracer, &caller);
  if (caller.site == 0 && work->cause != 0 && journal->top->work.site != 0) {
    work->site = journal->top->work.site;
    work->flags |= LT_FLAG_INHERITED;
  }
  return caller;
}

uint32_t lt_scopes_make_promise(lt_tracer *tracer, lt_caller caller, lt_act *act) {
  lt_journal *journal = &tracer->journal;
  *act = locate(tracer, &caller, false);
  // Only the pipeline settles the promise of `stream/promises`.
  if (caller.via == LT_VIA_PIPELINE && caller.executors < LT_MAX_EXECUTORS)
    tracer->scopes.executors[caller.executors].step = 0;
  bool is_item = caller.promise == LT_PROMISE_YIELDED || caller.is_iterator;
  if ((caller.promise == LT_PROMISE_OTHER && !is_item) || caller.via == LT_VIA_PIPELINE) return 0;

  uint64_t number = lt_journal_slot(journal, LT_SLOT_LAST_OBJECT) % UINT32_MAX + 1;
  lt_journal_set_slot(journal, LT_SLOT_LAST_OBJECT, number);
  if (caller.executors < LT_MAX_EXECUTORS)
    tracer->scopes.executors[caller.executors] = (lt_executor){.step = current_step(tracer),
                                                               .promise = (uint32_t)number,
                                                               .site = caller.site,
                                                               .path = lt_path_of(&caller)};
  if (is_item)
    lt_journal_fact(journal, (lt_fact){.relation = LT_RELATION_ITERATED,
                                       .object = number,
                                       .other = caller.promise == LT_PROMISE_YIELDED});
  if (act->executor != 0)
    lt_journal_fact(
        journal,
        (lt_fact){.relation = LT_RELATION_NESTED, .object = number, .other = act->executor});
  return (uint32_t)number;
}
