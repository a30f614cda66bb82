// The engine's entry point. lib/explore/types.d.ts describes these functions.
#include <stdlib.h>
#include <unistd.h>

#include "engine.h"

enum { MAX_ARGUMENTS = 5, MAX_TEXT = 4096 };

thread_local lt_engine *lt_this_engine;

typedef struct {
  napi_env env;
  napi_value at[MAX_ARGUMENTS];
} arguments;

static arguments arguments_of(napi_env env, napi_callback_info info) {
  arguments args = {.env = env};
  napi_get_cb_info(env, info, &(size_t){MAX_ARGUMENTS}, args.at, nullptr, nullptr);
  return args;
}

static double to_number(napi_env env, napi_value value) {
  double number = 0;
  napi_get_value_double(env, value, &number);
  return number;
}

static lt_ns to_ns(double milliseconds) {
  return milliseconds > 1e12 ? LT_NEVER : (lt_ns)(milliseconds * 1e3 + 0.5) * LT_US;
}

static double number_at(const arguments *args, int index) {
  return to_number(args->env, args->at[index]);
}

static uint32_t id_at(const arguments *args, int index) {
  return (uint32_t)number_at(args, index);
}

static const char *text_at(const arguments *args, int index, char *text, size_t size) {
  if (napi_get_value_string_utf8(args->env, args->at[index], text, size, nullptr) != napi_ok)
    text[0] = '\0';
  return text;
}

static void *memory_at(const arguments *args, int index) {
  void *memory = nullptr;
  napi_get_typedarray_info(args->env, args->at[index], nullptr, nullptr, &memory, nullptr, nullptr);
  return memory;
}

static double setting(const arguments *args, const char *name) {
  napi_value value = nullptr;
  napi_get_named_property(args->env, args->at[0], name, &value);
  return to_number(args->env, value);
}

static napi_value result(napi_env env, double number) {
  napi_value value = nullptr;
  napi_create_double(env, number, &value);
  return value;
}

static void on_exit_of_process() {
  lt_engine *engine = lt_this_engine;
  if (engine == nullptr) return;
  lt_this_engine = nullptr;
  lt_pool_finish(engine);
  lt_log_note(engine, "end", engine->clock.now - engine->log.origin);
}

static void on_closed(uv_handle_t *usher) {
  lt_engine *engine = usher->data;
  napi_remove_async_cleanup_hook(engine->cleanup);
  close(engine->poll.usher_fd);
  free(engine->poll.late_timers.at);
  lt_plan_free(&engine->plan);
  free(engine);
}

static void on_cleanup(napi_async_cleanup_hook_handle, void *data) {
  lt_engine *engine = data;
  on_exit_of_process();
  lt_pool_deliver(engine);
  lt_sources_free(engine);
  lt_log_close(engine);
  lt_clock_stop(&engine->clock);
  napi_delete_reference(engine->env, engine->cells);
  uv_close((uv_handle_t *)&engine->poll.usher, on_closed);
}

static const char *obstacle;

static void intercept() {
  lt_sources_intercept();
  lt_waits_intercept();
  if (!lt_pool_intercept())
    obstacle = "the thread pool's queue cannot be reached";
  else if (!lt_poll_intercept())
    obstacle = "the loop's wait for events cannot be reached";
  else if (!lt_clock_intercept() || atexit(on_exit_of_process) != 0)
    obstacle = "the clock cannot be reached";
}

// libuv must read the engine's clock, or no delay would mean anything.
static bool is_clock_ours(lt_engine *engine) {
  const lt_ns leap = 1000 * LT_SECOND;
  lt_virtual_clock clock = engine->clock;
  engine->clock.now += leap;
  bool is_ours = (lt_ns)uv_hrtime() >= clock.now + leap;
  engine->clock = clock;
  return is_ours;
}

static void configure(lt_engine *engine, const arguments *args) {
  lt_clock_start(&engine->clock, to_ns(setting(args, "grain")), memory_at(args, 3));
  engine->clock.counts_every_wait = setting(args, "countsEveryWait") != 0;
  engine->log.cells = memory_at(args, 2);
  engine->log.origin = engine->clock.now;
  engine->log.real_origin = (lt_ns)(setting(args, "timeOrigin"));
  engine->plan = (lt_plan){
      .seed = (uint64_t)setting(args, "seed"),
      .chance = setting(args, "chance"),
      .stall_chance = setting(args, "stallChance"),
      .shortest = to_ns(setting(args, "shortest")),
      .longest = to_ns(setting(args, "longest")),
      .allowance = to_ns(setting(args, "allowance")),
      .began = lt_real_time(),
  };
  engine->poll.may_skip = setting(args, "skipsDelays") != 0;
  engine->poll.idle_left = to_ns(setting(args, "skipsIdle"));
  engine->poll.skips_idle = engine->poll.idle_left > 0;
}

