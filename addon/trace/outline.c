#include "outline.h"

#include "../record/hash.h"

enum { LONGEST_CYCLE = 8 };

void lt_outline_open(lt_outline *outline) {
  if (outline->failed) return;
  if (outline->count == outline->capacity &&
      !lt_grow(&outline->nodes, &outline->capacity, outline->count, sizeof(lt_node))) {
    outline->failed = true;
    return;
  }
  outline->levels[outline->depth++] = (lt_level){.node = outline->count++};
}

static void absorb(lt_node *node, const lt_node *repeat) {
  node->times += repeat->times;
  node->busy += repeat->busy;
  node->marks += repeat->marks;
  node->event.end = repeat->event.end;
  node->event.count += repeat->event.count;
  node->event.flags |= repeat->event.flags;
  // Timers of several delays have none to show.
  if (node->event.work.delay != repeat->event.work.delay) node->event.work.delay = 0;
  if (node->event.type == LT_TYPE_PHASE) node->event.slept += repeat->event.slept;
  if (node->event.type == LT_TYPE_ITERATION)
    node->event.last_iteration = repeat->event.last_iteration;
}

// Merges the last children into those before them, if the two stretches read alike.
static void merge_repeat(lt_outline *outline, lt_level *level) {
  lt_node *nodes = outline->nodes;
  size_t latest[2 * LONGEST_CYCLE] = {level->last_child};
  size_t known = 1;
  for (size_t period = 1; period <= (outline->is_exact ? 1 : LONGEST_CYCLE); period++) {
    for (; known < 2 * period; known++) {
      if (nodes[latest[known - 1]].previous_size == 0) return;
      latest[known] = latest[known - 1] - nodes[latest[known - 1]].previous_size;
    }
    size_t alike = 0;
    while (alike < period && nodes[latest[alike]].shape == nodes[latest[alike + period]].shape &&
           nodes[latest[alike]].size == nodes[latest[alike + period]].size)
      alike++;
    if (alike < period) continue;

    size_t repeat = latest[period - 1];
    size_t original = latest[2 * period - 1];
    for (size_t i = 0; repeat + i < outline->count; i++)
      absorb(&nodes[original + i], &nodes[repeat + i]);
    for (size_t i = period; period > 1 && i < 2 * period; i++)
      nodes[latest[i]].event.flags |= LT_FLAG_IN_TURN;
    outline->count = repeat;
    level->last_child = latest[period];
    return;
  }
}

static bool is_pinned(const lt_fold_options *options, const lt_node *node) {
  for (size_t i = 0; i < options->pin_count; i++)
    if (node->event.start <= options->pins[i] && options->pins[i] <= node->event.end) return true;
  return false;
}

static void omit(lt_node *omitted, const lt_node *node, bool is_first) {
  bool has_range = node->event.type == LT_TYPE_ITERATION || node->event.type == LT_TYPE_OMITTED;
  lt_node sum = is_first ? (lt_node){.event = node->event, .size = 1} : *omitted;
  if (sum.event.type != LT_TYPE_OMITTED) sum.event.omitted_type = sum.event.type;
  sum.event.type = LT_TYPE_OMITTED;
  sum.event.end = node->event.end;
  sum.event.last_iteration = has_range ? node->event.last_iteration : node->event.iteration;
  sum.shape = sum.event.start;
  sum.times += node->times;
  sum.marks += node->marks;
  *omitted = sum;
}

static void trim(lt_outline *outline, lt_level *level) {
  lt_node *nodes = outline->nodes;
  size_t share = outline->options->limit / LT_SHARE_OF_EACH_END;
  size_t first = level->node + 1;
  size_t kept = first;
  size_t previous = 0;
  for (size_t child = first, size; child < outline->count; child += size) {
    size = nodes[child].size;
    bool is_omitted = nodes[child].event.type == LT_TYPE_OMITTED;
    bool is_at_an_end = child == first || child + size <= first + share ||
                        child + size == outline->count || child + share >= outline->count;
    bool stays = !is_omitted && (is_at_an_end || is_pinned(outline->options, &nodes[child]));
    if (!stays && previous != 0 && nodes[previous].event.type == LT_TYPE_OMITTED) {
      omit(&nodes[previous], &nodes[child], false);
      continue;
    }
    if (stays)
      memmove(&nodes[kept], &nodes[child], size * sizeof(lt_node));
    else
      omit(&nodes[kept], &nodes[child], true);
    nodes[kept].previous_size = previous ? kept - previous : 0;
    previous = kept;
    kept += nodes[kept].size;
  }
  outline->count = kept;
  level->last_child = previous;
  level->trim_at = 2 * (kept - first);
}

static void trim_if_longer(lt_outline *outline, lt_level *level, size_t limit) {
  if (!outline->is_exact && outline->count - level->node > limit) trim(outline, level);
}

// A list that has lost its middle once is trimmed again at its end, to keep it short.
static void finish_list(lt_outline *outline, lt_level *level) {
  size_t limit = outline->options->limit;
  trim_if_longer(outline, level, level->trim_at != 0 ? 0 : limit);
}

void lt_outline_close(lt_outline *outline, const lt_event *event, uint64_t key, lt_worth worth) {
  if (outline->failed) return;
  lt_level *level = &outline->levels[--outline->depth];
  lt_level *parent = level - 1;
  if (level->is_worth_showing) worth = LT_WORTH_SHOWING;
  if (worth == LT_HIDDEN) {
    outline->count = level->node;
    return;
  }
  parent->is_worth_showing |= worth == LT_WORTH_SHOWING;
  finish_list(outline, level);

  lt_node *node = &outline->nodes[level->node];
  node->event = *event;
  node->event.depth = (uint8_t)(outline->depth - 1);
  node->shape = key;
  node->times = event->type == LT_TYPE_TASK ? event->count : 1;
  node->busy = lt_event_duration(event);
  node->marks = event->type == LT_TYPE_MARK;
  node->size = outline->count - level->node;
  node->previous_size = parent->last_child ? level->node - parent->last_child : 0;
  for (const lt_node *child = node + 1; child < node + node->size; child += child->size) {
    node->shape = lt_hash_word(node->shape, child->shape);
    if (outline->is_exact) node->shape = lt_hash_word(node->shape, child->times);
    node->marks += child->marks;
  }

  parent->last_child = level->node;
  merge_repeat(outline, parent);
  size_t limit = outline->options->limit;
  trim_if_longer(outline, parent, parent->trim_at > limit ? parent->trim_at : limit);
}

void lt_outline_finish(lt_outline *outline) {
  if (!outline->failed) finish_list(outline, &outline->levels[--outline->depth]);
}
