// When recording begins inside a callback, the probes of that pass come too late. Until one fires,
// the phase is read off the native stack, which takes microseconds.
#include "probes.h"

typedef struct {
  uintptr_t innermost;
  lt_phase phase;
} search;

static bool visit(void *data, uintptr_t entry, uintptr_t frame) {
  search *s = data;
  if (entry == 0) return false;
  if (entry == (uintptr_t)v8.uv_run) {
    if (frame - s->innermost >= LT_POLL_FRAME_SIZE) s->phase = LT_PHASE_POLL;
    return false;
  }
  if (entry == (uintptr_t)v8.run_timers) s->phase = LT_PHASE_TIMERS;
  if (entry == (uintptr_t)v8.check_immediate) s->phase = LT_PHASE_CHECK;
  if (entry == (uintptr_t)v8.on_handle_close) s->phase = LT_PHASE_CLOSE;
  if (entry == (uintptr_t)v8.spin_event_loop) s->phase = LT_PHASE_MAIN;
  return s->phase == LT_PHASE_UNKNOWN;
}

lt_phase lt_backtrace_phase(void) {
  search s = {LT_FRAME(), LT_PHASE_UNKNOWN};
  lt_platform_walk_stack(visit, &s);
  return s.phase;
}
