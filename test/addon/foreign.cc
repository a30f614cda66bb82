// Another vendor's addon: it has libuv handles of its own, and calls JavaScript in every way that
// Node-API allows.
#include <napi.h>
#include <uv.h>

#include <string>
#include <thread>

namespace {

void ReportException(Napi::Env env) {
  if (env.IsExceptionPending())
    napi_fatal_exception(env, env.GetAndClearPendingException().Value());
}

// A handle that calls a function a number of times, and then closes.
class Watcher {
public:
  // watch(kind, times, isBare, fn). A bare call opens no callback scope, so Node drains nothing.
  static void Watch(const Napi::CallbackInfo &info) {
    uv_loop_t *loop;
    napi_get_uv_event_loop(info.Env(), &loop);
    (new Watcher(info))->Start(loop, info[0].ToString());
  }

private:
  explicit Watcher(const Napi::CallbackInfo &info)
      : times_(info[1].ToNumber()), is_bare_(info[2].ToBoolean()),
        function_(Napi::Persistent(info[3].As<Napi::Function>())), context_(info.Env(), "Foreign") {
  }

  void Start(uv_loop_t *loop, const std::string &kind) {
    if (kind == "idle") {
      uv_idle_init(loop, &handle_.idle);
      uv_idle_start(&handle_.idle, OnEvent);
    } else if (kind == "prepare") {
      uv_prepare_init(loop, &handle_.prepare);
      uv_prepare_start(&handle_.prepare, OnEvent);
    } else if (kind == "check") {
      uv_check_init(loop, &handle_.check);
      uv_check_start(&handle_.check, OnEvent);
    } else {
      uv_timer_init(loop, &handle_.timer);
      if (kind == "timers") uv_timer_start(&handle_.timer, OnEvent, 0, 1);
      if (kind == "close") uv_close(&handle_.handle, OnClose);
    }
    handle_.handle.data = this;
  }

  void Call() {
    const Napi::Env env = function_.Env();
    const Napi::HandleScope scope(env);
    times_--;
    if (is_bare_)
      function_.Call({});
    else
      function_.MakeCallback(env.Global(), {}, context_);
    ReportException(env);
  }

  template <typename Handle> static void OnEvent(Handle *handle) {
    auto *self = static_cast<Watcher *>(handle->data);
    self->Call();
    if (self->times_ == 0) uv_close(&self->handle_.handle, OnClose);
  }

  static void OnClose(uv_handle_t *handle) {
    auto *self = static_cast<Watcher *>(handle->data);
    while (self->times_ > 0) self->Call();
    delete self;
  }

  uv_any_handle handle_;
  int32_t times_;
  bool is_bare_;
  Napi::FunctionReference function_;
  Napi::AsyncContext context_;
};

// fromThread(times, fn)
void FromThread(const Napi::CallbackInfo &info) {
  const int32_t times = info[0].ToNumber();
  auto function =
      Napi::ThreadSafeFunction::New(info.Env(), info[1].As<Napi::Function>(), "Foreign", 0, 1);
  std::thread([function, times] {
    for (int32_t i = 0; i < times; i++) {
      function.BlockingCall([](Napi::Env env, Napi::Function callback) {
        callback.Call({});
        ReportException(env);
      });
    }
    function.Release();
  }).detach();
}

// makeCallback(fn) calls it at once, from under the JavaScript that asked.
void MakeCallback(const Napi::CallbackInfo &info) {
  info[0].As<Napi::Function>().MakeCallback(info.Env().Global(), {});
}

// Ends uv_run after this iteration. Node runs it again, with no JavaScript in between.
void StopLoop(const Napi::CallbackInfo &info) {
  uv_loop_t *loop;
  napi_get_uv_event_loop(info.Env(), &loop);
  uv_stop(loop);
}

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports["watch"] = Napi::Function::New(env, Watcher::Watch);
  exports["fromThread"] = Napi::Function::New(env, FromThread);
  exports["makeCallback"] = Napi::Function::New(env, MakeCallback);
  exports["stopLoop"] = Napi::Function::New(env, StopLoop);
  return exports;
}

} // namespace

NODE_API_MODULE(foreign, Init)
