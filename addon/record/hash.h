// One small hash, for checksums, tables and the shapes of folded rows.
#ifndef LT_HASH_H
#define LT_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t lt_hash_word(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
  return hash ^ (hash >> 29);
}

static inline uint64_t lt_hash_bytes(uint64_t hash, const void *data, size_t size) {
  const uint8_t *bytes = data;
  uint64_t word;
  hash = lt_hash_word(hash, size);
  for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = lt_hash_word(hash, word);
  }
  for (word = 0; size > 0; size--) word = word << 8 | bytes[size - 1];
  return lt_hash_word(hash, word);
}

#endif
