// When each callback and task began, by id. An entry takes a few bytes, less than its record does.
#ifndef LT_STARTS_H
#define LT_STARTS_H

#include "bytes.h"

typedef struct {
  uint64_t id, time;
  size_t offset; // of the entries that follow this one
} lt_start;

typedef struct {
  lt_bytes steps; // each entry, as its distance from the one before
  lt_start *signposts, last;
  size_t signpost_count, signpost_capacity;
  size_t count;
  uint64_t next_id; // the first that no entry covers
} lt_starts;

// Ids and times must rise. An id that does not is ignored.
void lt_starts_add(lt_starts *starts, uint64_t id, uint64_t time);

// Makes the last entry cover every id below this one, for a task that stands for several.
void lt_starts_extend(lt_starts *starts, uint64_t next_id);

// The time of the entry that covers the id, or 0.
uint64_t lt_starts_find(const lt_starts *starts, uint64_t id);

void lt_starts_free(lt_starts *starts);

#endif
