// For lib/recorder.js, lib/marks.js and lib/hooks/internals.js.
#include <errno.h>
#include <stdio.h>

#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "glue.h"

static const char UNSUPPORTED[] = "ERR_LOOPTRACE_UNSUPPORTED";

// Throws and returns false if a function is missing.
static bool load_v8(napi_env env) {
  const char *missing = lt_v8_load();
  if (missing == nullptr) return true;
  char message[256];
  (void)snprintf(message, sizeof message, "it does not export the V8 function %s", missing);
  lt_throw(env, UNSUPPORTED, message);
  return false;
}

// For a throwaway process: on a V8 that differs, this may well crash.
static napi_value try_microtask_queue(napi_env env, napi_callback_info) {
  lt_platform_forgo_core_file();
  if (!load_v8(env) || lt_v8_queue_is_as_expected(v8.current_isolate())) return nullptr;
  return lt_throw(env, UNSUPPORTED,
                  "its V8 lays out the microtask queue in a way that is not known");
}

// tryStackLimit(loan), for the same process: the room left while the limit is that much lower.
static napi_value try_stack_limit(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  v8_isolate *isolate = v8.current_isolate();
  uintptr_t limit = lt_v8_stack_limit(isolate);
  v8.set_stack_limit(isolate, limit - (uintptr_t)lt_to_number(env, argv[0]));
  intptr_t room = (intptr_t)(LT_FRAME() - lt_v8_stack_limit(isolate));
  v8.set_stack_limit(isolate, limit);
  return lt_number(env, (double)room);
}

// prepare(twin, twin, sibling, boundSibling)
static napi_value prepare(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 4);
  if (!load_v8(env)) return nullptr;
  lt_tracer *tracer = lt_this_tracer ? lt_this_tracer : lt_tracer_new(env);
  if (tracer == nullptr) return lt_throw_errno(env, ENOMEM);
  if (!lt_heap_learn_functions(&tracer->heap, env, argv, argv[2], argv[3]))
    return lt_throw(env, UNSUPPORTED, "its V8 lays out functions in a way that is not known");
  if (!lt_v8_learn_calls(&tracer->calls.in_v8, tracer->isolate, argv[2]))
    return lt_throw(env, UNSUPPORTED, "its V8 nests calls in a way that is not known");
  return nullptr;
}

static napi_value closure_of(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_heap_closure_of(&lt_this_tracer->heap, env, argv[0]);
}

static napi_value property(napi_env env, napi_value object, const char *key) {
  napi_value value = nullptr;
  napi_get_named_property(env, object, key, &value);
  return value;
}

static void *memory_at(napi_env env, napi_value object, const char *key) {
  return lt_to_memory(env, property(env, object, key), nullptr);
}

// connect(links): see Links in lib/runtime/addon.d.ts.
static napi_value connect_to_node(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  napi_value links = argv[0];
  LT_CHECK(env, napi_create_reference(env, links, 1, &tracer->links));
  tracer->journal.slots = memory_at(env, links, "slots");
  lt_microtasks_connect(tracer, memory_at(env, links, "markers"));
  tracer->thread_id = (uint32_t)lt_to_number(env, property(env, links, "threadId"));
  tracer->node = (lt_node_state){
      .stacked_scopes = memory_at(env, links, "stackedScopes"),
      .lazy_scopes = memory_at(env, links, "lazyScopes"),
      .init_hooks = memory_at(env, links, "initHooks"),
      .before_hooks = memory_at(env, links, "beforeHooks"),
      .async_id = memory_at(env, links, "asyncId"),
      .last_async_id = memory_at(env, links, "lastAsyncId"),
      .has_tick = memory_at(env, links, "hasTick"),
      .has_rejection = memory_at(env, links, "hasRejection"),
      .loop_start = memory_at(env, links, "loopStart"),
      .loop_exit = memory_at(env, links, "loopExit"),
      .timers = memory_at(env, links, "timers"),
      .immediates = memory_at(env, links, "immediates"),
      .has_exit_code = memory_at(env, links, "hasExitCode"),
      .exit_code = memory_at(env, links, "exitCode"),
  };
  if (!lt_names_init(tracer, property(env, links, "locate"), property(env, links, "ownFolder"),
                     property(env, links, "projectFolder")))
    return lt_throw_errno(env, ENOMEM);
  return nullptr;
}

