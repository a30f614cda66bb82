// Only libuv knows for certain which handles hold the loop, so its list of them is read before the
// loop sleeps. A handle is only ever read while it is on that list. What no hook saw being made,
// which at `drains` detail is everything, is counted by its type.
#include <string.h>

#include "../runtime/uv_layout.h"
#include "probes.h"

// A walk is paid for in nanoseconds for each handle, and so takes a small share of the time. A loop
// that is mostly quiet has credit.
enum {
  PRICE_IF_CHANGED = 4000,
  PRICE_IF_SAME = 400000, // one handle may have let go just as another took hold
  CREDIT = 500000000,
  WALKS_ON_CREDIT = 8,
  NEW_HANDLES = 8, // more than Node makes between two calls of the hook
};

static uv_handle_t *handle_at(const list_link *link) {
  return (uv_handle_t *)((char *)link - offsetof(uv_handle_t, handle_queue));
}

static lt_sort sort_of_stream(const uv_stream_t *stream) {
  if (stream->connection_cb != nullptr) return LT_SORT_SERVER;
  if (stream->type == UV_NAMED_PIPE && ((const uv_pipe_t *)stream)->ipc) return LT_SORT_CHANNEL;
  uv_os_fd_t fd;
  if (uv_fileno((const uv_handle_t *)stream, &fd) == 0 && fd == 0) return LT_SORT_STDIN;
  if (stream->type == UV_TTY) return LT_SORT_TERMINAL;
  return stream->type == UV_TCP ? LT_SORT_SOCKET : LT_SORT_PIPE;
}

static lt_sort sort_of(const uv_handle_t *handle) {
  switch (handle->type) {
  case UV_TCP:
  case UV_NAMED_PIPE:
  case UV_TTY:
    return sort_of_stream((const uv_stream_t *)handle);
  case UV_UDP:
    return LT_SORT_DATAGRAM;
  case UV_PROCESS:
    return LT_SORT_CHILD;
  case UV_FS_EVENT:
  case UV_FS_POLL:
    return LT_SORT_WATCHER;
  case UV_TIMER:
    return LT_SORT_TIMER;
  case UV_IDLE:
    return LT_SORT_IMMEDIATE;
  default:
    return LT_SORT_HANDLE;
  }
}

// The types of handle that each sort may have, as bits.
static const uint32_t TYPES_OF[LT_SORT_COUNT] = {
    [LT_SORT_SERVER] = 1 << UV_TCP | 1 << UV_NAMED_PIPE,
    [LT_SORT_CONNECTION] = 1 << UV_TCP | 1 << UV_NAMED_PIPE,
    [LT_SORT_SOCKET] = 1 << UV_TCP,
    [LT_SORT_DATAGRAM] = 1 << UV_UDP,
    [LT_SORT_PIPE] = 1 << UV_NAMED_PIPE,
    [LT_SORT_TERMINAL] = 1 << UV_TTY,
    [LT_SORT_CHILD] = 1 << UV_PROCESS,
    [LT_SORT_WATCHER] = 1 << UV_FS_EVENT | 1 << UV_FS_POLL,
    [LT_SORT_PORT] = 1 << UV_ASYNC,
};

static lt_work *work_of(const lt_tracer *tracer, uint64_t ticket) {
  return lt_work_table_find(&tracer->waiting.table, ticket);
}

static void unlist(lt_tracer *tracer, uint64_t ticket) {
  lt_work *work = work_of(tracer, ticket);
  if (work != nullptr) lt_unfinished_unlist(tracer, work);
}

static void pair(lt_tracer *tracer, uint64_t address, uint64_t ticket) {
  lt_work_table *tickets = &tracer->census.tickets;
  lt_work *work = work_of(tracer, ticket);
  if (work == nullptr) return;
  work->handle = address;
  const lt_work *earlier = lt_work_table_find(tickets, address);
  if (earlier != nullptr) unlist(tracer, earlier->cause);
  if (!lt_work_table_put(tickets, &(lt_work){.ticket = address, .cause = ticket}))
    unlist(tracer, ticket);
}

// Node announces a handle just before it makes it, and libuv puts each new one last on its list.
LT_APART void lt_census_pair(lt_tracer *tracer) {
  lt_census *census = &tracer->census;
  const list_link *list = LINK(tracer->loop->handle_queue);
  const list_link *link = list->previous;
  for (int i = 0; i < NEW_HANDLES && link != list && link != census->newest; i++)
    link = link->previous;
  for (link = link->next; link != list && census->expected_count > 0; link = link->next) {
    const uv_handle_t *handle = handle_at(link);
    for (int sort = 0; sort < LT_SORT_COUNT; sort++) {
      if (census->expected[sort] == 0 || !(TYPES_OF[sort] >> handle->type & 1)) continue;
      pair(tracer, (uintptr_t)handle, census->expected[sort]);
      census->expected[sort] = 0;
      census->expected_count--;
      break;
    }
  }
  census->newest = list->previous;
}

