#include "trace.h"

#include <stdlib.h>
#include <string.h>

#include "../record/ring.h"
#include "../record/stall.h"
#include "board_reader.h"
#include "cursor.h"
#include "decode.h"

lt_trace_status lt_trace_check_header(const uint8_t *bytes, size_t size) {
  if (size < offsetof(lt_header, chunk_size) || memcmp(bytes, LT_MAGIC, sizeof LT_MAGIC) != 0)
    return LT_TRACE_NOT_A_TRACE;
  uint32_t version;
  memcpy(&version, bytes + offsetof(lt_header, version), sizeof version);
  if (version > LT_FORMAT_VERSION) return LT_TRACE_NEWER_FORMAT;
  return size < LT_HEADER_SIZE ? LT_TRACE_BAD_HEADER : LT_TRACE_OK;
}

bool lt_trace_has_sound_about(const lt_header *header) {
  uint32_t size = header->chunk_size;
  return size >= LT_MIN_CHUNK_SIZE && size <= LT_MAX_CHUNK_SIZE && (size & (size - 1)) == 0 &&
         header->about_checksum == lt_about_checksum(header);
}

size_t lt_trace_slot_count(const lt_header *header, size_t size) {
  size_t slots = (size - LT_HEADER_SIZE + header->chunk_size - 1) / header->chunk_size;
  if (header->has_board && slots > header->chunk_count) slots = header->chunk_count;
  return slots < LT_MAX_CHUNKS ? slots : LT_MAX_CHUNKS;
}

typedef enum { CHUNK_UNUSED, CHUNK_OPEN, CHUNK_SEALED, CHUNK_CUT, CHUNK_DAMAGED } chunk_state;

static const lt_chunk *chunk_in(const lt_trace *trace, size_t slot) {
  return (const lt_chunk *)(trace->bytes + LT_HEADER_SIZE + slot * trace->header->chunk_size);
}

// Readers hold counts in doubles, which must stay exact. No real recording comes near the limit.
static bool has_sound_counts(const lt_chunk *chunk) {
  uint64_t bits = chunk->events_before | chunk->events_after | chunk->iteration | chunk->last_id |
                  chunk->last_callback_id | chunk->gap.ticks | chunk->gap.microtasks;
  return bits < UINT64_C(1) << 52;
}

static chunk_state state_of(const lt_trace *trace, size_t slot, bool is_expected) {
  const lt_header *header = trace->header;
  const lt_chunk *chunk = chunk_in(trace, slot);
  size_t room = (size_t)(trace->bytes + trace->size - (const uint8_t *)chunk);
  if (room < sizeof *chunk) return is_expected ? CHUNK_CUT : CHUNK_UNUSED;
  uint64_t sequence = LT_LOAD(chunk->sequence);
  if (sequence == LT_IN_FLUX) return CHUNK_UNUSED;
  if (sequence == 0) return is_expected ? CHUNK_DAMAGED : CHUNK_UNUSED;

  size_t size = sizeof *chunk + lt_commit_unpack(LT_LOAD(chunk->commit)).used;
  if (size > header->chunk_size || !has_sound_counts(chunk)) return CHUNK_DAMAGED;
  if (size > room) return CHUNK_CUT;
  uint64_t checksum = LT_LOAD(chunk->checksum);
  if (checksum != 0) return checksum == lt_chunk_checksum(chunk) ? CHUNK_SEALED : CHUNK_DAMAGED;
  // Only the chunk that was being written has none. The header may not have heard of it yet.
  if (LT_LOAD(header->end_checksum) != 0 || sequence - LT_LOAD(header->newest_sequence) > 1)
    return CHUNK_DAMAGED;
  return size == sizeof *chunk ? CHUNK_UNUSED : CHUNK_OPEN;
}

// The size at which the most chunks match their checksums, and the largest of equals.
static void guess_chunk_size(lt_trace *trace) {
  uint32_t best = LT_MAX_CHUNK_SIZE;
  size_t most = 0;
  for (uint32_t size = LT_MAX_CHUNK_SIZE; size >= LT_MIN_CHUNK_SIZE; size /= 2) {
    trace->header->chunk_size = size;
    size_t sealed = 0;
    for (size_t slot = 0; slot < lt_trace_slot_count(trace->header, trace->size); slot++)
      sealed += state_of(trace, slot, false) == CHUNK_SEALED;
    if (sealed > most) best = size, most = sealed;
  }
  trace->header->chunk_size = best;
}

