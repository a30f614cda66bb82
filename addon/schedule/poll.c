// The loop's wait for events. It decides which events libuv gets, and how time passes meanwhile.
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine.h"

// Before a skip to a timer, this share of the time really passes. What no handle shows gets a
// chance that way: V8's background work, or data that the kernel holds back.
enum { TIME_LAPSE = 64 };
static const lt_ns GLANCE = 250 * LT_US, UNNOTICEABLE = 25 * LT_US, SILENCE = 200 * LT_MS;

bool lt_poll_can_skip(lt_engine *engine) {
  return engine->poll.may_skip && !lt_awaits_outside(engine);
}

// The log says so once, since a failure may then be the skipping's doing.
static bool takes_skip(lt_engine *engine) {
  if (!lt_poll_can_skip(engine)) return false;
  if (!engine->poll.has_skipped) lt_log_note(engine, "skipped", 1);
  return engine->poll.has_skipped = true;
}

// The pool goes on while the thread does not.
void lt_poll_stall(lt_engine *engine, lt_item item, lt_delay_kind kind) {
  lt_ns delay = lt_plan_take(engine, item, kind);
  if (delay == 0) return;
  for (lt_ns end = engine->clock.now + delay; engine->clock.now < end;) {
    lt_ns step = lt_min(lt_pool_advance(engine), end) - engine->clock.now;
    if (step <= 0) continue;
    if (!takes_skip(engine)) lt_sleep(step);
    lt_clock_resume(&engine->clock, step);
  }
  lt_pool_advance(engine);
}

void lt_poll_run(lt_engine *engine, lt_item item) {
  lt_poll_stall(engine, item, LT_LATE);
  lt_log_run(engine, item);
}

void lt_poll_set_timer(lt_engine *engine, lt_item item, lt_ns due) {
  if (!lt_plan_delays(engine, item, LT_LATE)) return;
  lt_poll *poll = &engine->poll;
  for (size_t i = poll->late_timers.count; i-- > 0;)
    if (poll->late_timers.at[i].item == item) LT_REMOVE(poll->late_timers, i);
  if (due != LT_NEVER) *LT_APPEND(poll->late_timers) = (lt_late_timer){item, due};
}

// A timer is late because the thread wakes late, and then finds all that has happened meanwhile.
static void oversleep(lt_engine *engine) {
  lt_poll *poll = &engine->poll;
  for (size_t i = poll->late_timers.count; i-- > 0;) {
    lt_late_timer timer = poll->late_timers.at[i];
    if (timer.due > engine->clock.now) continue;
    LT_REMOVE(poll->late_timers, i);
    lt_poll_stall(engine, timer.item, LT_LATE);
  }
}

static void on_usher(uv_poll_t *usher, int, int) {
  lt_engine *engine = usher->data;
  lt_poll *poll = &engine->poll;
  if (engine->pool.due.first != nullptr)
    lt_pool_deliver(engine);
  else if (poll->ushered < poll->batch_size)
    lt_poll_run(engine, poll->batch[poll->ushered++]);
}

typedef struct {
  struct epoll_event *events;
  int count;
  lt_ns next;     // when the engine has more to do
  bool is_hiding; // an event
} harvest;

static void add_event(lt_engine *engine, harvest *h, const struct epoll_event *event) {
  lt_poll *poll = &engine->poll;
  lt_item item;
  lt_ns release = lt_sources_release(engine, event, &item);
  if (release != 0) {
    h->next = lt_min(h->next, release);
    h->is_hiding = true;
    return;
  }
  poll->batch[poll->batch_size++] = item;
  h->events[h->count++] = (struct epoll_event){EPOLLIN, {.fd = poll->usher_fd}};
  h->events[h->count++] = *event;
}

