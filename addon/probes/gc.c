// Pauses for garbage collection.
#include "names.h"
#include "probes.h"

v8_heap_statistics lt_gc_heap(const lt_tracer *tracer) {
  v8_heap_statistics heap = {};
  v8.heap_statistics(tracer->isolate, &heap);
  return heap;
}

static void on_pause(v8_isolate *, int, int, void *data) {
  lt_tracer *tracer = data;
  tracer->gc_start = lt_clock_read(&tracer->journal.clock);
  lt_samples_pause(tracer);
}

static void on_pause_end(v8_isolate *, int type, int flags, void *data) {
  lt_tracer *tracer = data;
  size_t heap_size = lt_gc_heap(tracer).used;
  lt_journal *journal = &tracer->journal;
  uint64_t start = tracer->gc_start > journal->now ? tracer->gc_start : journal->now;
  lt_journal_read_clock(journal);
  lt_journal_gc(journal, start < journal->now ? start : journal->now,
                (type == V8_GC_MAJOR ? LT_GC_MAJOR : 0) |
                    (flags & V8_GC_ALL_AVAILABLE ? LT_GC_THOROUGH : 0),
                heap_size);
  lt_samples_excuse(tracer, start, journal->now);
  if (type == V8_GC_MAJOR) lt_names_forget_addresses(tracer);
}

void lt_gc_start(lt_tracer *tracer) {
  // A collection may have moved code while nothing was recording.
  lt_names_forget_addresses(tracer);
  v8.add_gc_prologue(tracer->isolate, on_pause, tracer, V8_GC_PAUSES);
  v8.add_gc_epilogue(tracer->isolate, on_pause_end, tracer, V8_GC_PAUSES);
}

void lt_gc_stop(lt_tracer *tracer) {
  v8.remove_gc_prologue(tracer->isolate, on_pause, tracer);
  v8.remove_gc_epilogue(tracer->isolate, on_pause_end, tracer);
}
