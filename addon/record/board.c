#include "board.h"

#include <stdlib.h>

#include "encode.h"
#include "hash.h"
#include "inlining.h"

enum {
  SMALLEST = 16384,
  LARGEST = 262144,
  SHARE_OF_RING = 16,
  LONGEST_ENTRY = sizeof(lt_entry) + (size_t)LT_ENTRY_SITES *
                                         (3 * LT_MAX_VARINT + LT_MAX_SITE_NAME + LT_MAX_SITE_FILE),
  PATIENCE = 256,
  // A place is an offset plus FIRST_PLACE, or one of these.
  NOT_POSTED = 0,
  LEFT_OUT = 1,
  FIRST_PLACE = 2,
};

size_t lt_board_size_beside(size_t ring_size) {
  size_t size = ring_size / SHARE_OF_RING;
  return size < SMALLEST ? SMALLEST : size > LARGEST ? LARGEST : size;
}

void lt_board_open(lt_board_writer *writer, void *bytes, size_t size, bool has_message) {
  *writer = (lt_board_writer){.board = bytes,
                              .has_message = has_message,
                              .half = (uint32_t)(size - sizeof(lt_board)) / 16 * 8};
  writer->reserve = writer->half / 4;
}

void lt_board_close(lt_board_writer *writer) {
  free(writer->places);
}

// Returns the entry's size, and writes it only if there is that much room.
static uint32_t put_entry(uint8_t *to, size_t room, const lt_tally *tally, const lt_group *group) {
  static const lt_site no_site = {.name = "", .file = ""};
  const lt_group_key *key = &group->key;
  const uint16_t sites[LT_ENTRY_SITES] = {key->function, key->site, key->promise, key->label};
  uint8_t bytes[LONGEST_ENTRY];
  uint8_t *out = bytes + sizeof(lt_entry);
  for (int i = 0; i < LT_ENTRY_SITES; i++)
    out = lt_put_site_fields(out, sites[i] ? tally->sites->by_id[sites[i]] : &no_site);
  while ((out - bytes) % 8 != 0) *out++ = 0;
  uint16_t size = (uint16_t)(out - bytes);
  lt_entry entry = {group->count, group->amount, key->owner, size,
                    key->sort,    key->state,    key->path,  key->promise_path};
  memcpy(bytes, &entry, sizeof entry);
  if (size <= room) memcpy(to, bytes, size);
  return size;
}

static bool is_in_view(const lt_group *group, int64_t owner) {
  return group->count > 0 && (owner == LT_EVERY_OWNER || owner == group->key.owner);
}

// Appends the entry if it fits. Returns its place.
static uint32_t append(lt_board_writer *writer, const lt_tally *tally, const lt_group *group) {
  uint32_t at = writer->commit.start + writer->commit.used;
  uint32_t limit = writer->half - (lt_group_holds(group->key) ? 0 : writer->reserve);
  uint32_t room = limit > writer->commit.used ? limit - writer->commit.used : 0;
  uint32_t size = put_entry(writer->board->entries + at, room, tally, group);
  if (size > room) {
    writer->omitted += group->count;
    return LEFT_OUT;
  }
  writer->commit.used += size;
  return FIRST_PLACE + at;
}

static void publish(const lt_board_writer *writer) {
  LT_STORE(writer->board->omitted, writer->omitted);
  atomic_store_explicit(&writer->board->commit, lt_board_commit_pack(writer->commit),
                        memory_order_release);
}

// What holds the loop goes first, in case there is no room for all.
static void append_all(lt_board_writer *writer, const lt_tally *tally, int64_t owner) {
  for (int holds = 1; holds >= 0; holds--) {
    for (uint32_t number = 1; number < tally->capacity; number++) {
      const lt_group *group = &tally->groups[number];
      if (!is_in_view(group, owner) || lt_group_holds(group->key) != holds) continue;
      uint32_t place = append(writer, tally, group);
      if (number < writer->place_count) writer->places[number] = place;
    }
  }
  publish(writer);
}

