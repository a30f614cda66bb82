#include "work_table.h"

#include <stdlib.h>

enum { MIN_CAPACITY = 256, KEPT_CAPACITY = 16384, NEIGHBOURS = 8 };

// Tickets mostly count up. Keeping neighbours together spares the cache, and scattering their
// groups keeps the runs of full slots short.
static size_t home_of(const lt_work_table *table, uint64_t ticket) {
  size_t group =
      (ticket / NEIGHBOURS * 0x9e3779b97f4a7c15U) >> __builtin_clzll(table->capacity - 1);
  return (group + ticket % NEIGHBOURS) & (table->capacity - 1);
}

static lt_work *slot_for(const lt_work_table *table, uint64_t ticket) {
  size_t index = home_of(table, ticket);
  while (table->slots[index].ticket != 0 && table->slots[index].ticket != ticket)
    index = (index + 1) & (table->capacity - 1);
  return &table->slots[index];
}

static bool resize(lt_work_table *table, size_t capacity) {
  lt_work_table resized = {calloc(capacity, sizeof(lt_work)), capacity, table->count};
  if (resized.slots == nullptr) return false;
  for (size_t i = 0; i < table->capacity; i++)
    if (table->slots[i].ticket != 0) *slot_for(&resized, table->slots[i].ticket) = table->slots[i];
  free(table->slots);
  *table = resized;
  return true;
}

lt_work *lt_work_table_find(const lt_work_table *table, uint64_t ticket) {
  if (table->count == 0) return nullptr;
  lt_work *slot = slot_for(table, ticket);
  return slot->ticket != 0 ? slot : nullptr;
}

bool lt_work_table_put(lt_work_table *table, const lt_work *work) {
  if (work->ticket == 0) return true;
  if (table->count >= table->capacity / 2) {
    if (!resize(table, table->capacity ? table->capacity * 2 : MIN_CAPACITY)) return false;
  } else if (table->capacity > KEPT_CAPACITY && table->count < table->capacity / 64) {
    resize(table, table->capacity / 2);
  }
  lt_work *slot = slot_for(table, work->ticket);
  table->count += slot->ticket == 0;
  *slot = *work;
  return true;
}

void lt_work_table_remove(lt_work_table *table, lt_work *work) {
  size_t mask = table->capacity - 1;
  size_t hole = (size_t)(work - table->slots);
  // Later members of the run move up, so that searches need no tombstones.
  for (size_t next = (hole + 1) & mask; table->slots[next].ticket != 0; next = (next + 1) & mask) {
    size_t displacement = (next - home_of(table, table->slots[next].ticket)) & mask;
    if (displacement < ((next - hole) & mask)) continue;
    table->slots[hole] = table->slots[next];
    hole = next;
  }
  table->slots[hole].ticket = 0;
  table->count--;
}

void lt_work_table_free(lt_work_table *table) {
  free(table->slots);
  *table = (lt_work_table){};
}
