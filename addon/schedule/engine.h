// The explorer's engine. It stands between libuv and the kernel, holds back what the plan says, and
// logs what happens in which order. Each thread that runs JavaScript has an engine of its own.
#ifndef LT_ENGINE_H
#define LT_ENGINE_H

#include <node_api.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <uv.h>

#include "table.h"

typedef int64_t lt_ns;
#define LT_US INT64_C(1000)
#define LT_MS INT64_C(1000000)
#define LT_SECOND INT64_C(1000000000)
#define LT_NEVER INT64_MAX
#define LT_SHORTEST_SLEEP (500 * LT_US)

static inline lt_ns lt_min(lt_ns a, lt_ns b) {
  return a < b ? a : b;
}

#define LT_CONTAINER(pointer, type, field) ((type *)((char *)(pointer) - offsetof(type, field)))

// In the order of DELAYS in lib/explore/decisions.js, which says what each one does.
typedef enum { LT_START, LT_FINISH, LT_ARRIVE, LT_LATE, LT_PAUSE } lt_delay_kind;

// Shared with lib/explore/inside/sites.js: the site of the running callback, that of one which is
// not known, and whether the log is full.
enum { LT_CELL_SITE, LT_CELL_UNKNOWN_SITE, LT_CELL_IS_FULL };

enum { LT_MAX_WHAT = 32, LT_MAX_BATCH = 500 };

// Something that can be delayed: a request, a timer's firing, a socket's event. 0 is none.
typedef uint32_t lt_item;

typedef struct {
  uint64_t key;
  uint32_t site;
} lt_item_record;

typedef struct {
  uint64_t key;
  bool is_searched; // by random delays
} lt_site_record;

// What a thread has spent. `queued` is time spent waiting for a core.
typedef struct {
  lt_ns real, cpu, queued;
  long blocks;
} lt_usage;

typedef struct {
  lt_ns now, wall_offset;
  lt_ns grain;     // code that runs for less than this takes no time; 0 on the real clock
  lt_ns last_real; // real time is accounted for up to here
  lt_ns unbilled;  // how long code has run in this turn without moving the clock
  unsigned reads;  // in this turn
  bool is_collecting, counts_every_wait;
  bool has_waited;  // on purpose, since the last reading
  lt_ns wait_began; // on this clock, or 0
  lt_usage usage;
  int schedstat;
  const double *loop_start; // Node's milestone, until the loop has started
} lt_virtual_clock;

typedef struct {
  lt_table delays, counts;
  uint64_t seed;
  double chance, stall_chance; // of a random delay, and of one that holds up the thread
  lt_ns shortest, longest;
  lt_ns allowance; // of delays that cannot be skipped, beyond a share of the run's own time
  lt_ns began, unskipped;
  _Atomic lt_ns *total; // of all the run's delays, in a file that its threads share
} lt_plan;

typedef struct {
  FILE *file;
  lt_ns origin, real_origin;
  lt_item current;
  int32_t *cells;
  LT_LIST(lt_item_record) items;
  LT_LIST(lt_site_record) sites;
} lt_log;

typedef struct lt_job lt_job;
typedef struct {
  lt_job *first, *last;
} lt_jobs;

typedef struct {
  lt_jobs queued, admitted, finished, due;
  unsigned busy, slow;
  pthread_mutex_t lock; // against the rescuer, which reads the first two lists
  struct {
    bool is_on;
    pthread_t thread;
    sem_t may_stop;
    lt_ns due; // real time
  } rescuer;
  struct {
    uint32_t site;
    char what[LT_MAX_WHAT];
  } expected;
} lt_pool;

// In the order of `Source` in lib/explore/inside/items.js.
typedef enum {
  LT_SOURCE_STREAM,
  LT_SOURCE_SERVER,
  LT_SOURCE_UDP,
  LT_SOURCE_CHILD,
  LT_SOURCE_SIGNAL,
  LT_SOURCE_WATCHER,
} lt_source_kind;

typedef struct {
  lt_source_kind kind;
  uint32_t site;
  ino_t inode;                  // tells it from a later use of its descriptor
  uint16_t own_port, peer_port; // of a TCP connection within this host, once known
  lt_item held;
  lt_ns until;
} lt_source;

typedef struct {
  lt_source_kind kind;
  uint32_t site;
  napi_ref handle;
} lt_unopened;

typedef struct {
  uint32_t site;
  pid_t pid;
} lt_child;

typedef struct {
  LT_LIST(lt_source) by_fd;
  LT_LIST(lt_unopened) unopened;
  LT_LIST(lt_child) children;
  lt_source signals, changes; // all of a loop's come through one descriptor
} lt_sources;

typedef struct {
  lt_item item;
  lt_ns due;
} lt_late_timer;

