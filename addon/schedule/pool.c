// Stands in for libuv's thread pool, with its rules: a fixed number of slots, filled first in first
// out, each taken until its work has reported back. Within those, the plan says when.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "pool_queue.h"

enum { DEFAULT_SLOTS = 4, MAX_SLOTS = 1024, STACK_SIZE = 8 << 20 };
// From the end of the work to the loop's hearing of it.
static const lt_ns REPORT_COST = 20 * LT_US;
// Work that is done within this much real time has taken none on the virtual clock.
static const lt_ns FILE_PATIENCE = 250 * LT_MS, OTHER_PATIENCE = 25 * LT_MS;

typedef enum { WAITING, RUNNING, RAN } job_state;

struct lt_job {
  lt_job *next;
  struct uv__work *work;
  lt_work_sort sort;
  job_state state;
  lt_item item;
  lt_ns at;         // when it starts, finishes or reaches the loop
  lt_ns wait_until; // real time
  bool has_thread;
  pthread_t thread;
  struct timespec start_anyway;
  sem_t may_start, has_run;
  int wake_fd;
};

static void push(lt_jobs *jobs, lt_job *job) {
  job->next = NULL;
  *(jobs->first ? &jobs->last->next : &jobs->first) = job;
  jobs->last = job;
}

static lt_job *take(lt_jobs *jobs, lt_job *job) {
  lt_job *previous = NULL;
  for (lt_job *each = jobs->first; each != job; each = each->next) previous = each;
  *(previous ? &previous->next : &jobs->first) = job->next;
  if (jobs->last == job) jobs->last = previous;
  return job;
}

// As in libuv, the size is read when the pool is first used.
static unsigned slot_count(void) {
  static _Atomic unsigned count;
  if (count != 0) return count;
  char text[16];
  bool is_set = uv_os_getenv("UV_THREADPOOL_SIZE", text, &(size_t){sizeof text}) == 0;
  unsigned asked = is_set ? (unsigned)strtol(text, NULL, 10) : DEFAULT_SLOTS;
  count = asked > MAX_SLOTS ? MAX_SLOTS : asked + (asked == 0);
  return count;
}

static struct timespec wall_time_in(lt_ns duration) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  lt_ns then = now.tv_sec * LT_SECOND + now.tv_nsec + duration;
  return (struct timespec){then / LT_SECOND, then % LT_SECOND};
}

static bool wait_for(sem_t *semaphore, struct timespec deadline) {
  while (sem_timedwait(semaphore, &deadline) != 0)
    if (errno != EINTR) return false;
  return true;
}

static void *perform(void *data) {
  lt_job *job = data;
  wait_for(&job->may_start, job->start_anyway);
  job->work->work(job->work);
  sem_post(&job->has_run);
  eventfd_write(job->wake_fd, 1);
  return NULL;
}

// The thread starts by itself in the end, since the program may be blocked until the work is done.
static void give_thread(lt_engine *engine, lt_job *job, lt_ns delay) {
  pthread_attr_t attributes;
  job->start_anyway = wall_time_in(delay + LT_SECOND);
  job->wake_fd = engine->poll.usher_fd;
  sem_init(&job->may_start, 0, 0);
  sem_init(&job->has_run, 0, 0);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  job->has_thread = pthread_create(&job->thread, &attributes, perform, job) == 0;
  pthread_attr_destroy(&attributes);
}

static void note_ran(lt_engine *engine, lt_job *job, lt_ns time) {
  job->state = RAN;
  job->at = time + lt_plan_take(engine, job->item, LT_FINISH);
}

static void await(lt_engine *engine, lt_job *job) {
  lt_ns now = lt_clock_now(&engine->clock), patience = job->wait_until - lt_real_time();
  bool has_run = patience > 0 ? wait_for(&job->has_run, wall_time_in(patience))
                              : sem_trywait(&job->has_run) == 0;
  if (has_run) pthread_join(job->thread, NULL);
  lt_clock_resume(&engine->clock, 0);
  if (has_run) note_ran(engine, job, now);
}

static void start(lt_engine *engine, lt_job *job) {
  bool is_file = job->sort == LT_WORK_FILE, is_virtual = engine->clock.grain != 0;
  lt_log_start(engine, job->item);
  lt_ns now = lt_clock_now(&engine->clock);
  if (!job->has_thread && !(is_file && is_virtual && !lt_file_request_may_block(job->work)))
    give_thread(engine, job, 0);
  if (!job->has_thread) {
    job->work->work(job->work);
    lt_clock_resume(&engine->clock, 0);
    note_ran(engine, job, now);
    return;
  }
  job->state = RUNNING;
  if (is_virtual) job->wait_until = lt_real_time() + (is_file ? FILE_PATIENCE : OTHER_PATIENCE);
  sem_post(&job->may_start);
  lt_clock_resume(&engine->clock, 0);
  // Effects on files come one after the other, so that they repeat.
  if (is_file) await(engine, job);
}

