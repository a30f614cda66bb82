#include "start_up.h"

#include <string.h>

#include "../record/hash.h"
#include "names.h"

enum {
  THRESHOLDS_STANDING_STILL = 9,
  THRESHOLDS_IN_ALL = 29,
  EARLY_ITERATIONS = 10000,
  SHORT_STEP_NS = 10000,
};

bool lt_start_up_is_early(const lt_tracer *tracer, uint64_t iteration, uint64_t threshold) {
  return uv_metrics_idle_time(tracer->loop) < threshold && iteration < EARLY_ITERATIONS;
}

void lt_start_up_begin(lt_start_up *start_up, const lt_tracer *tracer, const lt_stall *report,
                       uint64_t threshold) {
  // Loading modules runs microtasks too, but far fewer than a chain that starves the loop.
  bool is_chain = report->ticks + report->microtasks > threshold / SHORT_STEP_NS;
  if (is_chain || *tracer->node.loop_exit >= 0) return;
  uv_loop_t *loop = tracer->loop;
  start_up->is_early = lt_start_up_is_early(tracer, report->iteration, threshold);
  bool is_before_loop = report->phase == LT_PHASE_MAIN && report->iteration == 0;
  bool follows_io = report->phase == LT_PHASE_POLL && report->queue == LT_QUEUE_MICROTASK;
  bool is_alone = loop->active_handles == 0 && loop->active_reqs.count == 0;
  start_up->is_certain = is_before_loop || (start_up->is_early && follows_io && is_alone);
  // A thread in native code gives no stack. Until one comes, a microtask is assumed to be the body
  // of an ES module.
  start_up->is_in_module = report->queue == LT_QUEUE_MICROTASK;
}

void lt_start_up_sample(lt_start_up *start_up, lt_tracer *tracer, const char *stack) {
  if (start_up->is_early && !start_up->has_stack)
    start_up->is_in_module = lt_names_is_in_module_loader(tracer);
  start_up->has_stack |= stack[0] != '\0';

  size_t bit = lt_hash_bytes(0, stack, strcspn(stack, "\n")) % (8 * sizeof start_up->seen);
  if (!(start_up->seen[bit / 8] >> bit % 8 & 1)) start_up->stood_still_for = 0;
  start_up->seen[bit / 8] |= 1 << bit % 8;
}

void lt_start_up_add_time(lt_start_up *start_up, uint64_t duration) {
  start_up->stood_still_for += duration;
  start_up->lasted += duration;
}

bool lt_start_up_may_finish(const lt_start_up *start_up, uint64_t threshold) {
  return lt_start_up_applies(start_up) &&
         start_up->stood_still_for < THRESHOLDS_STANDING_STILL * threshold &&
         start_up->lasted < THRESHOLDS_IN_ALL * threshold;
}
