// N-API glue: arguments in, values out. The callers are lib/'s own files, which validate options.
#ifndef LT_GLUE_H
#define LT_GLUE_H

#include <node_api.h>

#include "../record/ring.h"
#include "../record/sites.h"

#define LT_COUNT(array) (sizeof(array) / sizeof *(array))

// Returns from a function of the addon, with an exception, if an N-API call fails.
#define LT_CHECK(env, call)                                                                        \
  do {                                                                                             \
    if ((call) != napi_ok) return lt_throw_last_error(env);                                        \
  } while (0)

#define LT_ARGUMENTS(argv, count)                                                                  \
  napi_value argv[count];                                                                          \
  LT_CHECK(env, napi_get_cb_info(env, info, &(size_t){count}, argv, nullptr, nullptr))

#define LT_FUNCTION(name, callback)                                                                \
  {name, nullptr, callback, nullptr, nullptr, nullptr, napi_enumerable, nullptr}

// How lib/hooks/promises.js and the addon pack a site with its flags into one number.
enum {
  LT_SITE_BITS = 16,
  LT_SITE_IS_TOP = 1 << 24,
  LT_SITE_IS_ADOPTION = 1 << 25,
  LT_SITE_BEGINS_ADOPTION = 1 << 26,
  LT_SITE_REJECTS = 1 << 27, // `Promise.reject` made it
  LT_SITE_ENTERS = 1 << 28,  // it is the promise of an async function
};

// These throw and return nullptr.
napi_value lt_throw_last_error(napi_env env);
napi_value lt_throw(napi_env env, const char *code, const char *message);
napi_value lt_throw_errno(napi_env env, int error);

// These return nullptr on failure, which makes the next N-API call that is given the value fail.
napi_value lt_number(napi_env env, double number);
napi_value lt_boolean(napi_env env, bool truth);
napi_value lt_string(napi_env env, const char *text, size_t length);
napi_value lt_buffer(napi_env env, const void *bytes, size_t size, void **copy);
napi_value lt_object(napi_env env, size_t count, const char *const keys[],
                     const napi_value values[]);
napi_value lt_site_object(napi_env env, const lt_site *site);

// A value of another type counts as 0 or false.
double lt_to_number(napi_env env, napi_value value);
bool lt_to_boolean(napi_env env, napi_value value);

// The memory of a typed array, or nullptr.
void *lt_to_memory(napi_env env, napi_value array, size_t *length);

// A handle that `openRing` gave.
lt_ring *lt_to_ring(napi_env env, napi_value handle);

bool lt_export_constants(napi_env env, napi_value exports);
bool lt_export_recording(napi_env env, napi_value exports);
bool lt_export_mail(napi_env env, napi_value exports);
bool lt_export_process(napi_env env, napi_value exports);
bool lt_export_hooks(napi_env env, napi_value exports);
bool lt_export_facts(napi_env env, napi_value exports);
bool lt_export_frameless(napi_env env, napi_value exports);
bool lt_export_owners(napi_env env, napi_value exports);
bool lt_export_unfinished(napi_env env, napi_value exports);
bool lt_export_traces(napi_env env, napi_value exports);
bool lt_export_queries(napi_env env, napi_value exports);
bool lt_export_jobs(napi_env env, napi_value exports);
bool lt_export_outputs(napi_env env, napi_value exports);

#endif
