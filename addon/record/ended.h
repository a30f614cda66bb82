// When and how the recording in a ring's file ended, for those who did not write it.
#ifndef LT_ENDED_H
#define LT_ENDED_H

#include <stdint.h>

typedef struct {
  double time; // milliseconds since 1970
  bool was_abrupt;
} lt_end;

// Returns false for a ring that is in use, a saved trace, a link, and anything that is no ring.
bool lt_end_of_ring_file(const char *path, lt_end *end);

// Only the parent of a process that was killed learns by which signal.
void lt_note_signal_in_ring_file(const char *path, uint8_t signal);

#endif
