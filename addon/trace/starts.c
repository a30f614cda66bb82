#include "starts.h"

#include <stdlib.h>

#include "cursor.h"

enum { SIGNPOST_EVERY = 16 };

// A time of 0, or an entry with the time of the one before it, begins a range of lost ids.
static void append(lt_starts *starts, uint64_t id, uint64_t time) {
  if (starts->count % SIGNPOST_EVERY != 0) {
    lt_bytes_add_varint(&starts->steps, id - starts->last.id);
    lt_bytes_add_varint(&starts->steps, time ? time - starts->last.time : 0);
    if (time == 0) time = starts->last.time;
  } else if (lt_grow(&starts->signposts, &starts->signpost_capacity, starts->signpost_count,
                     sizeof(lt_start))) {
    starts->signposts[starts->signpost_count++] = (lt_start){id, time, starts->steps.size};
  } else {
    starts->steps.failed = true;
  }
  starts->last = (lt_start){id, time, 0};
  starts->count++;
}

void lt_starts_add(lt_starts *starts, uint64_t id, uint64_t time) {
  if (id < starts->next_id) return;
  if (id > starts->next_id) append(starts, starts->next_id, 0);
  append(starts, id, time);
  starts->next_id = id + 1;
}

void lt_starts_extend(lt_starts *starts, uint64_t next_id) {
  if (next_id > starts->next_id) starts->next_id = next_id;
}

// Causes are mostly recent, so the search gallops back from the end.
static size_t signpost_before(const lt_starts *starts, uint64_t id) {
  size_t high = starts->signpost_count;
  size_t low = high - 1;
  for (size_t stride = 1; low > 0 && starts->signposts[low].id > id; stride *= 2) {
    high = low;
    low = low > stride ? low - stride : 0;
  }
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    *(starts->signposts[middle].id <= id ? &low : &high) = middle;
  }
  return low;
}

uint64_t lt_starts_find(const lt_starts *starts, uint64_t id) {
  if (starts->count == 0 || starts->steps.failed || id >= starts->next_id) return 0;
  size_t index = signpost_before(starts, id);
  lt_start entry = starts->signposts[index];
  size_t end =
      index + 1 < starts->signpost_count ? starts->signposts[index + 1].offset : starts->steps.size;
  uint64_t found = entry.time;
  if (entry.offset == end) return found;
  lt_cursor in = {.at = starts->steps.data + entry.offset, .end = starts->steps.data + end};
  while (in.at < in.end && (entry.id += lt_get_number(&in)) <= id) {
    uint64_t step = lt_get_number(&in);
    entry.time += step;
    found = step ? entry.time : 0;
  }
  return found;
}

void lt_starts_free(lt_starts *starts) {
  free(starts->steps.data);
  free(starts->signposts);
  *starts = (lt_starts){};
}
