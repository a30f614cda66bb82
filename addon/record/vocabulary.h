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

// The types up to MARK are public events. The others serve findings, folding and `why`.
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
  X(OMITTED, "omitted")                                                                            \
  X(FACT, "fact")

// What is true of a kind. Code asks for a trait, and never for a range or a list of kinds.
#define LT_TRAITS(X)                                                                               \
  X(TASK, 1)            /* runs from the tick queue or the microtask queue */                      \
  X(REACTION, 2)        /* a promise job, which has a subscriber and a settler */                  \
  X(PLUMBING, 4)        /* a promise job that runs no function of the program's */                 \
  X(SCHEDULED, 8)       /* a timer or an immediate */                                              \
  X(TIMER, 16)          /* has a delay */                                                          \
  X(IO, 32)             /* comes from outside the thread */                                        \
  X(HANDLE, 64)         /* may call back many times */                                             \
  X(REQUEST, 128)       /* libuv counts it as a request while it is under way */                   \
  X(POOL, 256)          /* takes as long as it takes, whatever the program does meanwhile */       \
  X(SERVICE, 512)       /* serves whoever uses the connection or stream next */                    \
  X(BEFORE_CHECK, 1024) /* always runs between a timers pass and the next check phase */

// What a callback or task is, and its traits.
#define LT_KINDS(X)                                                                                \
  X(UNKNOWN, "unknown", 0)                                                                         \
  X(SCRIPT, "script", 0)                                                                           \
  X(UNCAUGHT, "uncaughtException", 0)                                                              \
  X(REJECTIONS, "rejections", 0)                                                                   \
  X(TICK, "tick", LT_IS_TASK)                                                                      \
  X(MICROTASK, "microtask", LT_IS_TASK)                                                            \
  X(THEN, "then", LT_IS_TASK | LT_IS_REACTION)                                                     \
  X(AWAIT, "await", LT_IS_TASK | LT_IS_REACTION)                                                   \
  X(ADOPT, "adopt", LT_IS_TASK | LT_IS_REACTION | LT_IS_PLUMBING)                                  \
  X(ALL, "all", LT_IS_TASK | LT_IS_REACTION | LT_IS_PLUMBING)                                      \
  X(RACE, "race", LT_IS_TASK | LT_IS_REACTION | LT_IS_PLUMBING)                                    \
  X(TIMEOUT, "timeout", LT_IS_SCHEDULED | LT_IS_TIMER)                                             \
  X(INTERVAL, "interval", LT_IS_SCHEDULED | LT_IS_TIMER)                                           \
  X(IMMEDIATE, "immediate", LT_IS_SCHEDULED)                                                       \
  X(FS, "fs", LT_IS_IO | LT_IS_REQUEST | LT_IS_POOL | LT_IS_BEFORE_CHECK)                          \
  X(DNS, "dns", LT_IS_IO | LT_IS_POOL | LT_IS_BEFORE_CHECK)                                        \
  X(CRYPTO, "crypto", LT_IS_IO | LT_IS_REQUEST | LT_IS_POOL | LT_IS_BEFORE_CHECK)                  \
  X(CONNECT, "connect", LT_IS_IO | LT_IS_REQUEST | LT_IS_BEFORE_CHECK)                             \
  X(WRITE, "write", LT_IS_IO | LT_IS_REQUEST | LT_IS_SERVICE)                                      \
  X(SHUTDOWN, "shutdown", LT_IS_IO | LT_IS_REQUEST | LT_IS_SERVICE)                                \
  X(PROCESS, "process", LT_IS_IO)                                                                  \
  X(ZLIB, "zlib",                                                                                  \
    LT_IS_IO | LT_IS_HANDLE | LT_IS_REQUEST | LT_IS_POOL | LT_IS_SERVICE | LT_IS_BEFORE_CHECK)     \
  X(READ, "read", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE | LT_IS_BEFORE_CHECK)                    \
  X(ACCEPT, "accept", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE | LT_IS_BEFORE_CHECK)                \
  X(HTTP, "http", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE | LT_IS_BEFORE_CHECK)                    \
  X(SIGNAL, "signal", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE | LT_IS_BEFORE_CHECK)                \
  X(MESSAGE, "message", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE)                                   \
  X(CLOSE, "close", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE)                                       \
  X(IO, "io", LT_IS_IO | LT_IS_HANDLE | LT_IS_SERVICE)                                             \
  X(TIMER, "timer", 0) /* a timeout or an interval, at `drains` detail */                          \
  X(OWN, "looptrace", 0)

