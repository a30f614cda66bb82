// Writes a tally as a board: into a mapped file change by change, so that it is whole at whatever
// instant the process dies, or all at once for a copy.
#ifndef LT_BOARD_H
#define LT_BOARD_H

#include "tally.h"

// Others can change a file, so nothing is read back from it.
struct lt_board_writer {
  lt_board *board;
  bool has_message; // of an uncaught error
  uint32_t half;    // how many bytes of entries one edition may have
  uint32_t reserve; // how many of those are only for what holds the loop
  lt_board_commit commit;
  uint32_t *places; // by group, where its entry is
  uint32_t place_count;
  uint64_t omitted;
  uint32_t fresh_size,
      refusals; // of this edition as it began, and how many it has turned away since
  lt_board_writer *next;
};

size_t lt_board_size_beside(size_t ring_size);
// The bytes must be zeros.
void lt_board_open(lt_board_writer *writer, void *bytes, size_t size, bool has_message);
void lt_board_close(lt_board_writer *writer);

// The group's count has changed by that much.
void lt_board_post(lt_board_writer *writer, const lt_tally *tally, uint32_t group, int64_t by);
void lt_board_post_ending(const lt_board_writer *writer, const lt_ending *ending);
// Begins a new edition, with the groups that count something.
void lt_board_rewrite(lt_board_writer *writer, const lt_tally *tally);

enum { LT_EVERY_OWNER = -1 };

typedef struct {
  const lt_tally *tally;
  lt_how how; // unless the tally has an ending
  int64_t owner;
  bool has_message;
} lt_board_view;

size_t lt_board_copy_size(const lt_board_view *view);
// These two return how many bytes the board then has.
size_t lt_board_copy(lt_board *board, const lt_board_view *view);
// Gives a file's board its ending and its checksum, where it lies.
size_t lt_board_seal(const lt_board_writer *writer, const lt_board_view *view);

// Of a board whose entries have been checked to lie within it.
uint64_t lt_board_checksum(const lt_board *board);

#endif