// openRing(options): see lib/runtime/addon.d.ts.
static napi_value open_ring(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char path[4096], about[sizeof((lt_header *)nullptr)->about];
  size_t path_length = lt_names_text(env, property(env, argv[0], "path"), path, sizeof path);
  if (path_length + 4 >= sizeof path) return lt_throw_errno(env, ENAMETOOLONG);
  lt_names_text(env, property(env, argv[0], "about"), about, sizeof about);
  lt_ring_options options = {
      .size = (size_t)lt_to_number(env, property(env, argv[0], "size")),
      .detail = (lt_detail)lt_to_number(env, property(env, argv[0], "detail")),
      .path = path_length > 0 ? path : nullptr,
      .about = about,
      .time_origin = (uint64_t)lt_to_number(env, property(env, argv[0], "timeOrigin")),
      .wants_console = lt_to_boolean(env, property(env, argv[0], "wantsConsole")),
      .has_mailbox = lt_to_boolean(env, property(env, argv[0], "hasMailbox")),
  };
  lt_ring *ring;
  int error = lt_ring_open(&ring, &options);
  if (error != 0) return lt_throw_errno(env, error);
  ring->stall_ms = (uint32_t)lt_to_number(env, property(env, argv[0], "stall"));
  ring->wants_samples = lt_to_boolean(env, property(env, argv[0], "wantsSamples"));
  error = lt_tracer_add_ring(lt_this_tracer, ring);
  if (error != 0) return lt_throw_errno(env, error);

  napi_value handle;
  // A bare number. Node leaks an external that is alive when its thread ends, and may wake the loop
  // when it collects a wrapped object.
  LT_CHECK(env, napi_create_bigint_uint64(env, (uintptr_t)ring, &handle));
  return handle;
}

lt_ring *lt_to_ring(napi_env env, napi_value handle) {
  uint64_t address = 0;
  napi_get_value_bigint_uint64(env, handle, &address, &(bool){false});
  return (lt_ring *)(uintptr_t)address;
}

// copyRing(ring, how, owner). The board has that owner's things, or with -1 everyone's.
static napi_value copy_ring(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 3);
  lt_tracer *tracer = lt_this_tracer;
  const lt_ring *ring = lt_to_ring(env, argv[0]);
  lt_board_view view = {&tracer->journal.tally, (lt_how)lt_to_number(env, argv[1]),
                        (int64_t)lt_to_number(env, argv[2]), ring->wants_console};
  size_t size, board_size = lt_board_copy_size(&view);
  void *bytes;
  napi_value image;
  // Making the buffer may collect garbage, and the record of that may begin a chunk.
  do {
    size = lt_ring_image_size(ring);
    LT_CHECK(env, napi_create_buffer(env, size + board_size, &bytes, &image));
  } while (size != lt_ring_image_size(ring));
  lt_watchdog_lock(tracer);
  lt_watchdog_review(tracer);
  lt_tracer_note_progress(tracer, lt_clock_read(&tracer->journal.clock));
  lt_ring_copy_image(ring, bytes);
  lt_watchdog_unlock(tracer);
  lt_board_copy((lt_board *)((uint8_t *)bytes + size), &view);
  return image;
}

static napi_value close_ring(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer_remove_ring(lt_this_tracer, lt_to_ring(env, argv[0]), LT_ENDING_STOPPED);
  return nullptr;
}

