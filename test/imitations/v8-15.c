// From V8 15, MicrotaskQueue::New returns a plain pointer, under the name that it had before.
#define _GNU_SOURCE // NOLINT: the C library asks for this name.
#include <dlfcn.h>

#define NAME "_ZN2v814MicrotaskQueue3NewEPNS_7IsolateENS_16MicrotasksPolicyE"

typedef struct {
  void *words[16];
} smart_pointer;

void *new_queue(void *isolate, int policy) __asm__(NAME);

void *new_queue(void *isolate, int policy) {
  smart_pointer (*original)(void *, int) = dlsym(RTLD_NEXT, NAME);
  return original(isolate, policy).words[0];
}
