// When recording begins inside a callback, the probes of that pass come too late. Until one fires,
// the phase is read off the native stack, which takes microseconds. Each pass is a call in uv_run,
// and one turn of a private loop shows which call is which.
#include "../record/native_stack.h"
#include "probes.h"

typedef struct {
  uintptr_t call; // where uv_run will go on, or 0
  bool is_outside;
} search;

static bool visit(void *data, uintptr_t entry, uintptr_t address) {
  search *s = data;
  if (entry == 0) return false;
  if (entry == (uintptr_t)v8.uv_run) s->call = address;
  s->is_outside = entry == (uintptr_t)v8.spin_event_loop;
  return s->call == 0 && !s->is_outside;
}

static search search_stack() {
  search s = {};
  lt_native_stack_walk(visit, &s);
  return s;
}

// Timers have two calls: one before the loop and one inside it.
enum { FIRST_TIMERS, TIMERS, IDLE, PREPARE, POLL, CHECK, CALL_COUNT };
static const lt_phase PHASE_OF_CALL[CALL_COUNT] = {LT_PHASE_TIMERS, LT_PHASE_TIMERS,
                                                   LT_PHASE_IDLE,   LT_PHASE_PREPARE,
                                                   LT_PHASE_POLL,   LT_PHASE_CHECK};
static uintptr_t calls[CALL_COUNT];

static void learn(void *handle) {
  *(uintptr_t *)((uv_handle_t *)handle)->data = search_stack().call;
  uv_close(handle, nullptr);
}

static void on_timer(uv_timer_t *handle) {
  learn(handle);
}

static void on_idle(uv_idle_t *handle) {
  learn(handle);
}

static void on_prepare(uv_prepare_t *handle) {
  learn(handle);
}

static void on_async(uv_async_t *handle) {
  learn(handle);
}

static void on_check(uv_check_t *handle) {
  uv_timer_t *timer = handle->loop->data;
  uv_timer_start(timer, on_timer, 0, 0);
  learn(handle);
}

static void learn_calls() {
  union uv_any_handle handles[CALL_COUNT];
  uv_loop_t loop = {.data = &handles[TIMERS]};
  if (uv_loop_init(&loop) != 0) return;
  // It shares the descriptor of the loop's own async handle, so it cannot fail.
  uv_async_init(&loop, &handles[POLL].async, on_async);
  uv_timer_init(&loop, &handles[FIRST_TIMERS].timer);
  uv_timer_init(&loop, &handles[TIMERS].timer);
  uv_idle_init(&loop, &handles[IDLE].idle);
  uv_prepare_init(&loop, &handles[PREPARE].prepare);
  uv_check_init(&loop, &handles[CHECK].check);
  for (int i = 0; i < CALL_COUNT; i++) handles[i].handle.data = &calls[i];
  uv_timer_start(&handles[FIRST_TIMERS].timer, on_timer, 0, 0);
  uv_idle_start(&handles[IDLE].idle, on_idle);
  uv_prepare_start(&handles[PREPARE].prepare, on_prepare);
  uv_async_send(&handles[POLL].async);
  uv_check_start(&handles[CHECK].check, on_check);
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
}

lt_phase lt_backtrace_phase(bool *is_pending_or_close) {
  static uv_once_t once = UV_ONCE_INIT;
  search s = search_stack();
  *is_pending_or_close = false;
  if (s.call == 0) return s.is_outside ? LT_PHASE_MAIN : LT_PHASE_UNKNOWN;
  uv_once(&once, learn_calls);
  for (int i = 0; i < CALL_COUNT; i++)
    if (calls[i] == s.call) return PHASE_OF_CALL[i];
  *is_pending_or_close = calls[POLL] != 0;
  return LT_PHASE_UNKNOWN;
}
