#include "tally.h"

#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "hash.h"
#include "inlining.h"

enum { FIRST_CAPACITY = 256 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define EACH_BOARD(board) for (lt_board_writer *board = tally->boards; board; board = board->next)

static uint32_t *bucket_of(const lt_tally *tally, const lt_group_key *key) {
  uint64_t words[2];
  memcpy(words, key, sizeof words);
  return &tally->buckets[lt_hash_word(lt_hash_word(key->state << 8 | key->sort, words[0]),
                                      words[1]) &
                         (tally->capacity - 1)];
}

static void link_group(lt_tally *tally, uint32_t number, uint32_t *list) {
  tally->groups[number].next = *list;
  *list = number;
}

static void grow(lt_tally *tally) {
  uint32_t capacity = tally->capacity ? 2 * tally->capacity : FIRST_CAPACITY;
  lt_group *groups = realloc(tally->groups, capacity * sizeof *groups);
  if (groups == nullptr) return;
  tally->groups = groups;
  uint32_t *buckets = realloc(tally->buckets, capacity * sizeof *buckets);
  if (buckets == nullptr) return;
  tally->buckets = buckets;
  memset(groups + tally->capacity, 0, (capacity - tally->capacity) * sizeof *groups);
  tally->capacity = capacity;
}

// An empty group is kept, since its line will likely run again, until its number is needed.
LT_RARELY static void make_room(lt_tally *tally) {
  uint32_t in_use = 0;
  for (uint32_t number = 1; number < tally->capacity; number++)
    in_use += tally->groups[number].count > 0;
  if (in_use >= tally->capacity / 4) grow(tally);
  if (tally->capacity == 0) return;
  memset(tally->buckets, 0, tally->capacity * sizeof *tally->buckets);
  for (uint32_t number = tally->capacity - 1; number > 0; number--) {
    const lt_group *group = &tally->groups[number];
    link_group(tally, number, group->count ? bucket_of(tally, &group->key) : &tally->first_free);
  }
  EACH_BOARD(board) lt_board_rewrite(board, tally);
}

static uint32_t number_of(lt_tally *tally, const lt_group_key *key) {
  uint32_t number = tally->capacity ? *bucket_of(tally, key) : 0;
  for (; number != 0; number = tally->groups[number].next)
    if (memcmp(&tally->groups[number].key, key, sizeof *key) == 0) return number;

  if (tally->first_free == 0) make_room(tally);
  number = tally->first_free;
  if (number == 0) return 0;
  tally->first_free = tally->groups[number].next;
  tally->groups[number] = (lt_group){.key = *key};
  link_group(tally, number, bucket_of(tally, key));
  return number;
}

static void change(lt_tally *tally, uint32_t number, int64_t by) {
  lt_group *group = &tally->groups[number];
  group->count += (uint32_t)by;
  tally->total += (size_t)by;
  if (lt_group_holds(group->key) && !(group->key.state & LT_STATE_UNSEEN))
    tally->holders[group->key.sort] += (uint32_t)by;
  EACH_BOARD(board) lt_board_post(board, tally, number, by);
}

uint32_t lt_tally_add(lt_tally *tally, lt_group_key key, uint32_t amount) {
  uint32_t number = number_of(tally, &key);
  if (number == 0) return 0;
  lt_group *group = &tally->groups[number];
  if (group->count == UINT32_MAX) return 0;
  group->amount = group->count == 0 || group->amount == amount ? amount : 0;
  change(tally, number, 1);
  return number;
}

void lt_tally_remove(lt_tally *tally, uint32_t group) {
  if (group != 0 && group < tally->capacity && tally->groups[group].count > 0)
    change(tally, group, -1);
}

void lt_tally_set_unseen(lt_tally *tally, lt_sort sort, uint32_t count) {
  uint32_t number = number_of(tally, &(lt_group_key){.sort = sort, .state = LT_STATE_UNSEEN});
  if (number != 0) change(tally, number, (int64_t)count - tally->groups[number].count);
}

void lt_tally_post_ending(const lt_tally *tally) {
  EACH_BOARD(board) lt_board_post_ending(board, &tally->ending);
}

void lt_tally_clear(lt_tally *tally) {
  free(tally->groups);
  free(tally->buckets);
  memset(tally, 0, offsetof(lt_tally, sites));
  EACH_BOARD(board) lt_board_rewrite(board, tally);
}

void lt_tally_add_board(lt_tally *tally, lt_board_writer *board) {
  board->next = tally->boards;
  tally->boards = board;
  lt_board_post_ending(board, &tally->ending);
  lt_board_rewrite(board, tally);
}

void lt_tally_remove_board(lt_tally *tally, const lt_board_writer *board) {
  lt_board_writer **link = &tally->boards;
  while (*link != board) link = &(*link)->next;
  *link = board->next;
}
