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
  MILLISECOND = 1000000,
  FIRST_SAMPLE_NS = 20 * MILLISECOND,
  SHORTEST_STEP_NS = 4 * MILLISECOND,
  LONGEST_STEP_NS = 1000 * MILLISECOND,
  STEPS_PER_AGE = 16,
  RETRY_NS = MILLISECOND / 4,
  MOST_RETRIES = 64,
  NEARLY_SLOW_NS = 35 * MILLISECOND,
  LATE_NS = 15 * MILLISECOND,
  EARLY_NS = 1000 * MILLISECOND,
  DEEPEST_FRAME = 256,
  USER_FRAMES = 4,
  LARGEST_MAPPED = 256 * 1024, // characters; reading a bundle's map would itself hold the loop
};

typedef struct {
  uint16_t users[USER_FRAMES]; // innermost first; with none, a dependency's or Node's innermost
  uint16_t callee;
  int depth; // how many frames lie above the first
  bool has_user, is_cut, is_in_bundle;
} sample;

static uint16_t site_of(lt_tracer *tracer, napi_value frame) {
  return lt_names_intern_unmapped(tracer, v8.frame_function(frame), v8.frame_script(frame),
                                  v8.frame_location(frame));
}

static bool is_in_bundle(const lt_tracer *tracer, napi_value frame) {
  size_t length = 0;
  napi_get_value_string_utf16(tracer->env, v8.frame_source(frame), nullptr, 0, &length);
  return length > LARGEST_MAPPED;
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
      s.is_in_bundle |= is_in_bundle(tracer, f.frame);
    } else if (f.origin != LT_ORIGIN_NONE) {
      above = f.frame;
      if (stand_in == nullptr || (f.origin == LT_ORIGIN_DEPENDENCY && !has_dependency))
        stand_in = f.frame;
      has_dependency |= f.origin == LT_ORIGIN_DEPENDENCY;
    }
  }
  if (!s.has_user && stand_in != nullptr) s.users[0] = site_of(tracer, stand_in);
  s.is_cut = f.count == limit;
  lt_frames_close(&f);
  return s;
}

// Native code is not interrupted. V8 answers in the next function that is entered, so the top frame
// of a late sample may be innocent, while those under it were there all along.
static lt_note discount_top_frame(sample *s) {
  if (s->has_user && s->depth > 1) return LT_NOTE_SAMPLED;
  s->callee = 0;
  if (s->has_user && s->depth == 1) return LT_NOTE_SAMPLED_LATE;
  if (s->users[1] == 0) return LT_NOTE_SAMPLED_AFTER;
  memmove(s->users, s->users + 1, sizeof s->users - sizeof *s->users);
  return LT_NOTE_SAMPLED_LATE;
}

static void remember(lt_samples *samples, uint16_t site) {
  for (unsigned i = 0; i < samples->site_count; i++)
    if (samples->unmapped[i] == site) return;
  if (site != 0 && samples->site_count < LT_UNMAPPED_SITES)
    samples->unmapped[samples->site_count++] = site;
}

static bool is_loading(lt_tracer *tracer) {
  const lt_journal *journal = &tracer->journal;
  if (journal->phase == LT_PHASE_MAIN && journal->iteration == 0) return true;
  return lt_start_up_is_early(tracer, journal->iteration, EARLY_NS) &&
         lt_names_is_in_module_loader(tracer);
}

static void take(lt_tracer *tracer, uint64_t turn, uint64_t delay) {
  lt_journal *journal = &tracer->journal;
  lt_samples *samples = &tracer->samples;
  if (samples->turn != turn) {
    samples->turn = turn;
    samples->site_count = samples->slow_site_count;
    if (is_loading(tracer)) {
      LT_STORE(samples->loading_turn, turn);
      lt_journal_sample(journal, LT_NOTE_LOADING, 0, 0);
      return;
    }
  }
  sample s = read_stack(tracer, LT_SEARCHED_FRAMES);
  if (!s.has_user && s.is_cut) s = read_stack(tracer, DEEPEST_FRAME);
  LT_STORE(samples->was_blank, s.users[0] == 0);
  if (s.users[0] == 0) return;
  lt_note note = delay < LATE_NS ? LT_NOTE_SAMPLED : discount_top_frame(&s);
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
    // A bare call has no span until it proves to matter.
    if (journal->top == journal->spans && journal->now == turn)
      lt_calls_begin_callback(tracer, LT_KIND_UNKNOWN);
    lt_journal_read_clock(journal);
    // A collection also keeps an interrupt waiting.
    uint64_t since = samples->asked_at > tracer->gc_end ? samples->asked_at : tracer->gc_end;
    take(tracer, turn, journal->now > since ? journal->now - since : 0);
  }
  atomic_store(&samples->is_asked, false);
}

static void ask(lt_tracer *tracer, uint64_t turn, uint64_t now) {
  lt_samples *samples = &tracer->samples;
  if (atomic_load(&samples->is_asked)) return;
  samples->asked_turn = turn;
  samples->asked_at = now;
  atomic_store(&samples->is_asked, true);
  v8.request_interrupt(tracer->isolate, on_interrupt, nullptr);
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