typedef struct {
  bool may_skip;   // delays need not be waited out while nothing outside could tell
  bool skips_idle; // nor need timers,
  lt_ns idle_left; // for this much longer
  bool has_skipped;
  LT_LIST(lt_late_timer) late_timers;
  uv_poll_t usher; // its callback comes before each event, and the pool's threads wake it
  int usher_fd;
  lt_item batch[LT_MAX_BATCH];
  unsigned batch_size, ushered;
} lt_poll;

typedef struct {
  napi_env env;
  uv_loop_t *loop;
  napi_async_cleanup_hook_handle cleanup;
  napi_ref cells;
  lt_virtual_clock clock;
  lt_plan plan;
  lt_log log;
  lt_pool pool;
  lt_sources sources;
  lt_poll poll;
} lt_engine;

// nullptr on a thread that has none.
extern thread_local lt_engine *lt_this_engine;

// imports.c
// Redirects the calls of `name` that are made by the program or library that holds `inside`.
bool lt_redirect_import(const void *inside, const char *name, void (*replacement)());

// clock.c
lt_ns lt_real_time();
void lt_sleep(lt_ns duration);
bool lt_clock_intercept();
void lt_clock_start(lt_virtual_clock *clock, lt_ns grain, const double *loop_start);
void lt_clock_stop(lt_virtual_clock *clock);
lt_ns lt_clock_now(lt_virtual_clock *clock);
void lt_clock_begin_wait(lt_virtual_clock *clock);
void lt_clock_end_wait(lt_virtual_clock *clock);
void lt_clock_begin_turn(lt_virtual_clock *clock);
// The real time since the last reading was the engine's own, and counts as `passed`.
void lt_clock_resume(lt_virtual_clock *clock, lt_ns passed);

// waits.c
void lt_waits_intercept();

// log.c
uint32_t lt_log_site(lt_engine *engine, const char *text, const char *details, bool is_searched);
uint64_t lt_log_key(const char *what, const char *site, int64_t nth);
// Returns 0 once the log is full. `detail` is a timer's milliseconds.
lt_item lt_log_item(lt_engine *engine, const char *what, uint32_t site, double detail);
void lt_log_start(lt_engine *engine, lt_item item);
// What is made from here on descends from the item, whose callback is about to run.
void lt_log_run(lt_engine *engine, lt_item item);
void lt_log_delay(lt_engine *engine, lt_item item, lt_delay_kind kind, lt_ns delay);
void lt_log_note(lt_engine *engine, const char *note, lt_ns value);
void lt_log_close(lt_engine *engine);

// plan.c
bool lt_plan_share_total(lt_plan *plan, const char *path);
void lt_plan_free(lt_plan *plan);
void lt_plan_add(lt_plan *plan, lt_delay_kind kind, uint64_t key, lt_ns delay);
bool lt_plan_delays(const lt_engine *engine, lt_item item, lt_delay_kind kind);
// The caller must apply the delay, which has been logged.
lt_ns lt_plan_take(lt_engine *engine, lt_item item, lt_delay_kind kind);

// pool.c
bool lt_pool_intercept();
// Starts and finishes the work whose time has come, and returns when there is more to do.
lt_ns lt_pool_advance(lt_engine *engine);
bool lt_pool_is_running(const lt_pool *pool);
// Moves the completions that have reached the loop to `due`, and returns when the next one will.
lt_ns lt_pool_collect(lt_engine *engine);
void lt_pool_deliver(lt_engine *engine);
// Lets all work run to its end at once, as libuv does before an exit.
void lt_pool_finish(lt_engine *engine);

// sources.c
void lt_sources_intercept();
void lt_sources_add(lt_engine *engine, napi_value handle, lt_source_kind kind, uint32_t site);
void lt_sources_look_up(lt_engine *engine);
// When the event may be delivered. If that is now, `item` is set.
lt_ns lt_sources_release(lt_engine *engine, const struct epoll_event *event, lt_item *item);
void lt_sources_free(lt_engine *engine);

// outside.c
// Whether anything but this thread and its parent may be about to send it something.
bool lt_awaits_outside(lt_engine *engine);

// poll.c
bool lt_poll_intercept();
bool lt_poll_start(lt_engine *engine);
bool lt_poll_can_skip(lt_engine *engine);
// Holds the thread up, if the plan says so.
void lt_poll_stall(lt_engine *engine, lt_item item, lt_delay_kind kind);
// Runs `lt_log_run`, after the item's delay of kind LT_LATE.
void lt_poll_run(lt_engine *engine, lt_item item);
// LT_NEVER if it has run or been cleared.
void lt_poll_set_timer(lt_engine *engine, lt_item item, lt_ns due);

#endif
