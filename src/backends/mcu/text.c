#include "backends/mcu/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/convert.h"

static char *make_room(embed_text *text, size_t count) {
  if (text->length + count >= text->room) {
    text->room = 2 * text->room + count + 1;
    char *larger = WICK_NEW(text->arena, char, text->room);
    text->at = text->length ? memcpy(larger, text->at, text->length) : larger;
  }
  text->length += count;
  return text->at + text->length - count;
}

embed_text embed_text_new(wick_arena *arena) {
  embed_text text = {.arena = arena};
  make_room(&text, 0);
  return text;
}

void embed_append(embed_text *text, const char *bytes, size_t count) {
  memcpy(make_room(text, count), bytes, count);
}

WICK_PRINTF(2, 0) static void print_list(embed_text *text, const char *format, va_list list) {
  va_list again;
  va_copy(again, list);
  size_t count = (size_t)vsnprintf(NULL, 0, format, list);
  vsnprintf(make_room(text, count), count + 1, format, again);
  va_end(again);
}

void embed_print(embed_text *text, const char *format, ...) {
  va_list list;
  va_start(list, format);
  print_list(text, format, list);
  va_end(list);
}

const char *embed_format(wick_arena *arena, const char *format, ...) {
  embed_text text = {.arena = arena};
  va_list list;
  va_start(list, format);
  print_list(&text, format, list);
  va_end(list);
  return text.at;
}

const char *embed_c_type(wick_dtype dtype) {
  static const char *const types[WICK_DTYPE_LIMIT] = {
      [WICK_BOOL] = "uint8_t",  [WICK_UINT8] = "uint8_t", [WICK_INT8] = "int8_t",
      [WICK_INT16] = "int16_t", [WICK_INT32] = "int32_t", [WICK_INT64] = "int64_t",
      [WICK_FLOAT32] = "float"};
  return types[dtype];
}

static void print_float(embed_text *text, float x) {
  if (isfinite(x)) embed_print(text, "%af", (double)x);
  if (!isfinite(x)) embed_print(text, isnan(x) ? "NAN" : x < 0 ? "-INFINITY" : "INFINITY");
}

void embed_print_element(embed_text *text, wick_dtype dtype, const void *element) {
  if (dtype == WICK_FLOAT32) {
    print_float(text, *(const float *)element);
    return;
  }
  int64_t x = 0;
  wick_convert(wick_dense_row(&x, WICK_INT64), wick_dense_row(element, dtype), 1);
  if (x == INT64_MIN) embed_print(text, "INT64_MIN");
  if (x != INT64_MIN) embed_print(text, "%" PRId64, x);
}

const char *embed_float(wick_arena *arena, float x) {
  embed_text text = embed_text_new(arena);
  print_float(&text, x);
  return text.at;
}

// None of these can end a string, a comment or a line, or start a trigraph.
static bool is_harmless(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         strchr(" _.,:()[]-", c);
}

const char *embed_quote(wick_arena *arena, const char *string) {
  embed_text text = embed_text_new(arena);
  for (; *string; string++)
    embed_print(&text, is_harmless(*string) ? "%c" : "\\%03o", (unsigned char)*string);
  return embed_format(arena, "\"%s\"", text.at);
}

const char *embed_words(wick_arena *arena, const char *string) {
  embed_text text = embed_text_new(arena);
  for (; *string; string++) embed_append(&text, is_harmless(*string) ? string : "_", 1);
  return text.at;
}
