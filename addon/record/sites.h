// Places in source code, numbered so that a record names one in two bytes.
#ifndef LT_SITES_H
#define LT_SITES_H

#include <stdint.h>

#include "format.h"

typedef struct {
  const char *name, *file;
  uint32_t name_length, file_length;
  uint32_t line, column; // from 1
  uint8_t origin;
} lt_site;

typedef struct {
  lt_site **by_id; // id 0 means "no site"
  uint16_t *by_hash;
  uint32_t count;
} lt_sites;

// Returns the same id for the same place, or 0 when the table is full. Copies the strings.
uint16_t lt_sites_intern(lt_sites *sites, lt_site site);

static inline lt_origin lt_sites_origin(const lt_sites *sites, uint16_t id) {
  return id == 0 ? LT_ORIGIN_NONE : sites->by_id[id]->origin;
}

void lt_sites_free(lt_sites *sites);

#endif
