// Lets a benchmark tell callgrind which stretch to count, so that its warm-up runs at speed.
#include <node_api.h>
#include <valgrind/callgrind.h>

static napi_value start(napi_env, napi_callback_info) {
  CALLGRIND_START_INSTRUMENTATION;
  return nullptr;
}

static napi_value stop(napi_env, napi_callback_info) {
  CALLGRIND_STOP_INSTRUMENTATION;
  return nullptr;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {{.utf8name = "start", .method = start},
                                                {.utf8name = "stop", .method = stop}};
  napi_define_properties(env, exports, 2, functions);
  return exports;
}
