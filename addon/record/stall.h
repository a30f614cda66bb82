// A report of the watchdog: its slot in a trace, and its words for stderr and for findings.
#ifndef LT_STALL_H
#define LT_STALL_H

#include "format.h"

enum { LT_STALL_SENTENCE_SIZE = 256 };

uint64_t lt_stall_checksum(const lt_stall *stall);

// Takes the slot of the oldest report, or of the one that has this number already.
void lt_stall_store(lt_header *header, uint64_t number, const lt_stall *stall);
void lt_stall_withdraw(lt_header *header, uint64_t number);

// One sentence, without the stack. The report may come from a damaged file.
void lt_stall_describe(const lt_stall *stall, char sentence[LT_STALL_SENTENCE_SIZE]);

// Gives notice of the whole report, and says how many before it were not printed. Returns false if
// there is no room for it now.
bool lt_stall_print(const lt_stall *stall, uint32_t thread_id, uint64_t unprinted);

#endif