static void forget_damaged_fields(lt_trace *trace) {
  lt_header *header = trace->header;
  uint64_t end_checksum = LT_LOAD(header->end_checksum);
  bool has_sound_about = lt_trace_has_sound_about(header);
  bool has_sound_end = end_checksum == 0 || end_checksum == lt_end_checksum(header);
  trace->header_is_damaged = !has_sound_about || !has_sound_end;
  if (!has_sound_about) guess_chunk_size(trace);
  if (!has_sound_end) {
    header->first_phase = LT_PHASE_UNKNOWN;
    header->has_board = false;
    memset((void *)&header->newest_sequence, 0,
           offsetof(lt_header, about_checksum) - offsetof(lt_header, newest_sequence));
  }
  for (lt_stall *stall = header->stalls; stall < header->stalls + LT_STALL_SLOTS; stall++) {
    if (LT_LOAD(stall->number) == 0 || stall->checksum == lt_stall_checksum(stall)) continue;
    LT_STORE(stall->number, 0);
    trace->header_is_damaged = true;
  }
}

// The ring kept these chunks in case a long turn proved to be a stall; see ring.c.
static bool is_held_back(const lt_header *header, const lt_chunk *chunk) {
  uint64_t oldest_shown = LT_LOAD(header->oldest_shown);
  if (LT_LOAD(chunk->sequence) >= oldest_shown || oldest_shown > LT_LOAD(header->newest_sequence))
    return false;
  for (const lt_stall *stall = header->stalls; stall < header->stalls + LT_STALL_SLOTS; stall++)
    if (LT_LOAD(stall->number) != 0 && stall->time >= chunk->time) return false;
  return true;
}

static void find_chunks(lt_trace *trace) {
  lt_header *header = trace->header;
  uint64_t newest = LT_LOAD(header->newest_sequence);
  uint64_t expected = newest < header->chunk_count ? newest : header->chunk_count;
  size_t slots = lt_trace_slot_count(trace->header, trace->size);
  bool newest_is_empty = false;
  for (size_t slot = 0; slot < slots; slot++) {
    const lt_chunk *chunk = chunk_in(trace, slot);
    chunk_state state = state_of(trace, slot, slot < expected);
    trace->missing_chunks += state == CHUNK_CUT;
    trace->damaged_chunks += state == CHUNK_DAMAGED;
    if (state == CHUNK_UNUSED && slot < expected)
      newest_is_empty |= LT_LOAD(chunk->sequence) == newest;
    if ((state == CHUNK_OPEN || state == CHUNK_SEALED) && !is_held_back(header, chunk))
      trace->chunks[trace->chunk_count++] = chunk;
  }
  if (expected > slots) trace->missing_chunks += (uint32_t)(expected - slots);
  // The thread had only just begun it, so the trace ends with the one before.
  if (newest_is_empty) LT_STORE(header->newest_sequence, newest - 1);
}

static int by_sequence(const void *left, const void *right) {
  uint64_t a = LT_LOAD((*(const lt_chunk *const *)left)->sequence);
  uint64_t b = LT_LOAD((*(const lt_chunk *const *)right)->sequence);
  return (a > b) - (a < b);
}

// A checksum does not tell a chunk that was copied over another, and an open chunk has none.
static void drop_unsound_chunks(lt_trace *trace) {
  uint32_t found = trace->chunk_count;
  trace->chunk_count = 0;
  for (uint32_t i = 0; i < found; i++) {
    uint32_t index = trace->chunk_count;
    const lt_chunk **chunk = &trace->chunks[index];
    *chunk = trace->chunks[i];
    bool is_sound = (index == 0 || by_sequence(chunk - 1, chunk) != 0) &&
                    (LT_LOAD((*chunk)->checksum) != 0 || lt_decode_is_sound(trace, index));
    *(is_sound ? &trace->chunk_count : &trace->damaged_chunks) += 1;
  }
}

typedef struct {
  lt_trace trace;
  lt_header header;
  const uint8_t *sites[LT_MAX_SITES];
  const lt_chunk *chunks[];
} footprint;

