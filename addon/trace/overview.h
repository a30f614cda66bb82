// How busy the thread was over the whole of a trace, in equal slots of time.
#ifndef LT_OVERVIEW_H
#define LT_OVERVIEW_H

#include "trace.h"

enum { LT_OVERVIEW_SLOTS = 1024 };

// The share of a slot, from 0 to 1, whose innermost span is of each type. Tasks count for their
// drain.
typedef struct {
  double callback, ticks, microtasks, gc;
} lt_load;

// The slots divide the time from `start` to `end`.
void lt_overview(lt_load slots[LT_OVERVIEW_SLOTS], const lt_trace *trace, uint64_t start,
                 uint64_t end);

#endif
