#include "board_reader.h"

#include "../record/board.h"
#include "cursor.h"

static const uint8_t *after(const lt_board *board, const lt_entry *entry) {
  if (entry != nullptr) return (const uint8_t *)entry + entry->size;
  return board->entries + lt_board_commit_unpack(LT_LOAD(board->commit)).start;
}

static size_t room_after(const lt_board *board, const lt_entry *entry) {
  uint32_t used = lt_board_commit_unpack(LT_LOAD(board->commit)).used;
  return (size_t)(after(board, nullptr) + used - after(board, entry));
}

const lt_entry *lt_board_next(const lt_board *board, const lt_entry *previous,
                              lt_site sites[LT_ENTRY_SITES]) {
  size_t room = room_after(board, previous);
  const lt_entry *entry = (const lt_entry *)after(board, previous);
  if (room < sizeof *entry || entry->size < sizeof *entry || entry->size > room ||
      entry->size % 8 != 0 || entry->sort >= LT_SORT_COUNT)
    return nullptr;
  lt_cursor in = {.at = (const uint8_t *)(entry + 1), .end = after(board, entry)};
  for (int i = 0; i < LT_ENTRY_SITES; i++) sites[i] = lt_get_site(&in);
  return in.failed ? nullptr : entry;
}

lt_site lt_board_exit_site(const lt_board *board) {
  const uint8_t *site = board->ending.site;
  return lt_get_site(&(lt_cursor){.at = site, .end = site + sizeof board->ending.site});
}

// A board that was still being written has no checksum to tell.
static bool has_sound_entries(const lt_board *board) {
  lt_site sites[LT_ENTRY_SITES];
  const lt_entry *last = nullptr;
  for (const lt_entry *entry; (entry = lt_board_next(board, last, sites));) last = entry;
  return room_after(board, last) == 0;
}

const lt_board *lt_board_find(const lt_header *header, const uint8_t *bytes, size_t size) {
  uint64_t offset = lt_board_offset(header);
  if (!header->has_board || offset + sizeof(lt_board) > size) return nullptr;
  const lt_board *board = (const lt_board *)(bytes + offset);
  lt_board_commit commit = lt_board_commit_unpack(LT_LOAD(board->commit));
  if (commit.start % 8 != 0 || (size_t)commit.start + commit.used > size - offset - sizeof *board)
    return nullptr;
  uint64_t checksum = LT_LOAD(board->checksum);
  bool is_sound =
      checksum != 0 ? checksum == lt_board_checksum(board) : LT_LOAD(header->end_checksum) == 0;
  return is_sound && board->ending.how < LT_ENDING_COUNT && has_sound_entries(board) ? board
                                                                                     : nullptr;
}
