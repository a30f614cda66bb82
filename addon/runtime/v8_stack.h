// Tells one JavaScript stack from another by following V8's frame pointers, ten times as fast as
// V8's own sampler. No walk is believed until `lt_walk_agrees` has held it against that sampler.
#ifndef LT_V8_STACK_H
#define LT_V8_STACK_H

#include "v8_abi.h"

enum { LT_SAMPLED_FRAMES = 64 };

// The code address of each frame, innermost first.
typedef struct {
  void *addresses[LT_SAMPLED_FRAMES];
  size_t count;
} lt_sample;

typedef struct {
  const uintptr_t *exit_frame; // where the isolate keeps the frame that has called C++, or nullptr
  uintptr_t interpreter;       // the return address in every frame that is interpreted
  int next_exit_word;          // where an entry frame keeps the exit frame under it
  uintptr_t stack_start;       // the highest address of this thread's stack
} lt_walker;

// V8's sampler. The sample is empty if the stack cannot be read.
void lt_sample_take(lt_sample *sample, v8_isolate *isolate);

// Call it from an interpreted function that C++ has called for other JavaScript, with a sample of
// that stack.
void lt_walk_learn(lt_walker *walker, const v8_isolate *isolate, const lt_sample *sample);

// As `lt_sample_take`, but with nullptr for C++ that has called JavaScript.
void lt_walk(lt_sample *walk, const lt_walker *walker);

bool lt_walk_agrees(const lt_sample *walk, const lt_sample *sample);

#endif
