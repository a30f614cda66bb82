// Every V8 and Node C++ symbol that the addon calls. N-API has no hook for calls, microtasks,
// collections or stacks; these are non-virtual functions that Node exports. A mangled name encodes
// the parameter types, so a changed signature shows up as a missing symbol and not as a crash.
#ifndef LT_V8_ABI_H
#define LT_V8_ABI_H

#include <node_api.h>
#include <stddef.h>
#include <stdint.h>

// A v8::Local and a napi_value are the same pointer.
typedef struct v8_isolate v8_isolate;
typedef struct v8_queue v8_queue;

typedef struct {
  int line, column; // from 0
} v8_location;

// Stands for any result that C++ returns through a hidden pointer.
typedef struct {
  void *words[16];
} v8_large_result;

typedef struct {
  size_t frame_count;
  void *rest[15];
} v8_sample_info;

typedef struct {
  void *pc, *sp, *fp, *rest[5];
} v8_registers;

// The start of the public class v8::HeapStatistics.
typedef struct {
  size_t total, executable, physical, available, used, limit, rest[26];
} v8_heap_statistics;

typedef void v8_isolate_fn(v8_isolate *);
typedef void v8_data_fn(v8_isolate *, void *data);
typedef void v8_gc_fn(v8_isolate *, int type, int flags, void *data);

enum { V8_GC_SCAVENGE = 1, V8_GC_MINOR = 2, V8_GC_MAJOR = 4 };
enum { V8_GC_PAUSES = V8_GC_SCAVENGE | V8_GC_MINOR | V8_GC_MAJOR };
enum { V8_GC_ALL_AVAILABLE = 1 << 4 }; // kGCCallbackFlagCollectAllAvailableGarbage
enum { V8_STACK_OVERVIEW = 0x4f };

// clang-format off
#define LT_V8_FUNCTIONS(X) \
  X(current_isolate, v8_isolate *, (), "_ZN2v87Isolate10GetCurrentEv") \
  X(current_context, napi_value, (v8_isolate *), "_ZN2v87Isolate17GetCurrentContextEv") \
  X(entered_context, napi_value, (v8_isolate *), "_ZN2v87Isolate28GetEnteredOrMicrotaskContextEv") \
  X(queue_of_context, v8_queue *, (napi_value), "_ZN2v87Context17GetMicrotaskQueueEv") \
  X(new_queue, v8_large_result, (v8_isolate *, int), "_ZN2v814MicrotaskQueue3NewEPNS_7IsolateENS_16MicrotasksPolicyE") \
  X(add_drained, void, (v8_isolate *, v8_data_fn *, void *), "_ZN2v87Isolate30AddMicrotasksCompletedCallbackEPFvPS0_PvES2_") \
  X(remove_drained, void, (v8_isolate *, v8_data_fn *, void *), "_ZN2v87Isolate33RemoveMicrotasksCompletedCallbackEPFvPS0_PvES2_") \
  X(add_call_entered, void, (v8_isolate *, v8_isolate_fn *), "_ZN2v87Isolate28AddBeforeCallEnteredCallbackEPFvPS0_E") \
  X(remove_call_entered, void, (v8_isolate *, v8_isolate_fn *), "_ZN2v87Isolate31RemoveBeforeCallEnteredCallbackEPFvPS0_E") \
  X(add_call_completed, void, (v8_isolate *, v8_isolate_fn *), "_ZN2v87Isolate24AddCallCompletedCallbackEPFvPS0_E") \
  X(remove_call_completed, void, (v8_isolate *, v8_isolate_fn *), "_ZN2v87Isolate27RemoveCallCompletedCallbackEPFvPS0_E") \
  X(add_gc_prologue, void, (v8_isolate *, v8_gc_fn *, void *, int), "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_") \
  X(remove_gc_prologue, void, (v8_isolate *, v8_gc_fn *, void *), "_ZN2v87Isolate24RemoveGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_") \
  X(add_gc_epilogue, void, (v8_isolate *, v8_gc_fn *, void *, int), "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_") \
  X(remove_gc_epilogue, void, (v8_isolate *, v8_gc_fn *, void *), "_ZN2v87Isolate24RemoveGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_") \
  X(heap_statistics, void, (v8_isolate *, v8_heap_statistics *), "_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE") \
  X(request_interrupt, void, (v8_isolate *, v8_data_fn *, void *), "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_") \
  X(set_stack_limit, void, (v8_isolate *, uintptr_t), "_ZN2v87Isolate13SetStackLimitEm") \
  X(terminate, void, (v8_isolate *), "_ZN2v87Isolate18TerminateExecutionEv") \
  X(sample_stack, void, (v8_isolate *, const v8_registers *, void **, size_t, v8_sample_info *), "_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE") \
  X(current_stack, napi_value, (v8_isolate *, int, int), "_ZN2v810StackTrace17CurrentStackTraceEPNS_7IsolateEiNS0_17StackTraceOptionsE") \
  X(frame_count, int, (napi_value), "_ZNK2v810StackTrace13GetFrameCountEv") \
  X(frame_at, napi_value, (napi_value, v8_isolate *, unsigned), "_ZNK2v810StackTrace8GetFrameEPNS_7IsolateEj") \
  X(frame_location, v8_location, (napi_value), "_ZNK2v810StackFrame11GetLocationEv") \
  X(frame_position, int, (napi_value), "_ZNK2v810StackFrame17GetSourcePositionEv") \
  X(frame_script, napi_value, (napi_value), "_ZNK2v810StackFrame24GetScriptNameOrSourceURLEv") \
  X(frame_source, napi_value, (napi_value), "_ZNK2v810StackFrame15GetScriptSourceEv") \
  X(frame_function, napi_value, (napi_value), "_ZNK2v810StackFrame15GetFunctionNameEv") \
  X(read_latin1, void, (napi_value, v8_isolate *, uint32_t, uint32_t, char *, int), "_ZNK2v86String14WriteOneByteV2EPNS_7IsolateEjjPhi") \
  X(function_name, napi_value, (napi_value), "_ZNK2v88Function7GetNameEv") \
  X(function_inferred_name, napi_value, (napi_value), "_ZNK2v88Function15GetInferredNameEv") \
  X(function_debug_name, napi_value, (napi_value), "_ZNK2v88Function12GetDebugNameEv") \
  X(function_line, int, (napi_value), "_ZNK2v88Function19GetScriptLineNumberEv") \
  X(function_column, int, (napi_value), "_ZNK2v88Function21GetScriptColumnNumberEv") \
  X(function_origin, v8_large_result, (napi_value), "_ZNK2v88Function15GetScriptOriginEv") \
  X(call, napi_value, (napi_value, napi_value, napi_value, int, napi_value *), "_ZN2v88Function4CallENS_5LocalINS_7ContextEEENS1_INS_5ValueEEEiPS5_")

