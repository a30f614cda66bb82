// For lib/hooks/: stand-ins for functions that the program must not be able to see. V8 leaves
// native functions out of stack traces, and an exception passes through them untouched.
#include <stdlib.h>

#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "glue.h"

enum { FEW_ARGUMENTS = 8 };

typedef struct {
  napi_value receiver, *argv;
  size_t count;
} call;

// Does the work of a stand-in that was made with `function`.
typedef napi_value stand_in_body(napi_env env, napi_value function, const call *c);

// Returns nullptr if the function throws.
static napi_value forward(napi_value function, const call *c) {
  napi_value context = v8.current_context(v8.current_isolate());
  return v8.call(function, context, c->receiver, (int)c->count, c->argv);
}

static napi_value enter(napi_env env, napi_callback_info info, stand_in_body *body) {
  napi_value few[FEW_ARGUMENTS], function;
  call c = {.argv = few, .count = FEW_ARGUMENTS};
  void *reference;
  LT_CHECK(env, napi_get_cb_info(env, info, &c.count, few, &c.receiver, &reference));
  LT_CHECK(env, napi_get_reference_value(env, reference, &function));
  if (c.count <= FEW_ARGUMENTS) return body(env, function, &c);

  napi_value *many = malloc(c.count * sizeof(napi_value));
  if (many == nullptr) return lt_throw(env, "ENOMEM", "not enough memory");
  napi_get_cb_info(env, info, &c.count, many, nullptr, nullptr);
  c.argv = many;
  napi_value result = body(env, function, &c);
  free(many);
  return result;
}

static void count_nesting(lt_journal *journal, int change) {
  lt_journal_set_slot(journal, LT_SLOT_NESTING, lt_journal_slot(journal, LT_SLOT_NESTING) + change);
}

static napi_value observe_and_call(napi_value observer, const call *c) {
  napi_value target = forward(observer, c);
  return target ? forward(target, c) : nullptr;
}

static napi_value call_through_observer(napi_env, napi_value observer, const call *c) {
  lt_tracer *tracer = lt_this_tracer;
  if (tracer == nullptr) return observe_and_call(observer, c);
  unsigned scopes = lt_scopes_depth(tracer);
  count_nesting(&tracer->journal, 1);
  napi_value result = observe_and_call(observer, c);
  count_nesting(&tracer->journal, -1);
  lt_scopes_unwind(tracer, scopes);
  return result;
}

// Its result tells Node whether the process goes on. With a full stack, no JavaScript can decide.
static napi_value call_error_handler(napi_env env, napi_value handler, const call *c) {
  lt_tracer *tracer = lt_this_tracer;
  if (tracer == nullptr || !tracer->is_recording) return forward(handler, c);
  if (lt_headroom_is_hook_overflow(tracer, c->argv[0])) return lt_boolean(env, true);
  lt_calls_uncaught(tracer);
  tracer->has_uncaught_error = true;
  napi_value outer = tracer->uncaught;
  tracer->uncaught = c->argv[0];
  lt_ending_foresee(tracer);
  napi_value is_handled = forward(handler, c);
  tracer->has_uncaught_error = !lt_to_boolean(env, is_handled);
  // A handler that throws has ended the process too, and no more can be asked while that is
  // pending.
  if (is_handled == nullptr) tracer->uncaught = nullptr;
  if (tracer->has_uncaught_error)
    lt_ending_fail(tracer);
  else
    lt_ending_forget_error(tracer);
  tracer->uncaught = outer;
  return is_handled;
}

static napi_value on_observed_call(napi_env env, napi_callback_info info) {
  return enter(env, info, call_through_observer);
}

static napi_value on_uncaught_error(napi_env env, napi_callback_info info) {
  return enter(env, info, call_error_handler);
}

static void release(napi_env env, void *reference, void *) {
  napi_delete_reference(env, reference);
}

static napi_value make_stand_in(napi_env env, napi_callback_info info, napi_callback callback) {
  LT_ARGUMENTS(argv, 1);
  napi_ref reference;
  napi_value stand_in;
  LT_CHECK(env, napi_create_reference(env, argv[0], 1, &reference));
  LT_CHECK(env, napi_create_function(env, nullptr, 0, callback, reference, &stand_in));
  LT_CHECK(env, napi_add_finalizer(env, stand_in, reference, release, nullptr, nullptr));
  return stand_in;
}

// frameless(observer) gives a function that calls `observer`, and then whatever that returned.
static napi_value frameless(napi_env env, napi_callback_info info) {
  return make_stand_in(env, info, on_observed_call);
}

// observeErrors(handler) gives a stand-in for Node's handler of uncaught errors.
static napi_value observe_errors(napi_env env, napi_callback_info info) {
  return make_stand_in(env, info, on_uncaught_error);
}

bool lt_export_frameless(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("frameless", frameless),
      LT_FUNCTION("observeErrors", observe_errors),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