// libuv keeps one place in its queue for all slow work, which goes to the back each time it is
// used.
static void requeue_slow(lt_pool *pool) {
  lt_jobs sorted[2] = {0};
  while (pool->queued.first != NULL) {
    lt_job *job = take(&pool->queued, pool->queued.first);
    push(&sorted[job->sort == LT_WORK_SLOW], job);
  }
  for (int i = 0; i < 2; i++)
    while (sorted[i].first != NULL) push(&pool->queued, take(&sorted[i], sorted[i].first));
}

static void admit(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  while (pool->queued.first != NULL && pool->busy < slot_count()) {
    lt_job *job = pool->queued.first;
    while (job && job->sort == LT_WORK_SLOW && pool->slow >= (slot_count() + 1) / 2)
      job = job->next;
    if (job == NULL) return;
    push(&pool->admitted, take(&pool->queued, job));
    pool->busy++;
    pool->slow += job->sort == LT_WORK_SLOW;
    if (job->sort == LT_WORK_SLOW) requeue_slow(pool);
    lt_ns delay = lt_plan_take(engine, job->item, LT_START);
    job->at = engine->clock.now + delay;
    if (delay == 0) continue;
    give_thread(engine, job, delay);
    lt_clock_resume(&engine->clock, 0);
  }
}

// Returns when the next job that is not running has something to do.
static lt_ns step_all(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  for (;;) {
    admit(engine);
    lt_job *next = NULL;
    for (lt_job *job = pool->admitted.first; job != NULL; job = job->next)
      if (job->state != RUNNING && (next == NULL || job->at < next->at)) next = job;
    if (next == NULL) return LT_NEVER;
    if (next->at > lt_clock_now(&engine->clock)) return next->at;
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

lt_ns lt_pool_advance(lt_engine *engine) {
  for (;;) {
    lt_ns next = step_all(engine);
    bool has_news = false;
    for (lt_job *job = engine->pool.admitted.first; job != NULL; job = job->next) {
      if (job->state != RUNNING) continue;
      await(engine, job);
      has_news |= job->state == RAN;
    }
    if (!has_news) return next;
  }
}

void lt_pool_submit(lt_engine *engine, struct uv__work *work, lt_work_sort sort) {
  lt_pool *pool = &engine->pool;
  // Node makes some requests in C++, as the next step of one that has just completed.
  bool is_expected = pool->expected.site != 0;
  uint32_t site = is_expected ? pool->expected.site : (uint32_t)engine->log.cells[LT_CELL_SITE];
  const char *what = is_expected && pool->expected.what[0] ? pool->expected.what : "work";
  if (sort == LT_WORK_FILE) what = lt_file_request_name(work);
  lt_item item = lt_log_item(engine, what, site, 0);
  pool->expected.site = 0;

  lt_job *job = lt_allocate(1, sizeof *job);
  *job = (lt_job){.work = work, .sort = sort, .item = item};
  push(&pool->queued, job);
  step_all(engine);
  lt_poll_stall(engine, item, LT_PAUSE);
}

bool lt_pool_is_running(const lt_pool *pool) {
  for (const lt_job *job = pool->admitted.first; job != NULL; job = job->next)
    if (job->state == RUNNING) return true;
  return false;
}

lt_ns lt_pool_collect(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  while (pool->finished.first != NULL && pool->finished.first->at <= engine->clock.now)
    push(&pool->due, take(&pool->finished, pool->finished.first));
  return pool->finished.first ? pool->finished.first->at : LT_NEVER;
}

void lt_pool_deliver(lt_engine *engine) {
  lt_jobs *due = &engine->pool.due;
  while (due->first != NULL) {
    lt_job *job = take(due, due->first);
    struct uv__work *work = job->work;
    lt_poll_run(engine, job->item);
    free(job);
    work->work = NULL;
    work->done(work, 0);
  }
}

void lt_pool_finish(lt_engine *engine) {
  lt_pool *pool = &engine->pool;
  for (lt_job *job = pool->admitted.first; job != NULL; job = job->next)
    if (job->has_thread && job->state == WAITING) sem_post(&job->may_start);
  while (pool->queued.first != NULL) push(&pool->admitted, take(&pool->queued, pool->queued.first));
  while (pool->admitted.first != NULL) {
    lt_job *job = take(&pool->admitted, pool->admitted.first);
    if (job->state != RAN && job->has_thread) pthread_join(job->thread, NULL);
    if (job->state != RAN && !job->has_thread) job->work->work(job->work);
    push(&pool->finished, job);
  }
  while (pool->finished.first != NULL)
    push(&pool->due, take(&pool->finished, pool->finished.first));
  pool->busy = pool->slow = 0;
}
