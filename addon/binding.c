// The addon's entry point. The functions themselves are in glue/, one file for each caller.
#include "glue/glue.h"

// Test runners load modules afresh for each file, but a thread has one set of probes.
static thread_local struct {
  napi_env env;
  napi_ref exports;
} loaded;

static void forget_exports(void *) {
  napi_delete_reference(loaded.env, loaded.exports);
  loaded.exports = nullptr;
}

NAPI_MODULE_INIT() {
  if (loaded.exports != nullptr) {
    LT_CHECK(env, napi_get_reference_value(loaded.env, loaded.exports, &exports));
    return exports;
  }
  if (!lt_export_constants(env, exports) || !lt_export_recording(env, exports) ||
      !lt_export_mail(env, exports) || !lt_export_process(env, exports) ||
      !lt_export_hooks(env, exports) || !lt_export_facts(env, exports) ||
      !lt_export_frameless(env, exports) || !lt_export_owners(env, exports) ||
      !lt_export_unfinished(env, exports) || !lt_export_traces(env, exports) ||
      !lt_export_queries(env, exports) || !lt_export_jobs(env, exports) ||
      !lt_export_outputs(env, exports))
    return nullptr;
  LT_CHECK(env, napi_add_env_cleanup_hook(env, forget_exports, nullptr));
  LT_CHECK(env, napi_create_reference(env, exports, 1, &loaded.exports));
  loaded.env = env;
  return exports;
}
