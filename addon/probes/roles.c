#include "roles.h"

#include <string.h>

// The first match counts. A module that is not here is taken to be stateful, which costs proofs but
// never makes a false one.
static const struct {
  const char *module; // the start of its name
  const char *function;
  lt_frame_role role;
} ROLES[] = {
    {"events", "emit", LT_FRAME_DISPATCH},
    {"events", "next", LT_FRAME_STATEFUL}, // the iterator of `events.on` has a buffer
    {"internal/streams/writable", "afterWrite", LT_FRAME_DISPATCH},
    {"internal/streams/writable", "callback", LT_FRAME_DISPATCH}, // for writes that went out as one
    {"internal/streams/writable", "finish", LT_FRAME_DISPATCH},
    {"internal/streams/writable", "callFinishedCallbacks", LT_FRAME_DISPATCH},
    {"internal/streams/pipeline", "finishImpl", LT_FRAME_PIPELINE},
    {"stream/promises", NULL, LT_FRAME_PIPELINE},
    {"internal/modules/", NULL, LT_FRAME_LOADER},
    {"internal/promise_hooks", NULL, LT_FRAME_HOOK},
    {"async_hooks", NULL, LT_FRAME_PLAIN},
    {"crypto", NULL, LT_FRAME_PLAIN},
    {"diagnostics_channel", NULL, LT_FRAME_PLAIN},
    {"dns", NULL, LT_FRAME_PLAIN},
    {"events", NULL, LT_FRAME_PLAIN},
    {"fs", NULL, LT_FRAME_PLAIN},
    {"timers", NULL, LT_FRAME_PLAIN},
    {"util", NULL, LT_FRAME_PLAIN},
    {"vm", NULL, LT_FRAME_PLAIN},
    {"internal/async_context_frame", NULL, LT_FRAME_PLAIN},
    {"internal/async_hooks", NULL, LT_FRAME_PLAIN},
    {"internal/async_local_storage/", NULL, LT_FRAME_PLAIN},
    {"internal/console/", NULL, LT_FRAME_PLAIN},
    {"internal/crypto/", NULL, LT_FRAME_PLAIN},
    {"internal/dns/", NULL, LT_FRAME_PLAIN},
    {"internal/fs/promises", NULL, LT_FRAME_PLAIN},
    {"internal/fs/read", NULL, LT_FRAME_PLAIN},
    {"internal/fs/utils", NULL, LT_FRAME_PLAIN},
    {"internal/main/", NULL, LT_FRAME_PLAIN},
    {"internal/per_context/", NULL, LT_FRAME_PLAIN},
    {"internal/process/", NULL, LT_FRAME_PLAIN},
    {"internal/test_runner/", NULL, LT_FRAME_PLAIN},
    {"internal/timers", NULL, LT_FRAME_PLAIN},
    {"internal/util", NULL, LT_FRAME_PLAIN},
    {"internal/vm", NULL, LT_FRAME_PLAIN},
};

bool lt_frame_is_named(const lt_frames *f, const char *function) {
  char name[32];
  lt_names_text(f->tracer->env, v8.frame_function(f->frame), name, sizeof name);
  return strcmp(name, function) == 0;
}

lt_frame_role lt_role_of_frame(const lt_frames *f) {
  if (f->origin == LT_ORIGIN_USER) return LT_FRAME_USER;
  if (f->origin != LT_ORIGIN_NODE) return LT_FRAME_LIBRARY;
  const char *module = f->file + strlen("node:");
  for (size_t i = 0; i < sizeof ROLES / sizeof *ROLES; i++)
    if (strncmp(module, ROLES[i].module, strlen(ROLES[i].module)) == 0 &&
        (ROLES[i].function == NULL || lt_frame_is_named(f, ROLES[i].function)))
      return ROLES[i].role;
  return LT_FRAME_STATEFUL;
}
