// A libFuzzer harness for everything that reads a trace. An input is a `plan`, then the chunks of a
// file without their unused ends, so that few mutations fall on padding.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/ring.h"
#include "record/stall.h"
#include "trace/board_reader.h"
#include "trace/diff.h"
#include "trace/file.h"
#include "trace/fold.h"
#include "trace/jobs.h"
#include "trace/jsonl.h"
#include "trace/lanes.h"
#include "trace/overview.h"
#include "trace/perfetto.h"
#include "trace/pool_waits.h"
#include "trace/summary.h"
#include "trace/suspects.h"

enum { MAX_CHUNKS = 8, ENOUGH_OUTPUT = 1 << 18 };

// seeds.js writes the header's start, and zeros for the rest.
typedef struct {
  uint8_t header[offsetof(lt_header, about)];
  uint8_t stall[offsetof(lt_stall, stack) + 16];
  uint16_t cut;                  // bytes missing at the file's end
  uint8_t unmended;              // one bit for each chunk whose checksum is left as it is
  uint8_t leaves_header;         // likewise for the header's checksums
  uint16_t from, length;         // of a slice, in record units from the first chunk
  uint8_t iteration, iterations; // likewise
  uint8_t limit, shows_all, owner, query;
  uint8_t unused[58];
} plan;
static_assert(sizeof(plan) == 256, "seeds.js knows this size");

// Without this, nearly every mutation would be caught before it reached the decoder.
static void mend_header(lt_header *header) {
  header->chunk_size = LT_MIN_CHUNK_SIZE;
  header->about_checksum = lt_about_checksum(header);
  if (header->end_checksum != 0) header->end_checksum = lt_end_checksum(header);
  header->stalls[0].checksum = lt_stall_checksum(&header->stalls[0]);
}

static size_t unpack(uint8_t *file, const plan *p, const uint8_t *in, size_t left) {
  lt_header *header = memcpy(file, p->header, sizeof p->header);
  memcpy(header->stalls, p->stall, sizeof p->stall);
  if (!p->leaves_header) mend_header(header);

  size_t size = LT_HEADER_SIZE;
  for (int slot = 0; slot < MAX_CHUNKS && left >= sizeof(lt_chunk); slot++) {
    lt_chunk *chunk = memcpy(file + size, in, sizeof *chunk);
    size_t wanted = sizeof *chunk + lt_commit_unpack(chunk->commit).used;
    size_t taken = wanted < left ? wanted : left;
    if (taken > LT_MIN_CHUNK_SIZE) taken = LT_MIN_CHUNK_SIZE;
    memcpy(chunk, in, taken);
    if (!(p->unmended >> slot & 1)) {
      chunk->commit -= wanted - taken;
      if (chunk->checksum != 0) chunk->checksum = lt_chunk_checksum(chunk);
    }
    in += taken;
    left -= taken;
    size += LT_MIN_CHUNK_SIZE;
  }
  return p->cut < size ? size - p->cut : size;
}

// A file that has a board and no chunks.
static size_t unpack_board(uint8_t *file, const plan *p, const uint8_t *in, size_t left) {
  lt_header *header = memcpy(file, p->header, sizeof p->header);
  header->chunk_count = 0;
  header->end_checksum = 0;
  mend_header(header);
  size_t room = (size_t)MAX_CHUNKS * LT_MIN_CHUNK_SIZE, size = left < room ? left : room;
  memcpy(header + 1, in, size);
  return LT_HEADER_SIZE + size;
}

// A block of the exact size, so that reading past the file's end is caught.
static uint8_t *through_a_file(const uint8_t *file, size_t size) {
  int fd = memfd_create("trace", 0);
  uint8_t *bytes = calloc(size, 1);
  if (bytes == nullptr || write(fd, file, size) != (ssize_t)size ||
      lt_file_read(fd, bytes, size) != 0)
    abort();
  close(fd);
  return bytes;
}

// JavaScript uses these as indexes without a check.
static void check_and_free(lt_rows *rows, const lt_trace *trace) {
  for (const lt_row *row = rows->items; row != nullptr && row < rows->items + rows->count; row++) {
    // A fact has its relation in that cell, and readers skip one that they do not know.
    assert(row->type < LT_TYPE_COUNT && (row->type == LT_TYPE_FACT || row->kind < LT_KIND_COUNT));
    assert(row->id < 0x1p53);
    assert(row->phase < LT_PHASE_COUNT && row->queue < LT_QUEUE_COUNT);
    assert(row->text + row->textLength <= (double)trace->size);
    lt_site site = lt_trace_site(trace, (uint16_t)row->fn);
    assert(site.origin < LT_ORIGIN_COUNT && site.file_length <= LT_MAX_LABEL);
  }
  lt_rows_free(rows);
}

static void check_board(const lt_trace *trace) {
  if (trace->board == nullptr) return;
  lt_site sites[LT_ENTRY_SITES];
  assert(lt_board_exit_site(trace->board).origin < LT_ORIGIN_COUNT);
  for (const lt_entry *entry = nullptr; (entry = lt_board_next(trace->board, entry, sites));) {
    assert(entry->sort < LT_SORT_COUNT);
    for (const lt_site *site = sites; site < sites + LT_ENTRY_SITES; site++)
      assert((const uint8_t *)site->file + site->file_length <= trace->bytes + trace->size);
  }
}

