// Which line is running, and whose code stands between it and the loop.
#include <stdio.h>
#include <string.h>

#include "../record/hash.h"
#include "frames.h"
#include "probes.h"
#include "roles.h"

enum {
  DEEP_FRAMES = 512,
  PATH_FRAMES = 3,
  // The hook, its guard, Node's loop over hooks, and V8's builtins.
  ENTRY_FRAMES = 5,
};

// Builtins have frames that a stack trace leaves out.
static_assert(LT_SAMPLED_FRAMES >= 2 * LT_SEARCHED_FRAMES);

static uint64_t hash_of(uint64_t seed, const lt_sample *s) {
  return s->count ? lt_hash_bytes(seed, s->addresses, s->count * sizeof *s->addresses) : 0;
}

uint64_t lt_names_hash_stack(lt_tracer *tracer, uint64_t seed) {
  lt_sample s;
  lt_sample_take(&s, tracer->isolate);
  return hash_of(seed, &s);
}

// "save > write": a helper's own name says little without that of its caller.
static napi_value name_with_caller(lt_frames *f, napi_value frame) {
  napi_env env = f->tracer->env;
  napi_value name = v8.frame_function(frame);
  char callee[LT_MAX_SITE_NAME / 2], caller[LT_MAX_SITE_NAME / 2], both[LT_MAX_SITE_NAME + 4];
  if (lt_names_text(env, name, callee, sizeof callee) == 0) return name;
  while (lt_frames_next(f)) {
    if (f->origin != LT_ORIGIN_USER) continue;
    if (lt_names_text(env, v8.frame_function(f->frame), caller, sizeof caller) == 0) break;
    // A name with a dot may be V8's guess, which names.c judges only if it stands alone.
    if (strchr(caller, '.') != nullptr || strchr(callee, '.') != nullptr) break;
    if (strcmp(caller, callee) == 0) continue;
    (void)snprintf(both, sizeof both, "%s > %s", caller, callee);
    napi_create_string_utf8(env, both, NAPI_AUTO_LENGTH, &name);
    break;
  }
  return name;
}

// Stops at the user's frame. Returns that, or else the first of a dependency's, or nullptr.
static napi_value search(lt_frames *f, bool *is_top) {
  napi_value best = nullptr;
  *is_top = true;
  while (lt_frames_next(f)) {
    if (f->origin == LT_ORIGIN_USER) return f->frame;
    if (f->origin == LT_ORIGIN_DEPENDENCY && best == nullptr) best = f->frame;
    // With other promise hooks on, Node calls ours from a loop of its own.
    *is_top &= strcmp(f->file, "node:internal/promise_hooks") == 0;
  }
  return best;
}

static uint32_t with_position(uint32_t hash, const lt_frames *f) {
  v8_location at = v8.frame_location(f->frame);
  uint64_t position = (uint64_t)(uint32_t)at.line << 32 | (uint32_t)at.column;
  return (uint32_t)lt_hash_bytes(lt_hash_word(hash, position), f->file, strlen(f->file)) | 1;
}

// Reads down to the user's frame. Returns false if the listener or the stack ends before one.
static bool read_via(lt_frames *f, lt_caller *caller) {
  for (bool is_first = true; lt_frames_next(f);) {
    lt_frame_role role = lt_role_of_frame(f);
    if (role == LT_FRAME_USER) return true;
    if (role == LT_FRAME_DISPATCH) {
      caller->is_dispatched = true;
      return false;
    }
    if (role == LT_FRAME_HOOK) continue;
    if (role == LT_FRAME_STATEFUL || role == LT_FRAME_LIBRARY)
      caller->is_iterator |= lt_frame_is_named(f, "next");
    if (role == LT_FRAME_PIPELINE && caller->via == LT_VIA_NONE) {
      caller->via = LT_VIA_PIPELINE;
    } else if (role != LT_FRAME_PLAIN && caller->via < LT_VIA_NODE) {
      caller->via = role == LT_FRAME_LIBRARY ? LT_VIA_LIBRARY : LT_VIA_NODE;
      if (role == LT_FRAME_LIBRARY && caller->path == 0) caller->path = with_position(0, f);
    }
    // Node's thin wrappers keep the resolvers of such a promise for one request.
    if (is_first && f->origin == LT_ORIGIN_NODE && caller->promise == LT_PROMISE_DEFERRED &&
        role == LT_FRAME_PLAIN)
      caller->promise = LT_PROMISE_OTHER;
    is_first = false;
  }
  return false;
}

