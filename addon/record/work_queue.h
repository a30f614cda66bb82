// A first-in first-out queue of work, which shadows the tick queue or the microtask queue. Here a
// ticket is the position, counted from the start, of the last task that an entry stands for.
#ifndef LT_WORK_QUEUE_H
#define LT_WORK_QUEUE_H

#include <stddef.h>

#include "vocabulary.h"

typedef struct {
  lt_work *slots;
  size_t capacity, first, count;
} lt_work_queue;

bool lt_work_queue_grow(lt_work_queue *queue);
void lt_work_queue_free(lt_work_queue *queue);

// Returns the new last entry for the caller to fill, or nullptr when memory runs out.
static inline lt_work *lt_work_queue_add(lt_work_queue *queue) {
  if (queue->count == queue->capacity && !lt_work_queue_grow(queue)) return nullptr;
  return &queue->slots[(queue->first + queue->count++) & (queue->capacity - 1)];
}

// Drops the entries before `position`, and returns the one that covers it, if any.
static inline lt_work *lt_work_queue_seek(lt_work_queue *queue, uint64_t position) {
  for (; queue->count > 0; queue->count--) {
    if (queue->slots[queue->first].ticket >= position) return &queue->slots[queue->first];
    queue->first = (queue->first + 1) & (queue->capacity - 1);
  }
  return nullptr;
}

#endif
