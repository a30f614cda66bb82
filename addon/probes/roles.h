// What a stack frame means for the order of what is done above it.
#ifndef LT_ROLES_H
#define LT_ROLES_H

#include "frames.h"

typedef enum {
  LT_FRAME_USER,
  LT_FRAME_LIBRARY,  // a dependency's
  LT_FRAME_STATEFUL, // Node's, which may answer at once or later: a stream, an agent, a server
  LT_FRAME_PLAIN,    // Node's, which does what it is asked in the same way each time
  LT_FRAME_HOOK,     // Node calling one of our hooks
  LT_FRAME_DISPATCH, // calls a listener or a write's callback, each of which has a scope
  LT_FRAME_LOADER,
  LT_FRAME_PIPELINE,
} lt_frame_role;

lt_frame_role lt_role_of_frame(const lt_frames *f);
bool lt_frame_is_named(const lt_frames *f, const char *function);

#endif
