// libuv's lists of handles, which lie in its public structs.
#ifndef LT_LIST_LINK_H
#define LT_LIST_LINK_H

// The layout of libuv's `struct uv__queue`.
typedef struct list_link {
  struct list_link *next, *previous;
} list_link;

#define LINK(field) ((list_link *)&(field))

#endif
