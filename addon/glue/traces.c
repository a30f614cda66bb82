// For lib/trace/image.js: opens a trace and says what it is.
#include "traces.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "../record/stall.h"
#include "../trace/board_reader.h"
#include "../trace/file.h"

// A handle is an ArrayBuffer that holds the trace. A finalizer would not run until the loop turns.
const lt_trace *lt_to_trace(napi_env env, napi_value handle) {
  void *trace = nullptr;
  if (napi_get_arraybuffer_info(env, handle, &trace, nullptr) != napi_ok) lt_throw_last_error(env);
  return trace;
}

napi_value lt_take_rows(napi_env env, lt_rows *rows) {
  size_t size = rows->count * sizeof(lt_row);
  void *memory;
  napi_value array = nullptr;
  napi_value buffer = rows->failed ? nullptr : lt_buffer(env, rows->items, size, &memory);
  if (buffer != nullptr)
    napi_create_typedarray(env, napi_float64_array, size / sizeof(double), buffer, 0, &array);
  lt_rows_free(rows);
  return array ? array : lt_throw_errno(env, ENOMEM);
}

static uint64_t to_unsigned(double number) {
  return number >= 0x1p63 ? UINT64_MAX : number > 0 ? (uint64_t)number : 0;
}

uint64_t lt_to_time(const lt_trace *trace, double milliseconds) {
  if (milliseconds * 1e6 >= 0x1p62) return UINT64_MAX;
  if (milliseconds <= 0) return 0;
  return trace->header->time_origin + (uint64_t)(milliseconds * 1e6 + 0.5);
}

static napi_value throw_status(napi_env env, lt_trace_status status, const uint8_t *bytes) {
  static const char code[] = "ERR_LOOPTRACE_BAD_FILE";
  if (status == LT_TRACE_NOT_A_TRACE) return lt_throw(env, code, "is not a looptrace file");
  if (status == LT_TRACE_BAD_HEADER) return lt_throw(env, code, "has a cut or damaged header");
  char message[128];
  (void)snprintf(
      message, sizeof message,
      "has format version %u, and this looptrace reads up to version %d: upgrade looptrace",
      (unsigned)((const lt_header *)bytes)->version, LT_FORMAT_VERSION);
  return lt_throw(env, code, message);
}

// readFile(fd, zeroedBuffer)
static napi_value read_file(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  size_t size = 0;
  uint8_t *image = lt_to_memory(env, argv[1], &size);
  int error = lt_file_read((int)lt_to_number(env, argv[0]), image, size);
  return error ? lt_throw_errno(env, error) : nullptr;
}

// openTrace(bytes, from, to, firstIteration, lastIteration)
static napi_value open_trace(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 5);
  size_t size = 0;
  const uint8_t *bytes = lt_to_memory(env, argv[0], &size);
  lt_trace_status status = lt_trace_check_header(bytes, size);
  if (status != LT_TRACE_OK) return throw_status(env, status, bytes);
  void *trace;
  napi_value handle;
  LT_CHECK(env, napi_create_arraybuffer(env, lt_trace_footprint(size), &trace, &handle));
  LT_CHECK(env, napi_set_named_property(env, handle, "bytes", argv[0]));
  lt_trace_open(trace, bytes, size);
  lt_trace_narrow(trace, (lt_window){lt_to_time(trace, lt_to_number(env, argv[1])),
                                     lt_to_time(trace, lt_to_number(env, argv[2])),
                                     to_unsigned(lt_to_number(env, argv[3])),
                                     to_unsigned(lt_to_number(env, argv[4]))});
  return handle;
}