// A child that could not be started, or a watcher that failed, never gets a handle.
static void stop_expecting(lt_tracer *tracer, lt_sort sort) {
  lt_census *census = &tracer->census;
  if (census->expected[sort] == 0) return;
  unlist(tracer, census->expected[sort]);
  census->expected[sort] = 0;
  census->expected_count--;
}

void lt_census_expect(lt_tracer *tracer, uint64_t ticket, uint64_t old_ticket) {
  lt_census *census = &tracer->census;
  lt_work *work = work_of(tracer, ticket);
  lt_sort sort = work ? lt_tally_key(&tracer->journal.tally, work->group).sort : LT_SORT_NONE;
  if (TYPES_OF[sort] == 0) return;
  lt_census_pair(tracer);
  if (old_ticket == 0) {
    stop_expecting(tracer, sort);
    census->expected[sort] = ticket;
    census->expected_count++;
    return;
  }
  const lt_work *old = work_of(tracer, old_ticket);
  if (old == nullptr || old->handle == 0 || old->group == 0) {
    lt_unfinished_unlist(tracer, work);
    return;
  }
  const lt_group *group = &tracer->journal.tally.groups[old->group];
  unsigned state = group->key.state & (LT_STATE_UNREFERENCED | LT_STATE_IDLE);
  lt_unfinished_describe(tracer, work, group->key.sort, 0, group->amount);
  lt_unfinished_set_state(tracer, work, LT_STATE_UNREFERENCED | LT_STATE_IDLE, state);
  pair(tracer, old->handle, ticket);
}

// Returns whether the tally has the handle.
static bool review(lt_tracer *tracer, const uv_handle_t *handle, lt_work *pairing) {
  lt_work *work = work_of(tracer, pairing->cause);
  if (work == nullptr || work->group == 0 || uv_is_closing(handle)) return false;
  pairing->last_used = tracer->census.number;
  if (lt_tally_key(&tracer->journal.tally, work->group).sort != LT_SORT_STDIN &&
      sort_of(handle) == LT_SORT_STDIN)
    lt_unfinished_describe(tracer, work, LT_SORT_STDIN, 0, 0);
  lt_unfinished_set_state(tracer, work, LT_STATE_UNREFERENCED | LT_STATE_IDLE,
                          (uv_has_ref(handle) ? 0 : LT_STATE_UNREFERENCED) |
                              (uv_is_active(handle) ? 0 : LT_STATE_IDLE));
  return true;
}

static void forget_closed(lt_tracer *tracer) {
  lt_work_table *tickets = &tracer->census.tickets;
  for (lt_work *each = tickets->slots; each < tickets->slots + tickets->capacity; each++) {
    while (each->ticket != 0 && each->last_used != tracer->census.number) {
      unlist(tracer, each->cause);
      lt_work_table_remove(tickets, each);
    }
  }
}

static void set_unseen(lt_tracer *tracer, lt_sort sort, int64_t count) {
  uint32_t *known = &tracer->census.unseen[sort];
  if (count < 0) count = 0;
  if (*known == count) return;
  *known = (uint32_t)count;
  lt_tally_set_unseen(&tracer->journal.tally, sort, *known);
}

static void set_behind(lt_tracer *tracer, bool is_behind) {
  lt_tally *tally = &tracer->journal.tally;
  if (tally->ending.is_behind == is_behind) return;
  tally->ending.is_behind = is_behind;
  lt_tally_post_ending(tally);
}

