// Puts one record into one ring: makes room, spells out the sites that it uses, and publishes it.
#ifndef LT_WRITER_H
#define LT_WRITER_H

#include "encode.h"
#include "journal.h"

// Begins a chunk that stands alone, by restating the spans that are open.
void lt_writer_begin_chunk(lt_journal *journal, lt_ring *ring);

void lt_writer_end_repeat(lt_ring *ring);

// Makes `room` in a chunk that spells out both sites. Either may be 0.
void lt_writer_define_sites(lt_journal *journal, lt_ring *ring, uint16_t first, uint16_t second,
                            size_t room);

// Returns where the record's fields go. The journal must still hold the place before the record.
static inline uint8_t *lt_writer_begin(lt_journal *journal, lt_ring *ring, lt_op op, size_t room) {
  if ((size_t)(ring->limit - ring->cursor) < room) lt_writer_begin_chunk(journal, ring);
  if (ring->repeat.repeats != 0) lt_writer_end_repeat(ring);
  ring->after_task = false;
  uint64_t time = journal->now >> LT_TIME_SHIFT;
  uint64_t step = time - ring->time;
  ring->time = time;
  return lt_put_op(ring->cursor, op, step);
}

static inline uint8_t *lt_writer_begin_rare(lt_journal *journal, lt_ring *ring, lt_rare_op op,
                                            size_t room) {
  uint8_t *out = lt_writer_begin(journal, ring, LT_OP_RARE, room);
  *out = op;
  return out + 1;
}

static inline void lt_writer_commit(lt_ring *ring, uint8_t *end, unsigned events) {
  ring->cursor = end;
  ring->events += events;
  atomic_store_explicit(&ring->chunk->commit, (uint64_t)(end - ring->chunk->records),
                        memory_order_release);
}

static inline uint16_t lt_writer_site_for(const lt_ring *ring, uint16_t site) {
  return ring->detail == LT_DETAIL_STACKS ? site : 0;
}

static inline bool lt_writer_knows_site(const lt_ring *ring, uint16_t id) {
  return id == 0 || (ring->defined_sites[id / 8] >> id % 8 & 1);
}

static inline void lt_writer_need_sites(lt_journal *journal, lt_ring *ring, uint16_t first,
                                        uint16_t second, size_t room) {
  if ((size_t)(ring->limit - ring->cursor) < room || !lt_writer_knows_site(ring, first) ||
      !lt_writer_knows_site(ring, second))
    lt_writer_define_sites(journal, ring, first, second, room);
}

#endif
