#include "native_stack.h"

// Apple's unwinder stops short of uv_run, but there every function keeps a frame pointer.
#if defined(__APPLE__) || defined(LT_FRAME_POINTERS)

#include <dlfcn.h>
#include <stddef.h>

typedef struct frame {
  const struct frame *caller;
  uintptr_t return_address;
} frame;

// On arm64 the bits above these may hold a signature.
static const uintptr_t ADDRESS_BITS = ((uintptr_t)1 << 47) - 1;

void lt_native_stack_walk(lt_frame_visitor *visit, void *data) {
  for (const frame *f = __builtin_frame_address(0); f->caller > f; f = f->caller) {
    uintptr_t address = f->return_address & ADDRESS_BITS;
    Dl_info symbol;
    if (dladdr((void *)address, &symbol) == 0) return;
    if (symbol.dli_saddr != nullptr && !visit(data, (uintptr_t)symbol.dli_saddr, address)) return;
  }
}

#else

#include <unwind.h>

typedef struct {
  lt_frame_visitor *visit;
  void *data;
} walk;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data) {
  walk *w = data;
  bool more = w->visit(w->data, _Unwind_GetRegionStart(context), _Unwind_GetIP(context));
  return more ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void lt_native_stack_walk(lt_frame_visitor *visit, void *data) {
  _Unwind_Backtrace(visit_frame, &(walk){visit, data});
}

#endif