static void set_relay(lt_caller *caller, lt_via via, const lt_frames *f, napi_value entry) {
  char name[LT_MAX_SITE_NAME];
  size_t length = lt_names_text(f->tracer->env, v8.frame_function(entry), name, sizeof name);
  caller->relay_via = via;
  caller->relay = with_position((uint32_t)lt_hash_bytes(0, name, length), f);
}

static uint64_t package_of(const char *file) {
  static const char folder[] = "node_modules/";
  const char *name = file;
  for (const char *at = file; (at = strstr(at, folder)) != nullptr;) name = at += sizeof folder - 1;
  return lt_hash_bytes(0, name, strcspn(name, "/"));
}

// Reads on from a dependency's frame that called `entry`. A framework's handlers may call each
// other through it, but whatever else the user's code has a dependency call back is no handler.
static uint16_t read_handler(lt_frames *f, napi_value entry) {
  uint64_t framework = package_of(f->file);
  napi_value outer = nullptr;
  while (lt_frames_next(f)) {
    if (f->origin == LT_ORIGIN_USER) outer = f->frame;
    if (f->origin != LT_ORIGIN_DEPENDENCY || outer == nullptr) continue;
    if (package_of(f->file) != framework) entry = outer;
    framework = package_of(f->file);
    outer = nullptr;
  }
  if (outer != nullptr) return 0;
  return lt_names_intern(f->tracer, v8.frame_function(entry), v8.frame_script(entry),
                         v8.frame_location(entry));
}

// Reads on from the user's frame, to whoever called the user's code.
static void read_relay(lt_frames *f, lt_caller *caller) {
  napi_value entry = f->frame;
  bool is_in_module = false;
  caller->path = with_position(caller->path, f);
  for (unsigned on_path = 1; caller->relay == 0 && lt_frames_next(f);) {
    lt_frame_role role = lt_role_of_frame(f);
    if (role == LT_FRAME_DISPATCH) {
      caller->is_dispatched = true;
      return;
    }
    if (role == LT_FRAME_LOADER) {
      is_in_module = true;
    } else if (role == LT_FRAME_USER && !is_in_module) {
      entry = f->frame;
      if (on_path++ < PATH_FRAMES) caller->path = with_position(caller->path, f);
    } else if (role != LT_FRAME_PLAIN && role != LT_FRAME_HOOK) {
      // A module runs for whoever requires it first.
      set_relay(caller, f->origin == LT_ORIGIN_NODE ? LT_VIA_NODE : LT_VIA_LIBRARY, f, entry);
      if (f->origin == LT_ORIGIN_DEPENDENCY) caller->handler = read_handler(f, entry);
    }
  }
  if (caller->relay == 0 && f->count == LT_SEARCHED_FRAMES) {
    caller->relay_via = LT_VIA_LIBRARY;
    caller->relay = 1;
  }
}

static void read_builtins(const lt_names *names, const lt_sample *s, lt_caller *caller) {
  for (size_t i = 0; i < s->count; i++) {
    const void *address = s->addresses[i];
    caller->executors += address == names->builtins[LT_BUILTIN_EXECUTES];
    if (address == names->builtins[LT_BUILTIN_CONSTRUCTS] ||
        address == names->builtins[LT_BUILTIN_CONSTRUCTS_SUBCLASS])
      caller->promise = LT_PROMISE_CONSTRUCTED;
    if (address == names->builtins[LT_BUILTIN_DEFERS]) caller->promise = LT_PROMISE_DEFERRED;
    if (address == names->builtins[LT_BUILTIN_ITERATES]) caller->promise = LT_PROMISE_YIELDED;
    caller->is_rejecting |= address == names->builtins[LT_BUILTIN_REJECTS];
  }
}

static uint16_t read_fs_call(lt_frames *f) {
  static const char hooks[] = "node:internal/async_hooks", internal[] = "node:internal/fs/";
  if (!lt_frames_next(f) || strcmp(f->file, hooks) != 0 || !lt_frames_next(f)) return 0;
  if (strcmp(f->file, "node:fs") != 0 && strncmp(f->file, internal, sizeof internal - 1) != 0)
    return 0;
  return lt_names_intern(f->tracer, v8.frame_function(f->frame), nullptr, (v8_location){-1, -1});
}

static uint16_t site_of(lt_frames *f, napi_value frame, bool is_top) {
  if (frame == nullptr) return 0;
  // The line of an `await` is the same whoever called its function, and it is counted as one.
  napi_value name = is_top ? v8.frame_function(frame) : name_with_caller(f, frame);
  return lt_names_intern(f->tracer, name, v8.frame_script(frame), v8.frame_location(frame));
}

