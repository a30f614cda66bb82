// A thread's current place, as a stack of open spans. The probes report each change here, and the
// journal writes it to the ring of every recorder that asks for that much detail.
#ifndef LT_JOURNAL_H
#define LT_JOURNAL_H

#include "clock.h"
#include "ring.h"
#include "sites.h"
#include "strays.h"

// Numbers that JavaScript and the watchdog read, or write, without a call.
#define LT_SLOTS(X)                                                                                \
  X(RECORDING, "recording")                                                                        \
  X(ITERATION, "iteration")                                                                        \
  X(PHASE, "phase")                                                                                \
  X(QUEUE, "queue")                                                                                \
  X(UNSURE, "unsure")           /* the place must be checked before it is believed */              \
  X(CURRENT, "current")         /* id of the running callback or task, or 0 */                     \
  X(UNANNOUNCED, "unannounced") /* that task may have given way to another unseen */               \
  X(OWNER, "owner")                                                                                \
  X(TICKS_QUEUED, "ticksQueued")                                                                   \
  X(TICKS_RUN, "ticksRun")                                                                         \
  X(TICK_STATE, "tickState")                                                                       \
  X(LAST_INIT, "lastInit")     /* the latest id that the async hook was told of */                 \
  X(NESTING, "nesting")        /* how many stand-ins are on the stack */                           \
  X(LAST_OBJECT, "lastObject") /* promises and emitters are numbered together */                   \
  X(FIRST, "first")            /* arguments of the calls on hot paths, which N-API would box */    \
  X(SECOND, "second")                                                                              \
  X(THIRD, "third")                                                                                \
  X(FOURTH, "fourth")                                                                              \
  X(SCOPE, "scope") /* with these three, an act crosses between C and JavaScript */                \
  X(EXECUTOR, "executor")                                                                          \
  X(VIA, "via")                                                                                    \
  X(PROMISE, "promise")                                                                            \
  X(ASKED_AT, "askedAt")                                                                           \
  X(PATH, "path")

#define LT_SLOT_ENUM(id, name) LT_SLOT_##id,
enum { LT_SLOTS(LT_SLOT_ENUM) LT_SLOT_COUNT };

typedef struct {
  lt_type type;
  uint8_t flags;
  uint64_t start;
  uint64_t id;
  lt_work work;
} lt_span;

typedef struct {
  const char *text;
  size_t length;
  uint8_t flags;
  uint16_t site;
  lt_act act;
} lt_mark;

// Since the thread's first recording. Times are nanoseconds.
typedef struct {
  uint64_t callbacks;
  uint64_t longest_turn; // since it was last handed to the rings
  uint64_t in_phase[LT_PHASE_COUNT];
} lt_totals;

typedef struct {
  uint64_t now;
  lt_ring *rings;
  _Atomic double *slots;
  lt_clock clock;
  lt_phase phase;
  uint64_t iteration;
  uint64_t last_id, last_callback_id;
  lt_gap gap;
  uint64_t gap_marks;
  uint32_t streak; // how many tasks in a row were alike
  // A turn is a top-level callback with its drains. The watchdog waits for the next one.
  _Atomic uint64_t turn_start;
  _Atomic uint64_t stalled_turn;
  lt_totals totals;
  lt_span *top; // the innermost open span; spans[0] is the phase
  lt_span spans[LT_MAX_DEPTH];
  lt_sites sites;
  lt_strays strays;
  lt_tally tally;
} lt_journal;

// Forgets the place, for a recording that starts in `phase`.
void lt_journal_reset(lt_journal *journal, lt_phase phase, uint64_t iteration);

// Opens a span that began before the first recorder did.
void lt_journal_assume(lt_journal *journal, lt_type type, lt_kind kind);

void lt_journal_add_ring(lt_journal *journal, lt_ring *ring);
void lt_journal_remove_ring(lt_journal *journal, lt_ring *ring);

// What follows is recorded at the time of the last reading, so boundaries that touch share one.
static inline void lt_journal_read_clock(lt_journal *journal) {
  uint64_t now = lt_clock_read(&journal->clock);
  if (now > journal->now) journal->now = now;
}

// The same, except that a boundary less than one time step after the last counts as touching it.
static inline void lt_journal_glance_at_clock(lt_journal *journal) {
  uint64_t now = lt_clock_read(&journal->clock);
  if (now >= journal->now + (1 << LT_TIME_SHIFT)) journal->now = now;
}

static inline uint64_t lt_journal_slot(const lt_journal *journal, int slot) {
  return (uint64_t)(int64_t)LT_LOAD(journal->slots[slot]);
}

static inline void lt_journal_set_slot(lt_journal *journal, int slot, uint64_t value) {
  LT_STORE(journal->slots[slot], (double)(int64_t)value);
}

// The innermost open span that is not a task.
static inline lt_span *lt_journal_above_task(const lt_journal *journal) {
  return journal->top - (journal->top->type == LT_TYPE_TASK);
}

void lt_journal_phase(lt_journal *journal, lt_phase phase, uint64_t iteration);
// The same, for the phase that follows the current one in the loop.
void lt_journal_next_phase(lt_journal *journal, lt_phase phase);
// The same for each phase from `next` to `last`, all at one time. Only `next` may be pending.
void lt_journal_skip_to(lt_journal *journal, lt_phase next, lt_phase last);
// Brings each ring's `longest_turn` up to date.
void lt_journal_share_longest_turn(lt_journal *journal);
void lt_journal_name_first_phase(lt_journal *journal, lt_phase phase, bool leads_to_poll);
void lt_journal_slept(lt_journal *journal, uint64_t duration);

void lt_journal_begin_turn(lt_journal *journal);
void lt_journal_begin_callback(lt_journal *journal);
void lt_journal_describe_callback(lt_journal *journal, const lt_work *work);
// The open callback may not be what `lt_usual_kind_in` says.
void lt_journal_deny_usual_kind(lt_journal *journal);
// The open callback or task turns out to run this function.
void lt_journal_name_step(lt_journal *journal, uint16_t function);
void lt_journal_end_callback(lt_journal *journal);

void lt_journal_begin_ticks(lt_journal *journal);
// Ends the open tick drain, or records an empty one if `ticks` is 0, and then begins a microtask
// drain, or records an empty one.
void lt_journal_checkpoint(lt_journal *journal, uint64_t ticks, bool has_microtasks);
void lt_journal_end_drain(lt_journal *journal, uint64_t count);

// A task lasts until the next one, or until its drain ends.
void lt_journal_begin_task(lt_journal *journal, const lt_work *work);

// The innermost callback or task threw, and with `aborts_drain` its drain will not go on.
void lt_journal_threw(lt_journal *journal, bool aborts_drain, bool queues_are_empty);

void lt_journal_mark(lt_journal *journal, const lt_mark *mark);
// `flags` are LT_GC_MAJOR and LT_GC_THOROUGH.
void lt_journal_gc(lt_journal *journal, uint64_t start, unsigned flags, size_t heap_size);
// One of the notes of probes/samples.c. Either site may be 0.
void lt_journal_sample(lt_journal *journal, lt_note note, uint16_t first, uint16_t second);
void lt_journal_suspension(lt_journal *journal, uint64_t start, uint64_t end);
void lt_journal_queued(lt_journal *journal, const lt_work *work);
void lt_journal_fact(lt_journal *journal, lt_fact fact);
void lt_journal_cancelled(lt_journal *journal, uint64_t ticket);

// A note is about two points: the present one, in `mark`, and an earlier one, in `earlier`.
void lt_journal_note(lt_journal *journal, lt_note note, const lt_mark *mark,
                     const lt_work *earlier);

#endif
