#include "strays.h"

#include <stdlib.h>
#include <string.h>

#include "hash.h"

bool lt_strays_end_owner(lt_strays *strays, uint32_t owner) {
  if (owner >= strays->owners) {
    size_t owners = 2 * (size_t)owner + 1;
    bool *has_ended = realloc(strays->has_ended, owners);
    if (has_ended == nullptr) return false;
    memset(has_ended + strays->owners, 0, owners - strays->owners);
    strays->has_ended = has_ended;
    strays->owners = owners;
  }
  strays->has_ended[owner] = owner != 0;
  return true;
}

// A server or a connection serves whoever uses it next, and housekeeping serves everyone. Neither
// is the doing of the test that happened to start it, and nor is anything that they lead to.
static bool is_shared(const lt_strays *strays, const lt_work *work) {
  return lt_kind_is(work->kind, LT_IS_SERVICE) || work->owner == strays->housekeeper;
}

LT_APART uint32_t lt_strays_note(lt_strays *strays, const lt_work *work, uint64_t id) {
  // `readFile` is several requests, and Node queues each from the callback of the one before.
  bool is_next_step = work->kind == LT_KIND_FS && work->cause != 0 &&
                      strays->recent_requests[work->cause % LT_RECENT_REQUESTS] == work->cause;
  if (work->kind == LT_KIND_FS) strays->recent_requests[id % LT_RECENT_REQUESTS] = id;
  if (lt_kind_is(work->kind, LT_HAS_TICKET))
    strays->housekeeper = work->flags & LT_FLAG_UNREFERENCED ? work->owner : 0;

  strays->running = 0;
  if (work->owner >= strays->owners || !strays->has_ended[work->owner]) return work->owner;
  if (is_shared(strays, work)) return 0;

  lt_work stray = *work;
  if (is_next_step) stray.flags &= ~LT_FLAG_INHERITED;
  uint64_t place = (uint64_t)stray.function << 32 | (uint64_t)stray.site << 16 |
                   (uint64_t)stray.flags << 8 | stray.kind;
  place |= (uint64_t)stray.asked_at << 48;
  stray.ticket = strays->running = (uint32_t)lt_hash_word(lt_hash_word(0, stray.owner), place) | 1;
  lt_work *known = lt_work_table_find(&strays->seen, stray.ticket);
  if (known != nullptr) {
    known->runs++;
  } else {
    stray.runs = 1;
    stray.first_run = id;
    lt_work_table_put(&strays->seen, &stray);
  }
  return work->owner;
}

void lt_strays_free(lt_strays *strays) {
  free(strays->has_ended);
  lt_work_table_free(&strays->seen);
  *strays = (lt_strays){};
}
