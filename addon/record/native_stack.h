// This thread's native stack, up to the first frame of generated code.
#ifndef LT_NATIVE_STACK_H
#define LT_NATIVE_STACK_H

#include <stdint.h>

// Returns whether to go on. `entry` is where the function begins, or 0 if that is not known, and
// `address` is where it will go on.
typedef bool lt_frame_visitor(void *data, uintptr_t entry, uintptr_t address);

// Innermost first.
void lt_native_stack_walk(lt_frame_visitor *visit, void *data);

#endif