size_t lt_trace_footprint(size_t size) {
  return sizeof(footprint) + size / LT_MIN_CHUNK_SIZE * sizeof(lt_chunk *);
}

void lt_trace_open(lt_trace *trace, const uint8_t *bytes, size_t size) {
  footprint *memory = (footprint *)trace;
  lt_header *header = memcpy(&memory->header, bytes, sizeof *header);
  *trace = (lt_trace){
      .bytes = bytes,
      .size = size,
      .header = header,
      .chunks = memory->chunks,
      .detail = header->detail < LT_DETAIL_COUNT ? header->detail : LT_DETAIL_STACKS,
      .window = {0, UINT64_MAX, 0, UINT64_MAX},
      .sites = memory->sites,
  };
  forget_damaged_fields(trace);
  trace->board = lt_board_find(header, bytes, size);
  find_chunks(trace);
  qsort(trace->chunks, trace->chunk_count, sizeof(lt_chunk *), by_sequence);
  drop_unsound_chunks(trace);

  uint64_t seen = 0;
  for (uint32_t i = 0; i < trace->chunk_count; i++) {
    if (trace->chunks[i]->events_before > seen)
      trace->dropped += trace->chunks[i]->events_before - seen;
    seen = trace->chunks[i]->events_after;
  }
}

void lt_trace_narrow(lt_trace *trace, lt_window window) {
  trace->window = window;
  for (uint32_t i = 1; i < trace->chunk_count; i++) {
    const lt_chunk *chunk = trace->chunks[i];
    if (chunk->time >= window.from && chunk->iteration >= window.first_iteration) break;
    trace->first_chunk = i;
  }
}

uint32_t lt_trace_end_chunk(const lt_trace *trace) {
  uint32_t end = trace->first_chunk;
  // A chunk's first events may have a time that is rounded down to before its own.
  while (end < trace->chunk_count &&
         trace->chunks[end]->time >> LT_TIME_SHIFT <= trace->window.to >> LT_TIME_SHIFT &&
         trace->chunks[end]->iteration <= trace->window.last_iteration)
    end++;
  return end;
}

bool lt_trace_follows_on(const lt_trace *trace, uint32_t chunk) {
  uint64_t previous = chunk == 0 ? 0 : LT_LOAD(trace->chunks[chunk - 1]->sequence);
  return LT_LOAD(trace->chunks[chunk]->sequence) == previous + 1;
}

uint32_t lt_trace_chunk_of(const lt_trace *trace, uint64_t id) {
  uint32_t low = 0;
  uint32_t high = trace->chunk_count;
  while (high - low > 1) {
    uint32_t middle = low + (high - low) / 2;
    *(trace->chunks[middle]->last_id < id ? &low : &high) = middle;
  }
  return low;
}

// How many stretches begin at or before the step.
static size_t stretches_up_to(const lt_stretch *stretches, size_t count, uint64_t id) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (stretches[middle].first_id <= (double)id)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

uint32_t lt_job_in(const lt_stretch *stretches, size_t count, uint64_t id) {
  size_t after = id == 0 ? 0 : stretches_up_to(stretches, count, id);
  return after == 0 ? 0 : (uint32_t)stretches[after - 1].job;
}

uint64_t lt_stretch_end(const lt_stretch *stretches, size_t count, uint64_t id) {
  size_t after = stretches_up_to(stretches, count, id);
  return after == count ? UINT64_MAX : (uint64_t)stretches[after].first_id;
}

bool lt_trace_has_step(const lt_trace *trace, uint32_t job, uint64_t id, uint64_t count) {
  size_t after = stretches_up_to(trace->stretches, trace->stretch_count, id);
  for (size_t i = after - (after > 0);
       i < trace->stretch_count && trace->stretches[i].first_id < (double)(id + count); i++)
    if (trace->stretches[i].job == job) return true;
  return false;
}

lt_site lt_trace_site(const lt_trace *trace, uint16_t id) {
  if (trace->sites[id] == nullptr) return (lt_site){.name = "", .file = ""};
  return lt_get_site(&(lt_cursor){.at = trace->sites[id], .end = trace->bytes + trace->size});
}
