#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

void *lt_allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (memory == nullptr) abort();
  return memory;
}

void *lt_extend(void *elements, size_t size, size_t *count, size_t *capacity, size_t length) {
  if (length <= *count) return elements;
  if (length > *capacity) {
    *capacity = 2 * length + FIRST_CAPACITY;
    void *moved = realloc(elements, *capacity * size);
    if (moved == nullptr) abort();
    elements = moved;
  }
  memset((char *)elements + *count * size, 0, (length - *count) * size);
  *count = length;
  return elements;
}

static struct lt_entry *find(const lt_table *table, uint64_t key) {
  for (size_t index = key >> 16;; index++) {
    struct lt_entry *entry = &table->entries[index & (table->capacity - 1)];
    if (entry->key == 0 || entry->key == (key | 1)) return entry;
  }
}

int64_t lt_table_get(const lt_table *table, uint64_t key) {
  return table->count == 0 ? 0 : find(table, key)->value;
}

static void grow(lt_table *table) {
  lt_table old = *table;
  table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
  table->entries = lt_allocate(table->capacity, sizeof *table->entries);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.entries[i].key != 0) *find(table, old.entries[i].key) = old.entries[i];
  free(old.entries);
}

int64_t *lt_table_place(lt_table *table, uint64_t key) {
  if (2 * table->count >= table->capacity) grow(table);
  struct lt_entry *entry = find(table, key);
  table->count += entry->key == 0;
  entry->key = key | 1;
  return &entry->value;
}
