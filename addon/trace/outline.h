// A tree that is built in order and kept small as it grows: like neighbours merge, and the middle
// of a long list of children gives way to one row that counts it.
#ifndef LT_OUTLINE_H
#define LT_OUTLINE_H

#include "fold.h"

typedef struct {
  lt_event event;
  uint64_t shape; // equal for subtrees that read alike
  uint64_t times, busy, marks;
  size_t size;          // rows in its subtree, itself included
  size_t previous_size; // of its previous sibling, or 0
} lt_node;

typedef struct {
  size_t node, last_child; // last_child is 0 when there is none
  size_t trim_at;
  bool is_worth_showing;
} lt_level;

typedef struct {
  const lt_fold_options *options;
  bool is_exact; // merge only what is alike down to its counts, and omit nothing
  bool failed;
  lt_node *nodes; // parents first; nodes[0] is the root
  size_t count, capacity;
  unsigned depth;
  lt_level levels[LT_MAX_DEPTH + 5];
} lt_outline;

typedef enum {
  LT_HIDDEN,  // unless something inside is worth showing
  LT_CONTEXT, // shown only beside something that is
  LT_WORTH_SHOWING,
} lt_worth;

void lt_outline_open(lt_outline *outline);

// `key` tells this node from its siblings, apart from its children.
void lt_outline_close(lt_outline *outline, const lt_event *event, uint64_t key, lt_worth worth);

// Closes the root.
void lt_outline_finish(lt_outline *outline);

#endif
