#include "ring.h"

#include <errno.h>
#include <stdlib.h>

#include "hash.h"

enum { PREFERRED_MIN_CHUNKS = 32, HELD_SHARE = 8 };

static lt_chunk *chunk_in(const lt_ring *ring, uint32_t slot) {
  return (lt_chunk *)((uint8_t *)(ring->header + 1) + (size_t)slot * ring->chunk_size);
}

static lt_chunk *chunk_of_age(const lt_ring *ring, uint32_t age) {
  return chunk_in(ring, ring->slots_by_age[age]);
}

static uint64_t checksum_with(const lt_chunk *chunk, uint64_t commit) {
  size_t size = sizeof *chunk - offsetof(lt_chunk, events_before) + lt_commit_unpack(commit).used;
  uint64_t seed = lt_hash_word(LT_LOAD(chunk->sequence), commit);
  return lt_hash_bytes(seed, &chunk->events_before, size) | 1;
}

uint64_t lt_chunk_checksum(const lt_chunk *chunk) {
  return checksum_with(chunk, LT_LOAD(chunk->commit));
}

// A chunk that claims more than it can hold has been written over, and counts as empty.
static uint64_t sound_commit(const lt_ring *ring, const lt_chunk *chunk) {
  uint64_t commit = LT_LOAD(chunk->commit);
  return sizeof *chunk + lt_commit_unpack(commit).used <= ring->chunk_size ? commit : 0;
}

uint64_t lt_about_checksum(const lt_header *header) {
  uint64_t seed = lt_hash_word(header->time_origin, header->detail);
  return lt_hash_bytes(lt_hash_word(seed, header->chunk_size), header->about, sizeof header->about);
}

uint64_t lt_end_checksum(const lt_header *header) {
  return lt_hash_bytes(0, header, offsetof(lt_header, end_checksum)) | 1;
}

static void end_header(lt_header *header) {
  atomic_store_explicit(&header->end_checksum, lt_end_checksum(header), memory_order_release);
}

static int map_with_header(lt_ring *ring, const lt_ring_options *options) {
  lt_header header = {
      .magic = LT_MAGIC,
      .version = LT_FORMAT_VERSION,
      .chunk_size = ring->chunk_size,
      .chunk_count = ring->chunk_count,
      .detail = options->detail,
      .first_phase = LT_PHASE_UNKNOWN,
      .has_board = true,
      .time_origin = options->time_origin,
  };
  size_t size = lt_board_offset(&header);
  size_t board_size = lt_board_size_beside(size - LT_HEADER_SIZE);
  size_t end = size + board_size;
  if (options->has_mailbox) header.mailbox = (uint32_t)end;
  memcpy(header.about, options->about, strnlen(options->about, sizeof header.about - 1));
  header.about_checksum = lt_about_checksum(&header);
  size_t filled = sizeof ring->first_header;
  memcpy(ring->first_header, &header, filled);

  if (options->path == nullptr) {
    int error = lt_platform_map_memory(&ring->mapping, size);
    if (error == 0) memcpy(ring->mapping.bytes, &header, filled);
    return error;
  }
  int error = lt_platform_map_new_file(&ring->mapping, end + sizeof(lt_mailbox), options->path,
                                       &header, filled);
  if (error != 0) return error;
  uint8_t *bytes = ring->mapping.bytes;
  lt_board_open(&ring->board, bytes + size, board_size, ring->wants_console);
  if (options->has_mailbox) ring->mailbox = (lt_mailbox *)(bytes + end);
  return 0;
}

// A file that was truncated and then filled again raises no fault, but it is no longer this ring.
static void leave_file_if_replaced(const lt_ring *ring) {
  size_t fixed = offsetof(lt_header, about_checksum);
  if (ring->mapping.guard != nullptr &&
      memcmp(&ring->header->about_checksum, ring->first_header + fixed, sizeof(uint64_t)) != 0)
    lt_guard_trip(ring->mapping.guard);
}

static void free_ring(lt_ring *ring) {
  lt_board_close(&ring->board);
  free(ring->slots_by_age);
  free(ring);
}

int lt_ring_open(lt_ring **result, const lt_ring_options *options) {
  uint32_t chunk_size = LT_MAX_CHUNK_SIZE;
  while (chunk_size > LT_MIN_CHUNK_SIZE && options->size / chunk_size < PREFERRED_MIN_CHUNKS)
    chunk_size /= 2;
  size_t chunk_count = options->size / chunk_size;
  if (chunk_count < LT_MIN_CHUNKS || chunk_count > LT_MAX_CHUNKS) return EINVAL;

  lt_ring *ring = calloc(1, sizeof *ring);
  if (ring == nullptr) return ENOMEM;
  ring->detail = options->detail;
  ring->wants_console = options->wants_console;
  ring->chunk_size = chunk_size;
  ring->chunk_count = (uint32_t)chunk_count;
  ring->slots_by_age = calloc(chunk_count, sizeof(uint32_t));

  bool has_memory = ring->slots_by_age != nullptr;
  int error = has_memory ? map_with_header(ring, options) : ENOMEM;
  if (error != 0) {
    free_ring(ring);
    return error;
  }
  ring->header = ring->mapping.bytes;
  *result = ring;
  return 0;
}

