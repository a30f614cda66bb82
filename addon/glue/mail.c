// For lib/capture/serve.js: the recording thread's end of a ring's mailbox.
#include <string.h>

#include "../probes/names.h"
#include "../probes/probes.h"
#include "glue.h"

// takeRequest(ring): its text, or "" if there is none. What is running is then looptrace's own.
static napi_value take_request(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (tracer->journal.top == tracer->journal.spans) lt_calls_begin_callback(tracer, LT_KIND_OWN);
  lt_mailbox *mailbox = lt_to_ring(env, argv[0])->mailbox;
  char text[sizeof mailbox->request] = "";
  if (atomic_exchange(&mailbox->has_request, false)) memcpy(text, mailbox->request, sizeof text);
  return lt_string(env, text, strnlen(text, sizeof text));
}

// postStatus(ring, text, milliseconds). Unless that is 0, `readMail` is called once it has passed.
static napi_value post_status(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 3);
  lt_tracer *tracer = lt_this_tracer;
  lt_ring *ring = lt_to_ring(env, argv[0]);
  char text[sizeof ring->mailbox->status] = "";
  lt_names_text(env, argv[1], text, sizeof text);
  memcpy(ring->mailbox->status, text, sizeof text);
  uint64_t delay = (uint64_t)(lt_to_number(env, argv[2]) * 1e6);
  lt_watchdog_lock(tracer);
  ring->alarm = delay == 0 ? 0 : lt_platform_time() + delay;
  lt_watchdog_unlock(tracer);
  lt_watchdog_wake(tracer);
  return nullptr;
}

static napi_value is_alarm_due(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  uint64_t alarm = lt_to_ring(env, argv[0])->alarm;
  return lt_boolean(env, alarm != 0 && alarm <= lt_platform_time());
}

// Where the parts of a mailbox lie in it, for the other end.
static napi_value mailbox_layout(napi_env env, napi_callback_info) {
  static const char *const keys[] = {"request", "status", "size"};
  const napi_value values[] = {lt_number(env, offsetof(lt_mailbox, request)),
                               lt_number(env, offsetof(lt_mailbox, status)),
                               lt_number(env, sizeof(lt_mailbox))};
  return lt_object(env, LT_COUNT(keys), keys, values);
}

bool lt_export_mail(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("takeRequest", take_request),
      LT_FUNCTION("postStatus", post_status),
      LT_FUNCTION("isAlarmDue", is_alarm_due),
      LT_FUNCTION("mailboxLayout", mailbox_layout),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