LT_APART static void walk(lt_tracer *tracer) {
  lt_census *census = &tracer->census;
  uint32_t unseen[LT_SORT_COUNT] = {};
  size_t reviewed = 0;
  census->number++;
  census->walked = 0;
  census->active = tracer->loop->active_handles;
  const list_link *list = LINK(tracer->loop->handle_queue);
  census->last_walked = list->previous;
  for (const list_link *link = list->next; link != list; link = link->next, census->walked++) {
    const uv_handle_t *handle = handle_at(link);
    if (handle->data == tracer) continue;
    lt_work *pairing = lt_work_table_find(&census->tickets, (uintptr_t)handle);
    if (pairing != nullptr && review(tracer, handle, pairing))
      reviewed++;
    else if (uv_has_ref(handle) && uv_is_active(handle))
      unseen[sort_of(handle)]++;
  }
  if (reviewed < census->tickets.count) forget_closed(tracer);
  for (int sort = LT_SORT_SERVER; sort <= LT_SORT_WATCHER; sort++)
    set_unseen(tracer, (lt_sort)sort, unseen[sort]);
  // Node has one for all its timers and one for its immediates. Any more are an addon's.
  unseen[LT_SORT_TIMER] -= unseen[LT_SORT_TIMER] > 0 && *tracer->node.timers > 0;
  unseen[LT_SORT_IMMEDIATE] -= unseen[LT_SORT_IMMEDIATE] > 0 && *tracer->node.immediates > 0;
  set_unseen(tracer, LT_SORT_HANDLE,
             (int64_t)unseen[LT_SORT_HANDLE] + unseen[LT_SORT_TIMER] + unseen[LT_SORT_IMMEDIATE]);
  set_behind(tracer, false);
}

static uint32_t listed_requests(const uint32_t *holders) {
  return holders[LT_SORT_FS] + holders[LT_SORT_CRYPTO] + holders[LT_SORT_ZLIB] +
         holders[LT_SORT_LOOKUP] + holders[LT_SORT_CONNECT] + holders[LT_SORT_WRITE] +
         holders[LT_SORT_SHUTDOWN];
}

// A request that failed at once never calls back. libuv counts requests but does not list them.
LT_RARELY static void forget_requests(lt_tracer *tracer) {
  const lt_work_table *table = &tracer->waiting.table;
  for (lt_work *work = table->slots; work < table->slots + table->capacity; work++) {
    if (work->ticket == 0) continue;
    lt_sort sort = lt_tally_key(&tracer->journal.tally, work->group).sort;
    if (lt_kind_is(work->kind, LT_IS_REQUEST) || sort == LT_SORT_LOOKUP)
      lt_unfinished_unlist(tracer, work);
  }
}

LT_APART void lt_census_settle(lt_tracer *tracer) {
  lt_requests_decide(tracer);
  if (tracer->loop->active_reqs.count == 0 && listed_requests(tracer->journal.tally.holders) > 0)
    forget_requests(tracer);
  if (tracer->census.expected_count == 0) return;
  lt_census_pair(tracer);
  for (int sort = 0; sort < LT_SORT_COUNT; sort++) stop_expecting(tracer, (lt_sort)sort);
}

static void count_work(lt_tracer *tracer, unsigned running_timers) {
  const uint32_t *holders = tracer->journal.tally.holders;
  set_unseen(tracer, LT_SORT_TIMER,
             (int64_t)*tracer->node.timers - running_timers - holders[LT_SORT_TIMEOUT] -
                 holders[LT_SORT_INTERVAL]);
  set_unseen(tracer, LT_SORT_IMMEDIATE,
             (int64_t)*tracer->node.immediates - holders[LT_SORT_IMMEDIATE]);
  set_unseen(tracer, LT_SORT_REQUEST,
             (int64_t)tracer->loop->active_reqs.count - listed_requests(holders));
}

// A debt is the time by which all walks so far will have been paid for.
static bool pays(uint64_t *debt, uint64_t now, uint64_t price, uint64_t credit) {
  if (*debt > now + credit) return false;
  *debt = (*debt > now ? *debt : now) + price;
  return true;
}

void lt_census_before_sleep(lt_tracer *tracer) {
  lt_census *census = &tracer->census;
  if (lt_tracer_follows_tasks(tracer)) {
    lt_waiting_end_interval(tracer);
    lt_census_settle(tracer);
  }
  count_work(tracer, 0);
  const list_link *list = LINK(tracer->loop->handle_queue);
  bool has_changed =
      census->active != tracer->loop->active_handles || census->last_walked != list->previous;
  uint64_t now = tracer->journal.now, price = (uint64_t)census->walked * PRICE_IF_CHANGED;
  if (has_changed
          ? pays(&census->debt_if_changed, now, price, CREDIT + WALKS_ON_CREDIT * price)
          : pays(&census->debt_if_same, now, (uint64_t)census->walked * PRICE_IF_SAME, CREDIT))
    walk(tracer);
  else if (has_changed)
    set_behind(tracer, true);
}

void lt_census_take(lt_tracer *tracer, unsigned running_timers) {
  lt_census_settle(tracer);
  count_work(tracer, running_timers);
  walk(tracer);
}

void lt_census_forget(lt_tracer *tracer) {
  lt_work_table_free(&tracer->census.tickets);
  tracer->census = (lt_census){};
  lt_tally_clear(&tracer->journal.tally);
}
