// Finds the slow turns for suspects.c, in the same pass. Each is a TURN row of depth 2, with the
// work of its callback, its counts of ticks and microtasks, and in `busy` the time that collections
// took. The notes of probes/samples.c follow it at depth 3; `mapped` and `suspended` may come at
// any time.
#ifndef LT_SLOW_TURNS_H
#define LT_SLOW_TURNS_H

#include "rows.h"

enum { LT_SLOW_NS = 50000000 };

typedef struct {
  const lt_trace *trace;
  lt_rows *rows;
  bool is_begun;
  lt_event turn;
  uint64_t collecting;
  lt_rows notes;
} lt_turns;

void lt_turns_open(lt_turns *turns, const lt_event *span);
void lt_turns_close(lt_turns *turns, const lt_event *span);
// Returns whether the point is a sample's, and so of no use to anything else.
bool lt_turns_take_point(lt_turns *turns, const lt_event *point);
void lt_turns_finish(lt_turns *turns);

#endif
