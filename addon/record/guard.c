#include "guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "notice.h"

enum { SHOWN_PATH = 400 };

// The handler may run on any thread and can take no lock, so guards are reused and never freed.
struct lt_guard {
  _Atomic bool is_taken, has_tripped;
  void *_Atomic bytes; // nullptr unless it guards a mapping
  _Atomic size_t size;
  lt_guard *next;
  char notice[SHOWN_PATH + 128];
};

static lt_guard *_Atomic guards;
static struct sigaction previous;

void lt_guard_trip(lt_guard *guard) {
  if (atomic_exchange(&guard->has_tripped, true)) return;
  // If this fails the fault comes again, and there is nothing left to try.
  if (mmap(guard->bytes, guard->size, PROT_READ | PROT_WRITE,
           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
    guard->bytes = nullptr;
  lt_notice_print(guard->notice);
}

bool lt_guard_has_tripped(const lt_guard *guard) {
  return guard->has_tripped;
}

static void pass_on(int number, siginfo_t *info, void *context) {
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    sigaction(number, &previous, nullptr);
    (void)raise(number);
  } else if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(number, info, context);
  } else {
    previous.sa_handler(number);
  }
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
  int saved_errno = errno;
  lt_guard *guard = guards;
  for (; guard != nullptr; guard = guard->next) {
    void *bytes = guard->bytes;
    if (bytes != nullptr && (uintptr_t)info->si_addr - (uintptr_t)bytes < guard->size) break;
  }
  if (guard != nullptr)
    lt_guard_trip(guard);
  else
    pass_on(number, info, context);
  errno = saved_errno;
}

void lt_guard_renew() {
  struct sigaction replaced, action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  action.sa_sigaction = on_bus_error;
  sigaction(SIGBUS, &action, &replaced);
  if (replaced.sa_sigaction != on_bus_error) previous = replaced;
}

static lt_guard *take_guard() {
  for (lt_guard *guard = guards; guard != nullptr; guard = guard->next)
    if (!atomic_exchange(&guard->is_taken, true)) return guard;
  lt_guard *guard = calloc(1, sizeof *guard);
  if (guard == nullptr) return nullptr;
  guard->is_taken = true;
  while (!atomic_compare_exchange_weak(&guards, &guard->next, guard)) continue;
  return guard;
}

lt_guard *lt_guard_start(void *bytes, size_t size, const char *path) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, lt_guard_renew);
  lt_guard *guard = take_guard();
  if (guard == nullptr) return nullptr;
  int length = snprintf(guard->notice, sizeof guard->notice,
                        "looptrace: stopped recording to %.*s: it was truncated or overwritten, or "
                        "its disk is full\n",
                        SHOWN_PATH, path);
  lt_notice_disarm(guard->notice, length - 1);
  guard->has_tripped = false;
  guard->size = size;
  guard->bytes = bytes;
  return guard;
}

void lt_guard_stop(lt_guard *guard) {
  guard->bytes = nullptr;
  guard->is_taken = false;
}
