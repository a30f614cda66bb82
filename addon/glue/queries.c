// For lib/trace/: queries over an open trace.
#include "../trace/decode.h"
#include "../trace/diff.h"
#include "../trace/fold.h"
#include "../trace/pool_waits.h"
#include "../trace/suspects.h"
#include "traces.h"

enum { MAX_PINS = 64 };

// rowsOfChunk(trace, chunk, typeMask)
static napi_value rows_of_chunk(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 3);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_rows rows = {};
  lt_rows_of_chunk(&rows, trace, (uint32_t)lt_to_number(env, argv[1]),
                   (uint32_t)lt_to_number(env, argv[2]));
  return lt_take_rows(env, &rows);
}

static napi_value chunk_of(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  return trace ? lt_number(env, lt_trace_chunk_of(trace, (uint64_t)lt_to_number(env, argv[1])))
               : nullptr;
}

// lastMark(trace, labelBytes)
static napi_value last_mark(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  size_t length = 0;
  const char *label = lt_to_memory(env, argv[1], &length);
  lt_rows rows = {};
  lt_rows_of_last_mark(&rows, trace, label ? label : "", length);
  return lt_take_rows(env, &rows);
}

// fold(trace, limit, showsAll, owner, pins)
static napi_value fold(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 5);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  uint64_t pins[MAX_PINS];
  double limit = lt_to_number(env, argv[1]);
  lt_fold_options options = {
      .limit = limit < 0x1p48 ? (size_t)limit : SIZE_MAX,
      .shows_all = lt_to_boolean(env, argv[2]),
      .owner = (int64_t)lt_to_number(env, argv[3]),
      .pins = pins,
  };
  const double *times = lt_to_memory(env, argv[4], &options.pin_count);
  if (options.pin_count > MAX_PINS) options.pin_count = MAX_PINS;
  for (size_t i = 0; i < options.pin_count; i++) pins[i] = lt_to_time(trace, times[i]);
  lt_rows rows = {};
  lt_fold(&rows, trace, &options);
  return lt_take_rows(env, &rows);
}

static napi_value rows_from(napi_env env, napi_callback_info info,
                            void (*find)(lt_rows *, const lt_trace *)) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_rows rows = {};
  find(&rows, trace);
  return lt_take_rows(env, &rows);
}

static napi_value suspects(napi_env env, napi_callback_info info) {
  return rows_from(env, info, lt_suspects);
}

static napi_value pool_waits(napi_env env, napi_callback_info info) {
  return rows_from(env, info, lt_pool_waits);
}

// Whether anything in it ran a function of the user's, or was asked for by a line of theirs.
static napi_value has_users_site(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_decode(trace, &(lt_sink){});
  for (uint32_t id = 1; id < LT_MAX_SITES; id++)
    if (lt_trace_origin(trace, (uint16_t)id) == LT_ORIGIN_USER) return lt_boolean(env, true);
  return lt_boolean(env, false);
}

static napi_value diff(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  const lt_trace *traces[2] = {lt_to_trace(env, argv[0]), lt_to_trace(env, argv[1])};
  if (traces[0] == nullptr || traces[1] == nullptr) return nullptr;
  lt_rows rows[2] = {{}, {}};
  lt_diff(rows, traces);
  static const char *const keys[] = {"a", "b"};
  const napi_value values[] = {lt_take_rows(env, &rows[0]), lt_take_rows(env, &rows[1])};
  return lt_object(env, LT_COUNT(keys), keys, values);
}

bool lt_export_queries(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("rowsOfChunk", rows_of_chunk),   LT_FUNCTION("chunkOf", chunk_of),
      LT_FUNCTION("lastMark", last_mark),          LT_FUNCTION("fold", fold),
      LT_FUNCTION("suspects", suspects),           LT_FUNCTION("diff", diff),
      LT_FUNCTION("hasUsersSite", has_users_site), LT_FUNCTION("poolWaits", pool_waits),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
