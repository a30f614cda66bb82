#include "file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../record/platform.h"
#include "trace.h"

enum { MAX_ATTEMPTS = 100 };

static int read_at(int fd, void *bytes, size_t size, size_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(fd, (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += (size_t)count;
  }
  return 0;
}

// The commit word is read before the records and the sequence again after them.
static int read_chunk(int fd, uint8_t *image, size_t offset, size_t size) {
  lt_chunk *chunk = (lt_chunk *)(image + offset);
  if (size < sizeof *chunk) return read_at(fd, chunk, size, offset);
  lt_chunk after = {};
  int error = read_at(fd, chunk, sizeof *chunk, offset);
  if (error == 0 && LT_LOAD(chunk->sequence) != 0)
    error = read_at(fd, chunk->records, size - sizeof *chunk, offset + sizeof *chunk);
  if (error == 0) error = read_at(fd, &after, sizeof after, offset);

  if (LT_LOAD(after.sequence) != LT_LOAD(chunk->sequence))
    LT_STORE(chunk->sequence, LT_IN_FLUX);
  else if (LT_LOAD(after.commit) != LT_LOAD(chunk->commit) ||
           LT_LOAD(after.checksum) != LT_LOAD(chunk->checksum))
    LT_STORE(chunk->checksum, 0);
  return error;
}

typedef struct {
  uint64_t sequence;
  size_t offset;
} slot;

static int newest_first(const void *left, const void *right) {
  uint64_t a = ((const slot *)left)->sequence, b = ((const slot *)right)->sequence;
  return (a < b) - (a > b);
}

// Newest first, since the writer is eating the oldest: what it takes meanwhile leaves no hole.
static int read_chunks(int fd, uint8_t *image, size_t size) {
  size_t chunk_size = ((const lt_header *)image)->chunk_size;
  size_t count = lt_trace_slot_count((const lt_header *)image, size);
  slot *slots = calloc(count + 1, sizeof *slots);
  int error = slots == nullptr ? ENOMEM : 0;
  for (size_t i = 0; i < count && error == 0; i++) {
    slots[i].offset = LT_HEADER_SIZE + i * chunk_size;
    error = read_at(fd, &slots[i].sequence, sizeof slots[i].sequence, slots[i].offset);
  }
  if (error == 0) qsort(slots, count, sizeof *slots, newest_first);
  for (size_t i = 0; i < count && error == 0; i++) {
    size_t room = size - slots[i].offset;
    error = read_chunk(fd, image, slots[i].offset, room < chunk_size ? room : chunk_size);
  }
  free(slots);
  return error;
}

// Chunks begun since the header was read would leave holes, so the snapshot ends before them.
// Returns whether its newest chunk is still there.
static bool skip_later_chunks(uint8_t *image, size_t size, const lt_header *by_now) {
  const lt_header *header = (const lt_header *)image;
  uint64_t newest = LT_LOAD(header->newest_sequence);
  if (LT_LOAD(by_now->newest_sequence) == newest) return true;
  bool has_newest = false;
  if (header->has_board && size > lt_board_offset(header)) size = lt_board_offset(header);
  for (size_t at = LT_HEADER_SIZE; at + sizeof(lt_chunk) <= size; at += header->chunk_size) {
    lt_chunk *chunk = (lt_chunk *)(image + at);
    uint64_t sequence = LT_LOAD(chunk->sequence);
    has_newest |= sequence == newest;
    if (sequence > newest) LT_STORE(chunk->sequence, LT_IN_FLUX);
  }
  return has_newest;
}

static void skip_changing_stalls(lt_header *header, const lt_header *by_now) {
  for (int i = 0; i < LT_STALL_SLOTS; i++)
    if (memcmp((const void *)&header->stalls[i], (const void *)&by_now->stalls[i],
               sizeof(lt_stall)) != 0)
      LT_STORE(header->stalls[i].number, 0);
}

// The commit word is read before the entries, and its edition again after them.
static int read_edition(int fd, lt_board *board, size_t offset, size_t room, bool *is_whole) {
  uint64_t by_now = 0;
  int error = read_at(fd, board, sizeof *board, offset);
  lt_board_commit commit = lt_board_commit_unpack(LT_LOAD(board->commit));
  if (error == 0 && (size_t)commit.start + commit.used <= room)
    error = read_at(fd, board->entries + commit.start, commit.used,
                    offset + sizeof *board + commit.start);
  if (error == 0) error = read_at(fd, &by_now, sizeof by_now, offset + offsetof(lt_board, commit));
  *is_whole = lt_board_commit_unpack(by_now).edition == commit.edition;
  return error;
}

static int read_board(int fd, uint8_t *image, size_t size, bool is_live) {
  const lt_header *header = (const lt_header *)image;
  size_t offset = lt_board_offset(header);
  if (!header->has_board || offset + sizeof(lt_board) > size) return 0;
  lt_board *board = (lt_board *)(image + offset);
  int error = 0;
  bool is_whole = false;
  for (int attempt = 0; attempt < MAX_ATTEMPTS && error == 0 && !is_whole; attempt++)
    error = read_edition(fd, board, offset, size - offset - sizeof *board, &is_whole);
  // The ring is of use even so. No board's checksum is even.
  if (!is_whole) LT_STORE(board->checksum, 2);
  if (is_live && board->ending.how == LT_ENDING_NONE && LT_LOAD(board->checksum) == 0)
    board->ending.how = LT_ENDING_RUNNING;
  return error;
}

int lt_file_read(int fd, uint8_t *image, size_t size) {
  lt_header *header = (lt_header *)image;
  bool is_live = lt_platform_is_locked(fd);
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    int error = read_at(fd, image, size < LT_HEADER_SIZE ? size : LT_HEADER_SIZE, 0);
    if (error != 0 || lt_trace_check_header(image, size) != LT_TRACE_OK) return error;
    if (LT_LOAD(header->end_checksum) != 0 || !lt_trace_has_sound_about(header))
      return read_at(fd, image, size, 0);

    lt_header by_now = {};
    error = read_chunks(fd, image, size);
    if (error == 0) error = read_board(fd, image, size, is_live);
    header->is_copy = is_live;
    if (error == 0) error = read_at(fd, &by_now, sizeof by_now, 0);
    if (error != 0) return error;
    skip_changing_stalls(header, &by_now);
    // A ring that closes moves its board.
    if (by_now.chunk_count == header->chunk_count && skip_later_chunks(image, size, &by_now))
      return 0;
  }
  return EAGAIN;
}