// Whose code a site is in.
#define LT_ORIGINS(X)                                                                              \
  X(NONE, "none") X(USER, "user") X(DEPENDENCY, "dependency") X(NODE, "node") X(OWN, "looptrace")

// A note has work and a text. The work's function site is where the thing was noticed, and the rest
// describes the earlier point that the note is about.
//
// `unhandled-rejection` and `late-rejection` have the rejecting line as their queueing site. Their
// text is "error" when that is the line that made the error.
//
// `requested` says that the open step begins an HTTP request. `answered`, or `abandoned` if the
// connection closed first, has that step for its cause. With console lines, the text of `requested`
// is the method and path, and the delay of `answered` is the status. `adopted` says that the open
// step, and its handle's later callbacks, go on with the job of its cause.
//
// The notes of samples have only the two sites of their work:
//
//   Note           Function's site                                  Queueing site
//   sampled        The user's innermost frame, or else a            What that had called
//                  dependency's or Node's
//   sampled-late   A frame under which native code had run, by      As above
//                  that line
//   sampled-after  The frame that was seen first after native code
//   called-from    The user's next frame in the sample before       The one after that
//   loading        None: the sample found the start-up
//   mapped         A site in a sample                               Where a source map puts it
//
// `suspended` has no sites. It is stored as a timer: its queueing time is the start, and its delay
// the length.
#define LT_NOTES(X)                                                                                \
  X(MISSED_EVENT, "missed-event")                                                                  \
  X(LATE_HANDLER, "late-rejection")                                                                \
  X(STILL_AWAITED, "pending-await")                                                                \
  X(EVENT_CAME_AGAIN, "event-came-again")                                                          \
  X(UNHANDLED, "unhandled-rejection")                                                              \
  X(REQUESTED, "requested")                                                                        \
  X(ADOPTED, "adopted")                                                                            \
  X(ABANDONED, "abandoned")                                                                        \
  X(ANSWERED, "answered")                                                                          \
  X(LOST_CONTEXT, "lost-context")                                                                  \
  X(SAMPLED, "sampled") /* to `suspended`, see probes/samples.c */                                 \
  X(SAMPLED_LATE, "sampled-late")                                                                  \
  X(SAMPLED_AFTER, "sampled-after")                                                                \
  X(CALLED_FROM, "called-from")                                                                    \
  X(LOADING, "loading")                                                                            \
  X(MAPPED, "mapped")                                                                              \
  X(SUSPENDED, "suspended")

// Whose code stood between the program and something that it did. That code has state of its own,
// and might have done the same thing sooner or later.
#define LT_VIAS(X) X(NONE, "none") X(LIBRARY, "library") X(NODE, "node") X(PIPELINE, "pipeline")

