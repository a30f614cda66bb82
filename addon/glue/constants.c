// Gives JavaScript the names and limits that C defines, so that each is written once.
#include "../probes/scopes.h"
#include "../trace/diff.h"
#include "../trace/fold.h"
#include "glue.h"

#ifdef __GLIBC__
#define HAS_GLIBC true
#else
#define HAS_GLIBC false
#endif

#define FLAG_ENTRY(id, bit) #id "=" #bit " "
#define NAME_ENTRY(id, name) name " "
#define KIND_ENTRY(id, name, traits) name " "
#define COLUMN_ENTRY(...) #__VA_ARGS__ ";"

#define CODES(X)                                                                                   \
  X(MAX_SITES), X(SITE_IS_TOP), X(SITE_IS_ADOPTION), X(SITE_BEGINS_ADOPTION), X(SITE_REJECTS),     \
      X(SITE_ENTERS), X(TICKS_RUNNING), X(TICKS_EXHAUSTED), X(CAUSE_ADVANCES),                     \
      X(SUBSCRIBER_ADVANCES), X(SETTLER_ADVANCES), X(DIFF_BEFORE), X(DIFF_HERE), X(DIFF_AFTER),    \
      X(DIFF_COUNTERPART), X(FACT_LOCATED), X(FACT_HANDS_ON), X(FACT_BY_NODE), X(FACT_OPENS),      \
      X(FACT_BATCHES), X(EVERY_OWNER), X(SHARE_OF_EACH_END)
#define CODE_NAME(id) #id
#define CODE_VALUE(id) lt_number(env, LT_##id)

static napi_value codes(napi_env env) {
  static const char *const keys[] = {CODES(CODE_NAME)};
  const napi_value values[] = {CODES(CODE_VALUE)};
  return lt_object(env, LT_COUNT(keys), keys, values);
}

// A character for each kind.
static napi_value traits_of_kinds(napi_env env) {
  static const char16_t traits[] = {LT_KINDS(LT_KIND_TRAITS)};
  napi_value text = nullptr;
  napi_create_string_utf16(env, traits, LT_COUNT(traits), &text);
  return text;
}

// One string a list: start-up pays for every N-API call.
bool lt_export_constants(napi_env env, napi_value exports) {
  static const char *const keys[] = {
      "details", "phases",    "types",    "kinds",   "notes",    "slots",  "flags",
      "columns", "codes",     "minRing",  "maxRing", "hasGlibc", "traits", "traitsOfKinds",
      "vias",    "relations", "emitters", "sorts",   "states",   "endings"};
  const napi_value values[] = {
      lt_string(env, LT_DETAILS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_PHASES(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_TYPES(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_KINDS(KIND_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_NOTES(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_SLOTS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_FLAGS(FLAG_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_COLUMNS(COLUMN_ENTRY, COLUMN_ENTRY), NAPI_AUTO_LENGTH),
      codes(env),
      lt_number(env, (double)LT_MIN_CHUNKS * LT_MIN_CHUNK_SIZE),
      lt_number(env, (double)LT_MAX_CHUNKS * LT_MAX_CHUNK_SIZE),
      lt_boolean(env, HAS_GLIBC),
      lt_string(env, LT_TRAITS(FLAG_ENTRY), NAPI_AUTO_LENGTH),
      traits_of_kinds(env),
      lt_string(env, LT_VIAS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_RELATIONS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_EMITTERS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_SORTS(NAME_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_STATES(FLAG_ENTRY), NAPI_AUTO_LENGTH),
      lt_string(env, LT_ENDINGS(NAME_ENTRY), NAPI_AUTO_LENGTH),
  };
  napi_value constants = lt_object(env, LT_COUNT(keys), keys, values);
  return napi_set_named_property(env, exports, "constants", constants) == napi_ok;
}
