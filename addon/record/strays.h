// Work that runs after its owner, a test, has ended. It is counted as it begins, so that finding
// leaks needs no trace and loses nothing when a ring wraps.
#ifndef LT_STRAYS_H
#define LT_STRAYS_H

#include "work_table.h"

enum { LT_RECENT_REQUESTS = 256 };

typedef struct {
  bool *has_ended; // by owner
  size_t owners;
  // One entry for each owner, kind, function and line. Its `lineage` is the ticket of the stray
  // that led to its first run.
  lt_work_table seen;
  uint32_t running;     // the ticket of the stray that is running, or 0
  uint32_t housekeeper; // the owner of the latest callback, if that was an unreferenced timer
  uint64_t recent_requests[LT_RECENT_REQUESTS]; // ids of `fs` callbacks
} lt_strays;

// Returns false when memory runs out.
bool lt_strays_end_owner(lt_strays *strays, uint32_t owner);
uint32_t lt_strays_note(lt_strays *strays, const lt_work *work, uint64_t id);
void lt_strays_free(lt_strays *strays);

// A callback or task begins. Returns the owner of whatever it goes on to queue.
static inline uint32_t lt_strays_begin(lt_strays *strays, const lt_work *work, uint64_t id) {
  return strays->owners == 0 ? work->owner : lt_strays_note(strays, work, id);
}

#endif
