// For lib/hooks/: facts, the names of sites and steps, and adoption.
#include <string.h>

#include "../probes/frames.h"
#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "glue.h"

// FIRST has the relation, with how to record it in the next byte. SECOND and THIRD have the object
// and the other, and FOURTH the sites of a name and, above that, of a function. Leaves the
// fact's site in FIRST.
static napi_value note_fact(napi_env, napi_callback_info) {
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return nullptr;
  const lt_journal *journal = &tracer->journal;
  uint64_t first = lt_journal_slot(journal, LT_SLOT_FIRST);
  uint64_t sites = lt_journal_slot(journal, LT_SLOT_FOURTH);
  lt_fact fact = {
      .relation = (uint8_t)first,
      .object = lt_journal_slot(journal, LT_SLOT_SECOND),
      .other = lt_journal_slot(journal, LT_SLOT_THIRD),
      .site = (uint16_t)sites,
      .function = (uint16_t)(sites >> LT_SITE_BITS),
  };
  uint16_t site = lt_scopes_fact(tracer, fact, (unsigned)(first >> 8));
  lt_unfinished_hear(tracer, &fact);
  lt_journal_set_slot(&tracer->journal, LT_SLOT_FIRST, site);
  return nullptr;
}

static napi_value take_chunk(napi_env, napi_callback_info) {
  if (lt_tracer_follows_tasks(lt_this_tracer)) lt_scopes_take_chunk(lt_this_tracer);
  return nullptr;
}

// siteOfName(text): a site that has only a name, for an event.
static napi_value site_of_name(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char name[LT_MAX_SITE_NAME + 1];
  lt_site site = {.name = name, .file = ""};
  site.name_length = (uint32_t)lt_names_text(env, argv[0], name, sizeof name);
  return lt_number(env, lt_sites_intern(&lt_this_tracer->journal.sites, site));
}

// usersSite(name, file, line, column), or 0 if the file is not the user's. The numbers count
// from 1.
static napi_value users_site(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 4);
  lt_tracer *tracer = lt_this_tracer;
  v8_location location = {(int)lt_to_number(env, argv[2]) - 1, (int)lt_to_number(env, argv[3]) - 1};
  uint16_t site = lt_names_intern(tracer, argv[0], argv[1], location);
  return lt_number(env, lt_sites_origin(&tracer->journal.sites, site) == LT_ORIGIN_USER ? site : 0);
}

// nameStep(site), unless the running callback or task is known to be the user's already.
static napi_value name_step(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return nullptr;
  lt_calls_settle(tracer);
  const lt_span *top = tracer->journal.top;
  if ((top->type == LT_TYPE_CALLBACK || top->type == LT_TYPE_TASK) &&
      top->work.kind != LT_KIND_SCRIPT &&
      lt_sites_origin(&tracer->journal.sites, top->work.function) != LT_ORIGIN_USER)
    lt_journal_name_step(&tracer->journal, (uint16_t)lt_to_number(env, argv[0]));
  return nullptr;
}

static bool is_in_events(const lt_site *site) {
  static const char events[] = "node:events";
  return site->file_length == sizeof events - 1 &&
         memcmp(site->file, events, sizeof events - 1) == 0;
}

// siteOfListener(function): its site, or `undefined` if it is Node's own. That of a function in
// `events` is negative: it wraps a listener, or listens for `events.once` or `events.on`.
static napi_value site_of_listener(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return nullptr;
  uint16_t id = lt_names_function(tracer, lt_heap_object(argv[0]));
  lt_origin origin = lt_sites_origin(&tracer->journal.sites, id);
  if (origin != LT_ORIGIN_NODE) return lt_number(env, id);
  return is_in_events(tracer->journal.sites.by_id[id]) ? lt_number(env, -id) : nullptr;
}

// sourceOfCaller(): the text of the user's script that is running, and the line and column in it.
static napi_value source_of_caller(napi_env env, napi_callback_info) {
  napi_value position;
  LT_CHECK(env, napi_create_array(env, &position));
  if (lt_headroom_is_low(lt_this_tracer, LT_FRAME())) return nullptr;
  lt_frames f;
  bool is_found = false;
  lt_frames_open(&f, lt_this_tracer, LT_SEARCHED_FRAMES);
  while (!is_found && lt_frames_next(&f)) is_found = f.origin == LT_ORIGIN_USER;
  if (is_found) {
    v8_location at = v8.frame_location(f.frame);
    is_found = napi_set_element(env, position, 0, v8.frame_source(f.frame)) == napi_ok &&
               napi_set_element(env, position, 1, lt_number(env, at.line)) == napi_ok &&
               napi_set_element(env, position, 2, lt_number(env, at.column)) == napi_ok;
  }
  lt_frames_close(&f);
  return is_found ? position : nullptr;
}

static napi_value can_walk(napi_env env, napi_callback_info) {
  return lt_boolean(env, lt_names_can_walk(lt_this_tracer));
}

// learnBuiltin(index)
static napi_value learn_builtin(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_boolean(env,
                    lt_names_learn_builtin(lt_this_tracer, (lt_builtin)lt_to_number(env, argv[0])));
}

// adoptRunning(kind)
static napi_value adopt_running(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_waiting_adopt_running(lt_this_tracer, (lt_kind)lt_to_number(env, argv[0]));
  return nullptr;
}

// adoptHandle(asyncId, kind)
static napi_value adopt_handle(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 2);
  if (lt_tracer_follows_tasks(lt_this_tracer))
    lt_waiting_adopt_handle(lt_this_tracer, (uint64_t)lt_to_number(env, argv[0]),
                            (lt_kind)lt_to_number(env, argv[1]));
  return nullptr;
}

bool lt_export_facts(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("noteFact", note_fact),
      LT_FUNCTION("takeChunk", take_chunk),
      LT_FUNCTION("siteOfName", site_of_name),
      LT_FUNCTION("siteOfListener", site_of_listener),
      LT_FUNCTION("sourceOfCaller", source_of_caller),
      LT_FUNCTION("canWalk", can_walk),
      LT_FUNCTION("learnBuiltin", learn_builtin),
      LT_FUNCTION("usersSite", users_site),
      LT_FUNCTION("nameStep", name_step),
      LT_FUNCTION("adoptHandle", adopt_handle),
      LT_FUNCTION("adoptRunning", adopt_running),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
