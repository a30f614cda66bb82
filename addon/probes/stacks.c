// Which line is running.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "../record/hash.h"
#include "../record/notice.h"
#include "names.h"
#include "probes.h"

enum {
  SEARCHED_FRAMES = 32,

  // Builtins have frames that a stack trace leaves out.
  SAMPLED_FRAMES = 2 * SEARCHED_FRAMES,
  PRINTED_FRAMES = 8,
  PRINTED_PATH = 160,
};

typedef struct {
  lt_tracer *tracer;
  napi_handle_scope scope;
  napi_value stack;
  int count, index;
  napi_value frame;
  lt_origin origin;
  char file[LT_MAX_PATH];
} frames;

static void open_frames(frames *f, lt_tracer *tracer, int limit) {
  *f = (frames){.tracer = tracer};
  if (napi_open_handle_scope(tracer->env, &f->scope) != napi_ok) return;
  f->stack = v8.current_stack(tracer->isolate, limit, V8_STACK_OVERVIEW);
  f->count = f->stack ? v8.frame_count(f->stack) : 0;
}

// Skips looptrace's own frames.
static bool next_frame(frames *f) {
  while (f->index < f->count) {
    f->frame = v8.frame_at(f->stack, f->tracer->isolate, (unsigned)f->index++);
    lt_names_text(f->tracer->env, v8.frame_script(f->frame), f->file, sizeof f->file);
    f->origin = lt_names_origin(f->tracer->names, f->file);
    if (f->origin != LT_ORIGIN_OWN) return true;
  }
  return false;
}

static void close_frames(frames *f) {
  if (f->scope != NULL) napi_close_handle_scope(f->tracer->env, f->scope);
}

// "save > write": a helper's own name says little without that of its caller.
static napi_value name_with_caller(frames *f, napi_value frame) {
  napi_env env = f->tracer->env;
  napi_value name = v8.frame_function(frame);
  char callee[LT_MAX_SITE_NAME / 2], caller[LT_MAX_SITE_NAME / 2], both[LT_MAX_SITE_NAME + 4];
  if (lt_names_text(env, name, callee, sizeof callee) == 0) return name;
  while (next_frame(f)) {
    if (f->origin != LT_ORIGIN_USER) continue;
    if (lt_names_text(env, v8.frame_function(f->frame), caller, sizeof caller) == 0) break;
    if (strcmp(caller, callee) == 0) continue;
    (void)snprintf(both, sizeof both, "%s > %s", caller, callee);
    napi_create_string_utf8(env, both, NAPI_AUTO_LENGTH, &name);
    break;
  }
  return name;
}

// Stops at the user's frame. Returns that, or else the first of a dependency's, or NULL.
static napi_value search(frames *f, bool *is_top) {
  napi_value best = NULL;
  *is_top = true;
  while (next_frame(f)) {
    if (f->origin == LT_ORIGIN_USER) return f->frame;
    if (f->origin == LT_ORIGIN_DEPENDENCY && best == NULL) best = f->frame;
    // With other promise hooks on, Node calls ours from a loop of its own.
    *is_top &= strcmp(f->file, "node:internal/promise_hooks") == 0;
  }
  return best;
}

LT_RARELY static lt_caller find_caller(lt_tracer *tracer) {
  frames f;
  lt_caller caller = {0};
  open_frames(&f, tracer, SEARCHED_FRAMES);
  napi_value best = search(&f, &caller.is_top);

  if (best != NULL) {
    // The line of an `await` is the same whoever called its function, and it is counted as one.
    napi_value name = caller.is_top ? v8.frame_function(best) : name_with_caller(&f, best);
    caller.site = lt_names_intern(tracer, name, v8.frame_script(best), v8.frame_location(best));
  }
  close_frames(&f);
  return caller;
}