static void seal(const lt_ring *ring, lt_chunk *chunk) {
  chunk->events_after = ring->events;
  atomic_store_explicit(&chunk->checksum, checksum_with(chunk, sound_commit(ring, chunk)),
                        memory_order_release);
}

// Moves the board up to the slots that were used, if it can stay whole meanwhile. Returns where it
// then ends.
static size_t close_up(lt_ring *ring, const lt_board_view *view) {
  size_t start = lt_ring_image_size(ring);
  size_t unused = (size_t)(ring->chunk_count - ring->slots_used) * ring->chunk_size;
  if (lt_board_copy_size(view) > unused) return start + unused + lt_board_seal(&ring->board, view);
  size_t size = lt_board_copy((lt_board *)((uint8_t *)ring->header + start), view);
  atomic_thread_fence(memory_order_release);
  ring->header->chunk_count = ring->slots_used;
  return start + size;
}

void lt_ring_close(lt_ring *ring, const lt_board_view *view, bool has_crashed) {
  leave_file_if_replaced(ring);
  if (ring->chunk != nullptr) seal(ring, ring->chunk);
  size_t kept = ring->board.board != nullptr ? close_up(ring, view) : 0;
  ring->header->mailbox = 0;
  if (!has_crashed) end_header(ring->header);
  lt_platform_unmap(&ring->mapping, kept);
  free_ring(ring);
}

// The oldest chunk goes first, except during a hold. Then the end of the lead-up and the start of
// the long turn stay, and the turn overwrites its own middle.
static uint32_t age_of_victim(const lt_ring *ring) {
  if (ring->hold.until == 0) return 0;
  uint32_t kept = (ring->slots_used + HELD_SHARE - 1) / HELD_SHARE;
  uint32_t first = 0;
  while (first <= kept && chunk_of_age(ring, first + 1)->time <= ring->hold.from) first++;
  if (first > kept) return 0;
  uint32_t victim = first + kept;
  return chunk_of_age(ring, victim + 1)->time <= ring->hold.until ? victim : 0;
}

static uint32_t take_slot(lt_ring *ring) {
  if (ring->slots_used < ring->chunk_count) {
    ring->slots_by_age[ring->slots_used] = ring->slots_used;
    return ring->slots_used++;
  }
  uint32_t age = age_of_victim(ring);
  uint32_t slot = ring->slots_by_age[age];
  // Until a hold is confirmed, readers see what a plain ring would give: one unbroken window.
  if (age > 0)
    LT_STORE(ring->header->oldest_shown,
             ring->hold.confirmed ? 0 : LT_LOAD(chunk_in(ring, slot)->sequence) + 1);
  memmove(&ring->slots_by_age[age], &ring->slots_by_age[age + 1],
          (ring->slots_used - age - 1) * sizeof(uint32_t));
  return ring->slots_by_age[ring->slots_used - 1] = slot;
}

void lt_ring_turn(lt_ring *ring, const lt_chunk *start) {
  leave_file_if_replaced(ring);
  if (ring->chunk != nullptr) seal(ring, ring->chunk);
  uint32_t slot = take_slot(ring);
  lt_chunk *chunk = chunk_in(ring, slot);

  // A reader that finds the same sequence before and after its copy has a whole chunk.
  LT_STORE(chunk->sequence, LT_IN_FLUX);
  atomic_thread_fence(memory_order_release);
  LT_STORE(chunk->commit, 0);
  LT_STORE(chunk->checksum, 0);
  memcpy(&chunk->events_before, &start->events_before,
         sizeof *chunk - offsetof(lt_chunk, events_before));
  chunk->events_before = chunk->events_after = ring->events;
  atomic_store_explicit(&chunk->sequence, ++ring->sequence, memory_order_release);
  LT_STORE(ring->header->newest_slot, slot);
  LT_STORE(ring->header->last_seen, start->time);
  atomic_store_explicit(&ring->header->newest_sequence, ring->sequence, memory_order_release);

  ring->chunk = chunk;
  ring->cursor = chunk->records;
  ring->limit = (uint8_t *)chunk + ring->chunk_size;
}

size_t lt_ring_image_size(const lt_ring *ring) {
  return LT_HEADER_SIZE + (size_t)ring->slots_used * ring->chunk_size;
}

void lt_ring_copy_image(const lt_ring *ring, uint8_t *image) {
  size_t chunk_size = ring->chunk_size;
  leave_file_if_replaced(ring);
  lt_header *header = memcpy(image, ring->header, LT_HEADER_SIZE);
  if (ring->mapping.guard != nullptr && lt_guard_has_tripped(ring->mapping.guard)) {
    // The ring has gone on in blank memory.
    memcpy(image, ring->first_header, sizeof ring->first_header);
    LT_STORE(header->newest_sequence, ring->sequence);
  }
  header->chunk_count = ring->slots_used;
  header->is_copy = true;
  header->mailbox = 0;
  LT_STORE(header->newest_slot, ring->slots_used - 1);
  end_header(header);

  for (uint32_t age = 0; age < ring->slots_used; age++) {
    const lt_chunk *chunk = chunk_of_age(ring, age);
    size_t used = sizeof *chunk + lt_commit_unpack(sound_commit(ring, chunk)).used;
    uint8_t *copy = memcpy(image + LT_HEADER_SIZE + age * chunk_size, chunk, used);
    memset(copy + used, 0, chunk_size - used);
    if (chunk == ring->chunk) seal(ring, (lt_chunk *)copy);
  }
}
