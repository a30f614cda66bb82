// Which function a task runs.
#include <string.h>

#include "../record/hash.h"
#include "names.h"
#include "probes.h"

// V8 runs promise reactions through closures of its own.
typedef enum {
  ROLE_PLAIN,
  ROLE_RESUMES,       // an async function, after `await`
  ROLE_FINALLY,       // calls the function that it captured
  ROLE_COLLECTS,      // counts one input of Promise.all, allSettled or any
  ROLE_RESOLVES,      // settles another promise
  ROLE_REJECTS,       // likewise
  ROLE_RUNS_CALLBACK, // Node's wrapper around a `queueMicrotask` callback
  ROLE_KEEPS_CONTEXT, // Node's wrapper from `AsyncResource.bind`
  ROLE_ENTERS_SCOPE,  // what that binds instead, when it is given a `this`
} lt_role;

static lt_role role_of_sample(int sample) {
  if (sample >= LT_SAMPLE_RESOLVE) return sample == LT_SAMPLE_REJECT ? ROLE_REJECTS : ROLE_RESOLVES;
  return sample >= LT_SAMPLE_ALL ? ROLE_COLLECTS : ROLE_FINALLY;
}

static bool settles(lt_role role) {
  return role == ROLE_RESOLVES || role == ROLE_REJECTS;
}

static lt_role role_of_builtin(lt_tracer *tracer, napi_value function) {
  const lt_heap *heap = &tracer->heap;
  for (int i = LT_SAMPLE_FINALLY; i < LT_SAMPLE_COUNT; i++) {
    napi_value sample;
    if (napi_get_reference_value(tracer->env, heap->sample_handlers[i], &sample) == napi_ok &&
        lt_heap_code_of(heap, lt_heap_object(sample)) ==
            lt_heap_code_of(heap, lt_heap_object(function)))
      return role_of_sample(i);
  }
  return lt_heap_resumed_by(heap, lt_heap_object(function)) ? ROLE_RESUMES : ROLE_PLAIN;
}

static napi_value name_of(napi_env env, napi_value function, lt_role role) {
  napi_value name = v8.function_name(function);
  char first[16];
  bool has_name = lt_names_text(env, name, first, sizeof first) > 0;
  // Every method of the console is this function of the inspector's, bound.
  if (strcmp(first, "consoleCall") == 0 && v8.function_line(function) < 0)
    napi_create_string_latin1(env, "console", NAPI_AUTO_LENGTH, &name);
  if (has_name) return name;
  const char *resolver = role == ROLE_RESOLVES ? "resolve" : "reject";
  if (settles(role) && napi_create_string_latin1(env, resolver, NAPI_AUTO_LENGTH, &name) == napi_ok)
    return name;
  // A computed name belongs to one closure, and V8's guess from the code around it is not that.
  char guess[LT_MAX_SITE_NAME], own[LT_MAX_SITE_NAME];
  name = v8.function_inferred_name(function);
  lt_names_text(env, name, guess, sizeof guess);
  lt_names_text(env, v8.function_debug_name(function), own, sizeof own);
  return strcmp(guess, own) == 0 ? name : nullptr;
}

static bool is_text(const char *text, size_t length, const char *expected) {
  return length == strlen(expected) && memcmp(text, expected, length) == 0;
}

static lt_role role_in_node(const lt_site *site) {
  if (is_text(site->name, site->name_length, "runMicrotask")) return ROLE_RUNS_CALLBACK;
  if (!is_text(site->file, site->file_length, "node:async_hooks")) return ROLE_PLAIN;
  if (is_text(site->name, site->name_length, "runInAsyncScope")) return ROLE_ENTERS_SCOPE;
  return is_text(site->name, site->name_length, "bound") ? ROLE_KEEPS_CONTEXT : ROLE_PLAIN;
}

static lt_cached_site *pair_for(lt_names *names, v8_object code) {
  return names->functions[lt_hash_word(0, code) % LT_FUNCTION_CACHE];
}

static const lt_cached_site *known_function(lt_names *names, v8_object code) {
  const lt_cached_site *pair = pair_for(names, code), *slot = &pair[pair->key != code];
  return slot->key == code && slot->epoch == names->epoch ? slot : nullptr;
}

