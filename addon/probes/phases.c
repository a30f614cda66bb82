// libuv has no hook for its phases, so each pass is bracketed by unreferenced handles of its own
// kind. The lists that hold them are in libuv's public structs; only our own handles are moved.
#include "../runtime/uv_layout.h"
#include "probes.h"

enum { COASTING_MARGIN_NS = LT_MILLISECOND / 5 };

static void move_to_end(list_link *list, list_link *link) {
  if (list->previous == link) return;
  link->previous->next = link->next;
  link->next->previous = link->previous;
  *link = (list_link){list, list->previous};
  list->previous->next = link;
  list->previous = link;
}

// A pass takes its handles off the loop's list and puts each back just before it runs. So while
// our last handle is missing, the pass is under way.
static bool is_in_pass(const list_link *list, const list_link *last_probe) {
  for (const list_link *link = list->previous; link != list; link = link->previous)
    if (link == last_probe) return false;
  return true;
}

static bool is_empty(const list_link *list) {
  return list->next == list;
}

uint64_t lt_phases_loop_count(const lt_tracer *tracer) {
  uv_metrics_t metrics;
  uv_metrics_info(tracer->loop, &metrics);
  return metrics.loop_count;
}

// Node's handle is the oldest, so it runs last but for our probe, which then waits alone.
bool lt_phases_runs_immediates(const lt_tracer *tracer) {
  const list_link *probe = LINK(tracer->phases.check_end.queue);
  return probe->next == probe->previous;
}

lt_phase lt_phases_at_start(const lt_tracer *tracer) {
  bool is_outside = *tracer->node.loop_start < 0 || *tracer->node.loop_exit >= 0;
  return is_outside ? LT_PHASE_MAIN : LT_PHASE_UNKNOWN;
}

// Out of step, each probe asks libuv for the iteration, and V8 reports the end of each call.
LT_RARELY static void set_in_step(lt_tracer *tracer, bool is_in_step) {
  tracer->phases.is_in_step = is_in_step;
  lt_calls_hear_ends(tracer, !is_in_step);
  if (is_in_step) tracer->phases.idle_time = uv_metrics_idle_time(tracer->loop);
}

static void record_sleep(lt_tracer *tracer) {
  if (!tracer->phases.may_sleep) return;
  uint64_t idle_time = uv_metrics_idle_time(tracer->loop);
  lt_journal_slept(&tracer->journal, idle_time - tracer->phases.idle_time);
  tracer->phases.idle_time = idle_time;
}

LT_APART static void enter(lt_tracer *tracer, lt_phase phase, uint64_t iteration) {
  lt_journal *journal = &tracer->journal;
  if (journal->phase == phase && journal->iteration == iteration) return;
  if (journal->top != journal->spans) lt_calls_unwind(tracer);
  if (journal->phase == LT_PHASE_POLL) record_sleep(tracer);
  if (phase == LT_PHASE_MAIN) set_in_step(tracer, false);
  if (journal->phase == LT_PHASE_UNKNOWN && tracer->phases.is_pending_or_close) {
    if (phase == LT_PHASE_TIMERS) lt_journal_name_first_phase(journal, LT_PHASE_CLOSE, false);
    if (phase == LT_PHASE_IDLE || phase == LT_PHASE_CHECK)
      lt_journal_name_first_phase(journal, LT_PHASE_PENDING, phase == LT_PHASE_IDLE);
  }
  if (journal->phase == LT_PHASE_MAIN && (phase == LT_PHASE_PENDING || phase == LT_PHASE_IDLE))
    lt_journal_phase(journal, LT_PHASE_TIMERS, iteration - 1);
  while (journal->phase + 1 < phase && phase <= LT_PHASE_POLL)
    lt_journal_phase(journal, journal->phase + 1, iteration);
  // libuv does not run a handle that was started during its own pass. Record the skipped phase.
  if (journal->phase <= LT_PHASE_CLOSE && journal->phase != LT_PHASE_POLL &&
      phase == lt_phase_after(lt_phase_after(journal->phase)))
    lt_journal_phase(journal, lt_phase_after(journal->phase), iteration);
  lt_journal_phase(journal, phase, iteration);
}

