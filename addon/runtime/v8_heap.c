#include "v8_heap.h"

enum {
  SMALL_INTEGER_SHIFT = 32,
  FIRST_OWN_WORD = 3, // after an object's map, properties and elements
  LAST_FUNCTION_WORD = 6,
  FIRST_HANDLER_WORD = 3, // after a job's map, argument and context
  LAST_HANDLER_WORD = 5,
  CONTEXT_LENGTH_WORD = 1,
  CONTEXT_FIRST_SLOT_WORD = 2,
  CONTEXT_ENCLOSING_WORD = 3, // after the scope description
  CONTEXT_FIRST_VALUE_WORD = 4,
  CAPABILITY_WORD = 5, // in a combinator's context, after the count of what is left
  CAPABILITY_PROMISE_WORD = 1,
  BOUND_ARGUMENTS_WORD = 5,
  ARRAY_LENGTH_WORD = 1,
  ARRAY_FIRST_WORD = 2,
  MAP_SIZE_OFFSET = 8,
};

napi_value lt_heap_handle(napi_env env, v8_object object) {
  napi_value handle = nullptr;
  // A small integer needs no allocation, and V8 gives it a slot of its own.
  if (napi_create_int32(env, 1, &handle) == napi_ok) *(v8_object *)handle = object;
  return handle;
}

static bool has_plain_pointers(napi_env env) {
  napi_value one, other;
  if (napi_create_int32(env, 1, &one) != napi_ok || napi_create_int32(env, 1, &other) != napi_ok)
    return false;
  // Builds with direct handles or compressed pointers fail here.
  return one != other && lt_heap_object(one) == (v8_object)1 << SMALL_INTEGER_SHIFT;
}

static unsigned words_in(v8_object object) {
  return *(const uint8_t *)(lt_heap_word(object, 0) - 1 + MAP_SIZE_OFFSET);
}

// One past the last word of a function's context.
static unsigned end_of_context(v8_object context) {
  return CONTEXT_FIRST_SLOT_WORD +
         (unsigned)(lt_heap_word(context, CONTEXT_LENGTH_WORD) >> SMALL_INTEGER_SHIFT);
}

bool lt_heap_learn_functions(lt_heap *heap, napi_env env, const napi_value twins[2],
                             napi_value sibling, napi_value bound_sibling) {
  napi_value undefined;
  if (!has_plain_pointers(env) || napi_get_undefined(env, &undefined) != napi_ok) return false;
  v8_object first = lt_heap_object(twins[0]);
  v8_object second = lt_heap_object(twins[1]);
  v8_object other = lt_heap_object(sibling);
  v8_object bound = lt_heap_object(bound_sibling);
  heap->undefined = lt_heap_object(undefined);
  heap->function_type = lt_heap_type(first);
  heap->bound_type = lt_heap_type(bound);

  for (unsigned i = LAST_FUNCTION_WORD; i >= FIRST_OWN_WORD; i--) {
    v8_object word = lt_heap_word(first, i);
    bool as_twin = word == lt_heap_word(second, i);
    bool as_sibling = word == lt_heap_word(other, i);
    if ((word & 1) && as_sibling && !as_twin) heap->context_word = i;
    if ((word & 1) && as_twin && !as_sibling) heap->code_word = i;
  }
  // The sibling is bound to the first twin and takes the second. Their context holds it alone.
  return heap->code_word != 0 && heap->context_word != 0 &&
         heap->function_type != heap->bound_type &&
         lt_heap_word(bound, LT_BOUND_TARGET_WORD) == other &&
         lt_heap_word(bound, LT_BOUND_THIS_WORD) == first &&
         lt_heap_first_bound_argument(heap, bound) == second &&
         lt_heap_first_captured(heap, first) == other;
}

v8_object lt_heap_first_bound_argument(const lt_heap *heap, v8_object function) {
  v8_object found = 0;
  for (; lt_heap_type(function) == heap->bound_type;
       function = lt_heap_word(function, LT_BOUND_TARGET_WORD)) {
    v8_object arguments = lt_heap_word(function, BOUND_ARGUMENTS_WORD);
    if (lt_heap_word(arguments, ARRAY_LENGTH_WORD) >> SMALL_INTEGER_SHIFT != 0)
      found = lt_heap_word(arguments, ARRAY_FIRST_WORD);
  }
  return found;
}

v8_object lt_heap_first_captured(const lt_heap *heap, v8_object closure) {
  v8_object context = lt_heap_word(closure, heap->context_word);
  return end_of_context(context) > CONTEXT_FIRST_VALUE_WORD
             ? lt_heap_word(context, CONTEXT_FIRST_VALUE_WORD)
             : 0;
}

napi_value lt_heap_closure_of(const lt_heap *heap, napi_env env, napi_value function) {
  napi_value values;
  if (napi_create_array(env, &values) != napi_ok) return nullptr;
  if (lt_heap_code_of(heap, lt_heap_object(function)) == 0) return values;

  napi_value context =
      lt_heap_handle(env, lt_heap_word(lt_heap_object(function), heap->context_word));
  uint32_t count = 0;
  for (unsigned i = CONTEXT_FIRST_VALUE_WORD; i < end_of_context(lt_heap_object(context)); i++) {
    napi_value value = lt_heap_handle(env, lt_heap_word(lt_heap_object(context), i));
    napi_valuetype type;
    if (napi_typeof(env, value, &type) == napi_ok && (type == napi_object || type == napi_function))
      napi_set_element(env, values, count++, value);
  }
  return values;
}