// Functions that are only recognised on a stack, never called. Any of them may be missing.
#define LT_LANDMARKS(X) \
  X(uv_run, "uv_run") \
  X(spin_event_loop, "_ZN4node21SpinEventLoopInternalEPNS_11EnvironmentE") \
  X(wait_for_debugger, "_ZN4node9inspector19MainThreadInterface20WaitForFrontendEventEv")
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarators, not expressions.
#define LT_V8_FIELD(field, result, parameters, symbol) result(*field) parameters;
#define LT_LANDMARK_FIELD(field, symbol) const void *field;

typedef struct {
  LT_V8_FUNCTIONS(LT_V8_FIELD)
  LT_LANDMARKS(LT_LANDMARK_FIELD)
} lt_v8_table;

extern lt_v8_table v8;

// Fills the table, once per process. Returns the first symbol that is missing, or nullptr.
const char *lt_v8_load();

// The virtual methods of v8::MicrotaskQueue, in the order of the public v8-microtask-queue.h.
typedef struct {
  void (*destroy)(v8_queue *);
  void (*destroy_and_free)(v8_queue *);
  void (*enqueue_function)(v8_queue *, v8_isolate *, napi_value);
  void (*enqueue_callback)(v8_queue *, v8_isolate *, void (*)(void *), void *);
  void *add_completed_callback, *remove_completed_callback;
  void (*perform_checkpoint)(v8_queue *, v8_isolate *);
  bool (*is_running)(const v8_queue *);
  void *rest[8]; // room for methods that the private subclass adds
} v8_queue_methods;

// The start of that subclass. `lt_v8_queue_is_as_expected` checks it and the methods.
struct v8_queue {
  const v8_queue_methods *methods;
  intptr_t size, capacity, first;
  uintptr_t *jobs;
  intptr_t finished;
};

bool lt_v8_queue_is_as_expected(v8_isolate *isolate);

// The address below which JavaScript overflows. V8 has a setter for it, but no getter.
static inline uintptr_t lt_v8_stack_limit(const v8_isolate *isolate) {
  enum { STACK_GUARD_WORD = 2 }; // `real_jslimit_`, with which the isolate's stack guard begins
  return ((const uintptr_t *)isolate)[STACK_GUARD_WORD];
}

// Each call from C++ into V8 puts a scope on the stack that points to the one around it, and the
// isolate points to the innermost. V8's own hook for the end of a call costs a `malloc` each time.
typedef struct {
  const volatile uintptr_t *innermost;
  unsigned link_word;
} lt_v8_calls;

// Finds both by calling the function, from inside a call.
bool lt_v8_learn_calls(lt_v8_calls *calls, v8_isolate *isolate, napi_value function);

// The address of a scope, or 0 if no call is under way. Any thread may ask.
__attribute__((no_sanitize("thread"))) static inline uintptr_t
lt_v8_innermost_call(const lt_v8_calls *calls) {
  return *calls->innermost;
}

// Only for the call that V8 is just reporting.
static inline uintptr_t lt_v8_call_around(const lt_v8_calls *calls, uintptr_t call) {
  return ((const uintptr_t *)call)[calls->link_word];
}

// The name of a function's script, or nullptr.
napi_value lt_v8_script_of(napi_value function);

#endif
