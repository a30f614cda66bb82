#include "json.h"

const char *const lt_type_names[] = {LT_TYPES(LT_NAME)};
const char *const lt_phase_names[] = {LT_PHASES(LT_NAME)};
const char *const lt_kind_names[] = {LT_KINDS(LT_KIND_NAME)};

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

static char *put_escape(char *out, unsigned code) {
  static const char letters[] = {
      ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
  *out++ = '\\';
  if (code < sizeof letters && letters[code] != 0) {
    *out++ = letters[code];
    return out;
  }
  *out++ = 'u';
  for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[code >> shift & 15];
  return out;
}

// Line separators, and the controls of text direction.
static bool steers_layout(unsigned code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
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
  if ((size_t)(*at - first) != length) return LT_PUT("\uFFFD");
  if (first[0] == 0xc2 && first[1] < 0xa0) return put_escape(out, first[1]);
  unsigned code = first[0] == 0xe2 ? 0x2000 | (first[1] & 0x3fU) << 6 | (first[2] & 0x3fU) : 0;
  if (steers_layout(code)) return put_escape(out, code);
  return lt_json_raw(out, (const char *)first, length);
}

char *lt_json_text(char *out, const char *text, size_t length) {
  const uint8_t *at = (const uint8_t *)text;
  const uint8_t *end = at + length;
  while (at < end) {
    if (*at > 0x7f) {
      out = copy_wide(out, &at, end);
    } else if (*at < ' ' || *at == 0x7f) {
      out = put_escape(out, *at++);
    } else {
      if (*at == '"' || *at == '\\') *out++ = '\\';
      *out++ = (char)*at++;
    }
  }
  return out;
}

char *lt_json_label(char *out, const lt_event *mark) {
  out = lt_json_text(out, mark->text, mark->text_length);
  return mark->flags & LT_FLAG_CUT ? LT_PUT("\u2026") : out;
}

char *lt_json_kind(char *out, lt_kind kind) {
  out = lt_json_word(LT_PUT(",\"kind\":\""), lt_kind_names[kind]);
  return LT_PUT("\"");
}

char *lt_json_flags(char *out, const lt_event *event) {
  if (event->flags & LT_FLAG_THREW)
    out = lt_json_word(out, event->type == LT_TYPE_TICKS ? ",\"aborted\":true" : ",\"threw\":true");
  if (event->flags & LT_FLAG_PARTIAL) LT_PUT(",\"partial\":true");
  if (event->flags & LT_FLAG_END_LOST) LT_PUT(",\"endLost\":true");
  if (event->flags & LT_FLAG_CONSOLE) LT_PUT(",\"console\":true");
  return out;
}
