// A run of bytes that grows as it is written.
#ifndef LT_BYTES_H
#define LT_BYTES_H

#include "../record/encode.h"
#include "event.h"

typedef struct {
  uint8_t *data;
  size_t size, capacity;
  bool failed; // memory ran out, and some bytes are missing
} lt_bytes;

// Where up to `room` more bytes can be written, or nullptr.
static inline uint8_t *lt_bytes_reserve(lt_bytes *bytes, size_t room) {
  while (bytes->size + room >= bytes->capacity && !bytes->failed)
    bytes->failed = !lt_grow(&bytes->data, &bytes->capacity, bytes->capacity, 1);
  return bytes->failed ? nullptr : bytes->data + bytes->size;
}

static inline void lt_bytes_add(lt_bytes *bytes, const void *data, size_t size) {
  uint8_t *out = lt_bytes_reserve(bytes, size);
  if (out == nullptr || size == 0) return;
  memcpy(out, data, size);
  bytes->size += size;
}

static inline void lt_bytes_add_varint(lt_bytes *bytes, uint64_t number) {
  uint8_t *out = lt_bytes_reserve(bytes, LT_MAX_VARINT);
  if (out != nullptr) bytes->size += (size_t)(lt_put_number(out, number) - out);
}

#endif
