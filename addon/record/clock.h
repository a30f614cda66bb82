// The monotonic clock of `uv_hrtime`, read through the cycle counter where that is safe. The
// counter only bridges the millisecond after a true reading, so errors cannot add up.
#ifndef LT_CLOCK_H
#define LT_CLOCK_H

#include <stdint.h>

#include "inlining.h"
#include "platform.h"

typedef struct {
  uint64_t anchor_cycles, anchor_time;
  uint64_t scale;    // nanoseconds per cycle, times 2^32
  uint64_t reach;    // how many cycles past the anchor may be extrapolated
  uint64_t quickest; // the fewest cycles that a true reading has taken
  bool has_counter;
} lt_clock;

void lt_clock_init(lt_clock *clock);
uint64_t lt_clock_anchor(lt_clock *clock);

static inline uint64_t lt_clock_read(lt_clock *clock) {
  uint64_t elapsed = lt_platform_cycles() - clock->anchor_cycles;
  if (elapsed >= clock->reach) return lt_clock_anchor(clock);
  return clock->anchor_time + (elapsed * clock->scale >> 32);
}

#endif
