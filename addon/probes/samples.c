// Once a turn has lasted a while, the watchdog has V8 interrupt it again and again, and each time a
// note says where it was. Shorter turns cost nothing.
//
// A sample has the user's innermost frame and the function that this called. `called-from` adds the
// next two frames of the user's. No JavaScript may run in an interrupt, so source maps are asked
// later, and `mapped` says where a site was written.
#include <string.h>

#include "frames.h"
#include "probes.h"
#include "start_up.h"

enum {
  FIRST_SAMPLE_NS = 20 * LT_MILLISECOND,
  SHORTEST_STEP_NS = 4 * LT_MILLISECOND,
  LONGEST_STEP_NS = 1000 * LT_MILLISECOND,
  STEPS_PER_AGE = 16,
  RETRY_NS = LT_MILLISECOND / 4,
  MOST_RETRIES = 1024,
  NEARLY_SLOW_NS = 35 * LT_MILLISECOND,
  LATE_NS = 3 * LT_MILLISECOND,
  BUSY_NS = LT_MILLISECOND / 20,
  BUSY_ONCE_PREEMPTED_NS = LT_MILLISECOND / 4,
  SUSPENDED_NS = 40 * LT_MILLISECOND,
  EARLY_NS = 1000 * LT_MILLISECOND,
  DEEPEST_FRAME = 256,
  USER_FRAMES = 4,
  LARGEST_MAPPED = 256 * 1024, // characters; reading a bundle's map would itself hold the loop
};

typedef struct {
  uint16_t users[USER_FRAMES]; // innermost first; with none, a dependency's or Node's innermost
  uint16_t callee;
  int depth; // how many frames lie above the first
  bool has_user, is_cut, is_in_bundle;
  bool is_at_entry; // of the function at the top
} sample;

static uint16_t site_of(lt_tracer *tracer, napi_value frame) {
  return lt_names_intern_unmapped(tracer, v8.frame_function(frame), v8.frame_script(frame),
                                  v8.frame_location(frame));
}

static sample read_stack(lt_tracer *tracer, int limit) {
  sample s = {};
  lt_frames f;
  napi_value above = nullptr, stand_in = nullptr;
  bool has_dependency = false;
  int count = 0;
  lt_frames_open(&f, tracer, limit);
  while (count < USER_FRAMES && lt_frames_next(&f)) {
    if (f.origin == LT_ORIGIN_USER) {
      if (count == 0)
        s = (sample){
            .callee = above ? site_of(tracer, above) : 0, .depth = f.index - 1, .has_user = true};
      s.users[count++] = site_of(tracer, f.frame);
      s.is_in_bundle |= lt_frame_source_length(tracer, f.frame) > LARGEST_MAPPED;
    } else if (f.origin != LT_ORIGIN_NONE) {
      above = f.frame;
      if (stand_in == nullptr || (f.origin == LT_ORIGIN_DEPENDENCY && !has_dependency))
        stand_in = f.frame;
      has_dependency |= f.origin == LT_ORIGIN_DEPENDENCY;
    }
  }
  if (!s.has_user && stand_in != nullptr) s.users[0] = site_of(tracer, stand_in);
  s.is_cut = f.count == limit;
  s.is_at_entry =
      f.count > 0 && lt_frame_is_at_entry(tracer, v8.frame_at(f.stack, tracer->isolate, 0));
  lt_frames_close(&f);
  return s;
}

// What kept the thread from answering. Native code takes no interrupt, nor do some optimised loops.
typedef enum {
  NOTHING,
  A_WAIT,      // in native code, or perhaps only for a processor
  A_LONG_WAIT, // for most of the time that the sample stands for
  WORK,
} holdup;

static bool has_worked(lt_samples *samples, uint64_t now, uint64_t used) {
  uint64_t used_by_then = LT_LOAD(samples->used_by_then);
  if (used_by_then == 0 || used < used_by_then + samples->excused_work) return false;
  uint64_t work = used - used_by_then - samples->excused_work;
  bool was_preempted = now > samples->asked_at + samples->excused + work + BUSY_NS;
  if (!was_preempted) samples->was_prompt = work <= BUSY_NS;
  // Getting a processor back, with cold caches, counts as tens of microseconds of the thread's own.
  // So does a short native call, and only a sample that was not preempted tells the two apart.
  return work > (was_preempted && samples->was_prompt ? BUSY_ONCE_PREEMPTED_NS : BUSY_NS);
}