LT_APART static void end_call(lt_tracer *tracer) {
  lt_calls_complete(tracer);
}

// Whether a probe has fired in the loop that is being traced. Node runs the loop again to close its
// handles after `exit`, and an addon may run it from inside a callback.
static bool is_traced(lt_tracer *tracer) {
  if (*tracer->node.loop_exit >= 0) return false;
  if (LT_LOAD(tracer->microtasks.is_draining) ||
      (LT_LOAD(tracer->calls.is_open) && !lt_calls_has_returned(&tracer->calls))) {
    set_in_step(tracer, false);
    return false;
  }
  if (LT_LOAD(tracer->calls.is_open)) end_call(tracer);
  tracer->phases.needs_backtrace = false;
  return true;
}

static bool reach_boundary(lt_tracer *tracer) {
  if (!is_traced(tracer)) return false;
  lt_journal_read_clock(&tracer->journal);
  return true;
}

static inline bool is_just_before(const lt_tracer *tracer, lt_phase phase) {
  const lt_journal *journal = &tracer->journal;
  return journal->phase == lt_phase_before(phase) && journal->top == journal->spans &&
         tracer->phases.is_in_step;
}

// After coasting, the passes before this one were empty, and so took no time.
static bool reach_end_of(lt_tracer *tracer, lt_phase phase) {
  lt_journal *journal = &tracer->journal;
  if (!is_traced(tracer)) return false;
  if (is_just_before(tracer, LT_PHASE_PENDING))
    lt_journal_skip_to(journal, LT_PHASE_PENDING, phase);
  lt_journal_read_clock(journal);
  return true;
}

// libuv counts an iteration just before poll. The passes before that poll get the same number.
static uint64_t iteration_of(const lt_tracer *tracer, lt_phase phase) {
  return lt_phases_loop_count(tracer) + (phase >= LT_PHASE_PENDING && phase <= LT_PHASE_POLL);
}

// Enters a phase at a probe. In the usual case nothing has to be asked or made up for.
static inline void step(lt_tracer *tracer, lt_phase phase) {
  lt_journal *journal = &tracer->journal;
  if (!is_just_before(tracer, phase)) {
    enter(tracer, phase, iteration_of(tracer, phase));
    return;
  }
  if (phase == LT_PHASE_CHECK) record_sleep(tracer);
  lt_journal_next_phase(journal, phase);
}

LT_HOT static void on_idle_begin(uv_idle_t *handle) {
  lt_tracer *tracer = handle->data;
  uv_idle_stop(handle);
  if (reach_boundary(tracer)) step(tracer, LT_PHASE_IDLE);
}

// An idle handle that stayed active would keep the loop from sleeping.
LT_HOT static void on_idle_end(uv_idle_t *handle) {
  lt_tracer *tracer = handle->data;
  uv_idle_stop(handle);
  if (!reach_end_of(tracer, LT_PHASE_IDLE)) return;
  if (tracer->journal.phase != LT_PHASE_IDLE) step(tracer, LT_PHASE_IDLE);
  step(tracer, LT_PHASE_PREPARE);
}

static void arm_idle_end(lt_tracer *tracer) {
  uv_idle_start(&tracer->phases.idle_end, on_idle_end);
  move_to_end(LINK(tracer->loop->idle_handles), LINK(tracer->phases.idle_end.queue));
}

LT_APART static void arm_idle(lt_tracer *tracer) {
  // With no other idle handle the pass is empty, and one probe marks both of its ends.
  bool has_others = !is_empty(LINK(tracer->loop->idle_handles));
  arm_idle_end(tracer);
  if (has_others) uv_idle_start(&tracer->phases.idle_begin, on_idle_begin);
}