// What a fact says. Promises and emitters are numbered together; timers and handles go by their
// tickets. Facts are written at `stacks` detail, and those marked * also at `tasks`.
//
//   Relation     Object, other             Meaning
//   emitted      emitter, its sort in      The site's name is the event. Opens a scope if there
//                LT_EMITTERS               were listeners other than Node's.
//   calledBack   stream, write's number    Opens the scope of a write's callback.
//   relayed      a hash of the call        Opens the scope of user code that Node or a dependency
//                                          called.
//   repeated                               Opens a scope for what may be the next message in one
//                                          chunk.
//   nested       promise, promise          It was made in the other's executor.
//   iterated     promise, 1 for an async   It is an iterator's next item.
//                generator
//   shared       promise                   Its executor has handed on more than one piece of work.
//   stored       promise                   Its executor's text puts a resolver in a variable, a
//                                          field or a list.
//   resolved     promise, its maker's id   It was settled by hand, or by a generator.
//   settled      promise                   It was settled by the step that made it, in a scope or
//                                          via other code.
//   borrowed     promise, its maker's id   This reaction subscribed to a promise that another step
//                                          made.
//   followed *   promise, a reaction's id  This reaction is the next on that promise.
//   counted *    promise, how many inputs  This job is an input of that combinator.
//                (at `stacks`)
//   subscribed   emitter, 1 or 0           The site's name is the event. 1 if that had a listener
//                                          other than Node's.
//   wrote        stream, write's number    `write` or `end` was given a callback.
//   ended        stream, write's number    `end` was called.
//   resumed      socket or file stream
//   pipeOf       child, stream
//   aliased *    ticket, ticket            An HTTP parser or a reused socket reads for that socket.
//   dialled *    socket                    It connects.
//   accepted *   socket, the client if it  It begins to read.
//                is in this thread
//   sent *       socket, 1 or 0            The socket is 0 for a worker, TLS or HTTP/2. 1 if the
//                                          other end had read all before.
//   printed                                It wrote to stdout or stderr.
//
// `refreshed`, `referenced`, `unreferenced` and `closed`, all *, have a timer or a handle.
// clang-format off
#define LT_RELATIONS(X)                                                                            \
  X(EMITTED, "emitted")                                                                            \
  X(CALLED_BACK, "calledBack")                                                                     \
  X(RELAYED, "relayed")                                                                            \
  X(REPEATED, "repeated")                                                                          \
  X(NESTED, "nested")                                                                              \
  X(ITERATED, "iterated")                                                                          \
  X(SHARED, "shared")                                                                              \
  X(STORED, "stored")                                                                              \
  X(RESOLVED, "resolved")                                                                          \
  X(SETTLED, "settled")                                                                            \
  X(BORROWED, "borrowed")                                                                          \
  X(FOLLOWED, "followed")                                                                          \
  X(COUNTED, "counted")                                                                            \
  X(SUBSCRIBED, "subscribed")                                                                      \
  X(WROTE, "wrote")                                                                                \
  X(ENDED, "ended")                                                                                \
  X(RESUMED, "resumed")                                                                            \
  X(PIPE_OF, "pipeOf")                                                                             \
  X(ALIASED, "aliased")                                                                            \
  X(DIALLED, "dialled")                                                                            \
  X(ACCEPTED, "accepted")                                                                          \
  X(SENT, "sent")                                                                                  \
  X(REFRESHED, "refreshed")                                                                        \
  X(REFERENCED, "referenced")                                                                      \
  X(UNREFERENCED, "unreferenced")                                                                  \
  X(CLOSED, "closed")                                                                              \
  X(PRINTED, "printed")
// clang-format on

// Which of Node's contracts an emitter keeps.
#define LT_EMITTERS(X)                                                                             \
  X(PLAIN, "plain")                                                                                \
  X(STREAM, "stream")                                                                              \
  X(TRANSFORM, "transform")                                                                        \
  X(ENDPOINT, "endpoint") X(SERVER, "server") X(CHILD, "child") X(WORKER, "worker")

// What an unfinished thing is.
// clang-format off
#define LT_SORTS(X)                                                                                \
  X(NONE, "none")                                                                                  \
  X(TIMEOUT, "timeout") X(INTERVAL, "interval") X(IMMEDIATE, "immediate")                          \
  X(AWAIT, "await")                                                                                \
  X(LINK, "link")             /* a promise that waits for another, as by `then` */                 \
  X(FS, "fs") X(CRYPTO, "crypto") X(ZLIB, "zlib") X(LOOKUP, "lookup")                              \
  X(QUERY, "query")           /* of DNS; unlike a lookup it needs no thread */                     \
  X(CONNECT, "connect") X(WRITE, "write") X(SHUTDOWN, "shutdown")                                  \
  X(SERVER, "server")                                                                              \
  X(CONNECTION, "connection") /* a socket that a server accepted */                                \
  X(SOCKET, "socket") X(DATAGRAM, "datagram") X(PIPE, "pipe") X(TERMINAL, "terminal")              \
  X(STDIN, "stdin")                                                                                \
  X(CHANNEL, "channel")       /* to the parent process */                                          \
  X(CHILD, "child") X(CHILD_PIPE, "childPipe")                                                     \
  X(WATCHER, "watcher") X(PORT, "port") X(WORKER, "worker")                                        \
  X(WORKER_PORT, "workerPort")                                                                     \
  X(TIMER, "timer")           /* these three were only counted, so no more is known */             \
  X(REQUEST, "request") X(HANDLE, "handle")
