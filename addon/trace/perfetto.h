// Writes a trace as Trace Event JSON, which Perfetto and Chrome's DevTools read.
#ifndef LT_PERFETTO_H
#define LT_PERFETTO_H

#include "output.h"

typedef struct {
  uint32_t pid;
  uint32_t track;     // the `tid`; no two traces in one output may share it
  uint64_t offset;    // nanoseconds from the output's time 0 to this trace's origin
  const char *folder; // left off the front of the paths that begin with it
  size_t folder_length;
  lt_write_fn *write;
  void *context;
} lt_perfetto_options;

// Writes items of the `traceEvents` array, each after a comma. Returns false if memory ran out.
bool lt_perfetto(const lt_trace *trace, const lt_perfetto_options *options);

#endif
