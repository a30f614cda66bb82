// The thread that looks at the loop from outside: for stalls, for samples and for mail.
#include "watchdog.h"

#include <stdlib.h>

#include "probes.h"

enum { QUIET_NS = 10000000, PARKED_NS = 1000000000 };

static uint64_t sooner(uint64_t one, uint64_t other) {
  return one < other ? one : other;
}

// While the loop sleeps there is nothing to see, and it wakes this thread when it next runs
// JavaScript. It reads the flag without a fence, so the long wait begins one look after that is
// set.
static bool may_rest(lt_tracer *tracer, uint64_t now) {
  uint64_t turn = LT_LOAD(tracer->journal.turn_start);
  bool is_quiet = turn + QUIET_NS < now && !lt_tracer_is_in_turn(tracer, turn);
  return atomic_exchange(&tracer->progress.is_parked, is_quiet) && is_quiet;
}

// Returns when to look again.
static uint64_t look(lt_watchdog *dog) {
  lt_tracer *tracer = dog->tracer;
  uint64_t now = lt_platform_time();
  lt_tracer_note_progress(tracer, now);
  uint64_t for_mail = sooner(now + PARKED_NS, lt_mail_look(tracer, now));
  uint64_t next = dog->wants_samples ? lt_samples_look(tracer, now) : UINT64_MAX;
  if (dog->stall_ms != 0) next = sooner(next, lt_stalls_look(dog, now));
  return next == UINT64_MAX || may_rest(tracer, now) ? for_mail : sooner(next, for_mail);
}

static void watch(void *data) {
  lt_watchdog *dog = data;
  uv_mutex_lock(&dog->lock);
  while (!dog->is_stopping) {
    uint64_t next = look(dog), now = lt_platform_time();
    if (dog->is_stopping) break;
    dog->was_kept_waiting = false;
    uv_cond_timedwait(&dog->wake, &dog->lock, next > now ? next - now : 1);
    if (dog->wants_samples && !dog->was_kept_waiting && !dog->is_stopping)
      lt_samples_overslept(dog->tracer, next > now ? next : now, lt_platform_time());
  }
  uv_mutex_unlock(&dog->lock);
}

LT_RARELY void lt_watchdog_wake(lt_tracer *tracer) {
  lt_watchdog *dog = tracer->watchdog;
  uv_mutex_lock(&dog->lock);
  LT_STORE(tracer->progress.is_parked, false);
  uv_cond_signal(&dog->wake);
  uv_mutex_unlock(&dog->lock);
}

static int start(lt_tracer *tracer) {
  lt_watchdog *dog = calloc(1, sizeof *dog);
  if (dog == nullptr) return UV_ENOMEM;
  dog->tracer = tracer;
  dog->loop_thread = lt_platform_thread_id();
  tracer->samples.clock = lt_platform_thread_clock();
  int error = uv_mutex_init(&dog->lock);
  if (error != 0) goto free_dog;
  error = uv_cond_init(&dog->wake);
  if (error != 0) goto destroy_lock;
  error = uv_thread_create(&dog->thread, watch, dog);
  if (error != 0) goto destroy_wake;
  tracer->watchdog = dog;
  return 0;

destroy_wake:
  uv_cond_destroy(&dog->wake);
destroy_lock:
  uv_mutex_destroy(&dog->lock);
free_dog:
  free(dog);
  return error;
}

int lt_watchdog_update(lt_tracer *tracer) {
  uint32_t stall_ms = 0;
  bool wants_samples = false, has_mailbox = false;
  for (const lt_ring *ring = tracer->journal.rings; ring != nullptr; ring = ring->next) {
    if (ring->stall_ms != 0 && (stall_ms == 0 || ring->stall_ms < stall_ms))
      stall_ms = ring->stall_ms;
    wants_samples |= ring->wants_samples;
    has_mailbox |= ring->mailbox != nullptr;
  }
  if (stall_ms == 0 && !wants_samples && !has_mailbox) {
    lt_watchdog_stop(tracer, false);
    return 0;
  }
  int error = tracer->watchdog == nullptr ? start(tracer) : 0;
  if (error != 0) return error;
  lt_watchdog_lock(tracer);
  tracer->watchdog->stall_ms = stall_ms;
  tracer->watchdog->wants_samples = wants_samples;
  lt_watchdog_unlock(tracer);
  lt_watchdog_wake(tracer);
  return 0;
}

// Interrupting an isolate that is gone would crash, so the thread is joined.
void lt_watchdog_stop(lt_tracer *tracer, bool is_exiting) {
  lt_watchdog *dog = tracer->watchdog;
  if (dog == nullptr) return;
  uv_mutex_lock(&dog->lock);
  dog->is_stopping = true;
  uv_cond_signal(&dog->wake);
  uv_mutex_unlock(&dog->lock);
  uv_thread_join(&dog->thread);
  uv_mutex_lock(&dog->lock);
  if (is_exiting) lt_stalls_conclude(dog, lt_platform_time());
  uv_mutex_unlock(&dog->lock);
  uv_cond_destroy(&dog->wake);
  uv_mutex_destroy(&dog->lock);
  free(dog);
  tracer->watchdog = nullptr;
  LT_STORE(tracer->progress.is_parked, false);
}

void lt_watchdog_review(lt_tracer *tracer) {
  lt_watchdog *dog = tracer->watchdog;
  if (dog != nullptr && !lt_tracer_is_in_turn(tracer, dog->turn.start))
    lt_stalls_conclude(dog, lt_platform_time());
}

void lt_watchdog_lock(lt_tracer *tracer) {
  if (tracer->watchdog == nullptr) return;
  uv_mutex_lock(&tracer->watchdog->lock);
  tracer->watchdog->was_kept_waiting = true;
}

void lt_watchdog_unlock(lt_tracer *tracer) {
  if (tracer->watchdog != nullptr) uv_mutex_unlock(&tracer->watchdog->lock);
}