// clang-format on

// What else is true of it.
#define LT_STATES(X)                                                                               \
  X(UNREFERENCED, 1)                                                                               \
  X(IDLE, 2)          /* a handle that neither reads nor listens */                                \
  X(LET_GO, 4)        /* the user's own code unreferenced it */                                    \
  X(INDIRECT, 8)      /* other code made it later, for the user's line */                          \
  X(DEADLINE, 16)     /* a signal's listener set it, or it calls `process.exit` */                 \
  X(UNSEEN, 32)       /* no hook saw it being made */                                              \
  X(ON_CALL, 64)      /* its promise is that of an async function of the user's */                 \
  X(BY_LISTENER, 128) /* a listener of the user's for its event may settle that promise */

#define LT_ENDINGS(X)                                                                              \
  X(NONE, "killed") /* nothing was written */                                                      \
  X(FINISHED, "finished")                                                                          \
  X(EXIT, "exit")                                                                                  \
  X(ERROR, "error")                                                                                \
  X(STOPPED, "stopped")                                                                            \
  X(RUNNING, "running")                                                                            \
  X(LISTENER_ERROR, "listenerError") /* the listener of an uncaught error threw */

// The flags of an event. Those below 256 are written to files; the reader adds the rest.
#define LT_FLAGS(X)                                                                                \
  X(UNREFERENCED, 1)   /* work that does not keep the loop alive */                                \
  X(INHERITED, 2)      /* Node queued it while carrying out what the site asked for */             \
  X(CONSOLE, 4)        /* a mark that is a console line */                                         \
  X(CUT, 8)            /* a mark whose label was too long */                                       \
  X(PRIVATE_QUEUE, 16) /* a mark made by a microtask of a vm context's own queue */                \
  X(PARTIAL, 32)       /* a span that was open already when recording began */                     \
  X(DETAILED, 64)      /* a mark that has an owner and a site */                                   \
  X(SCOPED, 128)       /* a mark that has a scope and a via */                                     \
  X(THREW, 256)        /* a callback or task that threw, or the drain that this aborted */         \
  X(OPEN, 512)         /* a span that had not ended */                                             \
  X(END_LOST, 1024)    /* a span whose end was overwritten */                                      \
  X(INTERNAL, 2048)    /* work that is not the user's */                                           \
  X(IN_TURN, 4096)     /* a folded row that alternates with its neighbours */                      \
  X(THOROUGH, 8192)    /* a collection of all the garbage that V8 can find */

#define LT_DETAIL_ENUM(id, name) LT_DETAIL_##id,
#define LT_PHASE_ENUM(id, name) LT_PHASE_##id,
#define LT_QUEUE_ENUM(id, name) LT_QUEUE_##id,
#define LT_TYPE_ENUM(id, name) LT_TYPE_##id,
#define LT_KIND_ENUM(id, name, traits) LT_KIND_##id,
#define LT_KIND_TRAITS(id, name, traits) (traits),
#define LT_KIND_NAME(id, name, traits) name,
#define LT_TRAIT_ENUM(id, bit) LT_IS_##id = (bit),
#define LT_ORIGIN_ENUM(id, name) LT_ORIGIN_##id,
#define LT_NOTE_ENUM(id, name) LT_NOTE_##id,
#define LT_VIA_ENUM(id, name) LT_VIA_##id,
#define LT_RELATION_ENUM(id, name) LT_RELATION_##id,
#define LT_FLAG_ENUM(id, bit) LT_FLAG_##id = (bit),
#define LT_SORT_ENUM(id, name) LT_SORT_##id,
#define LT_STATE_ENUM(id, bit) LT_STATE_##id = (bit),
#define LT_ENDING_ENUM(id, name) LT_ENDING_##id,
#define LT_NAME(id, name) name,