// A pass that has nothing to run needs no probe.
static void begin_iteration(lt_tracer *tracer) {
  step(tracer, LT_PHASE_PENDING);
  if (!is_empty(LINK(tracer->loop->pending_queue)) || !tracer->phases.is_in_step) {
    arm_idle(tracer);
    return;
  }
  lt_journal_next_phase(&tracer->journal, LT_PHASE_IDLE);
  if (is_empty(LINK(tracer->loop->idle_handles)))
    lt_journal_next_phase(&tracer->journal, LT_PHASE_PREPARE);
  else
    arm_idle_end(tracer);
}

// This probe is last in its pass, so it can make the test by which uv_run goes on or returns.
LT_HOT static void on_timers_end(uv_timer_t *handle) {
  lt_tracer *tracer = handle->data;
  if (!reach_boundary(tracer)) {
    arm_idle(tracer);
    return;
  }
  if (tracer->samples.slow_site_count > 0) lt_calls_hide(tracer, lt_samples_map);
  if (!tracer->loop->stop_flag && (tracer->phases.is_before_loop || uv_loop_alive(tracer->loop))) {
    begin_iteration(tracer);
    return;
  }
  enter(tracer, LT_PHASE_MAIN, lt_phases_loop_count(tracer));
  // A loop that has ended may be run again with no call into JavaScript, which is what arms the
  // timer probes.
  arm_idle(tracer);
}

LT_HOT static void on_timers_begin(uv_timer_t *handle) {
  lt_tracer *tracer = handle->data;
  lt_phases *phases = &tracer->phases;
  phases->is_before_loop =
      tracer->journal.phase != LT_PHASE_CLOSE &&
      (tracer->journal.phase == LT_PHASE_MAIN || lt_phases_loop_count(tracer) == 0);
  if (reach_boundary(tracer)) step(tracer, LT_PHASE_TIMERS);
  // libuv has put the due timers on a list, with our second probe now at its front.
  list_link *link = LINK(phases->timers_end.node.queue);
  move_to_end(link->previous, link);
}

// libuv runs timers in the order of their due times. Being due at time 0 puts the probes first.
static void arm_timers(lt_tracer *tracer) {
  uint64_t time = tracer->loop->time;
  tracer->loop->time = 0;
  uv_timer_start(&tracer->phases.timers_begin, on_timers_begin, 0, 0);
  uv_timer_start(&tracer->phases.timers_end, on_timers_end, 0, 0);
  tracer->loop->time = time;
}

static void disarm(lt_phases *phases) {
  uv_timer_stop(&phases->timers_begin);
  uv_timer_stop(&phases->timers_end);
  uv_idle_stop(&phases->idle_begin);
  uv_idle_stop(&phases->idle_end);
}

LT_HOT static void on_check_begin(uv_check_t *handle) {
  lt_tracer *tracer = handle->data;
  if (reach_boundary(tracer)) step(tracer, LT_PHASE_CHECK);
}

// The usual iteration has no handle to close and no timer due, and arming the timer probes would be
// most of its cost. A timer that comes due after all is placed by the native stack.
static bool may_coast(const lt_tracer *tracer) {
  const uv_loop_t *loop = tracer->loop;
  if (loop->closing_handles != nullptr || !is_empty(LINK(loop->pending_queue)) || loop->stop_flag ||
      tracer->samples.slow_site_count > 0 || !uv_loop_alive(loop))
    return false;
  const char *first = loop->timer_heap.min;
  return first == nullptr || ((const uv_timer_t *)(first - offsetof(uv_timer_t, node)))->timeout >
                                 (uv_hrtime() + COASTING_MARGIN_NS) / LT_MILLISECOND;
}

// While an immediate waits, Node keeps the loop awake with an idle handle that does nothing.
static bool has_idle_work(const lt_tracer *tracer) {
  const list_link *list = LINK(tracer->loop->idle_handles);
  return !is_empty(list) && (list->next != list->previous || *tracer->node.immediates == 0);
}

