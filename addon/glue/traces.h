// A trace as JavaScript holds it: a handle that keeps its bytes alive.
#ifndef LT_GLUE_TRACES_H
#define LT_GLUE_TRACES_H

#include "../trace/rows.h"
#include "glue.h"

// Throws and returns nullptr if the value is no trace handle.
const lt_trace *lt_to_trace(napi_env env, napi_value handle);

// Moves the rows into a Float64Array.
napi_value lt_take_rows(napi_env env, lt_rows *rows);

// Nanoseconds, from milliseconds since the trace's origin.
uint64_t lt_to_time(const lt_trace *trace, double milliseconds);

// The board's entries that count something, as an array. The board may be nullptr.
napi_value lt_entries_of(napi_env env, const lt_board *board);

#endif