typedef enum { LT_DETAILS(LT_DETAIL_ENUM) LT_DETAIL_COUNT } lt_detail;
typedef enum { LT_PHASES(LT_PHASE_ENUM) LT_PHASE_COUNT } lt_phase;
typedef enum { LT_QUEUES(LT_QUEUE_ENUM) LT_QUEUE_COUNT } lt_queue;
typedef enum { LT_TYPES(LT_TYPE_ENUM) LT_TYPE_COUNT } lt_type;
typedef enum { LT_KINDS(LT_KIND_ENUM) LT_KIND_COUNT } lt_kind;
typedef enum { LT_ORIGINS(LT_ORIGIN_ENUM) LT_ORIGIN_COUNT } lt_origin;
typedef enum { LT_NOTES(LT_NOTE_ENUM) LT_NOTE_COUNT } lt_note;
typedef enum { LT_VIAS(LT_VIA_ENUM) LT_VIA_COUNT } lt_via;
typedef enum { LT_RELATIONS(LT_RELATION_ENUM) LT_RELATION_COUNT } lt_relation;
typedef enum { LT_SORTS(LT_SORT_ENUM) LT_SORT_COUNT } lt_sort;
typedef enum { LT_ENDINGS(LT_ENDING_ENUM) LT_ENDING_COUNT } lt_how;
enum { LT_STATES(LT_STATE_ENUM) };
enum { LT_FLAGS(LT_FLAG_ENUM) };
enum { LT_TRAITS(LT_TRAIT_ENUM) };

// A callback that was queued has a ticket: its async id.
enum { LT_HAS_TICKET = LT_IS_SCHEDULED | LT_IS_IO };

// Where in a callback or task something was done. Only `stacks` detail knows. A scope is a
// part of a step, such as one emit; 0 is the step itself.
typedef struct {
  uint32_t scope;    // the innermost; see probes/scopes.c
  uint32_t executor; // the promise whose executor was running
  uint8_t via;
} lt_act;

// Something that the running callback or task did to a promise, an emitter, a timer or a handle.
typedef struct {
  uint64_t object, other;
  lt_act act;
  uint32_t opens; // the scope that begins here, inside `act.scope`, if one does
  uint32_t owner;
  uint16_t function, site;
  uint8_t relation;
} lt_fact;

// A piece of work, from when it is queued until it has run. Callbacks and tasks are numbered from
// 1 in the order in which they start; 0 stands for "not known" in every field.
typedef struct {
  uint64_t ticket; // ties the run to its QUEUED record
  union {
    uint64_t cause;     // the callback or task that queued it
    uint64_t first_run; // for a stray
  };
  union {
    uint64_t subscriber; // for a promise reaction, who called `then` or awaited,
    uint64_t runs;       // for a stray
    uint64_t handle;     // for waiting I/O, the address of its handle in libuv
  };
  union {
    uint64_t settler;   // and who settled the promise; the later of the two is the cause
    uint64_t last_used; // for waiting I/O, the latest id when it last did something
  };
  uint64_t queued_at; // nanoseconds
  union {
    uint32_t delay;           // a timer's, in milliseconds
    uint32_t pool_size;       // for work of the thread pool's, how many threads that has
    uint32_t foreign_markers; // before a `queueMicrotask` callback; see probes/jobs.c
  };
  uint32_t owner;    // the test or `record` call that it descends from
  uint32_t promise;  // for a promise job: its source, if that has a `resolved` or `settled` fact
  uint32_t group;    // where the tally counts it while it waits
  uint32_t lineage;  // the stray that it descends from; see strays.h
  lt_act act;        // of queueing it, or for a reaction, of subscribing
  uint16_t function; // site of the function that runs
  uint16_t site;     // site of the line that queued it
  uint16_t asked_at; // the user's line that led to it, through any number of steps
  uint8_t kind;
  uint8_t flags;
} lt_work;

// Whether the kind has any of these traits.
static inline bool lt_kind_is(unsigned kind, unsigned traits) {
  static const uint16_t traits_of[] = {LT_KINDS(LT_KIND_TRAITS)};
  return traits_of[kind] & traits;
}

#endif
