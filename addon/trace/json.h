// Writes pieces of JSON. Each function takes the cursor and returns it moved on; the caller has
// made room.
#ifndef LT_JSON_H
#define LT_JSON_H

#include <stdint.h>
#include <string.h>

// The most bytes that one byte of text turns into.
enum { LT_JSON_GROWTH = 6 };

static inline char *lt_json_raw(char *out, const char *text, size_t length) {
  return (char *)memcpy(out, text, length) + length;
}

#define LT_JSON_LITERAL(out, text) lt_json_raw(out, "" text, sizeof(text) - 1)

char *lt_json_integer(char *out, uint64_t number);

// A number of thousandths, as a decimal fraction.
char *lt_json_thousandths(char *out, uint64_t number);

// The inside of a string. Bytes that are not UTF-8 become U+FFFD, and control characters are
// escaped, those of C1 too, so that the output is safe to print.
char *lt_json_text(char *out, const char *text, size_t length);

#endif
