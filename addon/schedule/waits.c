// Tells the clock of blocking that the program has asked for: a synchronous read, or `Atomics.wait`
// in any context. On a busy machine a thread also blocks by chance, on the locks of its memory.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine.h"

// It may run in a signal's handler, so it does no more than it must.
static void note_wait(lt_ns began) {
  if (lt_real_time() - began >= LT_SHORTEST_SLEEP && lt_this_engine != nullptr)
    lt_this_engine->clock.has_waited = true;
}

static ssize_t on_read(int fd, void *buffer, size_t size) {
  lt_ns began = lt_real_time();
  ssize_t result = read(fd, buffer, size);
  note_wait(began);
  return result;
}

// V8's locks wait on a futex too, but with no timeout.
static long on_syscall(long number, long a, long b, long c, long d, long e, long f) {
  long operation = b & FUTEX_CMD_MASK, timeout = d;
  if (number != SYS_futex || (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) ||
      timeout == 0)
    return syscall(number, a, b, c, d, e, f);
  lt_ns began = lt_real_time();
  long result = syscall(number, a, b, c, d, e, f);
  note_wait(began);
  return result;
}

// A wait that these miss counts as code does.
void lt_waits_intercept() {
  lt_redirect_import(uv_run, "read", (void (*)())on_read);
  lt_redirect_import(napi_get_version, "syscall", (void (*)())on_syscall);
}
