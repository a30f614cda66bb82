// Writes the fields of records. Each function takes the cursor and returns it moved on; the
// caller has made room.
#ifndef LT_ENCODE_H
#define LT_ENCODE_H

#include <string.h>

#include "format.h"
#include "sites.h"

enum {
  LT_MAX_VARINT = 10,
  // Room for a repeat that must be written out first, an operation and four numbers.
  LT_SMALL_RECORD = 8 * LT_MAX_VARINT,
  LT_WORK_RECORD = LT_SMALL_RECORD + 11 * LT_MAX_VARINT,
};

static inline uint8_t *lt_put_number(uint8_t *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = (uint8_t)(number | 0x80);
  *out++ = (uint8_t)number;
  return out;
}

static inline uint8_t *lt_put_op(uint8_t *out, lt_op op, uint64_t step) {
  if (step < LT_LONG_STEP) {
    *out = (uint8_t)(op << 4 | step);
    return out + 1;
  }
  *out = (uint8_t)(op << 4 | LT_LONG_STEP);
  return lt_put_number(out + 1, step - LT_LONG_STEP);
}

static inline uint8_t *lt_put_text(uint8_t *out, const char *text, size_t length) {
  out = lt_put_number(out, length);
  return (uint8_t *)memcpy(out, text, length) + length;
}

// Ids and times are written as a distance back from now, plus one; 0 stays "not known".
static inline uint8_t *lt_put_earlier(uint8_t *out, uint64_t value, uint64_t now) {
  return lt_put_number(out, value == 0 || value > now ? 0 : now - value + 1);
}

static inline uint8_t *lt_put_work(uint8_t *out, const lt_work *work, uint16_t site,
                                   uint64_t last_id, uint64_t time) {
  *out++ = work->kind;
  *out++ =
      (uint8_t)(work->flags | work->act.via << LT_VIA_SHIFT | (work->act.scope ? LT_HAS_SCOPE : 0) |
                (work->act.executor ? LT_HAS_EXECUTOR : 0) | (work->promise ? LT_HAS_PROMISE : 0));
  if (work->act.scope != 0) out = lt_put_number(out, work->act.scope);
  if (work->act.executor != 0) out = lt_put_number(out, work->act.executor);
  if (work->promise != 0) out = lt_put_number(out, work->promise);
  out = lt_put_number(out, work->function);
  out = lt_put_number(out, site);
  out = lt_put_number(out, work->owner);
  out = lt_put_earlier(out, work->cause, last_id);
  out = lt_put_earlier(out, work->queued_at >> LT_TIME_SHIFT, time);
  if (lt_kind_is(work->kind, LT_HAS_TICKET)) {
    out = lt_put_number(out, work->ticket);
    out = lt_put_number(out, work->delay);
  } else if (lt_kind_is(work->kind, LT_IS_REACTION)) {
    out = lt_put_earlier(out, work->subscriber, last_id);
    out = lt_put_earlier(out, work->settler, last_id);
  }
  return out;
}

static inline uint8_t *lt_put_fact(uint8_t *out, const lt_fact *fact) {
  *out++ = fact->relation;
  *out++ = fact->act.via;
  out = lt_put_number(out, fact->object);
  out = lt_put_number(out, fact->other);
  out = lt_put_number(out, fact->act.scope);
  out = lt_put_number(out, fact->act.executor);
  out = lt_put_number(out, fact->opens);
  out = lt_put_number(out, fact->owner);
  out = lt_put_number(out, fact->function);
  return lt_put_number(out, fact->site);
}

static inline size_t lt_site_record_size(const lt_site *site) {
  return 3 * LT_MAX_VARINT + site->name_length + site->file_length;
}

static inline uint8_t *lt_put_site_fields(uint8_t *out, const lt_site *site) {
  *out++ = site->origin;
  out = lt_put_number(out, site->line);
  out = lt_put_number(out, site->column);
  out = lt_put_text(out, site->name, site->name_length);
  return lt_put_text(out, site->file, site->file_length);
}

static inline uint8_t *lt_put_site(uint8_t *out, uint16_t id, const lt_site *site) {
  out = lt_put_op(out, LT_OP_RARE, 0);
  *out++ = LT_RARE_SITE;
  return lt_put_site_fields(lt_put_number(out, id), site);
}

#endif
