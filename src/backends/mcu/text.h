// Text that grows in an arena whose allocator never fails, and numbers as C source.
#ifndef WICK_BACKENDS_MCU_TEXT_H
#define WICK_BACKENDS_MCU_TEXT_H

#include "base/memory.h"
#include "base/tensor.h"

typedef struct embed_text {
  wick_arena *arena;
  char *at;  // ends with a zero byte
  size_t length, room;
} embed_text;

embed_text embed_text_new(wick_arena *arena);
void embed_append(embed_text *text, const char *bytes, size_t count);
void embed_print(embed_text *text, const char *format, ...) WICK_PRINTF(2, 3);
const char *embed_format(wick_arena *arena, const char *format, ...) WICK_PRINTF(2, 3);

// NULL for a dtype that cannot be embedded. A bool is a byte.
const char *embed_c_type(wick_dtype dtype);

// Exact constants.
void embed_print_element(embed_text *text, wick_dtype dtype, const void *element);
const char *embed_float(wick_arena *arena, float x);

// Any bytes as a string literal, and as harmless words for a comment.
const char *embed_quote(wick_arena *arena, const char *string);
const char *embed_words(wick_arena *arena, const char *string);

#endif
