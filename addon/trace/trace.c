#include "trace.h"

#include <stdlib.h>
#include <string.h>

#include "../record/ring.h"
#include "cursor.h"

lt_trace_status lt_trace_check_header(const uint8_t *bytes, size_t size) {
  const lt_header *header = (const lt_header *)bytes;
  if (size < offsetof(lt_header, chunk_size) || memcmp(bytes, LT_MAGIC, sizeof LT_MAGIC) != 0)
    return LT_TRACE_NOT_A_TRACE;
  uint32_t version;
  memcpy(&version, bytes + offsetof(lt_header, version), sizeof version);
  if (version > LT_FORMAT_VERSION) return LT_TRACE_NEWER_FORMAT;
  if (size < LT_HEADER_SIZE || version == 0) return LT_TRACE_BAD_HEADER;
  uint32_t chunk_size = header->chunk_size;
  if (chunk_size < LT_MIN_CHUNK_SIZE || chunk_size > LT_MAX_CHUNK_SIZE ||
      (chunk_size & (chunk_size - 1)) != 0)
    return LT_TRACE_BAD_HEADER;
  return LT_TRACE_OK;
}

static int by_sequence(const void *left, const void *right) {
  uint64_t a = LT_LOAD((*(const lt_chunk *const *)left)->sequence);
  uint64_t b = LT_LOAD((*(const lt_chunk *const *)right)->sequence);
  return (a > b) - (a < b);
}

static bool is_intact(const lt_header *header, const lt_chunk *chunk) {
  uint64_t checksum = LT_LOAD(chunk->checksum);
  if (checksum != 0) return checksum == lt_chunk_checksum(chunk);
  // Only the chunk that was being written has none. The header may not have heard of it yet.
  return LT_LOAD(chunk->sequence) - LT_LOAD(header->newest_sequence) <= 1;
}

static void find_chunks(lt_trace *trace, size_t slots) {
  const lt_header *header = trace->header;
  uint64_t written = LT_LOAD(header->newest_sequence);
  uint64_t expected = written < header->chunk_count ? written : header->chunk_count;
  // A process can die between emptying an old chunk and numbering it anew.
  bool may_be_blank = !header->is_copy && written >= header->chunk_count;

  for (size_t slot = 0; slot < slots; slot++) {
    size_t offset = LT_HEADER_SIZE + slot * header->chunk_size;
    size_t room =
        trace->size - offset < header->chunk_size ? trace->size - offset : header->chunk_size;
    const lt_chunk *chunk = (const lt_chunk *)(trace->bytes + offset);
    if (room < sizeof *chunk) {
      trace->missing_chunks += slot < expected;
      continue;
    }
    uint64_t sequence = LT_LOAD(chunk->sequence);
    if (sequence == LT_SKIPPED_CHUNK) continue;
    if (sequence == 0) {
      trace->damaged_chunks += slot < expected && !may_be_blank;
      may_be_blank = false;
    } else if (sizeof *chunk + lt_commit_unpack(LT_LOAD(chunk->commit)).used > room) {
      *(room < header->chunk_size ? &trace->missing_chunks : &trace->damaged_chunks) += 1;
    } else if (!is_intact(header, chunk)) {
      trace->damaged_chunks++;
    } else if (sequence >= LT_LOAD(header->oldest_shown) ||
               LT_LOAD(header->oldest_shown) > written) {
      trace->chunks[trace->chunk_count++] = chunk;
    }
  }
  if (expected > slots) trace->missing_chunks += (uint32_t)(expected - slots);
}

lt_trace_status lt_trace_open(lt_trace *trace, const uint8_t *bytes, size_t size) {
  *trace = (lt_trace){.bytes = bytes, .size = size, .header = (const lt_header *)bytes};
  lt_trace_status status = lt_trace_check_header(bytes, size);
  if (status != LT_TRACE_OK) return status;

  const lt_header *header = trace->header;
  size_t slots = (size - LT_HEADER_SIZE + header->chunk_size - 1) / header->chunk_size;
  if (slots > LT_MAX_CHUNKS) slots = LT_MAX_CHUNKS;
  trace->chunks = calloc(slots + 1, sizeof(lt_chunk *));
  trace->sites = calloc(LT_MAX_SITES, sizeof(uint8_t *));
  if (trace->chunks == NULL || trace->sites == NULL) return LT_TRACE_NO_MEMORY;

  trace->header_is_damaged = header->about_checksum != lt_header_checksum(header);
  trace->detail = header->detail < LT_DETAIL_COUNT ? header->detail : LT_DETAIL_STACKS;
  trace->window = (lt_window){0, UINT64_MAX, 0, UINT64_MAX};
  find_chunks(trace, slots);
  qsort(trace->chunks, trace->chunk_count, sizeof(lt_chunk *), by_sequence);

  uint64_t seen = 0;
  for (uint32_t i = 0; i < trace->chunk_count; i++) {
    if (trace->chunks[i]->events_before > seen)
      trace->dropped += trace->chunks[i]->events_before - seen;
    seen = trace->chunks[i]->events_after;
  }
  return LT_TRACE_OK;
}

void lt_trace_close(lt_trace *trace) {
  free(trace->chunks);
  free(trace->sites);
  *trace = (lt_trace){0};
}

void lt_trace_narrow(lt_trace *trace, lt_window window) {
  trace->window = window;
  for (uint32_t i = 1; i < trace->chunk_count; i++) {
    const lt_chunk *chunk = trace->chunks[i];
    if (chunk->time >= window.from && chunk->iteration >= window.first_iteration) break;
    trace->first_chunk = i;
  }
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

lt_site lt_trace_site(const lt_trace *trace, uint16_t id) {
  if (trace->sites[id] == NULL) return (lt_site){.name = "", .file = ""};
  return lt_get_site(&(lt_cursor){.at = trace->sites[id], .end = trace->bytes + trace->size});
}
