// Walks the JavaScript stack through V8's API, innermost frame first.
#ifndef LT_FRAMES_H
#define LT_FRAMES_H

#include "names.h"

enum { LT_SEARCHED_FRAMES = 32 };

typedef struct {
  lt_tracer *tracer;
  napi_handle_scope scope;
  napi_value stack;
  int count, index;
  napi_value frame;
  lt_origin origin;
  char file[LT_MAX_PATH];
} lt_frames;

void lt_frames_open(lt_frames *f, lt_tracer *tracer, int limit);
// Skips looptrace's own frames.
bool lt_frames_next(lt_frames *f);
void lt_frames_close(lt_frames *f);

// In characters, of its whole script.
size_t lt_frame_source_length(const lt_tracer *tracer, napi_value frame);
bool lt_frame_is_at_entry(const lt_tracer *tracer, napi_value frame);

#endif
