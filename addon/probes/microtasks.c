// V8 reports the end of a microtask checkpoint but not its start. Node begins each one through a
// virtual method of the public class v8::MicrotaskQueue, so this thread's queue is given a copy of
// its method table in which that method is ours. Nothing is added to the queue.
#include <string.h>

#include "names.h"
#include "probes.h"

// It must outlive the tracer: a second copy of looptrace may have been layered on top of it.
static thread_local struct {
  void *type_information[2]; // C++ keeps these just before the methods
  v8_queue_methods methods;
  const v8_queue_methods *original; // nullptr unless installed
} table;

// The watchdog's thread reads `finished` while V8 writes it. A slightly stale value is harmless.
__attribute__((no_sanitize("thread"))) uint64_t lt_microtasks_run(const lt_tracer *tracer) {
  return (uint64_t)(tracer->microtasks.queue->finished - (intptr_t)*tracer->microtasks.markers);
}

void lt_microtasks_count_marker(lt_tracer *tracer) {
  ++*tracer->microtasks.markers;
}

static void begin_drain(lt_tracer *tracer) {
  tracer->microtasks.run_before = lt_microtasks_run(tracer);
  lt_stalls_note_drain(tracer, tracer->microtasks.run_before);
}

static void end_drain(lt_tracer *tracer) {
  LT_STORE(tracer->microtasks.is_draining, false);
  lt_journal_read_clock(&tracer->journal);
  if (lt_journal_above_task(&tracer->journal)->type == LT_TYPE_TICKS) lt_ticks_abort(tracer);
  lt_jobs_attribute(tracer);
  lt_journal_end_drain(&tracer->journal, lt_microtasks_run(tracer) - tracer->microtasks.run_before);
}

static bool has_ticks_waiting(const lt_tracer *tracer) {
  return lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_QUEUED) !=
         lt_journal_slot(&tracer->journal, LT_SLOT_TICKS_RUN);
}

static void on_initial_drain_end(v8_isolate *, void *data) {
  lt_tracer *tracer = data;
  if (!tracer->is_recording || !tracer->microtasks.is_initial_drain) return;
  tracer->microtasks.is_initial_drain = false;
  // If JavaScript is on the stack, it asked for this checkpoint, and its call is still open.
  bool is_in_call = lt_names_has_caller(tracer);
  end_drain(tracer);
  lt_calls_after_initial_drain(tracer, is_in_call);
  if (!is_in_call)
    lt_phases_catch_up(tracer);
  else if (!has_ticks_waiting(tracer))
    lt_calls_after_drains(tracer);
}

// V8 forbids removing the hook while it runs, so the next checkpoint removes it.
static void remove_drained_hook(lt_tracer *tracer) {
  if (tracer->microtasks.has_drained_hook)
    v8.remove_drained(tracer->isolate, on_initial_drain_end, tracer);
  tracer->microtasks.has_drained_hook = false;
}

// V8 ignores a checkpoint inside a microtask. It still marks the end of a tick drain that the
// microtask asked for.
LT_RARELY static void end_nested_ticks(lt_tracer *tracer) {
  if (lt_journal_above_task(&tracer->journal)->type != LT_TYPE_TICKS) return;
  uint64_t ticks = lt_ticks_take_drain(tracer);
  lt_journal_read_clock(&tracer->journal);
  if (ticks > 0) lt_journal_end_drain(&tracer->journal, ticks);
}

LT_HOT static void perform_checkpoint(v8_queue *queue, v8_isolate *isolate) {
  lt_tracer *tracer = lt_tracer_of(isolate);
  if (tracer == nullptr || !tracer->is_recording || LT_LOAD(tracer->microtasks.is_draining)) {
    if (tracer != nullptr && tracer->is_recording) end_nested_ticks(tracer);
    table.original->perform_checkpoint(queue, isolate);
    return;
  }

  lt_journal *journal = &tracer->journal;
  remove_drained_hook(tracer);
  bool has_jobs = queue->size > 0;
  // An empty checkpoint outside any call reuses the last reading.
  if (lt_calls_has_returned(&tracer->calls))
    lt_calls_complete(tracer);
  else if (has_jobs || LT_LOAD(tracer->calls.is_open))
    lt_journal_read_clock(journal);
  bool follows_ticks = lt_journal_slot(journal, LT_SLOT_TICK_STATE) == LT_TICKS_EXHAUSTED;
  if (has_jobs && !LT_LOAD(tracer->calls.is_open) && journal->gap.start == 0)
    lt_phases_locate(tracer, LT_FRAME());
  lt_calls_before_drain(tracer);
  uint64_t ticks = follows_ticks ? lt_ticks_take_drain(tracer) : 0;
  lt_journal_checkpoint(journal, ticks, has_jobs);

  uint32_t generation = tracer->generation;
  if (has_jobs) {
    begin_drain(tracer);
    LT_STORE(tracer->microtasks.is_draining, true);
    lt_watchdog_rouse(tracer);
    if (lt_tracer_follows_tasks(tracer)) lt_jobs_peek(tracer, lt_jobs_position(tracer));
  }
  // A tick may have asked for this checkpoint. Ticks that run inside its microtasks form a
  // separate drain.
  bool is_in_tick = has_jobs && tracer->ticks.is_draining;
  lt_suspended_ticks outer = is_in_tick ? lt_ticks_suspend(tracer) : (lt_suspended_ticks){};
  tracer->microtasks.original->perform_checkpoint(queue, isolate);
  // A microtask may have stopped the recording, or even started another.
  if (tracer->generation != generation) return;
  if (has_jobs) end_drain(tracer);
  if (is_in_tick) lt_ticks_resume(tracer, outer);

  // Node clears its flags only after its loop over both queues, so inside that loop they are stale.
  bool has_more = follows_ticks ? has_ticks_waiting(tracer)
                                : *tracer->node.has_tick || *tracer->node.has_rejection;
  if (!has_more) lt_calls_after_drains(tracer);
}

