// Reads a board: how the recording ended, and what was unfinished.
#ifndef LT_BOARD_READER_H
#define LT_BOARD_READER_H

#include "../record/sites.h"

// The board of a trace's bytes, or nullptr if there is none or any of it is cut or damaged.
const lt_board *lt_board_find(const lt_header *header, const uint8_t *bytes, size_t size);

// The entry after `previous`, or with nullptr the first, and its sites. nullptr after the last.
const lt_entry *lt_board_next(const lt_board *board, const lt_entry *previous,
                              lt_site sites[LT_ENTRY_SITES]);

lt_site lt_board_exit_site(const lt_board *board);

#endif
