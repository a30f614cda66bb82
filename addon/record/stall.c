#include "stall.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void describe_cause(const lt_stall *stall, char *text, size_t size) {
  static const char *const single[] = {"callback", "tick", "microtask"};
  if (stall->ticks_advance && stall->microtasks_advance)
    (void)snprintf(text, size, "ticks and microtasks in turn, %" PRIu64 " steps so far",
                   stall->ticks + stall->microtasks);
  else if (stall->ticks_advance || stall->microtasks_advance)
    (void)snprintf(text, size, "a %s chain, %" PRIu64 " steps so far",
                   stall->ticks_advance ? "tick" : "microtask",
                   stall->ticks_advance ? stall->ticks : stall->microtasks);
  else
    (void)snprintf(text, size, "one %s that has not returned",
                   single[stall->queue % LT_QUEUE_COUNT]);
}

void lt_stall_describe(const lt_stall *stall, char sentence[LT_STALL_SENTENCE_SIZE]) {
  static const char *const phases[] = {LT_PHASES(LT_NAME)};
  char cause[96];
  describe_cause(stall, cause, sizeof cause);
  (void)snprintf(sentence, LT_STALL_SENTENCE_SIZE,
                 "the loop has stalled for %" PRIu64 " ms in iteration %" PRIu64 ", phase %s: %s",
                 (stall->time - stall->start) / 1000000, stall->iteration,
                 phases[stall->phase % LT_PHASE_COUNT], cause);
}

void lt_stall_print(const lt_stall *stall, uint32_t thread_id, uint64_t unprinted) {
  char sentence[LT_STALL_SENTENCE_SIZE];
  char text[2 * LT_STALL_STACK_SIZE];
  lt_stall_describe(stall, sentence);
  int length = snprintf(text, sizeof text, "looptrace: %s (pid %ld, thread %" PRIu32 ")\n",
                        sentence, (long)getpid(), thread_id);
  const char *line = stall->stack[0] ? stall->stack : "no stack: the thread is in native code\n";
  for (const char *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
    length += snprintf(text + length, sizeof text - (size_t)length, "    %.*s\n", (int)(end - line),
                       line);
  if (unprinted > 0)
    length +=
        snprintf(text + length, sizeof text - (size_t)length,
                 "    %" PRIu64 " stalls since the last report were not printed\n", unprinted);
  // One write, so that the reports of several threads do not mix.
  (void)!write(STDERR_FILENO, text, (size_t)length);
}