// The profiler's sampler gives the stack as bare code addresses, some twenty times faster.
LT_APART static uint64_t fingerprint_stack(lt_tracer *tracer) {
  void *addresses[SAMPLED_FRAMES];
  v8_sample_info info;
  info.frame_count = 0;
  v8_registers registers = {.sp = addresses, .fp = __builtin_frame_address(0)};
  v8.sample_stack(tracer->isolate, &registers, addresses, SAMPLED_FRAMES, &info);
  if (info.frame_count == 0 || info.frame_count > SAMPLED_FRAMES) return 0;
  return lt_hash_bytes(0, addresses, info.frame_count * sizeof *addresses);
}

lt_caller lt_names_caller(lt_tracer *tracer) {
  if (tracer->detail != LT_DETAIL_STACKS) return (lt_caller){0};
  lt_names *names = tracer->names;
  uint32_t epoch = names->epoch;
  uint64_t key = fingerprint_stack(tracer);
  lt_cached_site *slot = &names->stacks[key % LT_STACK_CACHE];
  if (key != 0 && slot->key == key && slot->epoch == epoch)
    return (lt_caller){slot->site, slot->role};
  // V8 may have to compile to find a line, and source maps run JavaScript.
  if (lt_headroom_is_low(tracer, LT_FRAME())) return (lt_caller){0};
  lt_caller caller = find_caller(tracer);
  *slot = (lt_cached_site){key, epoch, caller.site, caller.is_top};
  return caller;
}

lt_caller lt_names_credit_caller(lt_tracer *tracer, lt_work *work) {
  lt_journal *journal = &tracer->journal;
  lt_calls_settle(tracer);
  lt_caller caller = lt_names_caller(tracer);
  work->cause = lt_journal_slot(journal, LT_SLOT_CURRENT);
  work->owner = (uint32_t)lt_journal_slot(journal, LT_SLOT_OWNER);
  work->queued_at = lt_clock_read(&journal->clock);
  work->site = caller.site;
  if (caller.site == 0 && work->cause != 0 && journal->top->work.site != 0) {
    work->site = journal->top->work.site;
    work->flags |= LT_FLAG_INHERITED;
  }
  return caller;
}

bool lt_names_has_caller(lt_tracer *tracer) {
  frames f;
  open_frames(&f, tracer, PRINTED_FRAMES);
  bool has_caller = next_frame(&f);
  close_frames(&f);
  return has_caller;
}

// Which of two functions of Node's comes first on the stack, or NULL if neither is there.
static const char *innermost_of(lt_tracer *tracer, const char *one, const char *other) {
  frames f;
  const char *found = NULL;
  open_frames(&f, tracer, SHRT_MAX);
  while (found == NULL && next_frame(&f)) {
    if (f.origin != LT_ORIGIN_NODE) continue;
    char name[32];
    lt_names_text(tracer->env, v8.frame_function(f.frame), name, sizeof name);
    if (strcmp(name, one) == 0) found = one;
    if (strcmp(name, other) == 0) found = other;
  }
  close_frames(&f);
  return found;
}

bool lt_names_is_in_tick(lt_tracer *tracer) {
  static const char tick_loop[] = "processTicksAndRejections";
  // The same loop of Node's also reports rejections, outside any tick.
  return innermost_of(tracer, tick_loop, "processPromiseRejections") == tick_loop;
}

bool lt_names_is_in_async_hook(lt_tracer *tracer) {
  return innermost_of(tracer, "emitInitNative", "emitHook") != NULL;
}

bool lt_names_is_in_module_loader(lt_tracer *tracer) {
  static const char loader[] = "node:internal/modules/";
  frames f;
  bool found = false;
  open_frames(&f, tracer, SHRT_MAX);
  while (!found && next_frame(&f)) found = strncmp(f.file, loader, sizeof loader - 1) == 0;
  close_frames(&f);
  return found;
}

bool lt_names_print_stack(lt_tracer *tracer, char *text, size_t size) {
  frames f;
  bool has_programs_frame = false;
  size_t length = 0;
  text[0] = '\0';
  open_frames(&f, tracer, SEARCHED_FRAMES);
  for (int printed = 0; next_frame(&f);) {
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
  close_frames(&f);
  return has_programs_frame;
}
