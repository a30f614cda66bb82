#include "json.h"

char *lt_json_integer(char *out, uint64_t number) {
  char digits[20];
  char *first = digits + sizeof digits;
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number > 0);
  while (first < digits + sizeof digits) *out++ = *first++;
  return out;
}

char *lt_json_thousandths(char *out, uint64_t number) {
  unsigned fraction = (unsigned)(number % 1000);
  out = lt_json_integer(out, number / 1000);
  *out++ = '.';
  *out++ = (char)('0' + fraction / 100);
  *out++ = (char)('0' + fraction / 10 % 10);
  *out++ = (char)('0' + fraction % 10);
  return out;
}

static char *escape_control(char *out, uint8_t code) {
  static const char hex[] = "0123456789abcdef";
  out = LT_JSON_LITERAL(out, "\\u00");
  *out++ = hex[code >> 4];
  *out++ = hex[code & 15];
  return out;
}

// Copies the character that begins with a byte above 127, and moves `*at` past what it has read.
static char *copy_wide(char *out, const uint8_t **at, const uint8_t *end) {
  const uint8_t *first = (*at)++;
  size_t length = *first < 0xc2 || *first > 0xf4 ? 0 : *first < 0xe0 ? 2 : *first < 0xf0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF.
  uint8_t low = *first == 0xe0 ? 0xa0 : *first == 0xf0 ? 0x90 : 0x80;
  uint8_t high = *first == 0xed ? 0x9f : *first == 0xf4 ? 0x8f : 0xbf;
  for (; (size_t)(*at - first) < length && *at < end && **at >= low && **at <= high; ++*at) {
    low = 0x80;
    high = 0xbf;
  }
  if ((size_t)(*at - first) != length) return LT_JSON_LITERAL(out, "\uFFFD");
  if (first[0] == 0xc2 && first[1] < 0xa0) return escape_control(out, first[1]);
  return lt_json_raw(out, (const char *)first, length);
}

char *lt_json_text(char *out, const char *text, size_t length) {
  const uint8_t *at = (const uint8_t *)text;
  const uint8_t *end = at + length;
  while (at < end) {
    if (*at > 0x7f) {
      out = copy_wide(out, &at, end);
    } else if (*at < ' ' || *at == 0x7f) {
      out = escape_control(out, *at++);
    } else {
      if (*at == '"' || *at == '\\') *out++ = '\\';
      *out++ = (char)*at++;
    }
  }
  return out;
}
