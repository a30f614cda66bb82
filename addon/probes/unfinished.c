// Counts each timer, request and handle in the tally for as long as it is unfinished. The hooks say
// at once what JavaScript does to it, and census.c puts right what Node's C++ does.
#include "probes.h"
#include "scopes.h"

// Adding first keeps the group's number, and never lets a live reader miss it.
static void move(lt_tracer *tracer, lt_work *work, lt_group_key key, uint32_t amount) {
  lt_tally *tally = &tracer->journal.tally;
  uint32_t old = work->group;
  work->group = lt_tally_add(tally, key, amount);
  lt_tally_remove(tally, old);
}

static uint32_t amount_of(const lt_tracer *tracer, const lt_work *work) {
  return lt_kind_is(work->kind, LT_IS_TIMER) ? work->delay
                                             : tracer->journal.tally.groups[work->group].amount;
}

// These hold the loop only once they read.
static bool begins_idle(lt_sort sort) {
  return sort == LT_SORT_SOCKET || sort == LT_SORT_DATAGRAM || sort == LT_SORT_PIPE ||
         sort == LT_SORT_TERMINAL || sort == LT_SORT_PORT;
}

static uint8_t first_state(const lt_tracer *tracer, const lt_work *work, lt_sort sort) {
  const lt_journal *journal = &tracer->journal;
  bool is_indirect =
      (work->flags & LT_FLAG_INHERITED) || (work->asked_at != 0 && work->asked_at != work->site);
  bool is_after_signal =
      journal->top->type == LT_TYPE_CALLBACK && journal->top->work.kind == LT_KIND_SIGNAL;
  return (uint8_t)((work->flags & LT_FLAG_UNREFERENCED ? LT_STATE_UNREFERENCED : 0) |
                   (begins_idle(sort) ? LT_STATE_IDLE : 0) | (is_indirect ? LT_STATE_INDIRECT : 0) |
                   (is_after_signal ? LT_STATE_DEADLINE : 0));
}

void lt_unfinished_list(lt_tracer *tracer, lt_work *work, lt_sort sort, uint16_t label) {
  if (sort == LT_SORT_NONE) return;
  lt_group_key key = lt_tally_key(&tracer->journal.tally, work->group);
  // A timer that is refreshed, or repeats, still belongs to the line that set it.
  if (work->group != 0 && key.owner == work->owner) return;
  lt_executor maker = lt_scopes_maker_of(tracer, work->act.executor, 0);
  key = (lt_group_key){.owner = work->owner,
                       .function = work->function,
                       .site = work->asked_at ? work->asked_at : work->site,
                       .promise = maker.site,
                       .promise_path = maker.path,
                       .label = label,
                       .sort = (uint8_t)sort,
                       .state = first_state(tracer, work, sort)};
  move(tracer, work, key, lt_kind_is(work->kind, LT_IS_TIMER) ? work->delay : 0);
}

void lt_unfinished_unlist(lt_tracer *tracer, lt_work *work) {
  lt_tally_remove(&tracer->journal.tally, work->group);
  work->group = 0;
}

void lt_unfinished_set_state(lt_tracer *tracer, lt_work *work, unsigned mask, unsigned state) {
  lt_group_key key = lt_tally_key(&tracer->journal.tally, work->group);
  if (work->group == 0 || (key.state & mask) == state) return;
  key.state = (uint8_t)((key.state & ~mask) | state);
  move(tracer, work, key, amount_of(tracer, work));
}

void lt_unfinished_describe(lt_tracer *tracer, lt_work *work, lt_sort sort, uint16_t label,
                            uint32_t amount) {
  if (work->group == 0) return;
  lt_group_key key = lt_tally_key(&tracer->journal.tally, work->group);
  key.function = work->function;
  if (sort != LT_SORT_NONE) key.sort = (uint8_t)sort;
  if (label != 0) key.label = label;
  if (amount == 0) amount = amount_of(tracer, work);
  // Its old amount must not count against the new one.
  lt_unfinished_unlist(tracer, work);
  move(tracer, work, key, amount);
}

void lt_unfinished_hear(lt_tracer *tracer, const lt_fact *fact) {
  enum { REFERENCE = LT_STATE_UNREFERENCED | LT_STATE_LET_GO };
  if (fact->relation != LT_RELATION_REFERENCED && fact->relation != LT_RELATION_UNREFERENCED &&
      fact->relation != LT_RELATION_CLOSED)
    return;
  // Node lets go of idle connections by itself, and they are of no interest to anyone.
  bool is_users =
      fact->relation == LT_RELATION_UNREFERENCED &&
      lt_sites_origin(&tracer->journal.sites, lt_names_caller(tracer).site) == LT_ORIGIN_USER;
  lt_work *work = lt_work_table_find(&tracer->waiting.table, fact->object);
  if (work == nullptr) return;
  if (fact->relation == LT_RELATION_CLOSED)
    lt_unfinished_unlist(tracer, work);
  else if (fact->relation == LT_RELATION_REFERENCED)
    lt_unfinished_set_state(tracer, work, REFERENCE, 0);
  else
    lt_unfinished_set_state(tracer, work, REFERENCE, is_users ? REFERENCE : LT_STATE_UNREFERENCED);
}
