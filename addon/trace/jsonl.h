// Writes the events of `trace.events()` as JSON, one a line. It mirrors lib/trace/events.js.
#ifndef LT_JSONL_H
#define LT_JSONL_H

#include "output.h"

enum { LT_MAX_JSONL_EXTRA = 128 };

// `extra` is JSON that goes at the end of each object, such as `,"pid":7`; it is cut at
// LT_MAX_JSONL_EXTRA. Returns false if memory ran out.
bool lt_jsonl(const lt_trace *trace, const char *extra, size_t extra_length, lt_write_fn *write,
              void *context);

#endif