static v8_object only_function_in(const lt_heap *heap, v8_object context, v8_object closure) {
  v8_object found = 0;
  for (unsigned i = CONTEXT_FIRST_VALUE_WORD; i < end_of_context(context); i++) {
    v8_object value = lt_heap_word(context, i);
    if (value == closure || lt_heap_code_of(heap, lt_heap_unbind(heap, value)) == 0) continue;
    if (found != 0) return 0;
    found = value;
  }
  return found;
}

v8_object lt_heap_only_captured_function(const lt_heap *heap, v8_object closure) {
  return only_function_in(heap, lt_heap_word(closure, heap->context_word), closure);
}

v8_object lt_heap_only_outer_function(const lt_heap *heap, v8_object closure) {
  v8_object context = lt_heap_word(closure, heap->context_word);
  return only_function_in(heap, lt_heap_word(context, CONTEXT_ENCLOSING_WORD), closure);
}

v8_object lt_heap_collected_promise(const lt_heap *heap, v8_object closure) {
  v8_object context = lt_heap_word(closure, heap->context_word);
  if (end_of_context(context) <= CAPABILITY_WORD) return 0;
  v8_object capability = lt_heap_word(context, CAPABILITY_WORD);
  return lt_heap_type(capability) == heap->capability_type
             ? lt_heap_word(capability, CAPABILITY_PROMISE_WORD)
             : 0;
}

v8_object lt_heap_resumed_by(const lt_heap *heap, v8_object closure) {
  v8_object coroutine = lt_heap_first_captured(heap, closure);
  uint16_t type = lt_heap_type(coroutine);
  if (coroutine == 0) return 0;
  if (type != heap->coroutine_types[0] && type != heap->coroutine_types[1]) return 0;
  return lt_heap_word(coroutine, FIRST_OWN_WORD);
}

static v8_object job_at(const v8_queue *queue, intptr_t index) {
  return queue->jobs[(queue->first + index) & (queue->capacity - 1)];
}

lt_job lt_heap_next_job(const lt_heap *heap, const v8_queue *queue) {
  v8_object job = job_at(queue, 0);
  uint16_t type = lt_heap_type(job);
  if (type != heap->job_types[0] && type != heap->job_types[1]) return (lt_job){0, true};
  // The promise that the job settles comes after the handler. An `await` has one only if hooks
  // were on when it began.
  return (lt_job){lt_heap_word(job, heap->handler_word),
                  lt_heap_word(job, heap->handler_word + 1) != heap->undefined};
}

static bool learn_coroutine(lt_heap *heap, int which, v8_object closure, napi_value function) {
  if (lt_heap_code_of(heap, closure) == 0) return false;
  v8_object coroutine = lt_heap_first_captured(heap, closure);
  heap->coroutine_types[which] = lt_heap_type(coroutine);
  return heap->coroutine_types[which] != 0 && words_in(coroutine) > FIRST_OWN_WORD &&
         lt_heap_word(coroutine, FIRST_OWN_WORD) == lt_heap_object(function);
}

// Each combinator's job must lead to an object of the type that a resolver holds: a promise.
static bool learn_combinators(lt_heap *heap, const v8_object handlers[LT_SAMPLE_COUNT]) {
  v8_object context = lt_heap_word(handlers[LT_SAMPLE_ALL], heap->context_word);
  if (end_of_context(context) <= CAPABILITY_WORD) return false;
  heap->capability_type = lt_heap_type(lt_heap_word(context, CAPABILITY_WORD));
  uint16_t promise_type = lt_heap_type(lt_heap_first_captured(heap, handlers[LT_SAMPLE_RESOLVE]));
  if (heap->capability_type == 0 || promise_type == 0) return false;
  for (int i = LT_SAMPLE_ALL; i < LT_SAMPLE_RESOLVE; i++)
    if (lt_heap_type(lt_heap_collected_promise(heap, handlers[i])) != promise_type) return false;
  return true;
}

bool lt_heap_learn_jobs(lt_heap *heap, napi_env env, const v8_queue *queue,
                        const napi_value handler_awaiter_generator[3]) {
  if (queue->size != LT_SAMPLE_COUNT) return false;
  v8_object handler = lt_heap_object(handler_awaiter_generator[0]);
  v8_object fulfilment = job_at(queue, LT_SAMPLE_THEN);
  heap->job_types[0] = lt_heap_type(fulfilment);
  heap->job_types[1] = lt_heap_type(job_at(queue, LT_SAMPLE_CATCH));
  for (unsigned i = FIRST_HANDLER_WORD; i <= LAST_HANDLER_WORD && i + 1 < words_in(fulfilment); i++)
    if (lt_heap_word(fulfilment, i) == handler) heap->handler_word = i;
  if (heap->handler_word == 0) return false;

  v8_object handlers[LT_SAMPLE_COUNT];
  for (int i = 0; i < LT_SAMPLE_COUNT; i++) {
    uint16_t type = lt_heap_type(job_at(queue, i));
    if (type != heap->job_types[0] && type != heap->job_types[1]) return false;
    handlers[i] = lt_heap_word(job_at(queue, i), heap->handler_word);
    if (lt_heap_code_of(heap, handlers[i]) == 0) return false;
  }
  if (handlers[LT_SAMPLE_CATCH] != handler || !learn_combinators(heap, handlers) ||
      lt_heap_first_captured(heap, handlers[LT_SAMPLE_FINALLY]) != handler ||
      !learn_coroutine(heap, 0, handlers[LT_SAMPLE_AWAIT], handler_awaiter_generator[1]) ||
      !learn_coroutine(heap, 1, handlers[LT_SAMPLE_GENERATOR_AWAIT], handler_awaiter_generator[2]))
    return false;

  for (int i = 0; i < LT_SAMPLE_COUNT; i++)
    if (napi_create_reference(env, lt_heap_handle(env, handlers[i]), 1,
                              &heap->sample_handlers[i]) != napi_ok)
      return false;
  return true;
}
