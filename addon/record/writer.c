#include "writer.h"

enum { LONG_CHAIN = 1000, STEPS_PER_MARK = 16 };

LT_RARELY void lt_writer_end_repeat(lt_ring *ring) {
  uint8_t *out = lt_put_op(ring->cursor, LT_OP_REPEAT, ring->repeat.elapsed);
  *out++ = (uint8_t)ring->repeat.pattern;
  lt_writer_commit(ring, lt_put_number(out, ring->repeat.repeats), 0);
  ring->time += ring->repeat.elapsed;
  ring->repeat = (lt_commit){};
}

static void define_site(const lt_journal *journal, lt_ring *ring, uint16_t id) {
  if (lt_writer_knows_site(ring, id)) return;
  lt_writer_commit(ring, lt_put_site(ring->cursor, id, journal->sites.by_id[id]), 0);
  ring->defined_sites[id / 8] |= 1 << id % 8;
}

static size_t size_of_site(const lt_journal *journal, uint16_t id) {
  return id == 0 ? 0 : lt_site_record_size(journal->sites.by_id[id]);
}

LT_RARELY void lt_writer_define_sites(lt_journal *journal, lt_ring *ring, uint16_t first,
                                      uint16_t second, size_t room) {
  room += size_of_site(journal, first) + size_of_site(journal, second);
  if ((size_t)(ring->limit - ring->cursor) < room) lt_writer_begin_chunk(journal, ring);
  if (ring->repeat.repeats != 0) lt_writer_end_repeat(ring);
  define_site(journal, ring, first);
  define_site(journal, ring, second);
}

// What a ring is told about a span: less at a lower detail, and no sites when they would crowd out
// the largest record, which takes about half of the smallest chunk.
static lt_work restated_work(const lt_journal *journal, const lt_ring *ring, const lt_span *span) {
  lt_work work = span->work;
  if (ring->detail == LT_DETAIL_DRAINS)
    return (lt_work){.kind = !lt_kind_is(work.kind, LT_IS_TASK | LT_HAS_TICKET) ? work.kind
                                                                                : LT_KIND_UNKNOWN};
  work.site = lt_writer_site_for(ring, work.site);
  size_t size = size_of_site(journal, work.function) + size_of_site(journal, work.site);
  if ((size_t)(ring->cursor - ring->chunk->records) + size > ring->chunk_size / 4)
    work.function = work.site = 0;
  return work;
}

static void restate(const lt_journal *journal, lt_ring *ring, const lt_span *span, bool is_first) {
  if (span->type == LT_TYPE_TASK && ring->detail == LT_DETAIL_DRAINS) return;
  lt_work work = restated_work(journal, ring, span);
  define_site(journal, ring, work.function);
  define_site(journal, ring, work.site);

  uint8_t *out = lt_put_op(ring->cursor, LT_OP_RARE, 0);
  *out++ = LT_RARE_STILL_OPEN;
  *out++ = (uint8_t)span->type;
  *out++ = span->flags | (is_first ? LT_FLAG_PARTIAL : 0);
  out = lt_put_earlier(out, span->start >> LT_TIME_SHIFT, ring->time);
  if (span->type == LT_TYPE_PHASE) {
    *out++ = (uint8_t)journal->phase;
  } else if (span->type == LT_TYPE_CALLBACK || span->type == LT_TYPE_TASK) {
    out = lt_put_earlier(out, span->id, journal->last_id);
    out = lt_put_work(out, &work, work.site, journal->last_id, ring->time);
  }
  lt_writer_commit(ring, out, is_first);
}

static void update_hold(const lt_journal *journal, lt_ring *ring) {
  uint64_t turn_start = LT_LOAD(journal->turn_start);
  // At `drains` detail ids count only callbacks; above it the gap lacks the drain that is open.
  uint64_t steps = journal->gap.ticks + journal->gap.microtasks;
  if (journal->last_id - journal->last_callback_id > steps)
    steps = journal->last_id - journal->last_callback_id;
  bool is_chain = steps >= LONG_CHAIN && journal->gap_marks < steps / STEPS_PER_MARK;
  bool fills_a_chunk = ring->chunk != nullptr && ring->chunk->time > turn_start;
  if (!fills_a_chunk || !(is_chain || ring->stall_ms != 0)) return;
  bool confirmed = is_chain || LT_LOAD(journal->stalled_turn) == turn_start;
  ring->hold = (lt_hold){turn_start, journal->now, confirmed};
}

LT_RARELY void lt_writer_begin_chunk(lt_journal *journal, lt_ring *ring) {
  bool is_first = ring->chunk == nullptr;
  update_hold(journal, ring);
  lt_ring_turn(ring, &(lt_chunk){.time = journal->now,
                                 .iteration = journal->iteration,
                                 .last_id = journal->last_id,
                                 .last_callback_id = journal->last_callback_id,
                                 .gap = journal->gap});
  // A repeat that was growing stays where it is, in the commit word of the sealed chunk.
  ring->repeat = (lt_commit){};
  ring->after_task = false;
  ring->after_callback_end = nullptr;
  memset(ring->defined_sites, 0, journal->sites.count / 8 + 1);
  ring->time = journal->now >> LT_TIME_SHIFT;
  for (const lt_span *span = journal->spans; span <= journal->top; span++)
    restate(journal, ring, span, is_first);
}