// Gives libuv the pool's completions and then each event that is not held back. An event of the
// usher's goes before each, so that the engine knows whose callback runs.
static void gather(lt_engine *engine, harvest *h) {
  lt_poll *poll = &engine->poll;
  struct epoll_event ready[LT_MAX_BATCH];
  const struct epoll_event *signals = nullptr;
  poll->batch_size = poll->ushered = 0;
  h->next = lt_pool_advance(engine);
  h->next = lt_min(h->next, lt_pool_collect(engine));
  if (engine->pool.due.first != nullptr)
    h->events[h->count++] = (struct epoll_event){EPOLLIN, {.fd = poll->usher_fd}};

  int count = epoll_wait(engine->loop->backend_fd, ready, LT_MAX_BATCH, 0);
  for (const struct epoll_event *event = ready; event < ready + count; event++) {
    if (event->data.fd == poll->usher_fd) {
      eventfd_read(poll->usher_fd, &(eventfd_t){});
      h->next = engine->clock.now;
    } else if (event->data.fd == engine->loop->signal_pipefd[0]) {
      signals = event;
    } else {
      add_event(engine, h, event);
    }
  }
  // libuv runs them last wherever they stand.
  if (signals != nullptr) add_event(engine, h, signals);
}

// Returns whether something came. epoll is no help while an event that it knows of is hidden.
static bool really_wait(lt_engine *engine, lt_ns duration, bool is_hiding, const sigset_t *mask) {
  if (duration > GLANCE) (void)fflush(engine->log.file);
  if (is_hiding) {
    lt_sleep(lt_min(duration, GLANCE));
    return false;
  }
  struct pollfd epoll = {.fd = engine->loop->backend_fd, .events = POLLIN};
  struct timespec timeout = {duration / LT_SECOND, duration % LT_SECOND};
  return ppoll(&epoll, 1, duration == LT_NEVER ? nullptr : &timeout, mask) != 0;
}

// Nothing is left that could end the wait, so the search need not sit out its time limit.
static void give_up(lt_engine *engine) {
  lt_log_note(engine, "stuck", 1);
  (void)raise(SIGKILL);
}

static bool skip(lt_engine *engine, const harvest *h, lt_ns end, const sigset_t *mask) {
  lt_poll *poll = &engine->poll;
  lt_ns now = engine->clock.now, step = lt_min(h->next, end) - now;
  bool is_idle = h->next == LT_NEVER;
  if ((is_idle && !poll->skips_idle) || !takes_skip(engine)) return false;
  if (is_idle && step > poll->idle_left) {
    if (!really_wait(engine, SILENCE, false, mask)) give_up(engine);
    step = 0;
  } else if (is_idle) {
    if (really_wait(engine, step / TIME_LAPSE, false, mask)) step = 0;
    poll->idle_left -= step;
  }
  lt_clock_resume(&engine->clock, step);
  return true;
}

static void pass_time(lt_engine *engine, const harvest *h, lt_ns end, const sigset_t *mask) {
  lt_ns target = lt_min(h->next, end), left = target - engine->clock.now;
  if (left <= UNNOTICEABLE) {
    lt_clock_resume(&engine->clock, left > 0 ? left : 0);
    return;
  }
  if (skip(engine, h, end, mask)) return;
  lt_ns before = lt_real_time();
  really_wait(engine, target == LT_NEVER ? LT_NEVER : left, h->is_hiding, mask);
  lt_clock_resume(&engine->clock, lt_min(lt_real_time() - before, left));
}

static int on_epoll_pwait(int epoll, struct epoll_event *events, int room, int timeout,
                          const sigset_t *mask) {
  lt_engine *engine = lt_this_engine;
  if (engine == nullptr || epoll != engine->loop->backend_fd || room <= 2 * LT_MAX_BATCH + 1)
    return epoll_pwait(epoll, events, room, timeout, mask);

  lt_clock_begin_turn(&engine->clock);
  lt_poll_run(engine, 0);
  lt_sources_look_up(engine);
  lt_ns end = timeout < 0 ? LT_NEVER : ((lt_ns)uv_now(engine->loop) + timeout) * LT_MS;
  for (;;) {
    harvest h = {.events = events};
    oversleep(engine);
    gather(engine, &h);
    if (h.count > 0 || lt_clock_now(&engine->clock) >= end) return h.count;
    pass_time(engine, &h, end, mask);
  }
}

bool lt_poll_intercept() {
  return lt_redirect_import(uv_run, "epoll_pwait", (void (*)())on_epoll_pwait);
}

bool lt_poll_start(lt_engine *engine) {
  lt_poll *poll = &engine->poll;
  poll->usher_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (poll->usher_fd < 0 || uv_poll_init(engine->loop, &poll->usher, poll->usher_fd) != 0)
    return false;
  poll->usher.data = engine;
  uv_unref((uv_handle_t *)&poll->usher);
  return uv_poll_start(&poll->usher, UV_READABLE, on_usher) == 0;
}
