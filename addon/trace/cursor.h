// Reads the fields of records. Past the end it yields zeros and remembers that it failed.
#ifndef LT_CURSOR_H
#define LT_CURSOR_H

#include "../record/sites.h"

typedef struct {
  const uint8_t *at, *end;
  bool failed;
} lt_cursor;

static inline void lt_cursor_fail(lt_cursor *in) {
  in->failed = true;
  in->at = in->end;
}

static inline uint8_t lt_get_byte(lt_cursor *in) {
  if (in->at < in->end) return *in->at++;
  in->failed = true;
  return 0;
}

static inline uint8_t lt_get_below(lt_cursor *in, unsigned limit) {
  uint8_t value = lt_get_byte(in);
  if (value < limit) return value;
  lt_cursor_fail(in);
  return 0;
}

static inline uint64_t lt_get_number(lt_cursor *in) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = lt_get_byte(in);
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  lt_cursor_fail(in);
  return 0;
}

static inline const char *lt_get_text(lt_cursor *in, uint32_t *length) {
  uint64_t size = lt_get_number(in);
  if (size > (uint64_t)(in->end - in->at) || size > LT_MAX_LABEL) {
    lt_cursor_fail(in);
    size = 0;
  }
  *length = (uint32_t)size;
  in->at += size;
  return (const char *)in->at - size;
}

static inline uint64_t lt_get_earlier(lt_cursor *in, uint64_t now) {
  uint64_t distance = lt_get_number(in);
  return distance == 0 || distance > now ? 0 : now - distance + 1;
}

static inline void lt_get_work(lt_cursor *in, lt_work *work, uint64_t last_id, uint64_t time) {
  *work = (lt_work){.kind = lt_get_below(in, LT_KIND_COUNT)};
  uint8_t flags = lt_get_byte(in);
  work->flags = flags & (LT_FLAG_UNREFERENCED | LT_FLAG_INHERITED);
  work->act.via = (flags >> LT_VIA_SHIFT) % LT_VIA_COUNT;
  if (flags & LT_HAS_SCOPE) work->act.scope = (uint32_t)lt_get_number(in);
  if (flags & LT_HAS_EXECUTOR) work->act.executor = (uint32_t)lt_get_number(in);
  if (flags & LT_HAS_PROMISE) work->promise = (uint32_t)lt_get_number(in);
  work->function = (uint16_t)lt_get_number(in);
  work->site = (uint16_t)lt_get_number(in);
  work->owner = (uint32_t)lt_get_number(in);
  work->cause = lt_get_earlier(in, last_id);
  work->queued_at = lt_get_earlier(in, time) << LT_TIME_SHIFT;
  if (lt_kind_is(work->kind, LT_HAS_TICKET)) {
    work->ticket = lt_get_number(in);
    work->delay = (uint32_t)lt_get_number(in);
  } else if (lt_kind_is(work->kind, LT_IS_REACTION)) {
    work->subscriber = lt_get_earlier(in, last_id);
    work->settler = lt_get_earlier(in, last_id);
  }
}

// Any relation is let through, so that a later release can add one.
static inline void lt_get_fact(lt_cursor *in, lt_fact *fact) {
  fact->relation = lt_get_byte(in);
  fact->act.via = lt_get_below(in, LT_VIA_COUNT);
  fact->object = lt_get_number(in);
  fact->other = lt_get_number(in);
  fact->act.scope = (uint32_t)lt_get_number(in);
  fact->act.executor = (uint32_t)lt_get_number(in);
  fact->opens = (uint32_t)lt_get_number(in);
  fact->owner = (uint32_t)lt_get_number(in);
  fact->function = (uint16_t)lt_get_number(in);
  fact->site = (uint16_t)lt_get_number(in);
}

static inline lt_site lt_get_site(lt_cursor *in) {
  lt_site site = {.origin = lt_get_below(in, LT_ORIGIN_COUNT)};
  site.line = (uint32_t)lt_get_number(in);
  site.column = (uint32_t)lt_get_number(in);
  site.name = lt_get_text(in, &site.name_length);
  site.file = lt_get_text(in, &site.file_length);
  return site;
}

#endif
