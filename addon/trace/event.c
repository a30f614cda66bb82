#include "event.h"

#include <stdlib.h>
#include <string.h>

bool lt_work_is_internal(const lt_trace *trace, const lt_work *work) {
  switch (work->kind) {
  case LT_KIND_UNKNOWN:
    return trace->detail != LT_DETAIL_DRAINS;
  case LT_KIND_SCRIPT:
  case LT_KIND_UNCAUGHT:
  // The user's handlers run inside these, whichever framework opened the port.
  case LT_KIND_ACCEPT:
  case LT_KIND_HTTP:
    return false;
  case LT_KIND_REJECTIONS:
  case LT_KIND_OWN:
    return true;
  default:
    if (lt_kind_is(work->kind, LT_IS_PLUMBING)) return true;
  }

  lt_origin function = lt_trace_origin(trace, work->function);
  if (function == LT_ORIGIN_USER) return false;
  if (function == LT_ORIGIN_OWN) return true;
  // console.log alone queues ticks, so Node's tasks stay Node's whichever line led to them.
  if (lt_kind_is(work->kind, LT_IS_TASK) && (function == LT_ORIGIN_NODE || work->function == 0))
    return true;
  if (trace->detail != LT_DETAIL_STACKS) return function == LT_ORIGIN_NODE;
  if (function == LT_ORIGIN_NODE && (work->flags & LT_FLAG_UNREFERENCED)) return true;
  if ((work->flags & LT_FLAG_INHERITED) && !lt_kind_is(work->kind, LT_IS_IO)) return true;
  return lt_trace_origin(trace, work->site) != LT_ORIGIN_USER;
}

bool lt_event_is_for_users(const lt_trace *trace, const lt_event *event) {
  const lt_work *work = &event->work;
  return !(event->flags & LT_FLAG_INTERNAL) ||
         (work->kind == LT_KIND_ADOPT && !(work->flags & LT_FLAG_INHERITED) &&
          lt_trace_origin(trace, work->site) == LT_ORIGIN_USER);
}

int lt_compare_keys(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

bool lt_grow(void *items_pointer, size_t *capacity, size_t count, size_t item_size) {
  enum { FIRST_CAPACITY = 64 };
  if (count < *capacity) return true;
  void *items;
  memcpy(&items, items_pointer, sizeof items);
  size_t larger = *capacity ? *capacity * 2 : FIRST_CAPACITY;
  void *moved = realloc(items, larger * item_size);
  if (moved == nullptr) return false;
  memcpy(items_pointer, &moved, sizeof moved);
  *capacity = larger;
  return true;
}
