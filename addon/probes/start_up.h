// Tells a slow start-up from a stall. A turn is part of the start-up if it comes before the loop.
// So is an early one that loads a module, or that goes on after I/O with nothing else waiting.
#ifndef LT_START_UP_H
#define LT_START_UP_H

#include "tracer.h"

// Describes a turn that has passed the watchdog's threshold. All zero means that it is no start-up.
// Written by start_up.c.
typedef struct {
  bool is_certain; // without a look at the stack
  bool is_early, is_in_module, has_stack;
  uint64_t lasted;
  uint64_t stood_still_for; // since a sample last found it at a new place
  uint8_t seen[512];        // a bit for each place in the code where the turn has been found
} lt_start_up;

// Whether the loop has neither slept for the threshold in all, nor turned often.
bool lt_start_up_is_early(const lt_tracer *tracer, uint64_t iteration, uint64_t threshold);

void lt_start_up_begin(lt_start_up *start_up, const lt_tracer *tracer, const lt_stall *report,
                       uint64_t threshold);

// On the loop's thread, with the stack that `lt_names_print_stack` has just given.
void lt_start_up_sample(lt_start_up *start_up, lt_tracer *tracer, const char *stack);

// The turn has gone on for another `duration` nanoseconds.
void lt_start_up_add_time(lt_start_up *start_up, uint64_t duration);

static inline bool lt_start_up_applies(const lt_start_up *start_up) {
  return start_up->is_certain || (start_up->is_early && start_up->is_in_module);
}

// A start-up that hangs looks like a slow one. It counts as a stall once it has run no new code for
// several thresholds, or has lasted for many more.
bool lt_start_up_may_finish(const lt_start_up *start_up, uint64_t threshold);

#endif