uint16_t lt_names_line(lt_tracer *tracer) {
  if (lt_headroom_is_low(tracer, LT_FRAME())) return 0;
  lt_frames f;
  bool is_top;
  lt_frames_open(&f, tracer, DEEP_FRAMES);
  napi_value best = search(&f, &is_top);
  uint16_t site = site_of(&f, best, is_top);
  lt_frames_close(&f);
  return site;
}

LT_RARELY static lt_caller find_caller(lt_tracer *tracer, const lt_sample *s) {
  lt_frames f;
  lt_caller caller = {};
  read_builtins(tracer->names, s, &caller);
  lt_frames_open(&f, tracer, LT_SEARCHED_FRAMES);
  if (read_via(&f, &caller)) read_relay(&f, &caller);

  f.index = 0;
  caller.fs_call = read_fs_call(&f);
  f.index = 0;
  napi_value best = search(&f, &caller.is_top);
  caller.is_entering = best != nullptr && caller.is_top && lt_frame_is_at_entry(tracer, best);
  caller.site = site_of(&f, best, caller.is_top);
  caller.is_cut = f.count == LT_SEARCHED_FRAMES &&
                  lt_sites_origin(&tracer->journal.sites, caller.site) != LT_ORIGIN_USER;
  lt_frames_close(&f);
  // The answer is kept under the sample, so it may rest only on frames that are in that.
  if (caller.is_cut && s->count < LT_SAMPLED_FRAMES) {
    caller.site = lt_names_line(tracer);
    caller.is_cut = false;
  }
  size_t top = s->count < ENTRY_FRAMES ? s->count : ENTRY_FRAMES;
  caller.entry = (uint32_t)lt_hash_bytes(caller.site, s->addresses, top * sizeof *s->addresses);
  return caller;
}

static const lt_caller *known_caller(const lt_names *names, uint64_t key) {
  const lt_cached_caller *pair = names->stacks[key % LT_STACK_CACHE],
                         *slot = &pair[pair->key != key];
  return key != 0 && slot->key == key && slot->epoch == names->epoch ? &slot->caller : nullptr;
}

LT_APART static lt_caller sample_caller(lt_tracer *tracer, const lt_sample *walk) {
  lt_names *names = tracer->names;
  uint32_t epoch = names->epoch;
  lt_sample s;
  lt_sample_take(&s, tracer->isolate);
  // The sampler sometimes gives up halfway, and what it has by then may fit other stacks too.
  uint64_t key = s.count < walk->count ? 0 : hash_of(0, lt_walk_agrees(walk, &s) ? walk : &s);
  const lt_caller *known = known_caller(names, key);
  if (known != nullptr) return *known;
  // V8 may have to compile to find a line, and source maps run JavaScript.
  if (lt_headroom_is_low(tracer, LT_FRAME())) return (lt_caller){.via = LT_VIA_NODE};
  lt_caller caller = find_caller(tracer, &s);
  lt_cached_caller *pair = names->stacks[key % LT_STACK_CACHE];
  pair[1] = pair[0];
  pair[0] = (lt_cached_caller){key, epoch, caller};
  return caller;
}

LT_APART static lt_caller walk_to_caller(lt_tracer *tracer) {
  lt_sample walk;
  lt_walk(&walk, &tracer->names->walker);
  const lt_caller *known = known_caller(tracer->names, hash_of(0, &walk));
  return known != nullptr ? *known : sample_caller(tracer, &walk);
}

lt_caller lt_names_caller(lt_tracer *tracer) {
  return tracer->detail == LT_DETAIL_STACKS ? walk_to_caller(tracer) : (lt_caller){};
}

bool lt_names_learn_builtin(lt_tracer *tracer, lt_builtin builtin) {
  lt_sample s;
  lt_sample_take(&s, tracer->isolate);
  if (s.count < 2 || builtin >= LT_BUILTIN_COUNT) return false;
  lt_walker *walker = &tracer->names->walker;
  if (walker->exit_frame == nullptr) lt_walk_learn(walker, tracer->isolate, &s);
  tracer->names->builtins[builtin] = s.addresses[1];
  return true;
}

bool lt_names_can_walk(lt_tracer *tracer) {
  lt_sample walk, s;
  lt_walk(&walk, &tracer->names->walker);
  lt_sample_take(&s, tracer->isolate);
  return s.count > 0 && lt_walk_agrees(&walk, &s);
}
