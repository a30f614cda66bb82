// The engine's two containers. A run that is out of memory says nothing of races, so they abort.
#ifndef LT_TABLE_H
#define LT_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define LT_LIST(type)                                                                              \
  struct {                                                                                         \
    type *at; /* NOLINT(bugprone-macro-parentheses): it is a type. */                              \
    size_t count, capacity;                                                                        \
  }

// Makes the list at least this long. New elements are zero.
#define LT_EXTEND(list, length)                                                                    \
  ((list).at = lt_extend((list).at, sizeof *(list).at, &(list).count, &(list).capacity, length))

// The address of a new last element.
#define LT_APPEND(list) (LT_EXTEND(list, (list).count + 1), &(list).at[(list).count - 1])

// Puts the last element in its place.
#define LT_REMOVE(list, index) ((list).at[index] = (list).at[--(list).count])

void *lt_extend(void *elements, size_t size, size_t *count, size_t *capacity, size_t length);
void *lt_allocate(size_t count, size_t size);

// From hashes to numbers. A key that was never set has the value 0.
typedef struct {
  struct lt_entry {
    uint64_t key;
    int64_t value;
  } *entries;
  size_t count, capacity;
} lt_table;

int64_t lt_table_get(const lt_table *table, uint64_t key);
int64_t *lt_table_place(lt_table *table, uint64_t key);

#endif
