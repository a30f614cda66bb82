// Stands in for libuv's thread pool, with its rules: a fixed number of slots, filled first in first
// out, each taken until its work has reported back. Within those, the plan says when.
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "../runtime/uv_layout.h"
#include "pool_queue.h"

enum { STACK_SIZE = 8 << 20 };
// From the end of the work to the loop's hearing of it.
static const lt_ns REPORT_COST = 20 * LT_US;
// Work takes no time on the virtual clock if it is done within this many quarters of a grain.
enum { FILE_PATIENCE = 10, OTHER_PATIENCE = 1 };
static const lt_ns RESCUE_AFTER = LT_SECOND;

typedef enum { WAITING, RUNNING, RAN } job_state;

struct lt_job {
  lt_job *next;
  struct uv__work *work;
  lt_work_sort sort;
  bool has_effects; // on files
  bool was_rescued;
  job_state state;
  lt_item item;
  lt_ns at;         // when it starts, finishes or reaches the loop
  lt_ns wait_until; // real time
  pthread_t thread;
  sem_t has_run;
  int wake_fd;
};

static void push(lt_jobs *jobs, lt_job *job) {
  job->next = nullptr;
  *(jobs->first ? &jobs->last->next : &jobs->first) = job;
  jobs->last = job;
}

static lt_job *take(lt_jobs *jobs, lt_job *job) {
  lt_job *previous = nullptr;
  for (lt_job *each = jobs->first; each != job; each = each->next) previous = each;
  *(previous ? &previous->next : &jobs->first) = job->next;
  if (jobs->last == job) jobs->last = previous;
  return job;
}

static void move_all(lt_jobs *from, lt_jobs *to) {
  while (from->first != nullptr) push(to, take(from, from->first));
}

// As in libuv, the size is read when the pool is first used.
static unsigned slot_count() {
  static _Atomic unsigned count;
  if (count != 0) return count;
  char text[16];
  bool is_set = uv_os_getenv("UV_THREADPOOL_SIZE", text, &(size_t){sizeof text}) == 0;
  count = lt_pool_size_of(is_set ? text : nullptr);
  return count;
}

static bool wait_for(sem_t *semaphore, lt_ns duration) {
  if (duration <= 0) return sem_trywait(semaphore) == 0;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  lt_ns then = now.tv_sec * LT_SECOND + now.tv_nsec + duration;
  while (sem_timedwait(semaphore, &(struct timespec){then / LT_SECOND, then % LT_SECOND}) != 0)
    if (errno != EINTR) return false;
  return true;
}

static bool is_quick(const lt_job *job) {
  return job->sort == LT_WORK_FILE && !lt_file_request_may_block(job->work);
}

static void rescue(const lt_jobs *jobs) {
  for (lt_job *job = jobs->first; job != nullptr; job = job->next) {
    if (job->state != WAITING || job->was_rescued || !is_quick(job)) continue;
    job->work->work(job->work);
    job->was_rescued = true;
  }
}

// libuv's pool goes on while JavaScript blocks, and the program may be waiting for an effect.
static void *watch_over(void *data) {
  lt_pool *pool = data;
  while (!wait_for(&pool->rescuer.may_stop, RESCUE_AFTER / 4)) {
    pthread_mutex_lock(&pool->lock);
    if (lt_real_time() >= pool->rescuer.due) {
      rescue(&pool->admitted);
      rescue(&pool->queued);
      pool->rescuer.due = LT_NEVER;
    }
    pthread_mutex_unlock(&pool->lock);
  }
  return nullptr;
}

static void expect_back_by(lt_engine *engine, lt_ns time) {
  lt_pool *pool = &engine->pool;
  pool->rescuer.due = time == LT_NEVER
                          ? LT_NEVER
                          : engine->clock.last_real + time - engine->clock.now + RESCUE_AFTER;
  if (time == LT_NEVER || pool->rescuer.is_on) return;
  sem_init(&pool->rescuer.may_stop, 0, 0);
  pool->rescuer.is_on = pthread_create(&pool->rescuer.thread, nullptr, watch_over, pool) == 0;
}

static void *perform(void *data) {
  lt_job *job = data;
  job->work->work(job->work);
  sem_post(&job->has_run);
  eventfd_write(job->wake_fd, 1);
  return nullptr;
}

static bool give_thread(lt_engine *engine, lt_job *job) {
  pthread_attr_t attributes;
  job->wake_fd = engine->poll.usher_fd;
  sem_init(&job->has_run, 0, 0);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  bool has_thread = pthread_create(&job->thread, &attributes, perform, job) == 0;
  pthread_attr_destroy(&attributes);
  return has_thread;
}

static void note_ran(lt_engine *engine, lt_job *job, lt_ns time) {
  job->state = RAN;
  job->at = time + lt_plan_take(engine, job->item, LT_FINISH);
}

static void await(lt_engine *engine, lt_job *job) {
  lt_ns now = lt_clock_now(&engine->clock);
  bool has_run = wait_for(&job->has_run, job->wait_until - lt_real_time());
  if (has_run) pthread_join(job->thread, nullptr);
  lt_clock_resume(&engine->clock, 0);
  if (has_run) note_ran(engine, job, now);
}

