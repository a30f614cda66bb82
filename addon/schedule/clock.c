// The clock that the program sees. It is that of a machine on which short stretches of code take
// no time, so that a run repeats exactly. Spinning, long stretches and waits on purpose take what
// they take. Collections, and waits for a core or a page, are this machine's and take none.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "../runtime/v8_abi.h"
#include "engine.h"

enum { SPINNING_READS = 200, LIBUV_REACH = 256 << 10 };
static const lt_ns NOTICEABLE = 900 * LT_US;
// From the main script's end to the loop's start. It crosses a millisecond, as it often does in
// Node, unless a delay has moved the clock on to the start of one.
static const lt_ns FIRST_PHASE = 500 * LT_US, LOOP_START_COST = 600 * LT_US;

static lt_ns read_real(clockid_t id) {
  struct timespec time;
  clock_gettime(id, &time);
  return time.tv_sec * LT_SECOND + time.tv_nsec;
}

lt_ns lt_real_time() {
  return read_real(CLOCK_MONOTONIC);
}

void lt_sleep(lt_ns duration) {
  struct timespec left = {duration / LT_SECOND, duration % LT_SECOND};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

// How long the thread has been ready to run with no core free.
static lt_ns time_queued(const lt_virtual_clock *clock) {
  char text[64] = {}, *after_cpu;
  if (pread(clock->schedstat, text, sizeof text - 1, 0) < 0) return 0;
  (void)strtoll(text, &after_cpu, 10);
  return strtoll(after_cpu, nullptr, 10);
}

// It is read again if the thread was preempted meanwhile, since the figures would not agree.
static void note_usage(lt_virtual_clock *clock) {
  lt_usage *usage = &clock->usage;
  struct rusage counts;
  getrusage(RUSAGE_THREAD, &counts);
  usage->blocks = counts.ru_nvcsw - counts.ru_majflt;
  do {
    usage->queued = time_queued(clock);
    usage->cpu = read_real(CLOCK_THREAD_CPUTIME_ID);
    usage->real = lt_real_time();
  } while (usage->queued != time_queued(clock));
}

static lt_ns rounded_up(lt_ns time) {
  return (time / LT_MS + 1) * LT_MS;
}

// A wait on purpose may have run on while the thread was queued, so that counts too. Any other is
// mostly chance, and counts as code does; but it may be an addon's, so the fine clock shows it.
static void bill_sleep(lt_virtual_clock *clock, lt_ns asleep, lt_ns off_cpu) {
  if (clock->has_waited)
    clock->now += rounded_up(off_cpu);
  else if (clock->counts_every_wait)
    clock->now += rounded_up(asleep);
  else
    clock->unbilled += rounded_up(asleep);
}

// Whole milliseconds are billed, which leaves each timer where it was within its millisecond.
static void bill(lt_virtual_clock *clock, lt_ns stretch) {
  if (stretch < NOTICEABLE) return;
  lt_usage before = clock->usage;
  note_usage(clock);
  lt_ns off_cpu = clock->usage.real - before.real - (clock->usage.cpu - before.cpu);
  lt_ns asleep = off_cpu - (clock->usage.queued - before.queued);
  off_cpu = lt_min(off_cpu, stretch);
  // Time that a hypervisor took looks like sleep, but comes with no blocking call.
  if (asleep >= LT_SHORTEST_SLEEP && clock->usage.blocks > before.blocks)
    bill_sleep(clock, lt_min(asleep, stretch), off_cpu);
  // Short code stays short, even if it was preempted.
  if (stretch - off_cpu >= NOTICEABLE) clock->unbilled += stretch - off_cpu;
  if (clock->unbilled < clock->grain) return;
  clock->now += clock->unbilled - clock->unbilled % LT_MS;
  clock->unbilled = 0;
}

lt_ns lt_clock_now(lt_virtual_clock *clock) {
  lt_ns real = lt_real_time(), stretch = real - clock->last_real;
  clock->last_real = real;
  bool is_real = clock->grain == 0 || clock->wait_began != 0 || clock->reads > SPINNING_READS;
  if (!is_real) bill(clock, stretch);
  clock->has_waited = false;
  if (is_real) return clock->now += stretch;
  if (clock->loop_start != nullptr && *clock->loop_start >= 0) {
    clock->loop_start = nullptr;
    clock->now += LOOP_START_COST;
  }
  return clock->now;
}

void lt_clock_resume(lt_virtual_clock *clock, lt_ns passed) {
  lt_ns real = lt_real_time(), stretch = real - clock->last_real;
  clock->last_real = real;
  clock->now += clock->grain == 0 ? stretch : passed;
  clock->has_waited = false;
  if (stretch >= NOTICEABLE / 16) note_usage(clock);
}

void lt_clock_begin_wait(lt_virtual_clock *clock) {
  if (clock->grain != 0) clock->wait_began = lt_clock_now(clock);
}

void lt_clock_end_wait(lt_virtual_clock *clock) {
  if (clock->wait_began == 0) return;
  lt_ns took = lt_clock_now(clock) - clock->wait_began;
  // A short one may be in a loop of thousands.
  if (took >= NOTICEABLE) clock->now += rounded_up(took) - took;
  clock->wait_began = 0;
  note_usage(clock);
}

void lt_clock_begin_turn(lt_virtual_clock *clock) {
  // So that a loop that never sleeps still reaches its timers.
  const lt_ns turn_cost = 4 * LT_US;
  lt_clock_now(clock);
  if (clock->grain != 0) clock->now += turn_cost;
  // A wait that a `vm` timeout has cut short was never ended.
  clock->wait_began = clock->unbilled = clock->reads = 0;
}

// In a collection the thread waits for V8's helpers, which would count as blocking.
static void on_collection(v8_isolate *, int, int, void *data) {
  lt_virtual_clock *clock = data;
  lt_clock_now(clock);
  clock->is_collecting = true;
}

static void on_collection_end(v8_isolate *, int, int, void *data) {
  lt_virtual_clock *clock = data;
  clock->is_collecting = false;
  lt_clock_resume(clock, 0);
}

void lt_clock_start(lt_virtual_clock *clock, lt_ns grain, const double *loop_start) {
  lt_ns real = lt_real_time();
  *clock = (lt_virtual_clock){
      .now = grain == 0 ? real : real + LT_MS - (real - FIRST_PHASE) % LT_MS,
      .wall_offset = read_real(CLOCK_REALTIME) - real,
      .grain = grain,
      .last_real = real,
      .loop_start = loop_start,
      .schedstat = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
  };
  if (grain == 0) return;
  // `Date.now()` then steps with the loop's clock in every run.
  clock->wall_offset -= clock->wall_offset % LT_MS;
  note_usage(clock);
  v8.add_gc_prologue(v8.current_isolate(), on_collection, clock, V8_GC_PAUSES);
  v8.add_gc_epilogue(v8.current_isolate(), on_collection_end, clock, V8_GC_PAUSES);
}

void lt_clock_stop(lt_virtual_clock *clock) {
  if (clock->schedstat >= 0) close(clock->schedstat);
  if (clock->grain == 0) return;
  v8.remove_gc_prologue(v8.current_isolate(), on_collection, clock);
  v8.remove_gc_epilogue(v8.current_isolate(), on_collection_end, clock);
}

// No two readings are the same.
static lt_ns program_reads(lt_virtual_clock *clock) {
  if (clock->is_collecting) return clock->now;
  clock->reads++;
  lt_clock_now(clock);
  return clock->grain == 0 ? clock->now : ++clock->now;
}

static int on_clock_gettime(clockid_t id, struct timespec *time) {
  // A static Node's V8 shares the slot, and makes deadlines for the kernel from what it reads.
  bool is_libuv = labs((char *)__builtin_return_address(0) - (char *)uv_run) < LIBUV_REACH;
  if (!is_libuv || (id != CLOCK_MONOTONIC && id != CLOCK_MONOTONIC_COARSE) || !lt_this_engine)
    return clock_gettime(id, time);
  lt_ns now = program_reads(&lt_this_engine->clock);
  *time = (struct timespec){now / LT_SECOND, now % LT_SECOND};
  return 0;
}

static int on_gettimeofday(struct timeval *time, void *zone) {
  if (lt_this_engine == nullptr) return gettimeofday(time, zone);
  lt_virtual_clock *clock = &lt_this_engine->clock;
  lt_ns now = program_reads(clock) + clock->wall_offset;
  *time = (struct timeval){now / LT_SECOND, now % LT_SECOND / LT_US};
  return 0;
}

bool lt_clock_intercept() {
  return lt_v8_load() == nullptr &&
         lt_redirect_import(uv_run, "clock_gettime", (void (*)())on_clock_gettime) &&
         lt_redirect_import(napi_get_version, "gettimeofday", (void (*)())on_gettimeofday);
}
