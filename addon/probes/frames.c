#include "frames.h"

#include <string.h>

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

size_t lt_frame_source_length(const lt_tracer *tracer, napi_value frame) {
  size_t length = 0;
  napi_get_value_string_utf16(tracer->env, v8.frame_source(frame), nullptr, 0, &length);
  return length;
}

// V8 gives a function that is being entered the position of its parameters.
bool lt_frame_is_at_entry(const lt_tracer *tracer, napi_value frame) {
  enum { LONGEST_PARAMETER = 32 };
  size_t position = (size_t)v8.frame_position(frame),
         length = lt_frame_source_length(tracer, frame);
  if (position >= length) return false;
  char text[LONGEST_PARAMETER + 1] = "";
  size_t count = length - position < LONGEST_PARAMETER ? length - position : LONGEST_PARAMETER;
  v8.read_latin1(v8.frame_source(frame), tracer->isolate, (uint32_t)position, (uint32_t)count, text,
                 0);
  bool is_async = strncmp(text, "async", strlen("async")) == 0;
  const char *arrow = strstr(text, "=>");
  return text[0] == '(' || is_async || (arrow != nullptr && arrow < text + strcspn(text, "({;"));
}
