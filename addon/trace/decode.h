// Turns records back into events. Memory does not grow with the trace.
#ifndef LT_DECODE_H
#define LT_DECODE_H

#include "event.h"

// Every event in the trace's window, parents before children.
void lt_decode(const lt_trace *trace, lt_sink *sink);

// Those that begin in one chunk. It reads on until the spans that it opened have closed, except
// those for which the sink's `open` clears `is_shown`.
void lt_decode_chunk(const lt_trace *trace, uint32_t chunk, lt_sink *sink);

// Whether every record of the chunk makes sense, for one that has no checksum to tell.
bool lt_decode_is_sound(const lt_trace *trace, uint32_t chunk);

#endif
