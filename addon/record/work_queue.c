#include "work_queue.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_CAPACITY = 64 };

LT_APART bool lt_work_queue_grow(lt_work_queue *queue) {
  size_t capacity = queue->capacity ? queue->capacity * 2 : MIN_CAPACITY;
  lt_work *slots = realloc(queue->slots, capacity * sizeof(lt_work));
  if (slots == nullptr) return false;
  // The queue was full, so the entries that had wrapped around are those before the first.
  memcpy(slots + queue->capacity, slots, queue->first * sizeof(lt_work));
  queue->slots = slots;
  queue->capacity = capacity;
  return true;
}

void lt_work_queue_free(lt_work_queue *queue) {
  free(queue->slots);
  *queue = (lt_work_queue){};
}
