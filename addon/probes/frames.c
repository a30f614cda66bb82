#include "frames.h"

void lt_frames_open(lt_frames *f, lt_tracer *tracer, int limit) {
  *f = (lt_frames){.tracer = tracer};
  if (napi_open_handle_scope(tracer->env, &f->scope) != napi_ok) return;
  f->stack = v8.current_stack(tracer->isolate, limit, V8_STACK_OVERVIEW);
  f->count = f->stack ? v8.frame_count(f->stack) : 0;
}

bool lt_frames_next(lt_frames *f) {
  while (f->index < f->count) {
    f->frame = v8.frame_at(f->stack, f->tracer->isolate, (unsigned)f->index++);
    lt_names_text(f->tracer->env, v8.frame_script(f->frame), f->file, sizeof f->file);
    f->origin = lt_names_origin(f->tracer->names, f->file);
    if (f->origin != LT_ORIGIN_OWN) return true;
  }
  return false;
}

void lt_frames_close(lt_frames *f) {
  if (f->scope != nullptr) napi_close_handle_scope(f->tracer->env, f->scope);
}
