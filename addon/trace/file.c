#include "file.h"

#include <errno.h>
#include <unistd.h>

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
  lt_chunk after = {0};
  int error = read_at(fd, chunk, sizeof *chunk, offset);
  if (error == 0 && LT_LOAD(chunk->sequence) != 0)
    error = read_at(fd, chunk->records, size - sizeof *chunk, offset + sizeof *chunk);
  if (error == 0) error = read_at(fd, &after, sizeof after, offset);

  if (LT_LOAD(after.sequence) != LT_LOAD(chunk->sequence))
    LT_STORE(chunk->sequence, LT_SKIPPED_CHUNK);
  else if (LT_LOAD(after.commit) != LT_LOAD(chunk->commit) ||
           LT_LOAD(after.checksum) != LT_LOAD(chunk->checksum))
    LT_STORE(chunk->checksum, 0);
  return error;
}

// Chunks begun since the header was read would leave holes, so the snapshot ends before them.
// Returns whether its newest chunk is still there.
static bool skip_later_chunks(uint8_t *image, size_t size, uint64_t newest_by_now) {
  const lt_header *header = (const lt_header *)image;
  uint64_t newest = LT_LOAD(header->newest_sequence);
  if (newest_by_now == newest) return true;
  bool has_newest = false;
  for (size_t at = LT_HEADER_SIZE; at + sizeof(lt_chunk) <= size; at += header->chunk_size) {
    lt_chunk *chunk = (lt_chunk *)(image + at);
    uint64_t sequence = LT_LOAD(chunk->sequence);
    has_newest |= sequence == newest;
    if (sequence > newest || sequence == 0) LT_STORE(chunk->sequence, LT_SKIPPED_CHUNK);
  }
  return has_newest;
}

// Newest first, since the writer is eating the oldest.
static int read_ring(int fd, uint8_t *image, size_t size) {
  const lt_header *header = (const lt_header *)image;
  size_t chunk_size = header->chunk_size;
  size_t slots = (size - LT_HEADER_SIZE + chunk_size - 1) / chunk_size;
  int error = 0;
  for (size_t age = 0; age < slots && error == 0; age++) {
    size_t slot = (LT_LOAD(header->newest_slot) % slots + slots - age) % slots;
    size_t offset = LT_HEADER_SIZE + slot * chunk_size;
    error = read_chunk(fd, image, offset, size - offset < chunk_size ? size - offset : chunk_size);
  }
  return error;
}

int lt_file_read(int fd, uint8_t *image, size_t size) {
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    int error = read_at(fd, image, size < LT_HEADER_SIZE ? size : LT_HEADER_SIZE, 0);
    if (error != 0 || lt_trace_check_header(image, size) != LT_TRACE_OK) return error;
    if (((const lt_header *)image)->is_copy) return read_at(fd, image, size, 0);

    uint64_t newest = 0;
    error = read_ring(fd, image, size);
    if (error == 0)
      error = read_at(fd, &newest, sizeof newest, offsetof(lt_header, newest_sequence));
    if (error != 0 || skip_later_chunks(image, size, newest)) return error;
  }
  return EAGAIN;
}