LT_HOT static void on_check_end(uv_check_t *handle) {
  lt_tracer *tracer = handle->data;
  bool is_boundary = reach_boundary(tracer);
  if (is_boundary && is_just_before(tracer, LT_PHASE_CLOSE) && may_coast(tracer)) {
    lt_journal_skip_to(&tracer->journal, LT_PHASE_CLOSE, LT_PHASE_TIMERS);
    tracer->phases.needs_backtrace = true;
    if (has_idle_work(tracer)) arm_idle_end(tracer);
    return;
  }
  if (is_boundary) step(tracer, LT_PHASE_CLOSE);
  if (*tracer->node.loop_exit < 0) arm_timers(tracer);
}

// A handle that is started goes to the front of its list.
static void bracket_check(lt_tracer *tracer) {
  lt_phases *phases = &tracer->phases;
  list_link *list = LINK(tracer->loop->check_handles);
  move_to_end(list, LINK(phases->check_end.queue));
  if (list->next == LINK(phases->check_begin.queue)) return;
  uv_check_stop(&phases->check_begin);
  uv_check_start(&phases->check_begin, on_check_begin);
}

LT_HOT static void on_prepare_end(uv_prepare_t *handle) {
  lt_tracer *tracer = handle->data;
  lt_phases *phases = &tracer->phases;
  bool is_boundary = reach_end_of(tracer, LT_PHASE_PREPARE);
  // A probe that is still armed would keep the loop from sleeping.
  if (!is_boundary || !phases->is_in_step || tracer->journal.phase != LT_PHASE_PREPARE)
    disarm(phases);
  if (!is_boundary) return;
  phases->loop_frame = LT_FRAME();
  bracket_check(tracer);
  lt_census_before_sleep(tracer);
  step(tracer, LT_PHASE_POLL);
  phases->may_sleep = is_empty(LINK(tracer->loop->idle_handles));
  if (!phases->is_in_step) set_in_step(tracer, true);
}

static bool leads_to_poll(lt_phase phase) {
  return phase == LT_PHASE_IDLE || phase == LT_PHASE_PREPARE;
}

LT_RARELY void lt_phases_catch_up(lt_tracer *tracer) {
  if (tracer->journal.phase != LT_PHASE_UNKNOWN) return;
  lt_phase phase = lt_backtrace_phase(&tracer->phases.is_pending_or_close);
  if (phase != LT_PHASE_UNKNOWN)
    lt_journal_name_first_phase(&tracer->journal, phase, leads_to_poll(phase));
}

static void locate_by_backtrace(lt_tracer *tracer) {
  bool is_pending_or_close;
  lt_phase before = tracer->journal.phase;
  lt_phase phase = lt_backtrace_phase(&is_pending_or_close);
  uint64_t iteration = lt_phases_loop_count(tracer);
  if (phase != LT_PHASE_UNKNOWN)
    enter(tracer, phase, iteration + leads_to_poll(phase));
  else if (is_pending_or_close && before == LT_PHASE_CHECK)
    enter(tracer, LT_PHASE_CLOSE, iteration);
  else if (is_pending_or_close && (before == LT_PHASE_PREPARE || before == LT_PHASE_POLL))
    enter(tracer, LT_PHASE_PENDING, iteration);
  else if (is_pending_or_close && (before == LT_PHASE_MAIN || before == LT_PHASE_TIMERS))
    enter(tracer, LT_PHASE_PENDING, iteration + 1);
}

