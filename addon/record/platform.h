// Every call that differs between operating systems or processors and that libuv does not wrap.
// Functions that return an int return 0 or an errno value.
#ifndef LT_PLATFORM_H
#define LT_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#include "guard.h"

// Nanoseconds on the clock that libuv uses, shared by all processes of a machine.
uint64_t lt_platform_time();

bool lt_platform_has_steady_cycles();

static inline uint64_t lt_platform_cycles() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

typedef struct {
  void *bytes;
  size_t size;
  int fd;          // -1 for memory
  lt_guard *guard; // nullptr for memory
} lt_mapping;

int lt_platform_map_memory(lt_mapping *mapping, size_t size);

// Creates the file, private to the user, and locks it until it is unmapped or the process ends. It
// is made as `path`.draft, and has its name only once it begins with `start`.
int lt_platform_map_new_file(lt_mapping *mapping, size_t size, const char *path, const void *start,
                             size_t start_size);

// Gives the part of a file past `kept` bytes back to the disk.
void lt_platform_unmap(lt_mapping *mapping, size_t kept);

// Whether some process, in whatever container, still has the file mapped for recording.
bool lt_platform_file_is_live(const char *path);
bool lt_platform_is_locked(int fd);

// False only if another process has the lock, and not where the file system has no locks.
bool lt_platform_try_lock(int fd);

void lt_platform_forgo_core_file();

// The highest and the lowest address that this thread's stack can reach. Where that is not known,
// no address lies between them.
typedef struct {
  uintptr_t start, end;
} lt_stack_bounds;
lt_stack_bounds lt_platform_stack();

long lt_platform_thread_id();

// A clock of the processor time that this thread uses, which any thread may read.
int lt_platform_thread_clock();
// Nanoseconds, or 0 where the system cannot tell.
uint64_t lt_platform_processor_time(int clock);
// How often this thread has blocked, as against being preempted; -1 where the system cannot tell.
long lt_platform_sleeps();

// Whether another thread is blocked, at all or in a call made by `function`, as far as the system
// tells.
bool lt_platform_thread_is_blocked(long thread_id);
bool lt_platform_thread_waits_in(long thread_id, const void *function, size_t function_size);

#endif
