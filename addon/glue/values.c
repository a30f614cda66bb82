#include <string.h>
#include <uv.h>

#include "glue.h"

napi_value lt_throw(napi_env env, const char *code, const char *message) {
  bool is_pending = false;
  napi_is_exception_pending(env, &is_pending);
  if (!is_pending) napi_throw_error(env, code, message);
  return nullptr;
}

LT_APART napi_value lt_throw_last_error(napi_env env) {
  const napi_extended_error_info *error = nullptr;
  napi_get_last_error_info(env, &error);
  return lt_throw(env, nullptr,
                  error && error->error_message ? error->error_message : "N-API failed");
}

napi_value lt_throw_errno(napi_env env, int error) {
  char name[32], message[128];
  error = uv_translate_sys_error(error);
  return lt_throw(env, uv_err_name_r(error, name, sizeof name),
                  uv_strerror_r(error, message, sizeof message));
}

napi_value lt_number(napi_env env, double number) {
  napi_value value;
  return napi_create_double(env, number, &value) == napi_ok ? value : nullptr;
}

napi_value lt_boolean(napi_env env, bool truth) {
  napi_value value;
  return napi_get_boolean(env, truth, &value) == napi_ok ? value : nullptr;
}

napi_value lt_string(napi_env env, const char *text, size_t length) {
  napi_value value;
  return napi_create_string_utf8(env, text, length, &value) == napi_ok ? value : nullptr;
}

napi_value lt_buffer(napi_env env, const void *bytes, size_t size, void **copy) {
  napi_value buffer;
  if (napi_create_arraybuffer(env, size, copy, &buffer) != napi_ok) return nullptr;
  if (size > 0) memcpy(*copy, bytes, size);
  return buffer;
}

napi_value lt_object(napi_env env, size_t count, const char *const keys[],
                     const napi_value values[]) {
  napi_value object;
  if (napi_create_object(env, &object) != napi_ok) return nullptr;
  for (size_t i = 0; i < count; i++)
    if (napi_set_named_property(env, object, keys[i], values[i]) != napi_ok) return nullptr;
  return object;
}

napi_value lt_site_object(napi_env env, const lt_site *site) {
  static const char *const origins[] = {LT_ORIGINS(LT_NAME)};
  static const char *const keys[] = {"name", "file", "line", "column", "origin"};
  const napi_value values[] = {
      lt_string(env, site->name, site->name_length),
      lt_string(env, site->file, site->file_length),
      lt_number(env, site->line),
      lt_number(env, site->column),
      lt_string(env, origins[site->origin], NAPI_AUTO_LENGTH),
  };
  return lt_object(env, LT_COUNT(keys), keys, values);
}

double lt_to_number(napi_env env, napi_value value) {
  double number = 0;
  napi_get_value_double(env, value, &number);
  return number;
}

bool lt_to_boolean(napi_env env, napi_value value) {
  bool truth = false;
  napi_get_value_bool(env, value, &truth);
  return truth;
}

void *lt_to_memory(napi_env env, napi_value array, size_t *length) {
  void *memory = nullptr;
  napi_get_typedarray_info(env, array, nullptr, length, &memory, nullptr, nullptr);
  return memory;
}
