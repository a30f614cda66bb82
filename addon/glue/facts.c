// For lib/hooks/facts.js: what the program does to promises, emitters, timers and handles.
#include <string.h>

#include "../probes/probes.h"
#include "../probes/scopes.h"
#include "glue.h"

static uint64_t to_integer(napi_env env, napi_value value) {
  int64_t integer = 0;
  napi_get_value_int64(env, value, &integer);
  return (uint64_t)integer;
}

// fact(relation, object, other, how, name, function). The last two are sites.
static napi_value fact(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 6);
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return NULL;
  lt_fact fact = {
      .relation = (uint8_t)to_integer(env, argv[0]),
      .object = to_integer(env, argv[1]),
      .other = to_integer(env, argv[2]),
      .site = (uint16_t)to_integer(env, argv[4]),
      .function = (uint16_t)to_integer(env, argv[5]),
  };
  lt_scopes_fact(tracer, fact, (unsigned)to_integer(env, argv[3]));
  return NULL;
}

static napi_value take_chunk(napi_env env, napi_callback_info info) {
  (void)env, (void)info;
  if (lt_tracer_follows_tasks(lt_this_tracer)) lt_scopes_take_chunk(lt_this_tracer);
  return NULL;
}

// siteOfName(text): a site that has only a name, for an event.
static napi_value site_of_name(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  char name[LT_MAX_SITE_NAME + 1];
  lt_site site = {.name = name, .file = ""};
  site.name_length = (uint32_t)lt_names_text(env, argv[0], name, sizeof name);
  return lt_number(env, lt_sites_intern(&lt_this_tracer->journal.sites, site));
}

// `events.once` and `events.on` listen on the program's behalf.
static bool is_nodes_own(const lt_site *site) {
  static const char events[] = "node:events";
  if (site->origin == LT_ORIGIN_OWN) return true;
  return site->origin == LT_ORIGIN_NODE && (site->file_length != sizeof events - 1 ||
                                            memcmp(site->file, events, sizeof events - 1) != 0);
}

// siteOfListener(function): its site, or `undefined` if it is Node's own.
static napi_value site_of_listener(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_tracer *tracer = lt_this_tracer;
  if (!lt_tracer_follows_tasks(tracer)) return NULL;
  uint16_t id = lt_names_function(tracer, lt_heap_object(argv[0]));
  return id != 0 && is_nodes_own(tracer->journal.sites.by_id[id]) ? NULL : lt_number(env, id);
}

// learnBuiltin(index)
static napi_value learn_builtin(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  return lt_boolean(env,
                    lt_names_learn_builtin(lt_this_tracer, (lt_builtin)to_integer(env, argv[0])));
}

// adoptRunning(kind)
static napi_value adopt_running(napi_env env, napi_callback_info info) {
  LT_ARGUMENTS(argv, 1);
  lt_waiting_adopt_running(lt_this_tracer, (lt_kind)to_integer(env, argv[0]));
  return NULL;
}

bool lt_export_facts(napi_env env, napi_value exports) {
  static const napi_property_descriptor functions[] = {
      LT_FUNCTION("fact", fact),
      LT_FUNCTION("takeChunk", take_chunk),
      LT_FUNCTION("siteOfName", site_of_name),
      LT_FUNCTION("siteOfListener", site_of_listener),
      LT_FUNCTION("learnBuiltin", learn_builtin),
      LT_FUNCTION("adoptRunning", adopt_running),
  };
  return napi_define_properties(env, exports, LT_COUNT(functions), functions) == napi_ok;
}