LT_RARELY void lt_board_rewrite(lt_board_writer *writer, const lt_tally *tally) {
  free(writer->places);
  writer->places = calloc((size_t)tally->capacity + 1, sizeof *writer->places);
  writer->place_count = writer->places ? tally->capacity : 0;
  writer->commit = (lt_board_commit){.start = writer->commit.start ? 0 : writer->half,
                                     .edition = writer->commit.edition + 1};
  writer->omitted = 0;
  append_all(writer, tally, LT_EVERY_OWNER);
  writer->fresh_size = writer->commit.used;
  writer->refusals = 0;
}

LT_RARELY static void post_new(lt_board_writer *writer, const lt_tally *tally, uint32_t number) {
  const lt_group *group = &tally->groups[number];
  writer->places[number] = append(writer, tally, group);
  // Entries that count nothing take up room until the next edition, which is worth its cost once
  // the board has grown, or has long been full.
  bool has_grown = writer->commit.used - writer->fresh_size >= writer->reserve / 2;
  if (writer->places[number] == LEFT_OUT && (has_grown || ++writer->refusals == PATIENCE))
    lt_board_rewrite(writer, tally);
  else
    publish(writer);
}

void lt_board_post(lt_board_writer *writer, const lt_tally *tally, uint32_t group, int64_t by) {
  if (group >= writer->place_count) return;
  const lt_group *changed = &tally->groups[group];
  uint32_t place = writer->places[group];
  if (place >= FIRST_PLACE) {
    lt_entry *entry = (lt_entry *)(writer->board->entries + place - FIRST_PLACE);
    LT_STORE(entry->amount, changed->amount);
    LT_STORE(entry->count, changed->count);
  } else if (place == LEFT_OUT) {
    writer->omitted += (uint64_t)by;
    LT_STORE(writer->board->omitted, writer->omitted);
    if (changed->count == 0) writer->places[group] = NOT_POSTED;
  } else if (changed->count > 0) {
    post_new(writer, tally, group);
  }
}

void lt_board_post_ending(const lt_board_writer *writer, const lt_ending *ending) {
  memcpy(&writer->board->ending, ending,
         writer->has_message ? sizeof *ending : offsetof(lt_ending, message));
}

size_t lt_board_copy_size(const lt_board_view *view) {
  const lt_tally *tally = view->tally;
  size_t size = 0;
  for (uint32_t number = 1; number < tally->capacity; number++)
    if (is_in_view(&tally->groups[number], view->owner))
      size += put_entry(nullptr, 0, tally, &tally->groups[number]);
  return sizeof(lt_board) + (size < LT_MAX_BOARD_ENTRIES_SIZE ? size : LT_MAX_BOARD_ENTRIES_SIZE);
}

static uint64_t checksum_with(const lt_board *board, lt_board_commit commit) {
  uint64_t seed = lt_hash_word(lt_board_commit_pack(commit), LT_LOAD(board->omitted));
  seed = lt_hash_bytes(seed, &board->ending, sizeof board->ending);
  return lt_hash_bytes(seed, board->entries + commit.start, commit.used) | 1;
}

uint64_t lt_board_checksum(const lt_board *board) {
  return checksum_with(board, lt_board_commit_unpack(LT_LOAD(board->commit)));
}

size_t lt_board_seal(const lt_board_writer *writer, const lt_board_view *view) {
  lt_board *board = writer->board;
  memset(board->ending.message, 0, sizeof board->ending.message);
  lt_board_post_ending(writer, &view->tally->ending);
  if (board->ending.how == LT_ENDING_NONE) board->ending.how = (uint8_t)view->how;
  atomic_store_explicit(&board->checksum, checksum_with(board, writer->commit),
                        memory_order_release);
  return sizeof *board + writer->commit.start + writer->commit.used;
}

size_t lt_board_copy(lt_board *board, const lt_board_view *view) {
  lt_board_writer writer = {.board = board,
                            .has_message = view->has_message,
                            .half = (uint32_t)(lt_board_copy_size(view) - sizeof *board)};
  append_all(&writer, view->tally, view->owner);
  return lt_board_seal(&writer, view);
}
