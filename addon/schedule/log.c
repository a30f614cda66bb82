// Names items, and writes what becomes of them for lib/explore/log.js. A line has fields between
// tabs. Sites and items are numbered from 1 in the order of their lines.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../record/hash.h"
#include "engine.h"

enum { MAX_ITEMS = 200000 };

static uint64_t hash_text(uint64_t seed, const char *text) {
  return lt_hash_bytes(seed, text, strlen(text));
}

// An item is the nth of its sort at its site, which holds in another run and another checkout.
uint64_t lt_log_key(const char *what, const char *site, int64_t nth) {
  return lt_hash_word(hash_text(hash_text(0, site), what), (uint64_t)nth);
}

uint32_t lt_log_site(lt_engine *engine, const char *text, const char *details, bool is_searched) {
  lt_log *log = &engine->log;
  *LT_APPEND(log->sites) = (lt_site_record){hash_text(0, text), is_searched};
  (void)fprintf(log->file, "site\t%s\t%s\t%d\n", text, details, is_searched);
  return (uint32_t)log->sites.count;
}

lt_item lt_log_item(lt_engine *engine, const char *what, uint32_t site, double detail) {
  lt_log *log = &engine->log;
  if (log->cells[LT_CELL_IS_FULL] || site == 0 || site > log->sites.count) return 0;
  uint64_t sort = hash_text(log->sites.at[site - 1].key, what);
  int64_t nth = ++*lt_table_place(&engine->plan.counts, sort);
  *LT_APPEND(log->items) = (lt_item_record){lt_hash_word(sort, (uint64_t)nth), site};
  (void)fprintf(log->file, "item\t%s\t%u\t%" PRId64 "\t%u\t%" PRId64 "\t%" PRId64 "\n", what, site,
                nth, log->current, engine->clock.now - log->origin, (int64_t)detail);
  if (log->items.count == MAX_ITEMS) {
    log->cells[LT_CELL_IS_FULL] = true;
    lt_log_note(engine, "full", MAX_ITEMS);
  }
  return (lt_item)log->items.count;
}

static void write_event(lt_engine *engine, const char *stage, lt_item item) {
  if (item == 0) return;
  lt_log *log = &engine->log;
  lt_ns now = lt_clock_now(&engine->clock);
  (void)fprintf(log->file, "%s\t%u\t%" PRId64 "\t%" PRId64 "\n", stage, item, now - log->origin,
                engine->clock.last_real - log->real_origin);
}

void lt_log_start(lt_engine *engine, lt_item item) {
  write_event(engine, "start", item);
}

void lt_log_run(lt_engine *engine, lt_item item) {
  lt_log *log = &engine->log;
  write_event(engine, "run", item);
  log->current = item;
  // A request that was made for a synchronous call never reaches the pool.
  engine->pool.expected.site = 0;
  log->cells[LT_CELL_SITE] =
      item ? (int32_t)log->items.at[item - 1].site : log->cells[LT_CELL_UNKNOWN_SITE];
}

// These two are written through, since the process may be killed at any moment.
void lt_log_delay(lt_engine *engine, lt_item item, lt_delay_kind kind, lt_ns delay) {
  (void)fprintf(engine->log.file, "delay\t%u\t%d\t%" PRId64 "\t%" PRId64 "\n", item, kind, delay,
                engine->clock.now - engine->log.origin);
  (void)fflush(engine->log.file);
}

void lt_log_note(lt_engine *engine, const char *note, lt_ns value) {
  (void)fprintf(engine->log.file, "note\t%s\t%" PRId64 "\n", note, value);
  (void)fflush(engine->log.file);
}

void lt_log_close(lt_engine *engine) {
  (void)fclose(engine->log.file);
  free(engine->log.items.at);
  free(engine->log.sites.at);
}