// When a timer or an immediate throws, Node queues a job that clears its async context.
static bool is_clean_up(const lt_tracer *tracer, napi_value function) {
  char file[sizeof "node:internal/timers/"];
  if (!tracer->calls.is_batch || LT_LOAD(tracer->microtasks.is_draining)) return false;
  lt_names_text(tracer->env, lt_v8_script_of(function), file, sizeof file);
  return strcmp(file, "node:internal/timers") == 0;
}

bool lt_microtasks_are_waiting(const lt_tracer *tracer) {
  const lt_microtasks *microtasks = &tracer->microtasks;
  return microtasks->queue->size > 0 && microtasks->clean_up != lt_jobs_last_position(microtasks);
}

static void enqueue_function(v8_queue *queue, v8_isolate *isolate, napi_value function) {
  lt_tracer *tracer = lt_this_tracer;
  bool is_lone_clean_up = tracer != nullptr && queue->size == 0 && is_clean_up(tracer, function);
  if (tracer != nullptr && lt_tracer_follows_tasks(tracer))
    lt_jobs_enqueue(tracer, table.original, function);
  else
    table.original->enqueue_function(queue, isolate, function);
  if (is_lone_clean_up) tracer->microtasks.clean_up = lt_jobs_last_position(&tracer->microtasks);
}

bool lt_microtasks_run_unseen(const lt_tracer *tracer) {
  // Such a drain comes only after a nested call, like the one that runs a script.
  if (!lt_journal_slot(&tracer->journal, LT_SLOT_UNSURE)) return false;
  napi_value context = v8.entered_context(tracer->isolate);
  const v8_queue *queue = context ? v8.queue_of_context(context) : nullptr;
  if (queue == nullptr || !queue->methods->is_running(queue)) return false;
  return queue != tracer->microtasks.queue || !LT_LOAD(tracer->microtasks.is_draining);
}

// The copy includes the type information before the methods, which is outside what V8 declares.
__attribute__((no_sanitize("address"))) static void install(v8_queue *queue) {
  if (table.original != nullptr) return;
  table.original = queue->methods;
  void *const volatile *source = (void *const *)queue->methods - 2;
  void *words[2 + sizeof table.methods / sizeof(void *)];
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = source[i];
  memcpy(&table, words, sizeof words);
  table.methods.perform_checkpoint = perform_checkpoint;
  table.methods.enqueue_function = enqueue_function;
  queue->methods = &table.methods;
}

void lt_microtasks_init(lt_tracer *tracer) {
  tracer->microtasks.queue = v8.queue_of_context(v8.current_context(tracer->isolate));
}

void lt_microtasks_connect(lt_tracer *tracer, double *markers) {
  tracer->microtasks.markers = markers;
}

void lt_microtasks_start(lt_tracer *tracer) {
  lt_microtasks *microtasks = &tracer->microtasks;
  install(microtasks->queue);
  microtasks->original = table.original;
  microtasks->is_initial_drain = microtasks->queue->methods->is_running(microtasks->queue);
  LT_STORE(microtasks->is_draining, microtasks->is_initial_drain);
  if (!microtasks->is_initial_drain) return;
  // Recording begins inside a drain, as it does in the body of an ES module.
  begin_drain(tracer);
  lt_journal_assume(&tracer->journal, LT_TYPE_MICROTASKS, LT_KIND_UNKNOWN);
  v8.add_drained(tracer->isolate, on_initial_drain_end, tracer);
  microtasks->has_drained_hook = true;
}

void lt_microtasks_stop(lt_tracer *tracer) {
  remove_drained_hook(tracer);
  v8_queue *queue = tracer->microtasks.queue;
  if (queue->methods != &table.methods) return;
  queue->methods = table.original;
  table.original = nullptr;
}
