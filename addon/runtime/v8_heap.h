// Reads, and never writes, a few fields of V8's heap objects. No API says which function a promise
// job will run, or opens a closure without the inspector and its 20 ms. Each offset is found by
// looking for known values in sample objects, and recording is refused if one is not found.
#ifndef LT_V8_HEAP_H
#define LT_V8_HEAP_H

#include <stdint.h>

#include "v8_abi.h"

// A tagged pointer. It is stale after anything that can collect garbage.
typedef uintptr_t v8_object;

// The jobs that lib/hooks/learn-jobs.js queues, in order.
enum {
  LT_SAMPLE_THEN,
  LT_SAMPLE_CATCH,
  LT_SAMPLE_AWAIT,
  LT_SAMPLE_GENERATOR_AWAIT,
  LT_SAMPLE_FINALLY,
  LT_SAMPLE_FINALLY_REJECTED,
  LT_SAMPLE_ALL,
  LT_SAMPLE_ALL_SETTLED,
  LT_SAMPLE_ALL_SETTLED_REJECTED,
  LT_SAMPLE_ANY_REJECTED,
  LT_SAMPLE_RESOLVE,
  LT_SAMPLE_REJECT,
  LT_SAMPLE_COUNT,
};

typedef struct {
  unsigned code_word, context_word; // in a function
  unsigned handler_word;            // in a promise reaction job
  uint16_t function_type, bound_type, capability_type;
  uint16_t job_types[2], coroutine_types[2];
  v8_object undefined;
  napi_ref sample_handlers[LT_SAMPLE_COUNT];
} lt_heap;

// `twins` are two closures of one function; `sibling` is another function beside the first, and
// `bound_sibling` is that bound with the twins as its `this` and its argument.
bool lt_heap_learn_functions(lt_heap *heap, napi_env env, const napi_value twins[2],
                             napi_value sibling, napi_value bound_sibling);

// `queue` holds the sample jobs, made with these three functions.
bool lt_heap_learn_jobs(lt_heap *heap, napi_env env, const v8_queue *queue,
                        const napi_value handler_awaiter_generator[3]);

// An array of the objects and functions that a function has closed over.
napi_value lt_heap_closure_of(const lt_heap *heap, napi_env env, napi_value function);

// Gives the object a handle in the current scope, without collecting garbage.
napi_value lt_heap_handle(napi_env env, v8_object object);

static inline v8_object lt_heap_object(napi_value value) {
  return *(const v8_object *)value;
}

static inline v8_object lt_heap_word(v8_object object, unsigned index) {
  return ((const v8_object *)(object - 1))[index];
}

// The instance type of an object, or 0 for a small integer.
static inline uint16_t lt_heap_type(v8_object object) {
  enum { TYPE_OFFSET = 12 }; // kMapInstanceTypeOffset in v8-internal.h
  return object & 1 ? *(const uint16_t *)(lt_heap_word(object, 0) - 1 + TYPE_OFFSET) : 0;
}

enum { LT_BOUND_TARGET_WORD = 3, LT_BOUND_THIS_WORD = 4 };

// What all closures of a function share, or 0 for any other value.
static inline v8_object lt_heap_code_of(const lt_heap *heap, v8_object value) {
  return lt_heap_type(value) == heap->function_type ? lt_heap_word(value, heap->code_word) : 0;
}

static inline v8_object lt_heap_unbind(const lt_heap *heap, v8_object function) {
  while (lt_heap_type(function) == heap->bound_type)
    function = lt_heap_word(function, LT_BOUND_TARGET_WORD);
  return function;
}

// The first argument that a bound function passes on, or 0.
v8_object lt_heap_first_bound_argument(const lt_heap *heap, v8_object function);

// The first value that one of V8's own closures holds, or 0.
v8_object lt_heap_first_captured(const lt_heap *heap, v8_object closure);

// The one function that a closure has captured in its own scope, or 0 if there are more or none.
v8_object lt_heap_only_captured_function(const lt_heap *heap, v8_object closure);

// Likewise in the scope around that one, which must exist.
v8_object lt_heap_only_outer_function(const lt_heap *heap, v8_object closure);

// The result of the Promise.all, allSettled or any whose input this closure counts.
v8_object lt_heap_collected_promise(const lt_heap *heap, v8_object closure);

// The async function that this closure resumes, or 0 if it is no such closure.
v8_object lt_heap_resumed_by(const lt_heap *heap, v8_object closure);

typedef struct {
  v8_object handler; // 0 if the job is no promise reaction
  bool is_announced; // whether promise hooks will run around it
} lt_job;

// The queue must not be empty.
lt_job lt_heap_next_job(const lt_heap *heap, const v8_queue *queue);

#endif
