// A machine on which the main thread loses a millisecond between any two readings of libuv's clock.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LEAP_NS = 1000000 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
  if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) {
    if (syscall(SYS_gettid) == getpid()) nanosleep(&(struct timespec){.tv_nsec = LEAP_NS}, nullptr);
  }
  return (int)syscall(SYS_clock_gettime, clock, time);
}
