#include "names.h"

#include <stdlib.h>
#include <string.h>

#include "../record/hash.h"

bool lt_names_init(lt_tracer *tracer, napi_value locate, napi_value own_folder,
                   napi_value project_folder) {
  lt_names *names = tracer->names = calloc(1, sizeof *names);
  if (names == nullptr) return false;
  lt_names_text(tracer->env, own_folder, names->own_folder, sizeof names->own_folder);
  lt_names_text(tracer->env, project_folder, names->project_folder, sizeof names->project_folder);
  return napi_create_reference(tracer->env, locate, 1, &names->locate) == napi_ok;
}

void lt_names_free(lt_tracer *tracer) {
  if (tracer->names != nullptr) napi_delete_reference(tracer->env, tracer->names->locate);
  free(tracer->names);
  tracer->names = nullptr;
}

void lt_names_forget_addresses(lt_tracer *tracer) {
  tracer->names->epoch++;
}

size_t lt_names_text(napi_env env, napi_value value, char *text, size_t size) {
  size_t length = 0;
  if (value == nullptr || napi_get_value_string_utf8(env, value, text, size, &length) != napi_ok)
    text[0] = '\0';
  return length;
}

static const char *after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

static const char *unescape(const char *url, char *path, size_t size) {
  size_t length = 0;
  for (; *url != '\0' && length + 1 < size; url++) {
    bool is_escape = url[0] == '%' && url[1] != '\0' && url[2] != '\0';
    path[length++] = is_escape ? (char)strtol((char[]){url[1], url[2], '\0'}, nullptr, 16) : *url;
    if (is_escape) url += 2;
  }
  path[length] = '\0';
  return path;
}

lt_origin lt_names_origin(const lt_names *names, const char *file) {
  // Node's own `fetch` parses in WebAssembly, and no such frame is a line of anyone's.
  if (file[0] == '\0' || after(file, "wasm://")) return LT_ORIGIN_NONE;
  if (after(file, "node:")) return LT_ORIGIN_NODE;
  char path[LT_MAX_PATH];
  if (after(file, "file://")) file = unescape(after(file, "file://"), path, sizeof path);
  if (after(file, names->own_folder)) return LT_ORIGIN_OWN;
  // A project may itself lie under a node_modules folder.
  if (after(file, names->project_folder)) file = after(file, names->project_folder);
  return strstr(file, "/node_modules/") ? LT_ORIGIN_DEPENDENCY : LT_ORIGIN_USER;
}

// Moves the site to where a source map says that it was written.
static void locate(lt_tracer *tracer, napi_value file, lt_site *site, char *path, size_t size) {
  napi_env env = tracer->env;
  napi_value function, result, position[3] = {file};
  if (napi_get_reference_value(env, tracer->names->locate, &function) != napi_ok ||
      napi_create_uint32(env, site->line, &position[1]) != napi_ok ||
      napi_create_uint32(env, site->column, &position[2]) != napi_ok)
    return;
  if (napi_call_function(env, function, function, 3, position, &result) != napi_ok) {
    // The program is not to hear from us that its stack is full. But `null` is what V8 leaves of a
    // request to terminate, which N-API has swallowed and which was meant for the program.
    napi_valuetype thrown;
    if (napi_get_and_clear_last_exception(env, &result) == napi_ok &&
        napi_typeof(env, result, &thrown) == napi_ok && thrown == napi_null)
      v8.terminate(tracer->isolate);
    return;
  }
  for (uint32_t i = 0; i < 3; i++)
    if (napi_get_element(env, result, i, &position[i]) != napi_ok) return;
  site->file_length = (uint32_t)lt_names_text(env, position[0], path, size);
  napi_get_value_uint32(env, position[1], &site->line);
  napi_get_value_uint32(env, position[2], &site->column);
}

typedef struct {
  char name[LT_MAX_SITE_NAME + 1], path[LT_MAX_PATH];
} site_texts;

// V8 names an anonymous function after the words around it, so that the one in
// `retry(() => {}, { times: 3 })` is "retry.times". Only a class's method and an export are sure.
static bool is_guess(const char *name) {
  bool is_of_class = *name >= 'A' && *name <= 'Z';
  const char *in_module = after(name, "module.");
  if (in_module != nullptr) name = in_module;
  const char *dot = strchr(name, '.');
  if (dot == nullptr) return false;
  bool is_member = is_of_class || after(name, "exports.") != nullptr;
  return !is_member || strchr(dot + 1, '.') != nullptr;
}

static lt_site site_as_run(const lt_tracer *tracer, site_texts *texts, napi_value name,
                           napi_value file, v8_location location) {
  lt_site site = {.name = texts->name, .file = texts->path};
  site.name_length = (uint32_t)lt_names_text(tracer->env, name, texts->name, sizeof texts->name);
  site.file_length = (uint32_t)lt_names_text(tracer->env, file, texts->path, sizeof texts->path);
  site.origin = lt_names_origin(tracer->names, texts->path);
  bool is_programs = site.origin == LT_ORIGIN_USER || site.origin == LT_ORIGIN_DEPENDENCY;
  if (strstr(texts->name, "<computed>") != nullptr || (is_programs && is_guess(texts->name)))
    site.name_length = 0;
  if (location.line >= 0) {
    site.line = (uint32_t)location.line + 1;
    site.column = (uint32_t)location.column + 1;
  }
  return site;
}

uint16_t lt_names_intern_unmapped(lt_tracer *tracer, napi_value name, napi_value file,
                                  v8_location location) {
  site_texts texts;
  return lt_sites_intern(&tracer->journal.sites, site_as_run(tracer, &texts, name, file, location));
}

uint16_t lt_names_intern(lt_tracer *tracer, napi_value name, napi_value file,
                         v8_location location) {
  site_texts texts;
  lt_site site = site_as_run(tracer, &texts, name, file, location);
  uint64_t key =
      lt_hash_bytes((uint64_t)site.line << 32 | site.column, site.file, site.file_length);
  key = lt_hash_bytes(key, site.name, site.name_length);
  lt_cached_site *known = &tracer->names->positions[key % LT_POSITION_CACHE];
  if (known->key == key) return known->site;

  if (site.origin == LT_ORIGIN_USER || site.origin == LT_ORIGIN_DEPENDENCY) {
    locate(tracer, file, &site, texts.path, sizeof texts.path);
    // A bundle holds dependencies too.
    if (site.origin == LT_ORIGIN_USER) site.origin = lt_names_origin(tracer->names, texts.path);
  }
  *known = (lt_cached_site){.key = key, .site = lt_sites_intern(&tracer->journal.sites, site)};
  return known->site;
}
