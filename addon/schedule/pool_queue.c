// libuv's queues and their mutex are static. Two requests of our own show where they are: each is
// the last in its queue when libuv unlocks the mutex.
#include "pool_queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "../runtime/uv_layout.h"

// A queue also holds libuv's static messages, which lie beside its head.
enum { STATICS_REACH = 4096 };

static pthread_mutex_t *_Atomic pool_mutex;
static list_link *ordinary_queue, *slow_queue;
static void (*file_done)(struct uv__work *, int);

static struct {
  list_link *_Atomic link;
  list_link **queue;
  pthread_t thread;
} probe;

static struct uv__work *take_last(list_link *queue, const uv_loop_t *loop) {
  list_link *last = queue->previous;
  if (labs((char *)last - (char *)queue) < STATICS_REACH) return nullptr;
  struct uv__work *work = LT_CONTAINER(last, struct uv__work, wq);
  if (work->loop != loop) return nullptr;
  last->previous->next = queue;
  queue->previous = last->previous;
  // To `uv_cancel` it has begun.
  last->next = last->previous = last;
  return work;
}

static int on_unlock(pthread_mutex_t *mutex) {
  list_link *probed = probe.link;
  if (probed != nullptr && pthread_equal(pthread_self(), probe.thread) && probed->next != nullptr) {
    *probe.queue = probed->next;
    probe.link = nullptr;
    pool_mutex = mutex;
  }
  if (mutex != pool_mutex || lt_this_engine == nullptr) return pthread_mutex_unlock(mutex);

  lt_engine *engine = lt_this_engine;
  struct uv__work *slow = take_last(slow_queue, engine->loop);
  struct uv__work *work = slow ? slow : take_last(ordinary_queue, engine->loop);
  int result = pthread_mutex_unlock(mutex);
  if (slow != nullptr)
    lt_pool_submit(engine, work, LT_WORK_SLOW);
  else if (work != nullptr)
    lt_pool_submit(engine, work, work->done == file_done ? LT_WORK_FILE : LT_WORK_CPU);
  return result;
}

static void expect(struct uv__work *work, list_link **queue) {
  probe.thread = pthread_self();
  probe.queue = queue;
  probe.link = (list_link *)&work->wq;
}

static void on_name(uv_getnameinfo_t *, int, const char *, const char *) {}

bool lt_pool_intercept() {
  uv_loop_t loop;
  if (!lt_redirect_import(uv_run, "pthread_mutex_unlock", (void (*)())on_unlock) ||
      uv_loop_init(&loop) != 0)
    return false;

  uv_fs_t file = {};
  expect(&file.work_req, &ordinary_queue);
  uv_fs_access(&loop, &file, "/", 0, uv_fs_req_cleanup);
  file_done = file.work_req.done;

  // The numeric flags make it ask nobody.
  uv_getnameinfo_t name = {};
  struct sockaddr_in address = {.sin_family = AF_INET};
  expect(&name.work_req, &slow_queue);
  uv_getnameinfo(&loop, &name, on_name, (struct sockaddr *)&address,
                 NI_NUMERICHOST | NI_NUMERICSERV);
  probe.link = nullptr;

  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
  return ordinary_queue != nullptr && slow_queue != nullptr && ordinary_queue != slow_queue;
}
