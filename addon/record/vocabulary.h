// The words of a trace. Each list gives C its enum and JavaScript its names. The numbers are
// written to files, so add to a list only at its end.
#ifndef LT_VOCABULARY_H
#define LT_VOCABULARY_H

#include <stdint.h>

#include "inlining.h"

#define LT_DETAILS(X) X(DRAINS, "drains") X(TASKS, "tasks") X(STACKS, "stacks")

// The loop's phases stand in the order in which they follow each other.
#define LT_PHASES(X)                                                                               \
  X(TIMERS, "timers")                                                                              \
  X(PENDING, "pending")                                                                            \
  X(IDLE, "idle")                                                                                  \
  X(PREPARE, "prepare")                                                                            \
  X(POLL, "poll")                                                                                  \
  X(CHECK, "check")                                                                                \
  X(CLOSE, "close")                                                                                \
  X(MAIN, "main")                                                                                  \
  X(UNKNOWN, "unknown")

#define LT_QUEUES(X) X(NONE, "") X(TICK, "tick") X(MICROTASK, "microtask")

// The types up to MARK are public events. The others serve findings and folding.
#define LT_TYPES(X)                                                                                \
  X(PHASE, "phase")                                                                                \
  X(CALLBACK, "callback")                                                                          \
  X(TICKS, "ticks")                                                                                \
  X(MICROTASKS, "microtasks")                                                                      \
  X(TASK, "task")                                                                                  \
  X(GC, "gc")                                                                                      \
  X(MARK, "mark")                                                                                  \
  X(NOTE, "note")                                                                                  \
  X(QUEUED, "queued")                                                                              \
  X(CANCELLED, "cancelled")                                                                        \
  X(DROPPED, "dropped")                                                                            \
  X(GAP, "gap")                                                                                    \
  X(ITERATION, "iteration")                                                                        \
  X(TURN, "turn")                                                                                  \
  X(OMITTED, "omitted")

// What a callback or task is. FS to PROCESS complete once; ZLIB to IO belong to a lasting handle.
#define LT_KINDS(X)                                                                                \
  X(UNKNOWN, "unknown")                                                                            \
  X(SCRIPT, "script")                                                                              \
  X(UNCAUGHT, "uncaughtException")                                                                 \
  X(REJECTIONS, "rejections")                                                                      \
  X(TICK, "tick")                                                                                  \
  X(MICROTASK, "microtask")                                                                        \
  X(THEN, "then")                                                                                  \
  X(AWAIT, "await")                                                                                \
  X(ADOPT, "adopt")                                                                                \
  X(ALL, "all")                                                                                    \
  X(RACE, "race")                                                                                  \
  X(TIMEOUT, "timeout")                                                                            \
  X(INTERVAL, "interval")                                                                          \
  X(IMMEDIATE, "immediate")                                                                        \
  X(FS, "fs")                                                                                      \
  X(DNS, "dns")                                                                                    \
  X(CRYPTO, "crypto")                                                                              \
  X(CONNECT, "connect")                                                                            \
  X(WRITE, "write")                                                                                \
  X(SHUTDOWN, "shutdown")                                                                          \
  X(PROCESS, "process")                                                                            \
  X(ZLIB, "zlib")                                                                                  \
  X(READ, "read")                                                                                  \
  X(ACCEPT, "accept")                                                                              \
  X(HTTP, "http")                                                                                  \
  X(SIGNAL, "signal")                                                                              \
  X(MESSAGE, "message")                                                                            \
  X(CLOSE, "close")                                                                                \
  X(IO, "io")

// Whose code a site is in.
#define LT_ORIGINS(X)                                                                              \
  X(NONE, "none") X(USER, "user") X(DEPENDENCY, "dependency") X(NODE, "node") X(OWN, "looptrace")

#define LT_NOTES(X)                                                                                \
  X(MISSED_EVENT, "missed-event")                                                                  \
  X(LATE_HANDLER, "late-rejection")                                                                \
  X(STILL_AWAITED, "pending-await")                                                                \
  X(EVENT_CAME_AGAIN, "event-came-again")                                                          \
  X(UNHANDLED, "unhandled-rejection")

