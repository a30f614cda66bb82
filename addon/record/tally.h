// What is unfinished on a thread. Like things are counted together, so its size follows the number
// of lines in a program and not of timers or sockets. Each change goes to every file's board.
#ifndef LT_TALLY_H
#define LT_TALLY_H

#include "sites.h"

// What makes things alike. It has no padding, so that it can be hashed and compared as bytes.
typedef struct {
  uint32_t owner;
  uint16_t function, site;
  // For an `await` or a link, where the promise that it waits for was made. For work, where the
  // promise was made whose executor queued it.
  uint16_t promise;
  uint16_t label; // a site that is only a name: of an event, or of a child's program
  // These tell apart the callers of a helper that has the line, or makes the promise.
  uint16_t path, promise_path;
  uint8_t sort, state;
  uint16_t unused;
} lt_group_key;

typedef struct {
  lt_group_key key;
  uint32_t count, amount;
  uint32_t next; // in its bucket, or among the free ones
} lt_group;

typedef struct lt_board_writer lt_board_writer;

typedef struct {
  lt_group *groups; // by number, from 1. A number lasts for as long as its group counts something.
  uint32_t *buckets;
  uint32_t capacity, first_free;
  size_t total;
  uint32_t holders[LT_SORT_COUNT]; // how many of each sort hold the loop, without the unseen
  const lt_sites *sites;
  lt_board_writer *boards;
  lt_ending ending;
} lt_tally;

// Counts one more, and returns its group, or 0 when memory runs out.
uint32_t lt_tally_add(lt_tally *tally, lt_group_key key, uint32_t amount);
// Group 0 is ignored.
void lt_tally_remove(lt_tally *tally, uint32_t group);
// How many of a sort hold the loop that no hook saw being made.
void lt_tally_set_unseen(lt_tally *tally, lt_sort sort, uint32_t count);
// Call it after a change to the ending.
void lt_tally_post_ending(const lt_tally *tally);
// Forgets every group, and frees the memory.
void lt_tally_clear(lt_tally *tally);

void lt_tally_add_board(lt_tally *tally, lt_board_writer *board);
void lt_tally_remove_board(lt_tally *tally, const lt_board_writer *board);

static inline lt_group_key lt_tally_key(const lt_tally *tally, uint32_t group) {
  return group != 0 ? tally->groups[group].key : (lt_group_key){};
}

static inline bool lt_group_holds(lt_group_key key) {
  return key.sort != LT_SORT_AWAIT && key.sort != LT_SORT_LINK &&
         !(key.state & (LT_STATE_UNREFERENCED | LT_STATE_IDLE));
}

#endif
