// Another process asks for a capture by writing to a ring's file. The watchdog notices, and has the
// loop call lib/capture/serve.js. So nothing listens, and the loop wakes only when it is asked to.
#include "probes.h"

static void on_doorbell(uv_async_t *handle) {
  lt_tracer *tracer = handle->data;
  napi_handle_scope scope;
  // An addon may run the loop from inside a callback.
  if (!tracer->is_recording || lt_v8_innermost_call(&tracer->calls.in_v8) != 0 ||
      napi_open_handle_scope(tracer->env, &scope) != napi_ok)
    return;
  // Not as a callback of Node's, which would drain the program's queues.
  lt_tracer_call_link(tracer, "readMail", 0, nullptr);
  napi_close_handle_scope(tracer->env, scope);
}

void lt_mail_init(lt_tracer *tracer) {
  if (tracer->doorbell.data != nullptr) return;
  uv_async_init(tracer->loop, &tracer->doorbell, on_doorbell);
  tracer->doorbell.data = tracer;
  uv_unref((uv_handle_t *)&tracer->doorbell);
}

unsigned lt_mail_close(lt_tracer *tracer, uv_close_cb on_close) {
  if (tracer->doorbell.data == nullptr) return 0;
  uv_close((uv_handle_t *)&tracer->doorbell, on_close);
  return 1;
}

uint64_t lt_mail_look(lt_tracer *tracer, uint64_t now) {
  uint64_t next = UINT64_MAX;
  for (const lt_ring *ring = tracer->journal.rings; ring != nullptr; ring = ring->next) {
    if (ring->mailbox == nullptr) continue;
    if (LT_LOAD(ring->mailbox->has_request) || (ring->alarm != 0 && ring->alarm <= now))
      uv_async_send(&tracer->doorbell);
    if (ring->alarm > now && ring->alarm < next) next = ring->alarm;
  }
  return next;
}
