// Node ends the process if the stack overflows while it calls a hook, which an untraced program
// never risks. So near V8's stack limit, the limit is lowered for the call that is under way, and
// the async hook is off until the stack has unwound. Requests made in between stay unknown.
#include <string.h>

#include "names.h"
#include "probes.h"

// What C++ may use beyond V8's limit, to build the error or to collect garbage.
enum { NATIVE_RESERVE = 96 * 1024 };

static void move_limit(lt_tracer *tracer, intptr_t down) {
  v8.set_stack_limit(tracer->isolate, lt_v8_stack_limit(tracer->isolate) - (uintptr_t)down);
  tracer->headroom.lent += down;
}

// Node takes a new async id just before it calls `init` hooks.
static bool may_be_calling_hook(const lt_tracer *tracer) {
  return tracer->calls.wants_before || (uint64_t)*tracer->node.last_async_id !=
                                           lt_journal_slot(&tracer->journal, LT_SLOT_LAST_INIT);
}

LT_RARELY void lt_headroom_pause_hook(lt_tracer *tracer, uintptr_t frame) {
  if (tracer->headroom.is_paused || *tracer->node.init_hooks == 0 || !may_be_calling_hook(tracer))
    return;
  tracer->headroom.is_paused = true;
  --*tracer->node.init_hooks;
  lt_calls_want_before(tracer, false);
  uintptr_t limit = frame - LT_HEADROOM;
  if (limit - NATIVE_RESERVE > lt_platform_stack().end)
    move_limit(tracer, (intptr_t)(lt_v8_stack_limit(tracer->isolate) - limit));
}

LT_RARELY void lt_headroom_resume_hook(lt_tracer *tracer) {
  if (!tracer->headroom.is_paused) return;
  tracer->headroom.is_paused = false;
  ++*tracer->node.init_hooks;
  lt_calls_want_before(tracer, tracer->calls.is_batch);
  move_limit(tracer, -tracer->headroom.lent);
}

LT_RARELY void lt_headroom_resume_if_unwound(lt_tracer *tracer) {
  if (!lt_headroom_is_low(tracer, LT_FRAME() - LT_HEADROOM)) lt_headroom_resume_hook(tracer);
}

bool lt_headroom_is_hook_overflow(lt_tracer *tracer, napi_value error) {
  if (!lt_tracer_follows_tasks(tracer) || !lt_headroom_is_low(tracer, LT_FRAME())) return false;
  napi_value message = nullptr;
  napi_valuetype type;
  char text[64];
  if (napi_typeof(tracer->env, error, &type) == napi_ok && type == napi_object)
    napi_get_named_property(tracer->env, error, "message", &message);
  lt_names_text(tracer->env, message, text, sizeof text);
  return strcmp(text, "Maximum call stack size exceeded") == 0;
}
