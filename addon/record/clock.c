#include "clock.h"

enum { REACH_NS = 1000000, DISTURBED = 4 };

void lt_clock_init(lt_clock *clock) {
  *clock = (lt_clock){.has_counter = lt_platform_has_steady_cycles(), .quickest = UINT32_MAX};
}

LT_APART uint64_t lt_clock_anchor(lt_clock *clock) {
  if (!clock->has_counter) return lt_platform_time();

  uint64_t before = lt_platform_cycles();
  uint64_t time = lt_platform_time();
  uint64_t spent = lt_platform_cycles() - before;
  // A reading that was preempted pairs a time with the wrong count.
  if (spent < clock->quickest) clock->quickest = spent;
  if (spent > DISTURBED * clock->quickest || time - clock->anchor_time < REACH_NS / 2) return time;

  uint64_t cycles = before + spent / 2;
  clock->reach = 0;
  if (clock->anchor_time != 0 && cycles > clock->anchor_cycles) {
    double per_cycle =
        (double)(time - clock->anchor_time) / (double)(cycles - clock->anchor_cycles);
    uint64_t scale = (uint64_t)(per_cycle * 0x1p32);
    // After a suspend or a migration the rate seems to jump. Trust it once it has held twice.
    if (scale - (clock->scale - (clock->scale >> 10)) < clock->scale >> 9)
      clock->reach = (uint64_t)(REACH_NS / per_cycle);
    clock->scale = scale;
  }
  clock->anchor_cycles = cycles;
  clock->anchor_time = time;
  return time;
}
