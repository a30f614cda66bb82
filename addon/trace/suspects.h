// The few events that a finding could be about. Whether one is a finding is left to the caller.
#ifndef LT_SUSPECTS_H
#define LT_SUSPECTS_H

#include "rows.h"

// Adds, at depth 0: long gaps, each with the work that filled most of it; slow callbacks and tasks;
// whatever threw or was aborted; notes; losses; and, as QUEUED, the user's work that never ran.
// Work that a gap or a slow callback delayed comes later, at depth 1, with that row's index in
// `holder` and the number of like ones in `count`. Greater depths are those of slow_turns.h.
void lt_suspects(lt_rows *rows, const lt_trace *trace);

#endif
