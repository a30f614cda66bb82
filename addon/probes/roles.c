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
    {"stream/promises", nullptr, LT_FRAME_PIPELINE},
    {"internal/modules/", nullptr, LT_FRAME_LOADER},
    {"internal/promise_hooks", nullptr, LT_FRAME_HOOK},
    {"async_hooks", nullptr, LT_FRAME_PLAIN},
    {"crypto", nullptr, LT_FRAME_PLAIN},
    {"diagnostics_channel", nullptr, LT_FRAME_PLAIN},
    {"dns", nullptr, LT_FRAME_PLAIN},
    {"events", nullptr, LT_FRAME_PLAIN},
    {"fs", nullptr, LT_FRAME_PLAIN},
    {"timers", nullptr, LT_FRAME_PLAIN},
    {"util", nullptr, LT_FRAME_PLAIN},
    {"vm", nullptr, LT_FRAME_PLAIN},
    {"internal/async_context_frame", nullptr, LT_FRAME_PLAIN},
    {"internal/async_hooks", nullptr, LT_FRAME_PLAIN},
    {"internal/async_local_storage/", nullptr, LT_FRAME_PLAIN},
    {"internal/console/", nullptr, LT_FRAME_PLAIN},
    {"internal/crypto/", nullptr, LT_FRAME_PLAIN},
    {"internal/dns/", nullptr, LT_FRAME_PLAIN},
    {"internal/fs/promises", nullptr, LT_FRAME_PLAIN},
    {"internal/fs/read", nullptr, LT_FRAME_PLAIN},
    {"internal/fs/utils", nullptr, LT_FRAME_PLAIN},
    {"internal/main/", nullptr, LT_FRAME_PLAIN},
    {"internal/per_context/", nullptr, LT_FRAME_PLAIN},
    {"internal/process/", nullptr, LT_FRAME_PLAIN},
    {"internal/test_runner/", nullptr, LT_FRAME_PLAIN},
    {"internal/timers", nullptr, LT_FRAME_PLAIN},
    {"internal/util", nullptr, LT_FRAME_PLAIN},
    {"internal/vm", nullptr, LT_FRAME_PLAIN},
};

// A line of pino's is marked as it is logged. Its buffer is in another package.
static bool is_plain_dependency(const char *file) {
  return strstr(file, "/node_modules/pino/lib/tools.js") != nullptr ||
         strstr(file, "/node_modules/pino/lib/proto.js") != nullptr;
}

bool lt_frame_is_named(const lt_frames *f, const char *function) {
  char name[32];
  lt_names_text(f->tracer->env, v8.frame_function(f->frame), name, sizeof name);
  return strcmp(name, function) == 0;
}

lt_frame_role lt_role_of_frame(const lt_frames *f) {
  if (f->origin == LT_ORIGIN_USER) return LT_FRAME_USER;
  if (f->origin != LT_ORIGIN_NODE)
    return is_plain_dependency(f->file) ? LT_FRAME_PLAIN : LT_FRAME_LIBRARY;
  const char *module = f->file + strlen("node:");
  for (size_t i = 0; i < sizeof ROLES / sizeof *ROLES; i++)
    if (strncmp(module, ROLES[i].module, strlen(ROLES[i].module)) == 0 &&
        (ROLES[i].function == nullptr || lt_frame_is_named(f, ROLES[i].function)))
      return ROLES[i].role;
  return LT_FRAME_STATEFUL;
}
