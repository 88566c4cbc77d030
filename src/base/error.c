#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

// The length of the printable character at `s`, or 0 if there is none.
static size_t printable_length(const unsigned char *s) {
  if (s[0] < 0x80) return s[0] >= 0x20 && s[0] != 0x7F;
  if (s[0] < 0xC2 || s[0] > 0xF4) return 0;
  size_t length = s[0] < 0xE0 ? 2 : s[0] < 0xF0 ? 3 : 4;
  uint32_t code = s[0] & (0x7Fu >> length);
  for (size_t i = 1; i < length; i++) {
    if ((s[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (s[i] & 0x3Fu);
  }
  static const uint32_t lowest[] = {0xA0, 0x800, 0x10000};  // 0x80 to 0x9F are controls
  bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return code >= lowest[length - 2] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void wick_text_sanitize(char *text) {
  while (*text) {
    size_t length = printable_length((const unsigned char *)text);
    if (length == 0) *text++ = '?';
    text += length;
  }
}

void(wick_error_set)(wick_error *error, wick_status status, const char *format, ...) {
  if (!error) return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  wick_text_sanitize(error->message);
  error->status = status;
}

void(wick_error_prefix)(wick_error *error, const char *format, ...) {
  if (!error) return;
  char prefix[400];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(prefix, sizeof prefix, format, arguments);
  va_end(arguments);
  wick_error cause = *error;
  wick_error_set(error, cause.status, "%s: %s", prefix, cause.message);
}