static bool count_output(void *context, const char *text, size_t length, double) {
  for (size_t i = 0; i < length; i++) assert((uint8_t)text[i] >= ' ' || text[i] == '\n');
  return (*(size_t *)context += length) < ENOUGH_OUTPUT;
}

static void follow_one(lt_rows *rows, const lt_trace *trace, const lt_trace *whole, const plan *p) {
  lt_jobs found = {};
  lt_jobs_find(&found, whole);
  lt_trace view = *trace;
  view.stretches = found.stretches;
  view.stretch_count = found.stretch_count;
  uint32_t job = p->owner + 1U;
  uint64_t *keys;
  lt_jobs_spans_around(&view, job, &keys, &view.around_count);
  view.around = keys;
  view.followed = job;
  lt_fold(rows, &view, &(lt_fold_options){.limit = SIZE_MAX, .owner = -1});
  lt_jsonl(&view, "", 0, count_output, &(size_t){});
  lt_lanes_free(lt_lanes_pack(&view, SIZE_MAX));
  free(keys);
  lt_jobs_free(&found);
}

enum {
  ROWS,
  FOLD,
  SUSPECTS,
  DIFF,
  SUMMARY,
  PERFETTO,
  JSONL,
  LANES,
  POOL,
  BOARD,
  JOBS,
  QUERY_COUNT
};

static void run_query(const lt_trace *trace, const lt_trace *whole, const plan *p) {
  lt_rows rows[2] = {{}, {}};
  uint64_t extent[2];
  lt_trace_shown_extent(trace, &extent[0], &extent[1]);

  switch (p->query % QUERY_COUNT) {
  case ROWS:
    for (uint32_t chunk = 0; chunk < trace->chunk_count; chunk++)
      lt_rows_of_chunk(rows, trace, chunk, UINT32_MAX);
    lt_rows_of_last_mark(rows, trace, "tick", 4);
    lt_trace_chunk_of(trace, p->limit);
    break;
  case FOLD:
    lt_fold(rows, trace,
            &(lt_fold_options){.limit = p->limit ? p->limit : SIZE_MAX,
                               .shows_all = p->shows_all & 1,
                               .owner = (int64_t)p->owner - 1,
                               .pins = extent,
                               .pin_count = p->shows_all & 2});
    break;
  case SUSPECTS:
    lt_suspects(rows, trace);
    break;
  case POOL:
    lt_pool_waits(rows, trace);
    break;
  case BOARD:
    check_board(trace);
    break;
  case JOBS:
    follow_one(rows, trace, whole, p);
    break;
  case DIFF:
    lt_diff(rows, (const lt_trace *const[]){trace, whole});
    break;
  case SUMMARY: {
    static lt_load slots[LT_OVERVIEW_SLOTS];
    lt_summary summary = {};
    lt_overview(slots, trace, extent[0], extent[1]);
    lt_summarize(&summary, trace);
    rows[0] = summary.longest_callbacks;
    rows[1] = summary.longest_drains;
    break;
  }
  case PERFETTO:
    lt_perfetto(trace, &(lt_perfetto_options){.folder = "/tmp/",
                                              .folder_length = 5,
                                              .write = count_output,
                                              .context = &(size_t){}});
    break;
  case JSONL:
    lt_jsonl(trace, ",\"pid\":7", 8, count_output, &(size_t){});
    break;
  default:
    lt_lanes_free(lt_lanes_pack(trace, p->limit ? (size_t)p->limit * 64 : SIZE_MAX));
  }
  check_and_free(&rows[0], trace);
  check_and_free(&rows[1], whole);
}

static lt_window window_of(const lt_trace *trace, const plan *p) {
  lt_window window = trace->window;
  if (trace->chunk_count == 0) return window;
  if (p->from) window.from = trace->chunks[0]->time + ((uint64_t)p->from << LT_TIME_SHIFT);
  if (p->length) window.to = window.from + ((uint64_t)p->length << LT_TIME_SHIFT);
  if (p->iteration) window.first_iteration = trace->chunks[0]->iteration + p->iteration;
  if (p->iterations) window.last_iteration = window.first_iteration + p->iterations - 1;
  return window;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static alignas(lt_header) uint8_t file[LT_HEADER_SIZE + MAX_CHUNKS * LT_MIN_CHUNK_SIZE];
  plan p;
  if (size < sizeof p) return 0;
  memcpy(&p, data, sizeof p);
  memset(file, 0, sizeof file);
  size = (p.query % QUERY_COUNT == BOARD ? unpack_board : unpack)(file, &p, data + sizeof p,
                                                                  size - sizeof p);
  uint8_t *bytes = through_a_file(file, size);

  if (lt_trace_check_header(bytes, size) == LT_TRACE_OK) {
    lt_trace *whole = calloc(lt_trace_footprint(size), 1);
    if (whole == nullptr) abort();
    lt_trace_open(whole, bytes, size);
    char sentence[LT_STALL_SENTENCE_SIZE];
    lt_stall_describe(&whole->header->stalls[0], sentence);
    lt_trace slice = *whole;
    slice.hidden_owners = (uint8_t[]){p.shows_all & 4, p.shows_all & 8};
    slice.owner_count = 2;
    lt_trace_narrow(&slice, window_of(whole, &p));
    run_query(&slice, whole, &p);
    free(whole);
  }
  free(bytes);
  return 0;
}
