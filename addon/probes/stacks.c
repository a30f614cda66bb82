// Rare questions about the whole stack.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "../record/notice.h"
#include "frames.h"

enum { PRINTED_FRAMES = 8, PRINTED_PATH = 160 };

bool lt_names_has_caller(lt_tracer *tracer) {
  lt_frames f;
  lt_frames_open(&f, tracer, PRINTED_FRAMES);
  bool has_caller = lt_frames_next(&f);
  lt_frames_close(&f);
  return has_caller;
}

// Which of two functions of Node's comes first on the stack, or nullptr if neither is there.
static const char *innermost_of(lt_tracer *tracer, const char *one, const char *other) {
  lt_frames f;
  const char *found = nullptr;
  lt_frames_open(&f, tracer, SHRT_MAX);
  while (found == nullptr && lt_frames_next(&f)) {
    if (f.origin != LT_ORIGIN_NODE) continue;
    char name[32];
    lt_names_text(tracer->env, v8.frame_function(f.frame), name, sizeof name);
    if (strcmp(name, one) == 0) found = one;
    if (strcmp(name, other) == 0) found = other;
  }
  lt_frames_close(&f);
  return found;
}

static const char TICK_LOOP[] = "processTicksAndRejections";

bool lt_names_is_in_tick(lt_tracer *tracer) {
  // The same loop of Node's also reports rejections, outside any tick.
  return innermost_of(tracer, TICK_LOOP, "processPromiseRejections") == TICK_LOOP;
}

bool lt_names_is_in_rejection_listener(lt_tracer *tracer) {
  static const char reporter[] = "emitUnhandledRejection";
  return innermost_of(tracer, TICK_LOOP, reporter) == reporter;
}

bool lt_names_is_in_async_hook(lt_tracer *tracer) {
  return innermost_of(tracer, "emitInitNative", "emitHook") != nullptr;
}

bool lt_names_is_in_module_loader(lt_tracer *tracer) {
  static const char loader[] = "node:internal/modules/";
  lt_frames f;
  bool found = false;
  lt_frames_open(&f, tracer, SHRT_MAX);
  while (!found && lt_frames_next(&f)) found = strncmp(f.file, loader, sizeof loader - 1) == 0;
  lt_frames_close(&f);
  return found;
}

bool lt_names_print_stack(lt_tracer *tracer, char *text, size_t size) {
  lt_frames f;
  bool has_programs_frame = false;
  size_t length = 0;
  text[0] = '\0';
  lt_frames_open(&f, tracer, LT_SEARCHED_FRAMES);
  for (int printed = 0; lt_frames_next(&f);) {
    bool is_first_of_program = f.origin != LT_ORIGIN_NODE && !has_programs_frame;
    // The last line is kept for the program's own frame, however deep that lies.
    if (printed >= PRINTED_FRAMES - !has_programs_frame && !is_first_of_program) continue;
    has_programs_frame |= is_first_of_program;
    char name[64];
    lt_names_text(tracer->env, v8.frame_function(f.frame), name, sizeof name);
    v8_location at = v8.frame_location(f.frame);
    size_t excess = strlen(f.file) > PRINTED_PATH ? strlen(f.file) - PRINTED_PATH : 0;
    char *line = text + length;
    int added = snprintf(line, size - length, "at %s (%s:%d:%d)\n", name[0] ? name : "<anonymous>",
                         f.file + excess, at.line + 1, at.column + 1);
    if (added < 0 || (size_t)added >= size - length) break;
    lt_notice_disarm(line, added - 1);
    length += (size_t)added;
    printed++;
  }
  text[length] = '\0';
  lt_frames_close(&f);
  return has_programs_frame;
}
