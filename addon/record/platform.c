#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

static uint64_t read_clock(clockid_t clock) {
  struct timespec time = {};
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t lt_platform_time() {
#ifdef __APPLE__
  return read_clock(CLOCK_MONOTONIC_RAW);
#else
  return read_clock(CLOCK_MONOTONIC);
#endif
}

bool lt_platform_has_steady_cycles() {
#ifdef __x86_64__
  const unsigned power_management_leaf = 0x80000007;
  const unsigned invariant_counter = 1U << 8;
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) && (edx & invariant_counter);
#else
  return false;
#endif
}

static int map(lt_mapping *mapping, size_t size, int flags, int fd) {
  void *bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (bytes == MAP_FAILED) return errno;
#ifdef MADV_DONTFORK
  // Otherwise every spawn would copy the ring's page tables and fault on each page afterwards.
  madvise(bytes, size, MADV_DONTFORK);
#endif
  *mapping = (lt_mapping){.bytes = bytes, .size = size, .fd = fd};
  return 0;
}

int lt_platform_map_memory(lt_mapping *mapping, size_t size) {
  return map(mapping, size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

bool lt_platform_try_lock(int fd) {
  return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static int allocate(int fd, size_t size) {
#ifdef __APPLE__
  fstore_t request = {.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE};
  request.fst_length = (off_t)size;
  return fcntl(fd, F_PREALLOCATE, &request) == -1 ? errno : 0;
#else
  int error;
  do error = posix_fallocate(fd, 0, (off_t)size);
  while (error == EINTR);
  return error;
#endif
}

// A full disk is better met now than in mid-recording. Not every file system can reserve space.
static int reserve(int fd, size_t size) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  int error = allocate(fd, size);
  if (error == ENOSPC || error == EDQUOT) return error;
  return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
}

static int write_start(int fd, const void *start, size_t size) {
  ssize_t written = pwrite(fd, start, size, 0);
  if (written == -1) return errno;
  return (size_t)written == size ? 0 : ENOSPC;
}

static void unmap(lt_mapping *mapping) {
  if (mapping->guard != nullptr) lt_guard_stop(mapping->guard);
  munmap(mapping->bytes, mapping->size);
}

// Only the holder of a draft renames it, so no other recorder can take the name in between.
static int publish(const char *draft, const char *path) {
  if (lstat(path, &(struct stat){}) == 0) return EEXIST;
  if (rename(draft, path) == 0) return 0;
  // Another process took the draft for a dead one's before it was locked. Any new name will do.
  return errno == ENOENT ? EEXIST : errno;
}

int lt_platform_map_new_file(lt_mapping *mapping, size_t size, const char *path, const void *start,
                             size_t start_size) {
  char draft[PATH_MAX];
  if ((size_t)snprintf(draft, sizeof draft, "%s.draft", path) >= sizeof draft) return ENAMETOOLONG;
  int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd == -1) return errno;
  // Where there are no locks the file never counts as ended, which is the safe mistake.
  while (flock(fd, LOCK_EX) != 0 && errno == EINTR) continue;
  int error = reserve(fd, size);
  if (error == 0) error = write_start(fd, start, start_size);
  if (error == 0) error = map(mapping, size, MAP_SHARED, fd);
  if (error == 0) {
    mapping->guard = lt_guard_start(mapping->bytes, size, path);
    error = mapping->guard == nullptr ? ENOMEM : publish(draft, path);
    if (error != 0) unmap(mapping);
  }
  if (error != 0) {
    unlink(draft);
    close(fd);
  }
  return error;
}

void lt_platform_unmap(lt_mapping *mapping, size_t kept) {
  bool is_ours = mapping->guard != nullptr && !lt_guard_has_tripped(mapping->guard);
  unmap(mapping);
  // A file that stays at its full size reads just as well.
  if (is_ours) (void)!ftruncate(mapping->fd, (off_t)kept);
  if (mapping->fd != -1) close(mapping->fd);
}

bool lt_platform_is_locked(int fd) {
  return flock(fd, LOCK_SH | LOCK_NB) != 0 || flock(fd, LOCK_UN) != 0;
}

bool lt_platform_file_is_live(const char *path) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd == -1) return true;
  bool live = lt_platform_is_locked(fd);
  close(fd);
  return live;
}

void lt_platform_forgo_core_file() {
  setrlimit(RLIMIT_CORE, &(struct rlimit){});
}

#ifdef __linux__

lt_stack_bounds lt_platform_stack() {
  pthread_attr_t attributes;
  void *end;
  size_t size;
  struct rlimit limit;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return (lt_stack_bounds){0, UINTPTR_MAX};
  pthread_attr_getstack(&attributes, &end, &size);
  pthread_attr_destroy(&attributes);
  // Of the main thread's stack, musl gives only the part that has been used.
  bool grows = lt_platform_thread_id() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0;
  uintptr_t top = (uintptr_t)end + size;
  if (!grows) return (lt_stack_bounds){top, (uintptr_t)end};
  return (lt_stack_bounds){top, limit.rlim_cur < top ? top - limit.rlim_cur : 0};
}

long lt_platform_thread_id() {
  return syscall(SYS_gettid);
}

int lt_platform_thread_clock() {
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

uint64_t lt_platform_processor_time(int clock) {
  return read_clock(clock);
}

long lt_platform_sleeps() {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : -1;
}

// The kernel lists a blocked thread's system call, and its stack pointer second to last.
static uintptr_t stack_pointer_if_blocked(long thread_id) {
  char text[256];
  (void)snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", thread_id);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd == -1) return 0;
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);
  text[length > 0 ? length : 0] = '\0';
  char *last = strrchr(text, ' ');
  if (last == nullptr) return 0;
  *last = '\0';
  last = strrchr(text, ' ');
  return last == nullptr ? 0 : strtoull(last, nullptr, 16);
}

bool lt_platform_thread_is_blocked(long thread_id) {
  return stack_pointer_if_blocked(thread_id) != 0;
}

// The other thread's stack is not ours to own, so the sanitizers are told to look away.
__attribute__((no_sanitize("address", "thread"))) bool
lt_platform_thread_waits_in(long thread_id, const void *function, size_t function_size) {
  enum { INNERMOST_WORDS = 64 };
  const uintptr_t *stack = (const uintptr_t *)stack_pointer_if_blocked(thread_id);
  for (int i = 0; stack != nullptr && i < INNERMOST_WORDS; i++)
    if (stack[i] - (uintptr_t)function < function_size) return true;
  return false;
}

#else

lt_stack_bounds lt_platform_stack() {
  pthread_t thread = pthread_self();
  uintptr_t top = (uintptr_t)pthread_get_stackaddr_np(thread);
  return (lt_stack_bounds){top, top - pthread_get_stacksize_np(thread)};
}

long lt_platform_thread_id() {
  return 0;
}

int lt_platform_thread_clock() {
  return 0;
}

uint64_t lt_platform_processor_time(int) {
  return 0;
}

long lt_platform_sleeps() {
  return -1;
}

bool lt_platform_thread_is_blocked(long) {
  return false;
}

bool lt_platform_thread_waits_in(long, const void *, size_t) {
  return false;
}

#endif
