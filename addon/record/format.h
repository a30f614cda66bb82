// The bytes of a trace, the same in memory and on disk. docs/file-format.md is the prose version,
// except for the mailbox and the board's entries.
#ifndef LT_FORMAT_H
#define LT_FORMAT_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "vocabulary.h"

#define LT_MAGIC "looptrace\r\n"

// The sequence of a chunk that is being reset. Damage tends to leave all zeros or all ones.
#define LT_IN_FLUX UINT64_C(0x9e3779b97f4a7c15)

// Times are in nanoseconds.
enum { LT_MILLISECOND = 1000000 };

enum {
  LT_FORMAT_VERSION = 2,
  LT_HEADER_SIZE = 16384,
  LT_MIN_CHUNK_SIZE = 4096,
  LT_MAX_CHUNK_SIZE = 32768,
  LT_MIN_CHUNKS = 4,
  LT_MAX_CHUNKS = 65536,
  LT_MAX_LABEL = 1024,
  LT_MAX_SITE_NAME = 120,
  LT_MAX_SITE_FILE = 400,
  LT_MAX_SITES = 65536,
  LT_MAX_DEPTH = 16,
  LT_LEADS_TO_POLL = 0x80, // in `first_phase`: it carries the next iteration's number
  LT_STALL_SLOTS = 6,
  LT_STALL_STACK_SIZE = 1984,
  // Records count time in units of 1024 ns, so that most steps fit in four bits.
  LT_TIME_SHIFT = 10,
  LT_LONG_STEP = 15,
};

// One report of the watchdog, which has its own slots because the ring has a single writer.
typedef struct {
  _Atomic uint64_t number; // counts from 1; 0 while the slot is being written
  uint64_t start, time;
  uint64_t iteration;
  uint64_t ticks, microtasks;
  uint8_t phase;
  uint8_t queue;
  uint8_t ticks_advance, microtasks_advance;
  uint8_t is_stack_late; // taken when the native call that stalled had returned
  uint8_t unused[3];
  uint64_t checksum;
  char stack[LT_STALL_STACK_SIZE];
} lt_stall;

typedef struct {
  char magic[12];
  uint32_t version;
  uint32_t chunk_size, chunk_count;
  uint8_t detail;
  uint8_t first_phase;  // what the phase in which recording began turned out to be
  uint8_t is_copy;      // a snapshot or saved trace, as opposed to a ring
  uint8_t has_board;    // an lt_board follows the last of the `chunk_count` slots
  uint32_t mailbox;     // where an lt_mailbox lies while the file is being written, or 0
  uint64_t time_origin; // the monotonic clock when performance.now() was 0
  _Atomic uint64_t newest_sequence;
  _Atomic uint64_t newest_slot;
  _Atomic uint64_t oldest_shown; // chunks before this sequence are held back; see ring.c
  _Atomic uint64_t last_seen;    // when the thread was last known to exist
  _Atomic uint64_t open_drain_start, open_drain_count;
  uint64_t about_checksum;
  _Atomic uint64_t end_checksum; // of the fields above; 0 until they have stopped changing
  char about[3992];              // JSON; see lib/thread-info.js
  lt_stall stalls[LT_STALL_SLOTS];
} lt_header;

// The drains since the last callback or phase boundary.
typedef struct {
  uint64_t start; // 0 before the first of them
  uint64_t ticks, microtasks;
} lt_gap;

typedef struct {
  _Atomic uint64_t sequence; // counts from 1; 0 while the chunk is unused; see also LT_IN_FLUX
  _Atomic uint64_t commit;   // see lt_commit
  _Atomic uint64_t checksum; // 0 until the chunk is full
  uint64_t events_before, events_after;
  uint64_t time;
  uint64_t iteration;
  uint64_t last_id, last_callback_id;
  lt_gap gap;
  uint8_t records[];
} lt_chunk;

// How a recording ended.
typedef struct {
  uint8_t how; // an lt_how
  uint8_t signal, has_code;
  uint8_t is_behind; // handles have changed since they were last counted
  int32_t code;
  uint8_t site[576]; // the line that called `process.exit`
  char error[1144];  // an uncaught error's class, its code and its first frames, a line each
  char message[304]; // only where console lines are recorded
} lt_ending;

// The ending, and what is unfinished. It is kept up to date beside the ring, which forgets.
typedef struct {
  _Atomic uint64_t checksum; // of the rest; 0 while it may change
  _Atomic uint64_t commit;   // see lt_board_commit
  _Atomic uint64_t omitted;  // how many things there was no room for
  lt_ending ending;
  uint8_t entries[];
} lt_board;

// How another process asks for a capture. It follows the board while a flight recorder writes to
// the file, and has no checksum. Both texts are JSON and end in a zero; see lib/capture/.
typedef struct {
  _Atomic uint8_t has_request; // the asker sets it last, and the thread clears it
  char request[255];           // `id`; to begin, also `for` (ms), `detail`, `bufferSize`, `console`
  char status[768];            // the latest `id` taken up, its `file`, and `isRecording` or `error`
} lt_mailbox;

