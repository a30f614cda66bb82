// Turns functions and stacks into sites. Asking V8 for a name or a line takes microseconds, so each
// answer is kept under the address of the code, until a major collection may have moved that.
#ifndef LT_NAMES_H
#define LT_NAMES_H

#include "../runtime/v8_stack.h"
#include "tracer.h"

enum {
  LT_FUNCTION_CACHE = 2048,
  LT_STACK_CACHE = 4096,
  LT_POSITION_CACHE = 8192,
  LT_MAX_PATH = 1024
};

typedef struct {
  uint64_t key;
  uint32_t epoch;
  uint16_t site;
  uint8_t role; // see functions.c
} lt_cached_site;

// How the promise that is being made will be settled.
typedef enum {
  LT_PROMISE_OTHER,
  LT_PROMISE_CONSTRUCTED,
  LT_PROMISE_DEFERRED,
  LT_PROMISE_YIELDED
} lt_promise_sort;

// What a stack says of the code at its top.
typedef struct {
  uint32_t path;      // tells the user's line and its callers from others
  uint32_t relay;     // likewise for the code that called the user's back; 0 if the loop did
  uint32_t entry;     // tells an `await` from a `then` that V8 gives the same line and column
  uint16_t site;      // the nearest line of the user's, or else of a dependency's
  uint16_t handler;   // the outermost function of the user's that a dependency called
  uint16_t fs_call;   // the name of the function of `fs` that is making a request
  uint8_t via;        // whose code lies above that line,
  uint8_t relay_via;  // and whose is the relay
  uint8_t executors;  // how many promise executors are running
  uint8_t promise;    // an lt_promise_sort
  bool is_top;        // no frame lies between the site and the addon
  bool is_cut;        // the user's line may lie deeper than was read
  bool is_iterator;   // the `next` of an iterator of Node's or a dependency's is running
  bool is_rejecting;  // `Promise.reject` is making the promise
  bool is_entering;   // the site is a function's start, where an async one makes its promise
  bool is_dispatched; // it is a listener, or a write's callback
} lt_caller;

// In as few bits as the tally has for it.
static inline uint16_t lt_path_of(const lt_caller *caller) {
  return (uint16_t)(caller->path >> 17);
}

typedef struct {
  uint64_t key;
  uint32_t epoch;
  lt_caller caller;
} lt_cached_caller;

// Places in V8's builtins that show on a stack, in the order of lib/hooks/learn-jobs.js.
typedef enum {
  LT_BUILTIN_CONSTRUCTS,
  LT_BUILTIN_EXECUTES,
  LT_BUILTIN_CONSTRUCTS_SUBCLASS,
  LT_BUILTIN_DEFERS,   // Promise.withResolvers
  LT_BUILTIN_ITERATES, // `next` of an async generator
  LT_BUILTIN_REJECTS,  // Promise.reject
  LT_BUILTIN_COUNT,
} lt_builtin;

struct lt_names {
  uint32_t epoch;
  napi_ref locate; // (file, line, column) => [file, line, column], through source maps
  char own_folder[LT_MAX_PATH], project_folder[LT_MAX_PATH];
  const void *builtins[LT_BUILTIN_COUNT];
  lt_walker walker;
  // In pairs, the newer first, so that two busy keys with one hash do not keep evicting each other.
  lt_cached_site functions[LT_FUNCTION_CACHE][2];
  lt_cached_caller stacks[LT_STACK_CACHE][2];
  lt_cached_site positions[LT_POSITION_CACHE]; // by text, so they outlast collections
};

// names.c
bool lt_names_init(lt_tracer *tracer, napi_value locate, napi_value own_folder,
                   napi_value project_folder);
void lt_names_free(lt_tracer *tracer);
void lt_names_forget_addresses(lt_tracer *tracer);
// Copies a string; anything else gives "". Returns the length.
size_t lt_names_text(napi_env env, napi_value value, char *text, size_t size);
lt_origin lt_names_origin(const lt_names *names, const char *file);
// Runs JavaScript. A line below 0 means that there is no location.
uint16_t lt_names_intern(lt_tracer *tracer, napi_value name, napi_value file, v8_location location);
// The same without source maps, and so without JavaScript.
uint16_t lt_names_intern_unmapped(lt_tracer *tracer, napi_value name, napi_value file,
                                  v8_location location);

// functions.c
uint16_t lt_names_function(lt_tracer *tracer, v8_object function);
uint16_t lt_names_microtask(lt_tracer *tracer, napi_value function);
// The program's function that a request's handler is, or wraps; 0 if it is Node's alone.
uint16_t lt_names_completion(lt_tracer *tracer, napi_value handler);
// Sets the kind and the function of a promise reaction. Returns the promise that it helps to settle
// if it is plumbing, or else 0.
v8_object lt_names_handler(lt_tracer *tracer, v8_object handler, lt_work *work);

// callers.c
// Below `stacks` detail it says nothing.
lt_caller lt_names_caller(lt_tracer *tracer);
// The site alone, at any detail, however deep it lies, and slowly.
uint16_t lt_names_line(lt_tracer *tracer);
// 0 if the stack cannot be read.
uint64_t lt_names_hash_stack(lt_tracer *tracer, uint64_t seed);
// The builtin has called the function that is calling the addon.
bool lt_names_learn_builtin(lt_tracer *tracer, lt_builtin builtin);
// Whether this stack can be told the quick way.
bool lt_names_can_walk(lt_tracer *tracer);

// stacks.c
// Whether any JavaScript other than looptrace's is on the stack.
bool lt_names_has_caller(lt_tracer *tracer);
// What the stack shows Node doing.
bool lt_names_is_in_tick(lt_tracer *tracer);
bool lt_names_is_in_rejection_listener(lt_tracer *tracer);
bool lt_names_is_in_async_hook(lt_tracer *tracer);
bool lt_names_is_in_module_loader(lt_tracer *tracer);
// Writes the stack as lines of text, running no JavaScript. Returns whether any is not Node's.
bool lt_names_print_stack(lt_tracer *tracer, char *text, size_t size);

#endif