static holdup holdup_of(lt_tracer *tracer, uint64_t turn, uint64_t used) {
  lt_samples *samples = &tracer->samples;
  uint64_t now = tracer->journal.now;
  long sleeps = lt_platform_sleeps();
  bool may_have_slept = sleeps < 0 || sleeps != samples->sleeps;
  samples->sleeps = sleeps;
  samples->was_prompt &= samples->turn == turn;
  if (has_worked(samples, now, used)) return WORK;
  if (!may_have_slept || now < samples->asked_at + samples->excused + LATE_NS) return NOTHING;
  uint64_t since = samples->noted_at > turn ? samples->noted_at : turn;
  return 2 * (now - samples->asked_at) > now - since ? A_LONG_WAIT : A_WAIT;
}

// V8 takes an interrupt at a loop, in a builtin, or on entering a function. That function has taken
// no time yet, while those under it were there all along.
static lt_note discount_entry(sample *s, holdup held_by) {
  if (!s->is_at_entry) return held_by == WORK ? LT_NOTE_SAMPLED_LATE : LT_NOTE_SAMPLED;
  if (s->depth <= 1) s->callee = 0;
  if (s->depth == 0 && s->users[1] != 0)
    memmove(s->users, s->users + 1, sizeof s->users - sizeof *s->users);
  else if (s->depth == 0)
    return held_by >= A_LONG_WAIT ? LT_NOTE_SAMPLED_AFTER : LT_NOTE_SAMPLED;
  return held_by != NOTHING ? LT_NOTE_SAMPLED_LATE : LT_NOTE_SAMPLED;
}

static void remember(lt_samples *samples, uint16_t site) {
  for (unsigned i = 0; i < samples->site_count; i++)
    if (samples->unmapped[i] == site) return;
  if (site != 0 && samples->site_count < LT_UNMAPPED_SITES)
    samples->unmapped[samples->site_count++] = site;
}

static void take(lt_tracer *tracer, uint64_t turn, holdup held_by) {
  lt_journal *journal = &tracer->journal;
  lt_samples *samples = &tracer->samples;
  if (samples->turn != turn) samples->site_count = samples->slow_site_count;
  samples->turn = turn;
  bool is_before_loop = journal->phase == LT_PHASE_MAIN && journal->iteration == 0;
  if (is_before_loop) LT_STORE(samples->loading_turn, turn);
  if (is_before_loop || (lt_start_up_is_early(tracer, journal->iteration, EARLY_NS) &&
                         lt_names_is_in_module_loader(tracer))) {
    lt_journal_sample(journal, LT_NOTE_LOADING, 0, 0);
    return;
  }
  sample s = read_stack(tracer, LT_SEARCHED_FRAMES);
  if (!s.has_user && s.is_cut) s = read_stack(tracer, DEEPEST_FRAME);
  LT_STORE(samples->was_blank, s.users[0] == 0);
  // A sample stands for the time since the last. One with no frame leaves that to the next, unless
  // something held it up.
  if (s.users[0] == 0 && held_by < A_LONG_WAIT) return;
  samples->noted_at = journal->now;
  lt_note note = s.users[0] == 0 ? LT_NOTE_SAMPLED_AFTER : discount_entry(&s, held_by);
  lt_journal_sample(journal, note, s.users[0], s.callee);
  if (s.users[1] != 0) lt_journal_sample(journal, LT_NOTE_CALLED_FROM, s.users[1], s.users[2]);
  if (!s.has_user || s.is_in_bundle) return;
  for (int i = 0; i < USER_FRAMES - 1; i++) remember(samples, s.users[i]);
  // Reading a source map for the first time can take longer than a turn that is not slow.
  if (journal->now - turn >= NEARLY_SLOW_NS) samples->slow_site_count = samples->site_count;
}

// Runs on the loop's thread, perhaps long after it was asked for.
static void on_interrupt(v8_isolate *, void *) {
  lt_tracer *tracer = lt_this_tracer;
  if (tracer == nullptr) return;
  lt_journal *journal = &tracer->journal;
  lt_samples *samples = &tracer->samples;
  if (!atomic_load(&samples->is_asked)) return;
  uint64_t turn = samples->asked_turn;
  if (tracer->is_recording && lt_tracer_is_in_turn(tracer, turn)) {
    uint64_t used = lt_platform_processor_time(samples->clock);
    // A bare call has no span until it proves to matter.
    if (journal->top == journal->spans && journal->now == turn)
      lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
    lt_journal_read_clock(journal);
    take(tracer, turn, holdup_of(tracer, turn, used));
  }
  samples->excused = samples->excused_work = 0;
  atomic_store(&samples->is_asked, false);
}

void lt_samples_pause(lt_tracer *tracer) {
  lt_samples *samples = &tracer->samples;
  samples->used_by_pause =
      atomic_load(&samples->is_asked) ? lt_platform_processor_time(samples->clock) : 0;
}

