// For lib/report/: the summary, the exports and the data of the HTML page.
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "../trace/jsonl.h"
#include "../trace/lanes.h"
#include "../trace/overview.h"
#include "../trace/perfetto.h"
#include "../trace/summary.h"
#include "traces.h"

static napi_value milliseconds(napi_env env, uint64_t nanoseconds) {
  return lt_number(env, (double)nanoseconds / 1e6);
}

static napi_value buffer_of(napi_env env, const void *bytes, size_t size) {
  napi_value buffer;
  return napi_create_buffer_copy(env, size, bytes, nullptr, &buffer) == napi_ok ? buffer : nullptr;
}

static napi_value timing_object(napi_env env, const lt_timing *timing) {
  static const char *const keys[] = {"count", "time", "p50", "p99", "max", "tasks", "empty"};
  const napi_value values[] = {
      lt_number(env, (double)timing->count), milliseconds(env, timing->time),
      milliseconds(env, timing->p50),        milliseconds(env, timing->p99),
      milliseconds(env, timing->max),        lt_number(env, (double)timing->tasks),
      lt_number(env, (double)timing->empty),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value summarize(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_summary summary;
  if (!lt_summarize(&summary, trace)) return lt_throw_errno(env, ENOMEM);

  static const char *const names[] = {LT_PHASES(LT_NAME) LT_TIMED(LT_NAME)};
  napi_value timings[LT_TIMED_COUNT];
  for (size_t i = 0; i < LT_TIMED_COUNT; i++) timings[i] = timing_object(env, &summary.timings[i]);
  static const char *const keys[] = {"iterations", "timings", "callbacks", "drains"};
  const napi_value values[] = {
      lt_number(env, (double)summary.iterations),
      lt_object(env, LT_TIMED_COUNT, names, timings),
      lt_take_rows(env, &summary.longest_callbacks),
      lt_take_rows(env, &summary.longest_drains),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

typedef struct {
  napi_env env;
  napi_value write;
  void *piece; // one buffer for all pieces, so that they make no garbage
  size_t piece_size;
} js_writer;

static bool call_writer(void *context, const char *text, size_t length, double progress) {
  js_writer *writer = context;
  napi_env env = writer->env;
  napi_handle_scope scope;
  if (napi_open_handle_scope(env, &scope) != napi_ok) return false;
  bool is_written = true;
  for (size_t size; length > 0 && is_written; text += size, length -= size) {
    size = length < writer->piece_size ? length : writer->piece_size;
    memcpy(writer->piece, text, size);
    napi_value argv[] = {lt_number(env, (double)size), lt_number(env, progress)};
    is_written = napi_call_function(env, writer->write, writer->write, 2, argv, nullptr) == napi_ok;
  }
  napi_close_handle_scope(env, scope);
  return is_written;
}

// exportPerfetto(trace, pid, track, offset, folder, piece, write)
static napi_value export_perfetto(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 7);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  js_writer writer = {.env = env, .write = argv[6]};
  writer.piece = lt_to_memory(env, argv[5], &writer.piece_size);
  lt_perfetto_options options = {.write = call_writer, .context = &writer};
  int64_t offset;
  LT_CHECK(env, napi_get_value_uint32(env, argv[1], &options.pid));
  LT_CHECK(env, napi_get_value_uint32(env, argv[2], &options.track));
  LT_CHECK(env, napi_get_value_int64(env, argv[3], &offset));
  options.offset = (uint64_t)offset;
  options.folder = lt_to_memory(env, argv[4], &options.folder_length);
  return lt_perfetto(trace, &options) ? nullptr : lt_throw_errno(env, ENOMEM);
}

// exportJsonLines(trace, extra, piece, write)
static napi_value export_json_lines(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 4);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  js_writer writer = {.env = env, .write = argv[3]};
  writer.piece = lt_to_memory(env, argv[2], &writer.piece_size);
  size_t length = 0;
  const char *extra = lt_to_memory(env, argv[1], &length);
  return lt_jsonl(trace, extra, length, call_writer, &writer) ? nullptr
                                                              : lt_throw_errno(env, ENOMEM);
}

static napi_value overview(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  size_t size = LT_OVERVIEW_SLOTS * sizeof(lt_load);
  void *slots;
  napi_value buffer, array;
  LT_CHECK(env, napi_create_arraybuffer(env, size, &slots, &buffer));
  uint64_t start, end;
  lt_trace_shown_extent(trace, &start, &end);
  lt_overview(slots, trace, start, end);
  LT_CHECK(env, napi_create_typedarray(env, napi_float64_array, size / sizeof(double), buffer, 0,
                                       &array));
  static const char *const keys[] = {"loads", "start", "end"};
  const napi_value values[] = {
      array,
      lt_number(env, lt_milliseconds(trace, start)),
      lt_number(env, lt_milliseconds(trace, end)),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value timers_array(napi_env env, const lt_trace *trace, const lt_work_table *timers) {
  static const char *const keys[] = {"ticket", "cause", "queuedAt"};
  napi_value array;
  LT_CHECK(env, napi_create_array(env, &array));
  uint32_t count = 0;
  for (size_t slot = 0; slot < timers->capacity; slot++) {
    const lt_work *timer = &timers->slots[slot];
    if (timer->ticket == 0) continue;
    const napi_value values[] = {
        lt_number(env, (double)timer->ticket),
        lt_number(env, (double)timer->cause),
        lt_number(env, lt_milliseconds(trace, timer->queued_at)),
    };
    LT_CHECK(env,
             napi_set_element(env, array, count++, lt_object(env, LT_COUNT(keys), keys, values)));
  }
  return array;
}

static napi_value table_object(napi_env env, lt_lane lane, const lt_table *table) {
  static const char *const lanes[] = {LT_LANES(LT_NAME)};
  static const char *const fields[] = {LT_FIELDS(LT_NAME)};
  napi_value columns[LT_FIELD_TOTAL];
  for (size_t field = 0; field < LT_FIELD_TOTAL; field++) {
    const lt_bytes *bytes = &table->columns[field].bytes;
    columns[field] = buffer_of(env, bytes->size ? (const void *)bytes->data : "", bytes->size);
  }
  static const char *const keys[] = {"lane", "rows", "columns"};
  const napi_value values[] = {
      lt_string(env, lanes[lane], NAPI_AUTO_LENGTH),
      lt_number(env, (double)table->rows),
      lt_object(env, LT_FIELD_TOTAL, fields, columns),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value lanes_object(napi_env env, const lt_trace *trace, const lt_lanes *lanes) {
  napi_value tables, sites;
  LT_CHECK(env, napi_create_array(env, &tables));
  uint32_t count = 0;
  for (lt_lane lane = 0; lane < LT_LANE_TOTAL; lane++)
    for (size_t level = 0; level < LT_MAX_DEPTH; level++) {
      const lt_table *table = &lanes->tables[lane][level];
      if (level == 0 || table->rows > 0)
        LT_CHECK(env, napi_set_element(env, tables, count++, table_object(env, lane, table)));
    }
  LT_CHECK(env, napi_create_array(env, &sites));
  count = 0;
  for (uint32_t id = 1; id < LT_MAX_SITES; id++)
    if (lanes->uses_site[id])
      LT_CHECK(env, napi_set_element(env, sites, count++, lt_number(env, id)));

  static const char *const keys[] = {"unit", "base", "since", "tables", "sites", "timers"};
  const napi_value values[] = {
      milliseconds(env, 1 << LT_TIME_SHIFT),
      lt_number(env, lt_milliseconds(trace, lanes->base)),
      lt_number(env, lanes->since ? lt_milliseconds(trace, lanes->since) : 0),
      tables,
      sites,
      timers_array(env, trace, &lanes->timers),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value window_size(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  return trace ? lt_number(env, (double)lt_window_size(trace)) : nullptr;
}

// packLanes(trace, maxSize)
static napi_value pack_lanes(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_lanes *lanes = lt_lanes_pack(trace, (size_t)lt_to_number(env, argv[1]));
  if (lanes == nullptr) return lt_throw_errno(env, ENOMEM);
  napi_value object = lanes_object(env, trace, lanes);
  lt_lanes_free(lanes);
  return object;
}

// writeAll(fd, bytes). Unlike fs.writeSync it waits for a full pipe that is set not to block.
static napi_value write_all(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  struct pollfd file = {.fd = (int)lt_to_number(env, argv[0]), .events = POLLOUT};
  size_t size = 0;
  const char *bytes = lt_to_memory(env, argv[1], &size);
  for (size_t done = 0; done < size;) {
    ssize_t count = write(file.fd, bytes + done, size - done);
    if (count >= 0)
      done += (size_t)count;
    else if (errno == EAGAIN)
      (void)poll(&file, 1, -1);
    else if (errno != EINTR)
      return lt_throw_errno(env, errno);
  }
  return nullptr;
}

bool lt_export_outputs(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("summarize", summarize),
      LT_FUNCTION("exportPerfetto", export_perfetto),
      LT_FUNCTION("exportJsonLines", export_json_lines),
      LT_FUNCTION("overview", overview),
      LT_FUNCTION("packLanes", pack_lanes),
      LT_FUNCTION("windowSize", window_size),
      LT_FUNCTION("writeAll", write_all),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