static napi_value stall_object(napi_env env, const lt_trace *trace, const lt_stall *stall) {
  static const char *const keys[] = {"message", "start", "time", "iteration", "stack"};
  char sentence[LT_STALL_SENTENCE_SIZE];
  lt_stall_describe(stall, sentence);
  const napi_value values[] = {
      lt_string(env, sentence, NAPI_AUTO_LENGTH),
      lt_number(env, lt_milliseconds(trace, stall->start)),
      lt_number(env, lt_milliseconds(trace, stall->time)),
      lt_number(env, (double)stall->iteration),
      lt_string(env, stall->stack, strnlen(stall->stack, sizeof stall->stack)),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value stalls_of(napi_env env, const lt_trace *trace) {
  napi_value list;
  LT_CHECK(env, napi_create_array(env, &list));
  uint32_t count = 0;
  for (const lt_stall *stall = trace->header->stalls;
       stall < trace->header->stalls + LT_STALL_SLOTS; stall++)
    if (LT_LOAD(stall->number) != 0)
      LT_CHECK(env, napi_set_element(env, list, count++, stall_object(env, trace, stall)));
  return list;
}

static napi_value entry_object(napi_env env, const lt_entry *entry, const lt_site *sites) {
  static const char *const keys[] = {"count", "amount",  "owner", "sort", "state",      "fn",
                                     "site",  "promise", "label", "path", "promisePath"};
  const napi_value values[] = {
      lt_number(env, LT_LOAD(entry->count)),
      lt_number(env, LT_LOAD(entry->amount)),
      lt_number(env, entry->owner),
      lt_number(env, entry->sort),
      lt_number(env, entry->state),
      lt_site_object(env, &sites[0]),
      lt_site_object(env, &sites[1]),
      lt_site_object(env, &sites[2]),
      lt_string(env, sites[3].name, sites[3].name_length),
      lt_number(env, entry->path),
      lt_number(env, entry->promise_path),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

napi_value lt_entries_of(napi_env env, const lt_board *board) {
  napi_value list;
  LT_CHECK(env, napi_create_array(env, &list));
  lt_site sites[LT_ENTRY_SITES];
  uint32_t count = 0;
  for (const lt_entry *entry = nullptr; board && (entry = lt_board_next(board, entry, sites));)
    if (LT_LOAD(entry->count) > 0)
      LT_CHECK(env, napi_set_element(env, list, count++, entry_object(env, entry, sites)));
  return list;
}

static napi_value ending_of(napi_env env, const lt_board *board) {
  napi_value none = nullptr;
  napi_get_undefined(env, &none);
  if (board == nullptr) return none;
  const lt_ending *ending = &board->ending;
  lt_site site = lt_board_exit_site(board);
  static const char *const keys[] = {"how",   "signal",  "code",    "site",
                                     "error", "message", "omitted", "isBehind"};
  const napi_value values[] = {
      lt_number(env, ending->how),
      lt_number(env, ending->signal),
      ending->has_code ? lt_number(env, ending->code) : none,
      lt_site_object(env, &site),
      lt_string(env, ending->error, strnlen(ending->error, sizeof ending->error)),
      lt_string(env, ending->message, strnlen(ending->message, sizeof ending->message)),
      lt_number(env, (double)LT_LOAD(board->omitted)),
      lt_boolean(env, ending->is_behind),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

static napi_value read_board(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  return trace ? lt_entries_of(env, trace->board) : nullptr;
}

static napi_value describe_trace(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  const char *about = trace->header->about;
  uint64_t start, end;
  lt_trace_extent(trace, &start, &end);
  static const char *const keys[] = {"about",       "detail",       "timeOrigin", "start",
                                     "end",         "dropped",      "damaged",    "missing",
                                     "firstChunk",  "chunks",       "stalls",     "version",
                                     "wasCutShort", "expectsBoard", "ending",     "mailbox"};
  const napi_value values[] = {
      lt_string(env, about,
                trace->header_is_damaged ? 0 : strnlen(about, sizeof trace->header->about)),
      lt_number(env, trace->detail),
      lt_number(env, (double)trace->header->time_origin / 1e6),
      lt_number(env, lt_milliseconds(trace, start)),
      lt_number(env, lt_milliseconds(trace, end)),
      lt_number(env, (double)trace->dropped),
      lt_number(env, trace->damaged_chunks),
      lt_number(env, trace->missing_chunks),
      lt_number(env, trace->first_chunk),
      lt_number(env, lt_trace_end_chunk(trace)),
      stalls_of(env, trace),
      lt_number(env, trace->header->version),
      lt_boolean(env, LT_LOAD(trace->header->end_checksum) == 0 && !trace->header->is_copy),
      lt_boolean(env, trace->header->has_board),
      ending_of(env, trace->board),
      lt_number(env, trace->header->mailbox),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

// hideOwners(trace, flagsByOwner)
static napi_value hide_owners(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  lt_trace *trace = (lt_trace *)lt_to_trace(env, argv[0]);
  size_t count = 0;
  const uint8_t *flags = lt_to_memory(env, argv[1], &count);
  if (trace == nullptr || count == 0) return nullptr;
  void *copy = nullptr;
  napi_value holder = lt_buffer(env, flags, count, &copy);
  if (holder == nullptr) return lt_throw_last_error(env);
  LT_CHECK(env, napi_set_named_property(env, argv[0], "hiddenOwners", holder));
  trace->hidden_owners = copy;
  trace->owner_count = count;
  return nullptr;
}

static napi_value site_of(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  const lt_trace *trace = lt_to_trace(env, argv[0]);
  if (trace == nullptr) return nullptr;
  lt_site site = lt_trace_site(trace, (uint16_t)lt_to_number(env, argv[1]));
  return lt_site_object(env, &site);
}

bool lt_export_traces(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("readFile", read_file),           LT_FUNCTION("openTrace", open_trace),
      LT_FUNCTION("describeTrace", describe_trace), LT_FUNCTION("readBoard", read_board),
      LT_FUNCTION("hideOwners", hide_owners),       LT_FUNCTION("siteOf", site_of),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
