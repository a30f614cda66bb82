#include "stall.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "hash.h"
#include "notice.h"

uint64_t lt_stall_checksum(const lt_stall *stall) {
  uint64_t hash =
      lt_hash_bytes(0, &stall->start, offsetof(lt_stall, checksum) - offsetof(lt_stall, start));
  return lt_hash_bytes(hash, stall->stack, sizeof stall->stack);
}

void lt_stall_store(lt_header *header, uint64_t number, const lt_stall *stall) {
  lt_stall *slot = &header->stalls[number % LT_STALL_SLOTS];
  LT_STORE(slot->number, 0);
  atomic_thread_fence(memory_order_release);
  memcpy(&slot->start, &stall->start, sizeof *stall - offsetof(lt_stall, start));
  slot->checksum = lt_stall_checksum(stall);
  atomic_store_explicit(&slot->number, number, memory_order_release);
}

void lt_stall_withdraw(lt_header *header, uint64_t number) {
  LT_STORE(header->stalls[number % LT_STALL_SLOTS].number, 0);
}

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
                 "the loop has stalled for %" PRIu64 " ms in iteration %" PRIu64 ", phase %s: %s%s",
                 (stall->time - stall->start) / LT_MILLISECOND, stall->iteration,
                 phases[stall->phase % LT_PHASE_COUNT], cause,
                 stall->is_stack_late ? "; the stack is from when its native call returned" : "");
}

bool lt_stall_print(const lt_stall *stall, uint32_t thread_id, uint64_t unprinted) {
  char sentence[LT_STALL_SENTENCE_SIZE];
  char text[2 * LT_STALL_STACK_SIZE];
  lt_stall_describe(stall, sentence);
  int length = snprintf(text, sizeof text, "looptrace: %s (pid %ld, thread %" PRIu32 ")\n",
                        sentence, (long)getpid(), thread_id);
  const char *line = stall->stack;
  if (line[0] == '\0')
    line = stall->ticks_advance || stall->microtasks_advance
               ? "no stack: every sample fell between two steps\n"
               : "no stack: the thread did not answer, as happens in native code\n";
  for (const char *end; (end = strchr(line, '\n')) != nullptr; line = end + 1)
    length += snprintf(text + length, sizeof text - (size_t)length, "    %.*s\n", (int)(end - line),
                       line);
  if (unprinted > 0)
    (void)snprintf(text + length, sizeof text - (size_t)length,
                   "    stalls not printed since the last report: %" PRIu64 "\n", unprinted);
  return lt_notice_print(text);
}