// Like things. Four sites follow, each with the fields of a `site` record after its id:
//   1. Their function.
//   2. Their line.
//   3. Where the promise was made that an `await` or a `link` waits for, or whose executor queued
//      the work. A `link` is the promise that has its line and path.
//   4. The name of an event, a program or a function of `fs`.
// While the file is being written, read the board's commit word, the entries, and then the edition
// again.
typedef struct {
  _Atomic uint32_t count;
  _Atomic uint32_t amount; // a timer's delay or a socket's port; 0 if they differ
  uint32_t owner;
  uint16_t size;               // with the sites, and a multiple of 8
  uint8_t sort, state;         // see LT_SORTS and LT_STATES
  uint16_t path, promise_path; // hashes of the callers of its line, and of its promise's
} lt_entry;

enum { LT_ENTRY_SITES = 4, LT_MAX_BOARD_ENTRIES_SIZE = (1 << 24) - 8 };

// Where the entries lie. A full board is written afresh in its other half, as the next edition.
typedef struct {
  uint32_t start, used, edition;
} lt_board_commit;

static inline uint64_t lt_board_commit_pack(lt_board_commit commit) {
  return commit.start | (uint64_t)commit.used << 24 | (uint64_t)commit.edition << 48;
}

static inline lt_board_commit lt_board_commit_unpack(uint64_t word) {
  return (lt_board_commit){word & 0xffffff, (word >> 24) & 0xffffff, (uint32_t)(word >> 48)};
}

static inline uint64_t lt_board_offset(const lt_header *header) {
  return LT_HEADER_SIZE + (uint64_t)header->chunk_count * header->chunk_size;
}

static_assert(sizeof(lt_board) == 2056, "the board's layout is part of the format");
static_assert(sizeof(lt_header) == LT_HEADER_SIZE, "the header's size is part of the format");
static_assert(sizeof(lt_chunk) == 96, "the chunk's layout is part of the format");

// A record's first byte holds its operation and the time since the record before it.
typedef enum {
  LT_OP_RARE, // an lt_rare_op follows
  LT_OP_NEXT_PHASE,
  LT_OP_CALLBACK, // this and TICKS first end an open callback
  LT_OP_CALLBACK_END,
  LT_OP_TICKS,
  LT_OP_NO_TICKS_THEN_MICROTASKS,
  LT_OP_NO_TICKS_NO_MICROTASKS,
  LT_OP_TICKS_END_THEN_MICROTASKS,
  LT_OP_TICKS_END_NO_MICROTASKS,
  LT_OP_DRAIN_END,
  LT_OP_TASK,
  LT_OP_DESCRIBE,
  LT_OP_MARK,
  LT_OP_REPEAT,
  LT_OP_SLEPT,
  LT_OP_QUEUED,
} lt_op;

typedef enum {
  LT_RARE_PHASE,
  LT_RARE_STILL_OPEN,
  LT_RARE_SITE,
  LT_RARE_GC,
  LT_RARE_THREW,
  LT_RARE_NOTE,
  LT_RARE_CANCELLED,
  LT_RARE_TICKS_INSIDE, // a tick drain that the open callback asked for
  LT_RARE_FACT,
  LT_RARE_COUNT,
} lt_rare_op;

// The rest of the byte that holds work's flags. Version 1 left it 0, and so reads as version 2.
enum { LT_VIA_SHIFT = 2, LT_HAS_SCOPE = 16, LT_HAS_EXECUTOR = 32, LT_HAS_PROMISE = 64 };

// The second number of a collection has these flags, and above them the heap's size in KiB.
enum { LT_GC_MAJOR = 1, LT_GC_THOROUGH = 2, LT_GC_SIZE_SHIFT = 2 };

// How each step of a repeat derives its cause, subscriber and settler from the step before.
enum { LT_CAUSE_ADVANCES = 1, LT_SUBSCRIBER_ADVANCES = 2, LT_SETTLER_ADVANCES = 4 };

// A chunk's commit word: the bytes of whole records, and a repeat that is still growing. One store
// publishes both, so the chunk is consistent at whatever instant the process dies.
typedef struct {
  uint32_t used;
  uint32_t pattern;
  uint32_t repeats;
  uint32_t elapsed;
} lt_commit;

enum { LT_MAX_REPEATS = (1 << 22) - 1, LT_MAX_REPEAT_ELAPSED = (1 << 23) - 1 };

static inline uint64_t lt_commit_pack(lt_commit commit) {
  return commit.used | (uint64_t)commit.pattern << 16 | (uint64_t)commit.repeats << 19 |
         (uint64_t)commit.elapsed << 41;
}

static inline lt_commit lt_commit_unpack(uint64_t word) {
  return (lt_commit){word & 0xffff, (word >> 16) & 7, (word >> 19) & LT_MAX_REPEATS,
                     (uint32_t)(word >> 41)};
}

static inline lt_phase lt_phase_after(lt_phase phase) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the sum is at most CLOSE
  return phase >= LT_PHASE_CLOSE ? LT_PHASE_TIMERS : phase + 1;
}

static inline lt_phase lt_phase_before(lt_phase phase) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): TIMERS is the least
  return phase == LT_PHASE_TIMERS ? LT_PHASE_CLOSE : phase - 1;
}

// What a callback is at `drains` detail, unless a record says otherwise.
static inline lt_kind lt_usual_kind_in(lt_phase phase) {
  if (phase == LT_PHASE_TIMERS) return LT_KIND_TIMER;
  if (phase == LT_PHASE_CHECK) return LT_KIND_IMMEDIATE;
  return phase == LT_PHASE_CLOSE ? LT_KIND_CLOSE : LT_KIND_UNKNOWN;
}

// For fields that another thread reads, where no order between fields is needed.
#define LT_LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define LT_STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

#endif
