// One recorder's circle of chunks, in memory or in a mapped file.
#ifndef LT_RING_H
#define LT_RING_H

#include "board.h"
#include "format.h"
#include "platform.h"

// A turn of the loop so long that it would push its own lead-up out of the ring.
typedef struct {
  uint64_t from, until; // nanoseconds
  bool confirmed;       // known to be a stall or a chain, not just a busy callback
} lt_hold;

typedef struct lt_ring {
  // The encoder's state, first because every record touches it.
  uint8_t *cursor, *limit;
  lt_chunk *chunk;
  uint64_t time; // of the last record, in record units
  uint64_t events;
  lt_commit repeat;                           // the repeat that is growing, if `repeats` is not 0
  uint8_t *callback_end, *after_callback_end; // the latest such record in this chunk
  bool after_task;                            // the last record was a task or a repeat
  uint8_t detail;
  struct lt_ring *next;

  lt_mapping mapping;
  // Others can change a file, so sizes are never read back from it.
  lt_header *header;
  uint32_t chunk_size, chunk_count;
  uint64_t sequence;
  uint32_t *slots_by_age;
  uint32_t slots_used;
  lt_hold hold;
  lt_board_writer board; // only a file needs one before its end

  uint32_t stall_ms;      // 0 for no watchdog
  uint64_t reported_turn; // the watchdog's: the turn that the latest report is about,
  uint64_t report_count;  // and that report's number
  bool wants_console, wants_samples;
  lt_mailbox *mailbox;   // or nullptr
  uint64_t alarm;        // when its owner wants to be called though no request has come, or 0
  uint64_t longest_turn; // since its totals were last taken
  uint8_t defined_sites[LT_MAX_SITES / 8]; // a bit for each that the current chunk spells out
  uint8_t first_header[offsetof(lt_header, stalls)];
} lt_ring;

typedef struct {
  size_t size;
  const char *path; // nullptr for memory
  const char *about;
  uint64_t time_origin;
  lt_detail detail;
  bool wants_console, has_mailbox;
} lt_ring_options;

// Returns 0 or an errno value. The ring has no current chunk until the first `lt_ring_turn`.
int lt_ring_open(lt_ring **result, const lt_ring_options *options);
// After a crash, the ring is left as a killed process would leave it, only smaller.
void lt_ring_close(lt_ring *ring, const lt_board_view *view, bool has_crashed);

// Seals the current chunk and begins another with the state in `start`, over an old one if need be.
void lt_ring_turn(lt_ring *ring, const lt_chunk *start);

// A copy of the ring, which `lt_trace_open` accepts once a board has been put after it.
size_t lt_ring_image_size(const lt_ring *ring);
void lt_ring_copy_image(const lt_ring *ring, uint8_t *image);

uint64_t lt_chunk_checksum(const lt_chunk *chunk);
// Of the header's fields that never change, and of those that do until the recording ends.
uint64_t lt_about_checksum(const lt_header *header);
uint64_t lt_end_checksum(const lt_header *header);

#endif
