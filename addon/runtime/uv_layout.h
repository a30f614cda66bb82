// What both binaries know of libuv beyond its documented API.
#ifndef LT_UV_LAYOUT_H
#define LT_UV_LAYOUT_H

#include <stdlib.h>

// The layout of libuv's `struct uv__queue`.
typedef struct list_link {
  struct list_link *next, *previous;
} list_link;

#define LINK(field) ((list_link *)&(field))

// The threads of the pool, given the value of UV_THREADPOOL_SIZE or nullptr.
static inline unsigned lt_pool_size_of(const char *setting) {
  enum { DEFAULT_SIZE = 4, LARGEST_SIZE = 1024 };
  unsigned asked = setting ? (unsigned)strtol(setting, nullptr, 10) : DEFAULT_SIZE;
  return asked > LARGEST_SIZE ? LARGEST_SIZE : asked + (asked == 0);
}

#endif
