// The rows of the timeline: what a person should see, with repeats collapsed. The tree gains two
// levels, ITERATION above phases and TURN around a callback and its drains. A row's `times` and
// `busy`, like a drain's count and a poll's sleep, are totals over all that it stands for.
#ifndef LT_FOLD_H
#define LT_FOLD_H

#include "rows.h"

// What stays at each end of a list that is too long is the limit divided by this.
enum { LT_SHARE_OF_EACH_END = 10 };

typedef struct {
  size_t limit;         // past about this many rows, middles become OMITTED rows
  bool shows_all;       // Node's own work and empty phases too
  int64_t owner;        // if not negative, slow internal work is shown only for this owner
  const uint64_t *pins; // moments that are never omitted
  size_t pin_count;
} lt_fold_options;

void lt_fold(lt_rows *rows, const lt_trace *trace, const lt_fold_options *options);

#endif