static napi_value start(napi_env env, napi_callback_info info) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, intercept);
  if (obstacle != nullptr) return napi_throw_error(env, nullptr, obstacle), nullptr;

  arguments args = arguments_of(env, info);
  char path[MAX_TEXT];
  lt_engine *engine = lt_allocate(1, sizeof *engine);
  engine->env = env;
  pthread_mutex_init(&engine->pool.lock, nullptr);
  configure(engine, &args);
  engine->log.file = fopen(text_at(&args, 1, path, sizeof path), "ae");
  if (engine->log.file == nullptr || napi_get_uv_event_loop(env, &engine->loop) != napi_ok ||
      !lt_plan_share_total(&engine->plan, text_at(&args, 4, path, sizeof path)) ||
      !lt_poll_start(engine)) {
    lt_clock_stop(&engine->clock);
    free(engine);
    return napi_throw_error(env, nullptr, "the files of its run cannot be opened"), nullptr;
  }
  napi_create_reference(env, args.at[2], 1, &engine->cells);
  napi_add_async_cleanup_hook(env, on_cleanup, engine, &engine->cleanup);
  lt_this_engine = engine;
  if (is_clock_ours(engine)) return nullptr;
  lt_this_engine = nullptr;
  return napi_throw_error(env, nullptr, "libuv reads another clock"), nullptr;
}

// JavaScript can still run after the engine has gone.
#define WITH_ENGINE(name)                                                                          \
  static double name##_in(lt_engine *engine, const arguments *args);                               \
  static napi_value name(napi_env env, napi_callback_info info) {                                  \
    arguments args = arguments_of(env, info);                                                      \
    return result(env, lt_this_engine ? name##_in(lt_this_engine, &args) : 0);                     \
  }                                                                                                \
  static double name##_in(lt_engine *engine, [[maybe_unused]] const arguments *args)

WITH_ENGINE(decide) {
  char what[LT_MAX_WHAT], site[MAX_TEXT];
  uint64_t key = lt_log_key(text_at(args, 1, what, sizeof what),
                            text_at(args, 2, site, sizeof site), (int64_t)number_at(args, 3));
  lt_plan_add(&engine->plan, id_at(args, 0), key, to_ns(number_at(args, 4)));
  return 0;
}

WITH_ENGINE(site) {
  char text[MAX_TEXT], details[MAX_TEXT];
  return lt_log_site(engine, text_at(args, 0, text, sizeof text),
                     text_at(args, 1, details, sizeof details), id_at(args, 2));
}

WITH_ENGINE(item) {
  char what[LT_MAX_WHAT];
  return lt_log_item(engine, text_at(args, 0, what, sizeof what), id_at(args, 1),
                     number_at(args, 2));
}

WITH_ENGINE(expect) {
  text_at(args, 0, engine->pool.expected.what, sizeof engine->pool.expected.what);
  return engine->pool.expected.site = id_at(args, 1);
}

WITH_ENGINE(source) {
  lt_sources_add(engine, args->at[0], id_at(args, 1), id_at(args, 2));
  return 0;
}

WITH_ENGINE(timer) {
  lt_ns delay = to_ns(number_at(args, 1));
  lt_ns due = delay == LT_NEVER ? LT_NEVER : (lt_ns)uv_now(engine->loop) * LT_MS + delay;
  lt_poll_set_timer(engine, id_at(args, 0), due);
  return 0;
}

WITH_ENGINE(stall) {
  lt_poll_stall(engine, id_at(args, 0), id_at(args, 1));
  return 0;
}

WITH_ENGINE(run) {
  lt_log_run(engine, id_at(args, 0));
  return 0;
}

WITH_ENGINE(stopClock) {
  lt_clock_now(&engine->clock);
  return 0;
}

WITH_ENGINE(resumeClock) {
  lt_clock_resume(&engine->clock, 0);
  return 0;
}

WITH_ENGINE(beginWait) {
  lt_clock_begin_wait(&engine->clock);
  return 0;
}

WITH_ENGINE(endWait) {
  lt_clock_end_wait(&engine->clock);
  return 0;
}

WITH_ENGINE(note) {
  char text[LT_MAX_WHAT];
  lt_log_note(engine, text_at(args, 0, text, sizeof text), (lt_ns)number_at(args, 1));
  return 0;
}

WITH_ENGINE(delayed) {
  return (double)*engine->plan.total / LT_MS;
}

NAPI_MODULE_INIT() {
#define EXPORT(name)                                                                               \
  {                                                                                                \
    #name, nullptr, name, nullptr, nullptr, nullptr, napi_enumerable, nullptr                      \
  }
  const napi_property_descriptor functions[] = {
      EXPORT(start),   EXPORT(decide),    EXPORT(site),        EXPORT(item),      EXPORT(expect),
      EXPORT(source),  EXPORT(timer),     EXPORT(stall),       EXPORT(run),       EXPORT(note),
      EXPORT(delayed), EXPORT(stopClock), EXPORT(resumeClock), EXPORT(beginWait), EXPORT(endWait),
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
