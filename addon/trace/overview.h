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

// As `lt_trace_extent`, but for one job, only the time that its steps cover.
void lt_overview_extent(const lt_trace *trace, uint64_t *start, uint64_t *end);

// The slots divide what `lt_overview_extent` gives.
void lt_overview(lt_load slots[LT_OVERVIEW_SLOTS], const lt_trace *trace);

#endif