// The flags of an event. Those below 256 are written to files; the reader adds the rest.
#define LT_FLAGS(X)                                                                                \
  X(UNREFERENCED, 1)   /* work that does not keep the loop alive */                                \
  X(INHERITED, 2)      /* Node queued it while carrying out what the site asked for */             \
  X(CONSOLE, 4)        /* a mark that is a console line */                                         \
  X(CUT, 8)            /* a mark whose label was too long */                                       \
  X(PRIVATE_QUEUE, 16) /* a mark made by a microtask of a vm context's own queue */                \
  X(PARTIAL, 32)       /* a span that was open already when recording began */                     \
  X(DETAILED, 64)      /* a mark that has an owner and a site */                                   \
  X(THREW, 256)        /* a callback or task that threw, or the drain that this aborted */         \
  X(OPEN, 512)         /* a span that had not ended */                                             \
  X(END_LOST, 1024)    /* a span whose end was overwritten */                                      \
  X(INTERNAL, 2048)    /* work that is not the user's */                                           \
  X(IN_TURN, 4096)     /* a folded row that alternates with its neighbours */

#define LT_DETAIL_ENUM(id, name) LT_DETAIL_##id,
#define LT_PHASE_ENUM(id, name) LT_PHASE_##id,
#define LT_QUEUE_ENUM(id, name) LT_QUEUE_##id,
#define LT_TYPE_ENUM(id, name) LT_TYPE_##id,
#define LT_KIND_ENUM(id, name) LT_KIND_##id,
#define LT_ORIGIN_ENUM(id, name) LT_ORIGIN_##id,
#define LT_NOTE_ENUM(id, name) LT_NOTE_##id,
#define LT_FLAG_ENUM(id, bit) LT_FLAG_##id = (bit),
#define LT_NAME(id, name) name,

typedef enum { LT_DETAILS(LT_DETAIL_ENUM) LT_DETAIL_COUNT } lt_detail;
typedef enum { LT_PHASES(LT_PHASE_ENUM) LT_PHASE_COUNT } lt_phase;
typedef enum { LT_QUEUES(LT_QUEUE_ENUM) LT_QUEUE_COUNT } lt_queue;
typedef enum { LT_TYPES(LT_TYPE_ENUM) LT_TYPE_COUNT } lt_type;
typedef enum { LT_KINDS(LT_KIND_ENUM) LT_KIND_COUNT } lt_kind;
typedef enum { LT_ORIGINS(LT_ORIGIN_ENUM) LT_ORIGIN_COUNT } lt_origin;
typedef enum { LT_NOTES(LT_NOTE_ENUM) LT_NOTE_COUNT } lt_note;
enum { LT_FLAGS(LT_FLAG_ENUM) };

// A piece of work, from when it is queued until it has run. Callbacks and tasks are numbered from
// 1 in the order in which they start; 0 stands for "not known" in every field.
typedef struct {
  uint64_t ticket;     // ties the run to its QUEUED record
  uint64_t cause;      // the callback or task that queued it
  uint64_t subscriber; // for a promise reaction, who called `then` or awaited,
  union {
    uint64_t settler;   // and who settled the promise; the later of the two is the cause
    uint64_t last_used; // for waiting I/O, the latest id when it last did something
  };
  uint64_t queued_at; // nanoseconds
  union {
    uint32_t delay;           // a timer's, in milliseconds
    uint32_t foreign_markers; // before a `queueMicrotask` callback; see probes/jobs.c
  };
  uint32_t owner;    // the test or `record` call that it descends from
  uint16_t function; // site of the function that runs
  uint16_t site;     // site of the line that queued it
  uint8_t kind;
  uint8_t flags;
} lt_work;

static inline int lt_kind_is_timer(unsigned kind) {
  return kind == LT_KIND_TIMEOUT || kind == LT_KIND_INTERVAL;
}

static inline int lt_kind_is_io(unsigned kind) {
  return kind >= LT_KIND_FS;
}

static inline int lt_kind_is_handle(unsigned kind) {
  return kind >= LT_KIND_ZLIB;
}

#endif