static void start(lt_engine *engine, lt_job *job) {
  lt_ns grain = engine->clock.grain;
  lt_log_start(engine, job->item);
  lt_ns now = lt_clock_now(&engine->clock);
  if (job->was_rescued || (grain != 0 && is_quick(job)) || !give_thread(engine, job)) {
    if (!job->was_rescued) job->work->work(job->work);
    lt_clock_resume(&engine->clock, 0);
    note_ran(engine, job, now);
    return;
  }
  job->state = RUNNING;
  job->wait_until =
      lt_real_time() + grain / 4 * (job->has_effects ? FILE_PATIENCE : OTHER_PATIENCE);
  lt_clock_resume(&engine->clock, 0);
  // Effects come one after the other, so that they repeat.
  if (job->has_effects) await(engine, job);
}

// libuv keeps one place in its queue for all slow work, which goes to the back each time it is
// used.
static void requeue_slow(lt_pool *pool) {
  lt_jobs others = {}, slow = {};
  while (pool->queued.first != nullptr) {
    lt_job *job = take(&pool->queued, pool->queued.first);
    push(job->sort == LT_WORK_SLOW ? &slow : &others, job);
  }
  pool->queued = others;
  move_all(&slow, &pool->queued);
}

static void admit(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  while (pool->queued.first != nullptr && pool->busy < slot_count()) {
    lt_job *job = pool->queued.first;
    while (job && job->sort == LT_WORK_SLOW && pool->slow >= (slot_count() + 1) / 2)
      job = job->next;
    if (job == nullptr) return;
    push(&pool->admitted, take(&pool->queued, job));
    pool->busy++;
    pool->slow += job->sort == LT_WORK_SLOW;
    if (job->sort == LT_WORK_SLOW) requeue_slow(pool);
    lt_ns delay = lt_plan_take(engine, job->item, LT_START);
    job->at = engine->clock.now + delay;
  }
}

// Returns when the next job that is not running has something to do.
static lt_ns step_all(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  for (;;) {
    admit(engine);
    lt_job *next = nullptr;
    for (lt_job *job = pool->admitted.first; job != nullptr; job = job->next)
      if (job->state != RUNNING && (next == nullptr || job->at < next->at)) next = job;
    if (next == nullptr || next->at > lt_clock_now(&engine->clock)) {
      lt_ns time = next ? next->at : LT_NEVER;
      expect_back_by(engine, time);
      return time;
    }
    if (next->state == WAITING) {
      start(engine, next);
      continue;
    }
    pool->busy--;
    pool->slow -= next->sort == LT_WORK_SLOW;
    if (engine->clock.grain != 0) next->at += REPORT_COST;
    push(&pool->finished, take(&pool->admitted, next));
  }
}

static bool await_running(lt_engine *engine) {
  bool has_news = false;
  for (lt_job *job = engine->pool.admitted.first; job != nullptr; job = job->next) {
    if (job->state != RUNNING) continue;
    await(engine, job);
    has_news |= job->state == RAN;
  }
  return has_news;
}

lt_ns lt_pool_advance(lt_engine *engine) {
  pthread_mutex_lock(&engine->pool.lock);
  lt_ns next = step_all(engine);
  while (await_running(engine)) next = step_all(engine);
  pthread_mutex_unlock(&engine->pool.lock);
  return next;
}

void lt_pool_submit(lt_engine *engine, struct uv__work *work, lt_work_sort sort) {
  lt_pool *pool = &engine->pool;
  // Node makes some requests in C++, as the next step of one that has just completed.
  bool is_expected = pool->expected.site != 0;
  uint32_t site = is_expected ? pool->expected.site : (uint32_t)engine->log.cells[LT_CELL_SITE];
  const char *what = is_expected ? pool->expected.what : "work";
  // Node 26 does all steps of some file functions as one piece of work.
  bool has_effects = sort == LT_WORK_FILE || strcmp(what, "fs") == 0;
  if (sort == LT_WORK_FILE) what = lt_file_request_name(work);
  lt_item item = lt_log_item(engine, what, site, 0);
  pool->expected.site = 0;

  lt_job *job = lt_allocate(1, sizeof *job);
  *job = (lt_job){.work = work, .sort = sort, .has_effects = has_effects, .item = item};
  pthread_mutex_lock(&pool->lock);
  push(&pool->queued, job);
  step_all(engine);
  pthread_mutex_unlock(&pool->lock);
  lt_poll_stall(engine, item, LT_PAUSE);
}

bool lt_pool_is_running(const lt_pool *pool) {
  for (const lt_job *job = pool->admitted.first; job != nullptr; job = job->next)
    if (job->state == RUNNING) return true;
  return false;
}

lt_ns lt_pool_collect(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  while (pool->finished.first != nullptr && pool->finished.first->at <= engine->clock.now)
    push(&pool->due, take(&pool->finished, pool->finished.first));
  return pool->finished.first ? pool->finished.first->at : LT_NEVER;
}

void lt_pool_deliver(lt_engine *engine) {
  lt_jobs *due = &engine->pool.due;
  while (due->first != nullptr) {
    lt_job *job = take(due, due->first);
    struct uv__work *work = job->work;
    lt_poll_run(engine, job->item);
    free(job);
    work->work = nullptr;
    work->done(work, 0);
  }
}

void lt_pool_finish(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  if (pool->rescuer.is_on) {
    sem_post(&pool->rescuer.may_stop);
    pthread_join(pool->rescuer.thread, nullptr);
  }
  move_all(&pool->queued, &pool->admitted);
  for (lt_job *job = pool->admitted.first; job != nullptr; job = job->next)
    if (job->state == WAITING && !job->was_rescued) job->work->work(job->work);
  for (lt_job *job = pool->admitted.first; job != nullptr; job = job->next)
    if (job->state == RUNNING) pthread_join(job->thread, nullptr);
  move_all(&pool->admitted, &pool->finished);
  move_all(&pool->finished, &pool->due);
}