void lt_samples_excuse(lt_tracer *tracer, uint64_t start, uint64_t end) {
  lt_samples *samples = &tracer->samples;
  if (!atomic_load(&samples->is_asked)) return;
  if (start < samples->asked_at) start = samples->asked_at;
  if (start < end) samples->excused += end - start;
  uint64_t from = LT_LOAD(samples->used_by_then), used = lt_platform_processor_time(samples->clock);
  if (from < samples->used_by_pause) from = samples->used_by_pause;
  if (from != 0 && from < used) samples->excused_work += used - from;
}

static void on_resumption(v8_isolate *, void *) {
  lt_tracer *tracer = lt_this_tracer;
  uint64_t end = tracer ? atomic_load(&tracer->samples.resumed_at) : 0;
  if (end == 0) return;
  lt_journal_read_clock(&tracer->journal);
  if (tracer->is_recording)
    lt_journal_suspension(&tracer->journal, tracer->samples.suspended_at, end);
  atomic_store(&tracer->samples.resumed_at, 0);
}

void lt_samples_overslept(lt_tracer *tracer, uint64_t due, uint64_t now) {
  lt_samples *samples = &tracer->samples;
  if (now < due + SUSPENDED_NS || atomic_load(&samples->resumed_at) != 0) return;
  samples->suspended_at = due;
  atomic_store(&samples->resumed_at, now);
  v8.request_interrupt(tracer->isolate, on_resumption, nullptr);
}

static void ask(lt_tracer *tracer, uint64_t turn, uint64_t now) {
  lt_samples *samples = &tracer->samples;
  if (atomic_load(&samples->is_asked)) return;
  samples->asked_turn = turn;
  samples->asked_at = now;
  LT_STORE(samples->used_by_then, 0);
  atomic_store(&samples->is_asked, true);
  v8.request_interrupt(tracer->isolate, on_interrupt, nullptr);
  LT_STORE(samples->used_by_then, lt_platform_processor_time(samples->clock));
}

static uint64_t next_step(lt_samples *samples, uint64_t age) {
  // In a chain of `await`s, most samples fall between two steps.
  if (LT_LOAD(samples->was_blank) && samples->retries++ < MOST_RETRIES) return RETRY_NS;
  uint64_t step = age / STEPS_PER_AGE;
  return step < SHORTEST_STEP_NS  ? SHORTEST_STEP_NS
         : step > LONGEST_STEP_NS ? LONGEST_STEP_NS
                                  : step;
}

uint64_t lt_samples_look(lt_tracer *tracer, uint64_t now) {
  lt_samples *samples = &tracer->samples;
  uint64_t turn = LT_LOAD(tracer->journal.turn_start);
  if (!lt_tracer_is_in_turn(tracer, turn) || turn == LT_LOAD(samples->loading_turn))
    return now + FIRST_SAMPLE_NS;
  if (now < turn + FIRST_SAMPLE_NS) return turn + FIRST_SAMPLE_NS;
  if (turn != samples->watched_turn) samples->next_due = samples->retries = 0;
  samples->watched_turn = turn;
  if (now >= samples->next_due) {
    samples->next_due = now + next_step(samples, now - turn);
    ask(tracer, turn, now);
  }
  // The next turn may be a slow one too.
  return samples->next_due < now + FIRST_SAMPLE_NS ? samples->next_due : now + FIRST_SAMPLE_NS;
}

void lt_samples_map(lt_tracer *tracer) {
  lt_samples *samples = &tracer->samples;
  napi_env env = tracer->env;
  napi_handle_scope scope;
  // Mapping may itself be sampled.
  uint16_t sites[LT_UNMAPPED_SITES];
  unsigned count = samples->slow_site_count;
  memcpy(sites, samples->unmapped, sizeof sites);
  samples->site_count = samples->slow_site_count = 0;
  if (count == 0 || napi_open_handle_scope(env, &scope) != napi_ok) return;
  for (unsigned i = 0; i < count; i++) {
    const lt_site *site = tracer->journal.sites.by_id[sites[i]];
    napi_value name, file;
    if (napi_create_string_utf8(env, site->name, site->name_length, &name) != napi_ok ||
        napi_create_string_utf8(env, site->file, site->file_length, &file) != napi_ok)
      break;
    uint16_t mapped = lt_names_intern(tracer, name, file,
                                      (v8_location){(int)site->line - 1, (int)site->column - 1});
    if (mapped != sites[i] && mapped != 0)
      lt_journal_sample(&tracer->journal, LT_NOTE_MAPPED, sites[i], mapped);
  }
  napi_close_handle_scope(env, scope);
}
