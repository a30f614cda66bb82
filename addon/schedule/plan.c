// How long each item is delayed: by the schedule's decisions, or else at random. A random delay
// depends on the seed and the item alone, and not on what came before.
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../record/hash.h"
#include "engine.h"

// Delays that cost real time may add one part in this many to a run.
enum { UNSKIPPED_SHARE = 4 };

bool lt_plan_share_total(lt_plan *plan, const char *path) {
  int fd = open(path, O_RDWR | O_CLOEXEC);
  if (fd < 0) return false;
  void *total = mmap(nullptr, sizeof *plan->total, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  plan->total = total;
  return total != MAP_FAILED;
}

void lt_plan_free(lt_plan *plan) {
  munmap((void *)plan->total, sizeof *plan->total);
  free(plan->delays.entries);
  free(plan->counts.entries);
}

void lt_plan_add(lt_plan *plan, lt_delay_kind kind, uint64_t key, lt_ns delay) {
  *lt_table_place(&plan->delays, lt_hash_word(key, kind)) = delay;
}

static double next_fraction(uint64_t *state) {
  *state = lt_hash_word(lt_hash_word(*state, 1), *state >> 32);
  return (double)(*state >> 11) * 0x1p-53;
}

static lt_ns random_delay(const lt_plan *plan, uint64_t key, lt_delay_kind kind) {
  uint64_t state = lt_hash_word(key, plan->seed);
  double chance = kind == LT_LATE || kind == LT_PAUSE ? plan->stall_chance : plan->chance;
  if (next_fraction(&state) >= chance) return 0;
  double longest = (double)plan->longest, fraction = next_fraction(&state);
  // Given a shortest delay, each order of magnitude is as likely as the next.
  double delay = plan->shortest == 0 ? longest * fraction
                                     : longest * pow((double)plan->shortest / longest, fraction);
  return (lt_ns)(delay / LT_US) * LT_US;
}

static lt_ns delay_of(const lt_engine *engine, lt_item item, lt_delay_kind kind) {
  if (item == 0) return 0;
  const lt_item_record *record = &engine->log.items.at[item - 1];
  uint64_t key = lt_hash_word(record->key, kind);
  lt_ns decided = lt_table_get(&engine->plan.delays, key);
  if (decided != 0 || !engine->log.sites.at[record->site - 1].is_searched) return decided;
  return random_delay(&engine->plan, key, kind);
}

bool lt_plan_delays(const lt_engine *engine, lt_item item, lt_delay_kind kind) {
  return delay_of(engine, item, kind) != 0;
}

static bool afford(lt_engine *engine, lt_ns delay) {
  lt_plan *plan = &engine->plan;
  if (plan->allowance == LT_NEVER || lt_poll_can_skip(engine)) return true;
  lt_ns own_time = lt_real_time() - plan->began - plan->unskipped;
  if (plan->unskipped >= plan->allowance + (own_time > 0 ? own_time / UNSKIPPED_SHARE : 0))
    return false;
  plan->unskipped += delay;
  return true;
}

lt_ns lt_plan_take(lt_engine *engine, lt_item item, lt_delay_kind kind) {
  lt_ns delay = delay_of(engine, item, kind);
  if (delay == 0) return 0;
  if (!afford(engine, delay)) {
    lt_log_note(engine, "dropped", 1);
    return 0;
  }
  *engine->plan.total += delay;
  lt_clock_now(&engine->clock);
  lt_log_delay(engine, item, kind, delay);
  lt_clock_resume(&engine->clock, 0);
  return delay;
}
