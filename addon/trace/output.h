// Text that is handed on in pieces as it is made, so that an export needs little memory.
#ifndef LT_OUTPUT_H
#define LT_OUTPUT_H

#include "json.h"
#include "trace.h"

enum {
  LT_PIECE_SIZE = 256 * 1024,
  // An event holds at most a name, two paths and its fixed parts.
  LT_EVENT_ROOM = 4 * LT_MAX_LABEL * LT_JSON_GROWTH,
};

// Takes the next piece, and how far the export has come, from 0 to 1. Returning false stops it.
typedef bool lt_write_fn(void *context, const char *text, size_t length, double progress);

typedef struct {
  lt_write_fn *write;
  void *context;
  bool is_stopped;
  char *end; // there is always LT_EVENT_ROOM after it, if `lt_output_is_full` is heeded
  char piece[LT_PIECE_SIZE + LT_EVENT_ROOM];
} lt_output;

static inline void lt_output_init(lt_output *output, lt_write_fn *write, void *context) {
  output->write = write;
  output->context = context;
  output->is_stopped = false;
  output->end = output->piece;
}

static inline bool lt_output_is_full(const lt_output *output) {
  return output->end - output->piece >= LT_PIECE_SIZE;
}

static inline void lt_output_flush(lt_output *output, double progress) {
  size_t length = (size_t)(output->end - output->piece);
  output->end = output->piece;
  if (!output->is_stopped)
    output->is_stopped = !output->write(output->context, output->piece, length, progress);
}

#endif
