// Finds requests that had to wait for a thread of libuv's pool.
#ifndef LT_POOL_WAITS_H
#define LT_POOL_WAITS_H

#include "rows.h"

// Adds a row for each, from when it was queued until a thread was free or the trace ended. Its
// `slept` is for how long the loop had nothing to do meanwhile. A row at depth 1 follows, for the
// commonest of the requests that had the threads; its `count` says how many were like it.
void lt_pool_waits(lt_rows *rows, const lt_trace *trace);

#endif
