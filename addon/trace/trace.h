// A trace's bytes, checked and with its chunks put in order. Nothing in them is trusted.
#ifndef LT_TRACE_H
#define LT_TRACE_H

#include "../record/format.h"
#include "../record/sites.h"

// What a slice shows. Every bound is inclusive.
typedef struct {
  uint64_t from, to;
  uint64_t first_iteration, last_iteration;
} lt_window;

// The steps from this one up to the next stretch belong to one job; see jobs.h.
typedef struct {
  double first_id, job;
} lt_stretch;

typedef struct {
  const uint8_t *bytes;
  size_t size;
  lt_header *header;       // a copy, without what is damaged
  const lt_chunk **chunks; // the intact ones, oldest first
  uint32_t chunk_count;
  uint32_t damaged_chunks, missing_chunks;
  bool header_is_damaged;
  const lt_board *board; // nullptr if the file has none, or it is damaged
  lt_detail detail;
  uint64_t dropped;
  lt_window window;
  uint32_t first_chunk;  // where the window begins
  const uint8_t **sites; // by id, filled in as chunks are decoded
  // By owner, whose work and marks folding and comparing pass over: a test's concurrent neighbours.
  uint8_t *hidden_owners;
  size_t owner_count;
  const lt_stretch *stretches;
  size_t stretch_count;
  // A view of one job shows its steps, and the spans around them.
  uint32_t followed;
  const uint64_t *around;
  size_t around_count;
} lt_trace;

static inline bool lt_trace_hides(const lt_trace *trace, uint32_t owner) {
  return owner < trace->owner_count && trace->hidden_owners[owner];
}

typedef enum {
  LT_TRACE_OK,
  LT_TRACE_NOT_A_TRACE,
  LT_TRACE_NEWER_FORMAT,
  LT_TRACE_BAD_HEADER,
} lt_trace_status;

lt_trace_status lt_trace_check_header(const uint8_t *bytes, size_t size);

// Whether the fields that never change, the size of chunks among them, can be believed.
bool lt_trace_has_sound_about(const lt_header *header);

size_t lt_trace_slot_count(const lt_header *header, size_t size);

// How much memory the trace of so many bytes needs, for itself and its indexes.
size_t lt_trace_footprint(size_t size);

// `trace` is the start of that much zeroed memory, and owns nothing else. `bytes` must have passed
// `lt_trace_check_header`, be aligned to 8 and outlive the trace.
void lt_trace_open(lt_trace *trace, const uint8_t *bytes, size_t size);

void lt_trace_narrow(lt_trace *trace, lt_window window);

// The first chunk that begins after the window.
uint32_t lt_trace_end_chunk(const lt_trace *trace);

// Whether no chunk is lost between this one and the one before it.
bool lt_trace_follows_on(const lt_trace *trace, uint32_t chunk);

// The chunk in which the callback or task began, or the first one that is left after it.
uint32_t lt_trace_chunk_of(const lt_trace *trace, uint64_t id);

// The job of a step, or 0.
uint32_t lt_job_in(const lt_stretch *stretches, size_t count, uint64_t id);

// The first later step that is of another job, or UINT64_MAX.
uint64_t lt_stretch_end(const lt_stretch *stretches, size_t count, uint64_t id);

// Whether any of so many steps in a row is the job's.
bool lt_trace_has_step(const lt_trace *trace, uint32_t job, uint64_t id, uint64_t count);

// Knows the sites of every chunk decoded so far. Gives empty strings for any other id.
lt_site lt_trace_site(const lt_trace *trace, uint16_t id);

static inline lt_origin lt_trace_origin(const lt_trace *trace, uint16_t id) {
  const uint8_t *site = trace->sites[id];
  return site != nullptr && *site < LT_ORIGIN_COUNT ? *site : LT_ORIGIN_NONE;
}

#endif