// It may collect garbage, so it moves `*function`, which may be bound, to where that is afterwards.
LT_RARELY static lt_cached_site describe(lt_tracer *tracer, v8_object *function) {
  napi_env env = tracer->env;
  napi_handle_scope scope;
  lt_cached_site entry = {};
  if (lt_headroom_is_low(tracer, LT_FRAME()) || napi_open_handle_scope(env, &scope) != napi_ok)
    return entry;
  napi_value given = lt_heap_handle(env, *function);
  napi_value handle = lt_heap_handle(env, lt_heap_unbind(&tracer->heap, *function));

  v8_location location = {v8.function_line(handle), v8.function_column(handle)};
  entry.role = location.line < 0 ? role_of_builtin(tracer, handle) : ROLE_PLAIN;
  if (entry.role == ROLE_PLAIN || settles(entry.role)) {
    napi_value name = name_of(env, handle, entry.role);
    entry.site = lt_names_intern(tracer, name, lt_v8_script_of(handle), location);
  }
  if (lt_sites_origin(&tracer->journal.sites, entry.site) == LT_ORIGIN_NODE)
    entry.role = role_in_node(tracer->journal.sites.by_id[entry.site]);

  *function = lt_heap_object(given);
  entry.key = lt_heap_code_of(&tracer->heap, lt_heap_object(handle));
  entry.epoch = tracer->names->epoch;
  lt_cached_site *pair = pair_for(tracer->names, entry.key);
  pair[1] = pair[0];
  pair[0] = entry;
  napi_close_handle_scope(env, scope);
  return entry;
}

// It moves `*function` through any wrappers, to the one that does the work.
static inline lt_cached_site look_up(lt_tracer *tracer, v8_object *function) {
  const lt_heap *heap = &tracer->heap;
  for (;;) {
    v8_object code = lt_heap_code_of(heap, lt_heap_unbind(heap, *function));
    if (code == 0) return (lt_cached_site){};
    const lt_cached_site *known = known_function(tracer->names, code);
    lt_cached_site entry = known ? *known : describe(tracer, function);
    if (entry.role == ROLE_ENTERS_SCOPE) {
      *function = lt_heap_first_bound_argument(heap, *function);
      continue;
    }
    *function = lt_heap_unbind(heap, *function);
    if (entry.role != ROLE_KEEPS_CONTEXT) return entry;
    *function = lt_heap_only_outer_function(heap, *function);
  }
}

uint16_t lt_names_function(lt_tracer *tracer, v8_object function) {
  return look_up(tracer, &function).site;
}

uint16_t lt_names_microtask(lt_tracer *tracer, napi_value function) {
  v8_object target = lt_heap_object(function);
  lt_cached_site entry = look_up(tracer, &target);
  v8_object wrapper = lt_heap_object(function);
  if (entry.role != ROLE_RUNS_CALLBACK || lt_heap_type(wrapper) != tracer->heap.bound_type)
    return entry.site;

  napi_value resource = lt_heap_handle(tracer->env, lt_heap_word(wrapper, LT_BOUND_THIS_WORD));
  napi_value callback;
  if (napi_get_named_property(tracer->env, resource, "callback", &callback) != napi_ok) return 0;
  return lt_names_function(tracer, lt_heap_object(callback));
}

uint16_t lt_names_completion(lt_tracer *tracer, napi_value handler) {
  const lt_sites *sites = &tracer->journal.sites;
  v8_object function = lt_heap_object(handler);
  uint16_t site = look_up(tracer, &function).site;
  if (lt_sites_origin(sites, site) == LT_ORIGIN_NODE)
    site = lt_names_function(tracer, lt_heap_only_captured_function(&tracer->heap, function));
  return lt_sites_origin(sites, site) == LT_ORIGIN_NODE ? 0 : site;
}

v8_object lt_names_handler(lt_tracer *tracer, v8_object handler, lt_work *work) {
  lt_cached_site entry = look_up(tracer, &handler);
  work->kind = LT_KIND_THEN;
  work->function = entry.site;
  if (entry.role == ROLE_RESUMES) {
    work->kind = LT_KIND_AWAIT;
    work->function = lt_names_function(tracer, lt_heap_resumed_by(&tracer->heap, handler));
  } else if (entry.role == ROLE_FINALLY) {
    work->function = lt_names_function(tracer, lt_heap_first_captured(&tracer->heap, handler));
  } else if (entry.role == ROLE_COLLECTS) {
    work->kind = LT_KIND_ALL;
    return lt_heap_collected_promise(&tracer->heap, handler);
  } else if (settles(entry.role)) {
    work->kind = LT_KIND_RACE;
    return lt_heap_first_captured(&tracer->heap, handler);
  }
  return 0;
}
