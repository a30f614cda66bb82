#include "journal.h"

#include "writer.h"

// The first few of a run of like tasks keep their own records and times.
enum { SPELLED_OUT_STEPS = 8 };
enum { LOOP_PHASES = LT_PHASE_CLOSE - LT_PHASE_TIMERS + 1 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define EACH_RING(ring) for (lt_ring *ring = journal->rings; ring != nullptr; ring = ring->next)

static inline void write_op(lt_journal *journal, lt_op op, unsigned events) {
  EACH_RING (ring)
    lt_writer_commit(ring, lt_writer_begin(journal, ring, op, LT_SMALL_RECORD), events);
}

// What begins just as a callback has ended takes over the record of that end. On a server that
// saves a third of the ring.
static inline void write_op_after_callback(lt_journal *journal, lt_op op) {
  EACH_RING (ring) {
    if (ring->cursor == ring->after_callback_end && ring->time == journal->now >> LT_TIME_SHIFT) {
      *ring->callback_end = (uint8_t)(op << 4 | (*ring->callback_end & LT_LONG_STEP));
      ring->after_callback_end = nullptr;
      ring->events++;
    } else {
      lt_writer_commit(ring, lt_writer_begin(journal, ring, op, LT_SMALL_RECORD), 1);
    }
  }
}

static inline void write_op_with(lt_journal *journal, lt_op op, uint64_t number, unsigned events) {
  EACH_RING (ring) {
    uint8_t *out = lt_writer_begin(journal, ring, op, LT_SMALL_RECORD);
    lt_writer_commit(ring, lt_put_number(out, number), events);
  }
}

LT_RARELY static void write_rare(lt_journal *journal, lt_ring *ring, lt_rare_op op, uint64_t first,
                                 uint64_t second, unsigned events) {
  uint8_t *out = lt_writer_begin_rare(journal, ring, op, LT_SMALL_RECORD);
  lt_writer_commit(ring, lt_put_number(lt_put_number(out, first), second), events);
}

static inline void write_work(lt_journal *journal, lt_ring *ring, lt_op op, const lt_work *work) {
  uint16_t site = lt_writer_site_for(ring, work->site);
  lt_writer_need_sites(journal, ring, work->function, site, LT_WORK_RECORD);
  uint8_t *out = lt_writer_begin(journal, ring, op, LT_WORK_RECORD);
  out = lt_put_work(out, work, site, journal->last_id, ring->time);
  lt_writer_commit(ring, out, op == LT_OP_TASK);
}

static inline void publish_runner(lt_journal *journal, uint64_t id, uint32_t owner) {
  lt_journal_set_slot(journal, LT_SLOT_CURRENT, id);
  lt_journal_set_slot(journal, LT_SLOT_OWNER, owner);
}

static inline lt_span *push(lt_journal *journal, lt_type type) {
  lt_span *span = ++journal->top;
  span->type = type;
  span->flags = 0;
  span->start = journal->now;
  return span;
}

static inline void push_callback(lt_journal *journal) {
  lt_span *span = push(journal, LT_TYPE_CALLBACK);
  span->id = journal->last_callback_id = ++journal->last_id;
  span->work = (lt_work){};
  journal->totals.callbacks++;
  publish_runner(journal, span->id, 0);
}

static inline void push_drain(lt_journal *journal, lt_type type) {
  push(journal, type);
  if (journal->gap.start == 0) journal->gap.start = journal->now;
  lt_journal_set_slot(journal, LT_SLOT_QUEUE,
                      type == LT_TYPE_TICKS ? LT_QUEUE_TICK : LT_QUEUE_MICROTASK);
}

static inline void measure_turn(lt_journal *journal) {
  uint64_t length = journal->now - LT_LOAD(journal->turn_start);
  if (length > journal->totals.longest_turn) journal->totals.longest_turn = length;
}

static inline void pop_drain(lt_journal *journal, uint64_t count) {
  measure_turn(journal);
  lt_span *drain = lt_journal_above_task(journal);
  *(drain->type == LT_TYPE_TICKS ? &journal->gap.ticks : &journal->gap.microtasks) += count;
  lt_span *top = journal->top = drain - 1;

  // Only a re-entered drain has anything but the phase around it.
  lt_type around = lt_journal_above_task(journal)->type;
  lt_queue queue = around == LT_TYPE_MICROTASKS ? LT_QUEUE_MICROTASK : LT_QUEUE_NONE;
  lt_journal_set_slot(journal, LT_SLOT_QUEUE, around == LT_TYPE_TICKS ? LT_QUEUE_TICK : queue);
  bool runs = top->type == LT_TYPE_CALLBACK || top->type == LT_TYPE_TASK;
  publish_runner(journal, runs ? top->id : 0, runs ? top->work.owner : 0);
}

static inline void end_gap(lt_journal *journal) {
  journal->gap = (lt_gap){};
  journal->gap_marks = 0;
}

static inline void enter_phase(lt_journal *journal, lt_phase phase) {
  journal->phase = phase;
  journal->spans[0].start = journal->now;
  lt_journal_set_slot(journal, LT_SLOT_PHASE, phase);
  lt_journal_begin_turn(journal);
  end_gap(journal);
}

static inline void set_iteration(lt_journal *journal, uint64_t iteration) {
  journal->iteration = iteration;
  lt_journal_set_slot(journal, LT_SLOT_ITERATION, iteration);
}

void lt_journal_reset(lt_journal *journal, lt_phase phase, uint64_t iteration) {
  lt_clock_init(&journal->clock);
  lt_journal_read_clock(journal);
  journal->top = journal->spans;
  journal->top->type = LT_TYPE_PHASE;
  enter_phase(journal, phase);
  set_iteration(journal, iteration);
  lt_journal_set_slot(journal, LT_SLOT_QUEUE, LT_QUEUE_NONE);
  publish_runner(journal, 0, 0);
}

void lt_journal_assume(lt_journal *journal, lt_type type, lt_kind kind) {
  if (type == LT_TYPE_CALLBACK) {
    push_callback(journal);
    journal->top->work.kind = kind;
  } else {
    push_drain(journal, type);
  }
  journal->top->flags = LT_FLAG_PARTIAL;
}

void lt_journal_add_ring(lt_journal *journal, lt_ring *ring) {
  lt_journal_share_longest_turn(journal);
  ring->next = journal->rings;
  journal->rings = ring;
  lt_writer_begin_chunk(journal, ring);
  if (ring->board.board != nullptr) lt_tally_add_board(&journal->tally, &ring->board);
}

void lt_journal_remove_ring(lt_journal *journal, lt_ring *ring) {
  lt_ring **link = &journal->rings;
  while (*link != ring) link = &(*link)->next;
  *link = ring->next;
  if (ring->board.board != nullptr) lt_tally_remove_board(&journal->tally, &ring->board);
}

void lt_journal_skip_to(lt_journal *journal, lt_phase next, lt_phase last) {
  unsigned count = (LOOP_PHASES + last - next) % LOOP_PHASES + 1;
  EACH_RING (ring) {
    uint8_t *out = lt_writer_begin(journal, ring, LT_OP_NEXT_PHASE, LT_SMALL_RECORD);
    for (unsigned i = 1; i < count; i++) out = lt_put_op(out, LT_OP_NEXT_PHASE, 0);
    lt_writer_commit(ring, out, count);
  }
  journal->totals.in_phase[lt_phase_before(next)] += journal->now - journal->spans[0].start;
  enter_phase(journal, last);
  if (next == LT_PHASE_PENDING) set_iteration(journal, journal->iteration + 1);
}

void lt_journal_next_phase(lt_journal *journal, lt_phase phase) {
  lt_journal_skip_to(journal, phase, phase);
}

void lt_journal_phase(lt_journal *journal, lt_phase phase, uint64_t iteration) {
  if (journal->phase <= LT_PHASE_CLOSE && phase == lt_phase_after(journal->phase) &&
      iteration == journal->iteration + (phase == LT_PHASE_PENDING)) {
    lt_journal_next_phase(journal, phase);
    return;
  }
  EACH_RING (ring) write_rare(journal, ring, LT_RARE_PHASE, phase, iteration, 1);
  journal->totals.in_phase[journal->phase] += journal->now - journal->spans[0].start;
  enter_phase(journal, phase);
  set_iteration(journal, iteration);
}

void lt_journal_share_longest_turn(lt_journal *journal) {
  EACH_RING (ring) {
    if (ring->longest_turn < journal->totals.longest_turn)
      ring->longest_turn = journal->totals.longest_turn;
  }
  journal->totals.longest_turn = 0;
}

void lt_journal_name_first_phase(lt_journal *journal, lt_phase phase, bool leads_to_poll) {
  EACH_RING (ring)
    ring->header->first_phase = (uint8_t)(phase | (leads_to_poll ? LT_LEADS_TO_POLL : 0));
  set_iteration(journal, journal->iteration + leads_to_poll);
  journal->phase = phase;
  lt_journal_set_slot(journal, LT_SLOT_PHASE, phase);
}

void lt_journal_slept(lt_journal *journal, uint64_t duration) {
  duration >>= LT_TIME_SHIFT;
  if (duration > 0) write_op_with(journal, LT_OP_SLEPT, duration, 0);
}

void lt_journal_begin_turn(lt_journal *journal) {
  LT_STORE(journal->turn_start, journal->now);
}

void lt_journal_begin_callback(lt_journal *journal) {
  write_op_after_callback(journal, LT_OP_CALLBACK);
  push_callback(journal);
  end_gap(journal);
}

LT_APART void lt_journal_describe_callback(lt_journal *journal, const lt_work *work) {
  EACH_RING (ring) {
    if (ring->detail != LT_DETAIL_DRAINS)
      write_work(journal, ring, LT_OP_DESCRIBE, work);
    else if (!lt_kind_is(work->kind, LT_IS_TASK | LT_HAS_TICKET))
      write_work(journal, ring, LT_OP_DESCRIBE, &(lt_work){.kind = work->kind});
  }
  journal->top->work = *work;
  journal->top->work.owner = lt_strays_begin(&journal->strays, work, journal->top->id);
  lt_journal_set_slot(journal, LT_SLOT_OWNER, journal->top->work.owner);
}

LT_RARELY void lt_journal_deny_usual_kind(lt_journal *journal) {
  EACH_RING (ring) {
    if (ring->detail == LT_DETAIL_DRAINS) write_work(journal, ring, LT_OP_DESCRIBE, &(lt_work){});
  }
}

void lt_journal_name_step(lt_journal *journal, uint16_t function) {
  journal->top->work.function = function;
  EACH_RING (ring) {
    if (ring->detail != LT_DETAIL_DRAINS)
      write_work(journal, ring, LT_OP_DESCRIBE, &journal->top->work);
  }
}

void lt_journal_end_callback(lt_journal *journal) {
  EACH_RING (ring) {
    ring->after_callback_end = lt_writer_begin(journal, ring, LT_OP_CALLBACK_END, LT_SMALL_RECORD);
    ring->callback_end = ring->cursor;
    lt_writer_commit(ring, ring->after_callback_end, 0);
  }
  journal->top--;
  measure_turn(journal);
  publish_runner(journal, 0, 0);
}

void lt_journal_begin_ticks(lt_journal *journal) {
  if (journal->top->type == LT_TYPE_CALLBACK) {
    EACH_RING (ring) write_rare(journal, ring, LT_RARE_TICKS_INSIDE, 0, 0, 1);
  } else {
    write_op_after_callback(journal, LT_OP_TICKS);
  }
  push_drain(journal, LT_TYPE_TICKS);
}

void lt_journal_checkpoint(lt_journal *journal, uint64_t ticks, bool has_microtasks) {
  if (ticks == 0) {
    write_op(journal,
             has_microtasks ? LT_OP_NO_TICKS_THEN_MICROTASKS : LT_OP_NO_TICKS_NO_MICROTASKS, 2);
  } else {
    write_op_with(journal,
                  has_microtasks ? LT_OP_TICKS_END_THEN_MICROTASKS : LT_OP_TICKS_END_NO_MICROTASKS,
                  ticks, 1);
    pop_drain(journal, ticks);
  }
  if (has_microtasks) push_drain(journal, LT_TYPE_MICROTASKS);
}

void lt_journal_end_drain(lt_journal *journal, uint64_t count) {
  write_op_with(journal, LT_OP_DRAIN_END, count, 0);
  pop_drain(journal, count);
}

// The pattern by which `next` follows from `last`, or -1. The steps of a chain each have the next
// cause, and the tasks that one loop queued all have the same.
static inline int repeat_pattern(const lt_work *last, const lt_work *next) {
  uint64_t cause = next->cause - last->cause;
  uint64_t subscriber = next->subscriber - last->subscriber;
  uint64_t settler = next->settler - last->settler;
  if (next->function != last->function || next->site != last->site || next->kind != last->kind ||
      next->owner != last->owner || next->flags != last->flags || next->promise != last->promise ||
      next->act.scope != last->act.scope || next->act.executor != last->act.executor ||
      next->act.via != last->act.via || (cause | subscriber | settler) > 1)
    return -1;
  return (int)(cause * LT_CAUSE_ADVANCES + subscriber * LT_SUBSCRIBER_ADVANCES +
               settler * LT_SETTLER_ADVANCES);
}

static inline bool extend_repeat(const lt_journal *journal, lt_ring *ring, uint32_t pattern) {
  lt_commit *repeat = &ring->repeat;
  uint64_t elapsed = (journal->now >> LT_TIME_SHIFT) - ring->time;
  if (!ring->after_task || (repeat->repeats > 0 && repeat->pattern != pattern) ||
      repeat->repeats == LT_MAX_REPEATS || elapsed > LT_MAX_REPEAT_ELAPSED)
    return false;
  *repeat = (lt_commit){(uint32_t)(ring->cursor - ring->chunk->records), pattern,
                        repeat->repeats + 1, (uint32_t)elapsed};
  ring->events++;
  atomic_store_explicit(&ring->chunk->commit, lt_commit_pack(*repeat), memory_order_release);
  return true;
}

void lt_journal_begin_task(lt_journal *journal, const lt_work *work) {
  bool follows_task = journal->top->type == LT_TYPE_TASK;
  int pattern = follows_task ? repeat_pattern(&journal->top->work, work) : -1;
  journal->streak = pattern < 0 ? 0 : journal->streak + (journal->streak < SPELLED_OUT_STEPS);

  EACH_RING (ring) {
    if (ring->detail == LT_DETAIL_DRAINS) continue;
    if (journal->streak == SPELLED_OUT_STEPS && extend_repeat(journal, ring, (uint32_t)pattern))
      continue;
    write_work(journal, ring, LT_OP_TASK, work);
    ring->after_task = true;
  }

  journal->top -= follows_task;
  lt_span *span = push(journal, LT_TYPE_TASK);
  span->id = ++journal->last_id;
  span->work = *work;
  publish_runner(journal, span->id, lt_strays_begin(&journal->strays, work, span->id));
}

LT_RARELY void lt_journal_threw(lt_journal *journal, bool aborts_drain, bool queues_are_empty) {
  EACH_RING (ring) write_rare(journal, ring, LT_RARE_THREW, aborts_drain, queues_are_empty, 0);
}

static uint8_t *put_mark(const lt_journal *journal, const lt_ring *ring, uint8_t *out,
                         const lt_mark *mark) {
  bool detailed = ring->detail != LT_DETAIL_DRAINS;
  *out++ = (uint8_t)(journal->now >> (LT_TIME_SHIFT - 8));
  bool scoped = detailed && (mark->act.scope != 0 || mark->act.via != LT_VIA_NONE);
  *out++ = mark->flags | (detailed ? LT_FLAG_DETAILED : 0) | (scoped ? LT_FLAG_SCOPED : 0);
  if (detailed) {
    out = lt_put_number(out, lt_journal_slot(journal, LT_SLOT_OWNER));
    out = lt_put_number(out, lt_writer_site_for(ring, mark->site));
  }
  if (scoped) {
    out = lt_put_number(out, mark->act.scope);
    *out++ = mark->act.via;
  }
  return lt_put_text(out, mark->text, mark->length);
}

void lt_journal_mark(lt_journal *journal, const lt_mark *mark) {
  size_t room = LT_SMALL_RECORD + mark->length;
  EACH_RING (ring) {
    if ((mark->flags & LT_FLAG_CONSOLE) && !ring->wants_console) continue;
    lt_writer_need_sites(journal, ring, lt_writer_site_for(ring, mark->site), 0, room);
    uint8_t *out = lt_writer_begin(journal, ring, LT_OP_MARK, room);
    lt_writer_commit(ring, put_mark(journal, ring, out, mark), 1);
  }
  journal->gap_marks++;
}

void lt_journal_gc(lt_journal *journal, uint64_t start, unsigned flags, size_t heap_size) {
  uint64_t duration = (journal->now >> LT_TIME_SHIFT) - (start >> LT_TIME_SHIFT);
  uint64_t outcome = heap_size / 1024 << LT_GC_SIZE_SHIFT | flags;
  EACH_RING (ring) write_rare(journal, ring, LT_RARE_GC, duration, outcome, 1);
}

void lt_journal_queued(lt_journal *journal, const lt_work *work) {
  EACH_RING (ring) {
    if (ring->detail != LT_DETAIL_DRAINS) write_work(journal, ring, LT_OP_QUEUED, work);
  }
}

LT_APART void lt_journal_fact(lt_journal *journal, lt_fact fact) {
  fact.owner = (uint32_t)lt_journal_slot(journal, LT_SLOT_OWNER);
  EACH_RING (ring) {
    if (ring->detail == LT_DETAIL_DRAINS) continue;
    lt_writer_need_sites(journal, ring, fact.function, fact.site, LT_WORK_RECORD);
    uint8_t *out = lt_writer_begin_rare(journal, ring, LT_RARE_FACT, LT_WORK_RECORD);
    lt_writer_commit(ring, lt_put_fact(out, &fact), 0);
  }
}

void lt_journal_cancelled(lt_journal *journal, uint64_t ticket) {
  EACH_RING (ring) {
    if (ring->detail != LT_DETAIL_DRAINS)
      write_rare(journal, ring, LT_RARE_CANCELLED, ticket, 0, 0);
  }
}

static void write_note(lt_journal *journal, lt_ring *ring, lt_note note, const lt_work *work,
                       const char *text, size_t length) {
  size_t room = LT_WORK_RECORD + length;
  lt_writer_need_sites(journal, ring, work->function, work->site, room);
  uint8_t *out = lt_writer_begin_rare(journal, ring, LT_RARE_NOTE, room);
  *out++ = (uint8_t)note;
  out = lt_put_work(out, work, work->site, journal->last_id, ring->time);
  lt_writer_commit(ring, lt_put_text(out, text, length), 0);
}

LT_RARELY void lt_journal_note(lt_journal *journal, lt_note note, const lt_mark *mark,
                               const lt_work *earlier) {
  EACH_RING (ring) {
    if (ring->detail == LT_DETAIL_DRAINS) continue;
    lt_work both = *earlier;
    both.function = lt_writer_site_for(ring, mark->site);
    both.site = lt_writer_site_for(ring, earlier->site);
    // What a request asked for and got is as private as a console line.
    bool is_withheld = (mark->flags & LT_FLAG_CONSOLE) && !ring->wants_console;
    if (is_withheld) both.delay = 0;
    write_note(journal, ring, note, &both, mark->text, is_withheld ? 0 : mark->length);
  }
}

LT_RARELY void lt_journal_sample(lt_journal *journal, lt_note note, uint16_t first,
                                 uint16_t second) {
  EACH_RING (ring) {
    if (ring->wants_samples)
      write_note(journal, ring, note, &(lt_work){.function = first, .site = second}, "", 0);
  }
}

LT_RARELY void lt_journal_suspension(lt_journal *journal, uint64_t start, uint64_t end) {
  // Only a timer's work has both a start and a length.
  lt_work stretch = {.kind = LT_KIND_TIMEOUT,
                     .queued_at = start,
                     .delay = (uint32_t)((end - start) / LT_MILLISECOND)};
  EACH_RING (ring) {
    if (ring->wants_samples) write_note(journal, ring, LT_NOTE_SUSPENDED, &stretch, "", 0);
  }
}