// takeTotals(ring, numbers), in the order in which lib/metrics.js names them.
static napi_value take_totals(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  lt_tracer *tracer = lt_this_tracer;
  lt_journal *journal = &tracer->journal;
  lt_ring *ring = lt_to_ring(env, argv[0]);
  double *out = lt_to_memory(env, argv[1], nullptr);
  lt_journal_share_longest_turn(journal);
  *out++ = (double)ring->longest_turn;
  ring->longest_turn = 0;
  *out++ = (double)lt_phases_loop_count(tracer);
  *out++ = (double)uv_metrics_idle_time(tracer->loop);
  *out++ = (double)journal->totals.callbacks;
  *out++ = (double)lt_journal_slot(journal, LT_SLOT_TICKS_RUN);
  *out++ = (double)lt_microtasks_run(tracer);
  for (int phase = 0; phase < LT_PHASE_COUNT; phase++)
    out[phase] = (double)journal->totals.in_phase[phase];
  lt_calls_settle(tracer);
  lt_journal_read_clock(journal);
  // One that is unknown may yet get its name, and its time with that.
  if (journal->phase != LT_PHASE_UNKNOWN)
    out[journal->phase] += (double)(journal->now - journal->spans[0].start);
  return nullptr;
}

static napi_value heap_limit(napi_env env, napi_callback_info) {
  return lt_number(env, (double)lt_gc_heap(lt_this_tracer).limit);
}

static napi_value set_detail(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer_set_detail(lt_this_tracer, (lt_detail)lt_to_number(env, argv[0]));
  return nullptr;
}

LT_HOT static napi_value mark_with(napi_env env, napi_callback_info info, uint8_t flags) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  // Room for one character more shows whether the label goes on.
  char label[LT_MAX_LABEL + 5];
  lt_mark mark = {.text = label, .flags = flags};
  LT_CHECK(env, napi_get_value_string_utf8(env, argv[0], label, sizeof label, &mark.length));
  if (!tracer->is_recording) return nullptr;
  if (mark.length > LT_MAX_LABEL) {
    mark.flags |= LT_FLAG_CUT;
    for (mark.length = LT_MAX_LABEL; (label[mark.length] & 0xc0) == 0x80;) mark.length--;
  }
  lt_calls_settle(tracer);
  if (lt_microtasks_run_unseen(tracer)) mark.flags |= LT_FLAG_PRIVATE_QUEUE;
  if (tracer->detail == LT_DETAIL_STACKS) lt_scopes_locate_mark(tracer, &mark);
  lt_journal_read_clock(&tracer->journal);
  lt_journal_mark(&tracer->journal, &mark);
  return nullptr;
}

static napi_value mark(napi_env env, napi_callback_info info) {
  return mark_with(env, info, 0);
}

static napi_value mark_console_line(napi_env env, napi_callback_info info) {
  return mark_with(env, info, LT_FLAG_CONSOLE);
}

static napi_value is_in_unseen_microtask(napi_env env, napi_callback_info) {
  return lt_boolean(env, lt_microtasks_run_unseen(lt_this_tracer));
}

bool lt_export_recording(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("tryMicrotaskQueue", try_microtask_queue),
      LT_FUNCTION("tryStackLimit", try_stack_limit),
      LT_FUNCTION("prepare", prepare),
      LT_FUNCTION("closureOf", closure_of),
      LT_FUNCTION("connect", connect_to_node),
      LT_FUNCTION("openRing", open_ring),
      LT_FUNCTION("copyRing", copy_ring),
      LT_FUNCTION("closeRing", close_ring),
      LT_FUNCTION("takeTotals", take_totals),
      LT_FUNCTION("heapLimit", heap_limit),
      LT_FUNCTION("setDetail", set_detail),
      LT_FUNCTION("mark", mark),
      LT_FUNCTION("markConsoleLine", mark_console_line),
      LT_FUNCTION("isInUnseenMicrotask", is_in_unseen_microtask),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
