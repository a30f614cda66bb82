// Work that waits to run, by ticket.
#ifndef LT_WORK_TABLE_H
#define LT_WORK_TABLE_H

#include <stddef.h>

#include "vocabulary.h"

typedef struct {
  lt_work *slots; // a ticket of 0 marks a free one
  size_t capacity, count;
} lt_work_table;

// The pointers that these return last until the table next changes.
lt_work *lt_work_table_find(const lt_work_table *table, uint64_t ticket);

// Replaces work with the same ticket. Returns false when memory runs out.
bool lt_work_table_put(lt_work_table *table, const lt_work *work);

void lt_work_table_remove(lt_work_table *table, lt_work *work);
void lt_work_table_free(lt_work_table *table);

#endif
