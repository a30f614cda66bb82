// For lib/hooks/patch.js: stand-ins for functions that the program must not be able to see.
#include <stdlib.h>

#include "../v8_abi.h"
#include "glue.h"

enum { FEW_ARGUMENTS = 8 };

// V8 leaves native functions out of stack traces, and an exception passes through them untouched.
static napi_value call_through_observer(napi_env env, napi_callback_info info) {
  napi_value few[FEW_ARGUMENTS], receiver, observer;
  size_t count = FEW_ARGUMENTS;
  void *reference;
  LT_CHECK(env, napi_get_cb_info(env, info, &count, few, &receiver, &reference));
  LT_CHECK(env, napi_get_reference_value(env, reference, &observer));
  napi_value *argv = count > FEW_ARGUMENTS ? malloc(count * sizeof(napi_value)) : few;
  if (argv == NULL) return lt_throw(env, "ENOMEM", "not enough memory");
  if (argv != few) napi_get_cb_info(env, info, &count, argv, NULL, NULL);

  napi_value context = v8.current_context(v8.current_isolate());
  napi_value target = v8.call(observer, context, receiver, (int)count, argv);
  napi_value result = target ? v8.call(target, context, receiver, (int)count, argv) : NULL;
  if (argv != few) free(argv);
  return result;
}

static void release_observer(napi_env env, void *reference, void *hint) {
  (void)hint;
  napi_delete_reference(env, reference);
}

// frameless(observer) gives a function that calls `observer`, and then whatever that returned.
static napi_value frameless(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  napi_ref observer;
  napi_value function;
  LT_CHECK(env, napi_create_reference(env, argv[0], 1, &observer));
  LT_CHECK(env, napi_create_function(env, NULL, 0, call_through_observer, observer, &function));
  LT_CHECK(env, napi_add_finalizer(env, function, observer, release_observer, NULL, NULL));
  return function;
}

bool lt_export_frameless(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {LT_FUNCTION("frameless", frameless)};
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
