#include "v8_abi.h"

#include <dlfcn.h>
#include <string.h>
#include <uv.h>

lt_v8_table v8;
static const char *missing_symbol;

static void find(void *field, const char *symbol, bool is_needed) {
  void *address = dlsym(RTLD_DEFAULT, symbol);
  memcpy(field, &address, sizeof address);
  if (address == nullptr && is_needed && missing_symbol == nullptr) missing_symbol = symbol;
}

static void find_all() {
#define FIND_FUNCTION(field, result, parameters, symbol) find(&v8.field, symbol, true);
#define FIND_LANDMARK(field, symbol) find(&v8.field, symbol, false);
  LT_V8_FUNCTIONS(FIND_FUNCTION)
  LT_LANDMARKS(FIND_LANDMARK)
}

const char *lt_v8_load() {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, find_all);
  return missing_symbol;
}

typedef struct {
  v8_queue *queue;
  intptr_t runs;
} trial;

static void run_trial_job(void *data) {
  trial *t = data;
  const v8_queue *queue = t->queue;
  t->runs += queue->methods->is_running(queue) && queue->finished == t->runs &&
             queue->first == t->runs + 1;
}

// A queue of our own is tried, so that the program's is not disturbed.
bool lt_v8_queue_is_as_expected(v8_isolate *isolate) {
  enum { EXPLICIT_POLICY = 0, JOBS = 3 };
  v8_queue *queue = v8.new_queue(isolate, EXPLICIT_POLICY).words[0];
  trial t = {queue, 0};
  for (int i = 0; i < JOBS; i++)
    queue->methods->enqueue_callback(queue, isolate, run_trial_job, &t);
  bool matches = queue->size == JOBS && queue->capacity >= JOBS && queue->jobs != nullptr;
  if (matches) queue->methods->perform_checkpoint(queue, isolate);
  matches = matches && t.runs == JOBS && queue->size == 0 && queue->finished == JOBS;
  queue->methods->destroy_and_free(queue);
  return matches;
}

enum { SEARCHED_WORDS = 128, SCOPE_WORDS = 4 };

static thread_local struct {
  const uintptr_t *before; // the start of the isolate
  uintptr_t frame;
  lt_v8_calls *found;
} *lesson;

__attribute__((no_sanitize("address"))) static void find_new_scope(v8_isolate *isolate) {
  const uintptr_t *words = (const uintptr_t *)isolate;
  for (unsigned i = 0; i < SEARCHED_WORDS; i++) {
    bool is_new_on_stack = words[i] > (uintptr_t)__builtin_frame_address(0) &&
                           words[i] < lesson->frame && lesson->before[i] > lesson->frame;
    for (unsigned link = 0; is_new_on_stack && link < SCOPE_WORDS; link++)
      if (((const uintptr_t *)words[i])[link] == lesson->before[i])
        *lesson->found = (lt_v8_calls){&words[i], link};
  }
}

bool lt_v8_learn_calls(lt_v8_calls *calls, v8_isolate *isolate, napi_value function) {
  uintptr_t before[SEARCHED_WORDS];
  memcpy(before, isolate, sizeof before);
  typeof(*lesson) state = {before, (uintptr_t)__builtin_frame_address(0), calls};
  lesson = &state;
  v8.add_call_entered(isolate, find_new_scope);
  v8.call(function, v8.current_context(isolate), function, 0, nullptr);
  v8.remove_call_entered(isolate, find_new_scope);
  lesson = nullptr;
  return calls->innermost != nullptr;
}

napi_value lt_v8_script_of(napi_value function) {
  return v8.function_origin(function).words[0];
}
