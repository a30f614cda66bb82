// The words of a watchdog report, for stderr and for a trace's findings.
#ifndef LT_STALL_H
#define LT_STALL_H

#include "format.h"

enum { LT_STALL_SENTENCE_SIZE = 256 };

// One sentence, without the stack. The report may come from a damaged file.
void lt_stall_describe(const lt_stall *stall, char sentence[LT_STALL_SENTENCE_SIZE]);

// Writes the whole report to stderr, and says how many before it were not printed.
void lt_stall_print(const lt_stall *stall, uint32_t thread_id, uint64_t unprinted);

#endif
