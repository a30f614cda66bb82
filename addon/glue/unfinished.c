// For lib/hooks/: what only JavaScript knows of the things that are unfinished, and of the ending.
#include <errno.h>
#include <stdlib.h>

#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "traces.h"

static uint64_t slot(const lt_tracer *tracer, int index) {
  return lt_journal_slot(&tracer->journal, index);
}

// FIRST has the sort, with the state in the next byte; SECOND the site and, above it, that of the
// promise; PATH their paths likewise; THIRD the promise's number; FOURTH the owner. Leaves the
// group in FIRST.
static napi_value begin_wait(napi_env, napi_callback_info) {
  lt_tracer *tracer = lt_this_tracer;
  lt_group_key key = {
      .sort = (uint8_t)slot(tracer, LT_SLOT_FIRST),
      .state = (uint8_t)(slot(tracer, LT_SLOT_FIRST) >> 8),
      .site = (uint16_t)slot(tracer, LT_SLOT_SECOND),
      .promise = (uint16_t)(slot(tracer, LT_SLOT_SECOND) >> LT_SITE_BITS),
      .path = (uint16_t)slot(tracer, LT_SLOT_PATH),
      .promise_path = (uint16_t)(slot(tracer, LT_SLOT_PATH) >> LT_SITE_BITS),
      .owner = (uint32_t)slot(tracer, LT_SLOT_FOURTH),
  };
  lt_executor maker =
      lt_scopes_maker_of(tracer, (uint32_t)slot(tracer, LT_SLOT_THIRD), key.promise);
  key.label = maker.event;
  if (maker.event_rank != LT_EVENT_RESOLVES) key.state |= LT_STATE_BY_LISTENER;
  lt_journal_set_slot(&tracer->journal, LT_SLOT_FIRST,
                      lt_tracer_follows_tasks(tracer) ? lt_tally_add(&tracer->journal.tally, key, 0)
                                                      : 0);
  return nullptr;
}

// With the group in FIRST.
static napi_value end_wait(napi_env, napi_callback_info) {
  lt_tracer *tracer = lt_this_tracer;
  lt_tally_remove(&tracer->journal.tally, (uint32_t)slot(tracer, LT_SLOT_FIRST));
  return nullptr;
}

static lt_work *work_of(napi_env env, napi_value async_id) {
  return lt_work_table_find(&lt_this_tracer->waiting.table, (uint64_t)lt_to_number(env, async_id));
}

// describeHandle(asyncId, sort, label, port)
static napi_value describe_handle(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 4);
  lt_work *work = work_of(env, argv[0]);
  if (work != nullptr)
    lt_unfinished_describe(lt_this_tracer, work, (lt_sort)lt_to_number(env, argv[1]),
                           (uint16_t)lt_to_number(env, argv[2]),
                           (uint32_t)lt_to_number(env, argv[3]));
  return nullptr;
}

// beginReading(asyncId)
static napi_value begin_reading(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_work *work = work_of(env, argv[0]);
  if (work != nullptr) lt_unfinished_set_state(lt_this_tracer, work, LT_STATE_IDLE, 0);
  return nullptr;
}

// noteDeadline(asyncId)
static napi_value note_deadline(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_work *work = work_of(env, argv[0]);
  if (work != nullptr)
    lt_unfinished_set_state(lt_this_tracer, work, LT_STATE_DEADLINE, LT_STATE_DEADLINE);
  return nullptr;
}

// queueChunk(asyncId)
static napi_value queue_chunk(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_waiting_queue_chunk(lt_this_tracer, (uint64_t)lt_to_number(env, argv[0]));
  return nullptr;
}

// takeCensus(runningTimers)
static napi_value take_census(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (!tracer->is_recording) return nullptr;
  lt_samples_map(tracer);
  lt_census_take(tracer, (unsigned)lt_to_number(env, argv[0]));
  return nullptr;
}

// liveEntries(): as `readBoard` would give them of a snapshot.
static napi_value live_entries(napi_env env, napi_callback_info) {
  lt_board_view view = {&lt_this_tracer->journal.tally, LT_ENDING_RUNNING, LT_EVERY_OWNER, false};
  size_t size = lt_board_copy_size(&view);
  lt_board *board = malloc(size);
  if (board == nullptr) return lt_throw_errno(env, ENOMEM);
  lt_board_copy(board, &view);
  napi_value entries = lt_entries_of(env, board);
  free(board);
  return entries;
}

static napi_value count_microtasks(napi_env env, napi_callback_info) {
  return lt_number(env, (double)lt_microtasks_run(lt_this_tracer));
}

static napi_value note_exit(napi_env, napi_callback_info) {
  if (lt_this_tracer->is_recording) lt_ending_exit(lt_this_tracer);
  return nullptr;
}

bool lt_export_unfinished(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("beginWait", begin_wait),
      LT_FUNCTION("endWait", end_wait),
      LT_FUNCTION("describeHandle", describe_handle),
      LT_FUNCTION("beginReading", begin_reading),
      LT_FUNCTION("queueChunk", queue_chunk),
      LT_FUNCTION("takeCensus", take_census),
      LT_FUNCTION("liveEntries", live_entries),
      LT_FUNCTION("noteExit", note_exit),
      LT_FUNCTION("noteDeadline", note_deadline),
      LT_FUNCTION("countMicrotasks", count_microtasks),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
