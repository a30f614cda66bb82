#include "sites.h"

#include <stdlib.h>

#include "hash.h"

enum { HASH_SLOTS = 2 * LT_MAX_SITES };

static bool is_same(const lt_site *a, const lt_site *b) {
  return a->line == b->line && a->column == b->column && a->name_length == b->name_length &&
         a->file_length == b->file_length && memcmp(a->name, b->name, a->name_length) == 0 &&
         memcmp(a->file, b->file, a->file_length) == 0;
}

static lt_site *copy_of(lt_site site) {
  lt_site *copy = malloc(sizeof site + site.name_length + site.file_length);
  if (copy == nullptr) return nullptr;
  char *text = (char *)(copy + 1);
  site.name = memcpy(text, site.name, site.name_length);
  site.file = memcpy(text + site.name_length, site.file, site.file_length);
  *copy = site;
  return copy;
}

uint16_t lt_sites_intern(lt_sites *sites, lt_site site) {
  if (sites->by_id == nullptr) sites->by_id = calloc(LT_MAX_SITES, sizeof(lt_site *));
  if (sites->by_hash == nullptr) sites->by_hash = calloc(HASH_SLOTS, sizeof(uint16_t));
  if (sites->by_id == nullptr || sites->by_hash == nullptr) return 0;

  if (site.name_length > LT_MAX_SITE_NAME) site.name_length = LT_MAX_SITE_NAME;
  if (site.file_length > LT_MAX_SITE_FILE) {
    // The end of a path says more than its start.
    site.file += site.file_length - LT_MAX_SITE_FILE;
    site.file_length = LT_MAX_SITE_FILE;
  }

  uint64_t hash =
      lt_hash_bytes((uint64_t)site.line << 32 | site.column, site.file, site.file_length);
  size_t slot = lt_hash_bytes(hash, site.name, site.name_length) % HASH_SLOTS;
  for (; sites->by_hash[slot] != 0; slot = (slot + 1) % HASH_SLOTS)
    if (is_same(sites->by_id[sites->by_hash[slot]], &site)) return sites->by_hash[slot];

  lt_site *copy = sites->count < LT_MAX_SITES - 1 ? copy_of(site) : nullptr;
  if (copy == nullptr) return 0;
  sites->by_id[++sites->count] = copy;
  return sites->by_hash[slot] = (uint16_t)sites->count;
}

void lt_sites_free(lt_sites *sites) {
  for (uint32_t id = 1; id <= sites->count; id++) free(sites->by_id[id]);
  free(sites->by_id);
  free(sites->by_hash);
  *sites = (lt_sites){};
}
