#include "slow_turns.h"

enum { TURN_DEPTH = 2, NOTE_DEPTH = 3, MOST_NOTES = 2048 };

static void add_note(lt_rows *rows, const lt_row *note) {
  if (!lt_grow(&rows->items, &rows->capacity, rows->count, sizeof *note)) {
    rows->failed = true;
    return;
  }
  rows->items[rows->count++] = *note;
}

LT_APART static void add_turn(lt_turns *turns) {
  lt_row *row = lt_rows_add(turns->rows, turns->trace, &turns->turn);
  if (row == nullptr) return;
  row->type = LT_TYPE_TURN;
  row->depth = TURN_DEPTH;
  row->busy = (double)turns->collecting / 1e6;
  for (size_t i = 0; i < turns->notes.count; i++) add_note(turns->rows, &turns->notes.items[i]);
}

static void end_turn(lt_turns *turns) {
  if (turns->is_begun && lt_event_duration(&turns->turn) >= LT_SLOW_NS) add_turn(turns);
  turns->is_begun = false;
  turns->collecting = turns->notes.count = 0;
}

void lt_turns_open(lt_turns *turns, const lt_event *span) {
  if (span->type == LT_TYPE_PHASE || span->type == LT_TYPE_CALLBACK) end_turn(turns);
}

void lt_turns_close(lt_turns *turns, const lt_event *span) {
  if (span->depth != 1) return;
  lt_event *turn = &turns->turn;
  if (!turns->is_begun) {
    *turn = *span;
    turn->ticks = turn->microtasks = 0;
    turns->is_begun = true;
  }
  turn->end = span->end;
  turn->flags |= span->flags & (LT_FLAG_OPEN | LT_FLAG_END_LOST);
  if (span->type == LT_TYPE_TICKS) turn->ticks += span->count;
  if (span->type == LT_TYPE_MICROTASKS) turn->microtasks += span->count;
}

// A sample is kept only if its turn proves slow. Other notes are not ours.
static lt_rows *rows_for(lt_turns *turns, lt_note note) {
  switch (note) {
  case LT_NOTE_SAMPLED:
  case LT_NOTE_SAMPLED_LATE:
  case LT_NOTE_SAMPLED_AFTER:
  case LT_NOTE_CALLED_FROM:
  case LT_NOTE_LOADING:
    return &turns->notes;
  case LT_NOTE_MAPPED:
  case LT_NOTE_SUSPENDED:
    return turns->rows;
  default:
    return nullptr;
  }
}

bool lt_turns_take_point(lt_turns *turns, const lt_event *point) {
  if (point->type == LT_TYPE_GC && point->depth > 1) turns->collecting += lt_event_duration(point);
  // What was lost may have ended the turn, unless a span of it is still open.
  if (point->type == LT_TYPE_DROPPED && point->depth == 0) end_turn(turns);
  lt_rows *rows = point->type == LT_TYPE_NOTE ? rows_for(turns, point->note) : nullptr;
  if (rows == nullptr) return false;
  if (rows == &turns->notes && rows->count == MOST_NOTES) return true;
  lt_row *row = lt_rows_add(rows, turns->trace, point);
  if (row != nullptr) row->depth = NOTE_DEPTH;
  return true;
}

void lt_turns_finish(lt_turns *turns) {
  end_turn(turns);
  lt_rows_free(&turns->notes);
}
