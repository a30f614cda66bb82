// For lib/files/rings.js, lib/preload/ and lib/runtime/: what threads and processes share. None of
// it makes a private call, so it is safe on any Node.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../probes/names.h"
#include "../record/ended.h"
#include "../record/hash.h"
#include "../record/notice.h"
#include "glue.h"

enum { TOPICS = 3, LONGEST_TEXT = 16384 };

static napi_value is_live(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char path[4096];
  lt_names_text(env, argv[0], path, sizeof path);
  return lt_boolean(env, lt_platform_file_is_live(path));
}

static napi_value end_of_ring(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char path[4096];
  lt_end end;
  lt_names_text(env, argv[0], path, sizeof path);
  if (!lt_end_of_ring_file(path, &end)) return nullptr;
  static const char *const keys[] = {"time", "wasAbrupt"};
  const napi_value values[] = {lt_number(env, end.time), lt_boolean(env, end.was_abrupt)};
  return lt_object(env, LT_COUNT(keys), keys, values);
}

// noteSignal(path, number)
static napi_value note_signal(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  char path[4096];
  lt_names_text(env, argv[0], path, sizeof path);
  lt_note_signal_in_ring_file(path, (uint8_t)lt_to_number(env, argv[1]));
  return nullptr;
}

// tryLock(fd) is false while another process has the file locked. Closing it gives up the lock.
static napi_value try_lock(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_boolean(env, lt_platform_try_lock((int)lt_to_number(env, argv[0])));
}

static napi_value renew_guard(napi_env, napi_callback_info) {
  lt_guard_renew();
  return nullptr;
}

static napi_value redirect_notices(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char path[4096];
  lt_names_text(env, argv[0], path, sizeof path);
  lt_notice_redirect(path);
  return nullptr;
}

// firstInProcess(topic, text): the first text that any thread gave on a topic. An empty one only
// asks.
static napi_value first_in_process(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  static char *_Atomic texts[TOPICS];
  char *_Atomic *topic = &texts[(size_t)lt_to_number(env, argv[0]) % TOPICS];
  char text[LONGEST_TEXT];
  if (lt_names_text(env, argv[1], text, sizeof text) > 0) {
    char *none = nullptr, *own = strdup(text);
    if (own == nullptr) return lt_throw_errno(env, ENOMEM);
    if (!atomic_compare_exchange_strong(topic, &none, own)) free(own);
  }
  const char *first = atomic_load(topic);
  return lt_string(env, first ? first : "", NAPI_AUTO_LENGTH);
}

// Node's own hashes would load OpenSSL's bindings into the program.
static napi_value hash(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char text[LONGEST_TEXT], digits[17];
  size_t length = lt_names_text(env, argv[0], text, sizeof text);
  (void)snprintf(digits, sizeof digits, "%016" PRIx64, lt_hash_bytes(0, text, length));
  return lt_string(env, digits, NAPI_AUTO_LENGTH);
}

static napi_value is_locked(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_boolean(env, lt_platform_is_locked((int)lt_to_number(env, argv[0])));
}

bool lt_export_process(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("isLive", is_live),
      LT_FUNCTION("endOfRing", end_of_ring),
      LT_FUNCTION("noteSignal", note_signal),
      LT_FUNCTION("isLocked", is_locked),
      LT_FUNCTION("tryLock", try_lock),
      LT_FUNCTION("renewGuard", renew_guard),
      LT_FUNCTION("redirectNotices", redirect_notices),
      LT_FUNCTION("firstInProcess", first_in_process),
      LT_FUNCTION("hash", hash),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
