// Where two traces first differ in the order of their marks and the user's work.
#ifndef LT_DIFF_H
#define LT_DIFF_H

#include "rows.h"

// A row's `role` in the difference.
enum { LT_DIFF_BEFORE, LT_DIFF_HERE, LT_DIFF_AFTER, LT_DIFF_COUNTERPART };

// Adds to each trace's rows the steps around the difference and, as the counterpart, the later step
// that matches what the other trace has there. Adds nothing if the traces agree.
void lt_diff(lt_rows rows[2], const lt_trace *const traces[2]);

#endif
