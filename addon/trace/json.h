// Writes pieces of JSON. Each function takes the cursor and returns it moved on; the caller has
// made room.
#ifndef LT_JSON_H
#define LT_JSON_H

#include <string.h>

#include "event.h"

// The most bytes that one byte of text turns into.
enum { LT_JSON_GROWTH = 6 };

static inline char *lt_json_raw(char *out, const char *text, size_t length) {
  return (char *)memcpy(out, text, length) + length;
}

static inline char *lt_json_word(char *out, const char *word) {
  while (*word) *out++ = *word++;
  return out;
}

// These two move a cursor named `out`.
#define LT_PUT(text) (out = lt_json_raw(out, "" text, sizeof(text) - 1))
#define LT_PUT_INTEGER(key, number) (out = lt_json_integer(LT_PUT(",\"" key "\":"), number))

extern const char *const lt_type_names[], *const lt_phase_names[], *const lt_kind_names[];

char *lt_json_integer(char *out, uint64_t number);

// A number of thousandths, as a decimal fraction.
char *lt_json_thousandths(char *out, uint64_t number);

// The inside of a string, as lib/report/json.js leaves it: whatever a terminal would act on is
// escaped. Bytes that are not UTF-8 become U+FFFD.
char *lt_json_text(char *out, const char *text, size_t length);

// The inside of a string, for a mark.
char *lt_json_label(char *out, const lt_event *mark);

// Members of an object, each after a comma.
char *lt_json_kind(char *out, lt_kind kind);
char *lt_json_flags(char *out, const lt_event *event);

#endif
