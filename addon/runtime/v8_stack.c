#include "v8_stack.h"

#include "../record/inlining.h"
#include "../record/platform.h"

// Words from a frame pointer; see V8's frame-constants.h.
enum {
  RETURN_ADDRESS = 1,
  CALLER = 0,
  CONTEXT_OR_TYPE = -1,
  BYTECODE = -4,
  BYTECODE_OFFSET = -5,
};
enum {
  ENTRY_TYPE = 1 << 1,
  CONSTRUCT_ENTRY_TYPE = 2 << 1,
  SEARCHED_WORDS = 128,
  ENTRY_FRAME_WORDS = 16
};

// The frames are V8's, so the sanitizers are told to look away.
#define READS_FRAMES __attribute__((no_sanitize("address", "thread")))

LT_APART void lt_sample_take(lt_sample *sample, v8_isolate *isolate) {
  v8_sample_info info;
  info.frame_count = 0;
  v8_registers registers = {.sp = sample, .fp = __builtin_frame_address(0)};
  v8.sample_stack(isolate, &registers, sample->addresses, LT_SAMPLED_FRAMES, &info);
  sample->count = info.frame_count > LT_SAMPLED_FRAMES ? 0 : info.frame_count;
}

// Every read stays inside the stack, whatever the layout turns out to be.
static const uintptr_t *frame_above(const lt_walker *walker, const void *lower, uintptr_t frame) {
  bool is_inside = frame > (uintptr_t)lower && frame < walker->stack_start &&
                   walker->stack_start - frame > sizeof frame;
  return is_inside && frame % sizeof frame == 0 ? (const uintptr_t *)frame : nullptr;
}

READS_FRAMES static void *bytecode_of(const uintptr_t *frame) {
  return (void *)(frame[BYTECODE] + (frame[BYTECODE_OFFSET] >> 32));
}

READS_FRAMES void lt_walk(lt_sample *walk, const lt_walker *walker) {
  size_t count = walk->count = 0;
  if (walker->exit_frame == nullptr) return;
  const uintptr_t *frame = frame_above(walker, __builtin_frame_address(0), *walker->exit_frame);
  uintptr_t address = 0;
  while (frame != nullptr && count < LT_SAMPLED_FRAMES) {
    uintptr_t type = frame[CONTEXT_OR_TYPE];
    bool is_entry = type == ENTRY_TYPE || type == CONSTRUCT_ENTRY_TYPE;
    uintptr_t next = frame[is_entry ? walker->next_exit_word : CALLER];
    if (is_entry && next == 0) break;
    if (is_entry)
      walk->addresses[count++] = nullptr;
    else if (type & 1)
      walk->addresses[count++] =
          address == walker->interpreter ? bytecode_of(frame) : (void *)address;
    address = frame[RETURN_ADDRESS];
    frame = frame_above(walker, frame, next);
  }
  if (frame != nullptr) walk->count = count;
}

static bool learn_entry_frames(lt_walker *walker, const lt_sample *sample) {
  lt_sample walk;
  for (int word = -1; word >= -ENTRY_FRAME_WORDS; word--) {
    walker->next_exit_word = word;
    lt_walk(&walk, walker);
    if (walk.count == sample->count) return true;
  }
  return false;
}

READS_FRAMES void lt_walk_learn(lt_walker *walker, const v8_isolate *isolate,
                                const lt_sample *sample) {
  const uintptr_t *words = (const uintptr_t *)isolate;
  walker->stack_start = lt_platform_stack().start;
  for (unsigned i = 0; i < SEARCHED_WORDS && sample->count > 0; i++) {
    const uintptr_t *exit = frame_above(walker, __builtin_frame_address(0), words[i]);
    const uintptr_t *caller = exit ? frame_above(walker, exit, exit[CALLER]) : nullptr;
    if (caller == nullptr || bytecode_of(caller) != sample->addresses[0]) continue;
    walker->exit_frame = &words[i];
    walker->interpreter = exit[RETURN_ADDRESS];
    if (learn_entry_frames(walker, sample)) return;
  }
  walker->exit_frame = nullptr;
}

bool lt_walk_agrees(const lt_sample *walk, const lt_sample *sample) {
  if (walk->count != sample->count) return false;
  for (size_t i = 0; i < walk->count; i++)
    if (walk->addresses[i] != nullptr && walk->addresses[i] != sample->addresses[i]) return false;
  return true;
}