LT_APART static void locate(lt_tracer *tracer, uintptr_t frame) {
  lt_phases *phases = &tracer->phases;
  uv_loop_t *loop = tracer->loop;
  if (tracer->journal.phase == LT_PHASE_MAIN && lt_phases_at_start(tracer) != LT_PHASE_MAIN) {
    locate_by_backtrace(tracer);
    phases->needs_backtrace = tracer->journal.phase != LT_PHASE_MAIN;
  }
  lt_phase phase = tracer->journal.phase;
  uint64_t iteration = tracer->journal.iteration;

  if (phase == LT_PHASE_MAIN) {
    // `beforeExit` may start the loop again.
    if (*tracer->node.loop_exit < 0) arm_timers(tracer);
  } else if ((phase == LT_PHASE_POLL || phase == LT_PHASE_PENDING) &&
             is_in_pass(LINK(loop->check_handles), LINK(phases->check_end.queue))) {
    // Another addon has started a handle since ours was put first.
    enter(tracer, LT_PHASE_CHECK, iteration);
  } else if (phases->needs_backtrace) {
    locate_by_backtrace(tracer);
    if (tracer->journal.phase == LT_PHASE_MAIN && *tracer->node.loop_exit < 0) arm_timers(tracer);
  } else if (phase == LT_PHASE_POLL) {
    if (phases->loop_frame - frame < LT_POLL_FRAME_SIZE) enter(tracer, LT_PHASE_PENDING, iteration);
  } else if (phase == LT_PHASE_PENDING && uv_is_active((uv_handle_t *)&phases->idle_end) &&
             is_in_pass(LINK(loop->idle_handles), LINK(phases->idle_end.queue))) {
    enter(tracer, LT_PHASE_IDLE, iteration);
  }
}

void lt_phases_locate(lt_tracer *tracer, uintptr_t frame) {
  lt_phase phase = tracer->journal.phase;
  bool is_certain = phase == LT_PHASE_POLL ? tracer->phases.loop_frame - frame >= LT_POLL_FRAME_SIZE
                                           : phase == LT_PHASE_CHECK || phase == LT_PHASE_TIMERS;
  if (!is_certain || tracer->phases.needs_backtrace) locate(tracer, frame);
}

void lt_phases_start(lt_tracer *tracer) {
  lt_phases *phases = &tracer->phases;
  phases->needs_backtrace = tracer->journal.phase == LT_PHASE_UNKNOWN;
  phases->is_pending_or_close = false;
  phases->may_sleep = true;
  set_in_step(tracer, false);
  phases->idle_time = uv_metrics_idle_time(tracer->loop);
  uv_prepare_start(&phases->prepare_end, on_prepare_end);
  move_to_end(LINK(tracer->loop->prepare_handles), LINK(phases->prepare_end.queue));
  uv_check_start(&phases->check_end, on_check_end);
  uv_check_start(&phases->check_begin, on_check_begin);
  bracket_check(tracer);
  arm_timers(tracer);
  if (phases->needs_backtrace) arm_idle(tracer);
}

void lt_phases_stop(lt_tracer *tracer) {
  lt_phases *phases = &tracer->phases;
  disarm(phases);
  uv_prepare_stop(&phases->prepare_end);
  uv_check_stop(&phases->check_begin);
  uv_check_stop(&phases->check_end);
}

enum { HANDLE_COUNT = 7 };

static uv_handle_t *handle_at(lt_phases *phases, int index) {
  void *handles[HANDLE_COUNT] = {&phases->timers_begin, &phases->timers_end,  &phases->idle_begin,
                                 &phases->idle_end,     &phases->prepare_end, &phases->check_begin,
                                 &phases->check_end};
  return handles[index];
}

void lt_phases_init(lt_tracer *tracer) {
  lt_phases *phases = &tracer->phases;
  uv_timer_init(tracer->loop, &phases->timers_begin);
  uv_timer_init(tracer->loop, &phases->timers_end);
  uv_idle_init(tracer->loop, &phases->idle_begin);
  uv_idle_init(tracer->loop, &phases->idle_end);
  uv_prepare_init(tracer->loop, &phases->prepare_end);
  uv_check_init(tracer->loop, &phases->check_begin);
  uv_check_init(tracer->loop, &phases->check_end);
  for (int i = 0; i < HANDLE_COUNT; i++) {
    handle_at(phases, i)->data = tracer;
    uv_unref(handle_at(phases, i));
  }
}

unsigned lt_phases_close(lt_tracer *tracer, uv_close_cb on_close) {
  for (int i = 0; i < HANDLE_COUNT; i++) uv_close(handle_at(&tracer->phases, i), on_close);
  return HANDLE_COUNT;
}
