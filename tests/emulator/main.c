// Runs the tables of the integer kernels on a bare emulated machine, and stands in for libc.
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "kernels/tables/tables.h"

enum { HEAP_START = 16 << 20, CONSOLE_PORT = 0xE9 };

void *memcpy(void *to, const void *from, size_t count) {
  void *next = to;
  __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(count) : : "memory");
  return to;
}

void *memset(void *to, int byte, size_t count) {
  void *next = to;
  __asm__ volatile("rep stosb" : "+D"(next), "+c"(count) : "a"(byte) : "memory");
  return to;
}

int memcmp(const void *left, const void *right, size_t count) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < count; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

long lrintf(float x) { return _mm_cvtss_si64(_mm_set_ss(x)); }

__attribute__((target("sse4.1"))) float rintf(float x) {
  return _mm_cvtss_f32(_mm_round_ps(_mm_set_ss(x), _MM_FROUND_CUR_DIRECTION));
}

static uintptr_t heap_end = HEAP_START;

void *table_new(int64_t bytes) {
  void *block = memset((void *)heap_end, 0, (size_t)bytes);
  heap_end += (uintptr_t)wick_round_up(bytes, 16);
  return block;
}

void table_free_all(void) { heap_end = HEAP_START; }

static void print(const char *text) {
  for (; *text; text++) __asm__ volatile("outb %0, %1" : : "a"(*text), "N"(CONSOLE_PORT));
}

static void print_number(int number) {
  if (number >= 10) print_number(number / 10);
  print((char[]){(char)('0' + number % 10), 0});
}

static bool passes_on(const table_variant *variant) {
  bool passes = wick_dot_is_supported(variant->dot);
  for (const table_test *test = table_tests; passes && test->name; test++) {
    print("\ntable ");
    print(test->name);
    print(" on ");
    print(variant->name);
    int line = test->run(variant);
    print(line ? " fails at line " : " passes");
    if (line) print_number(line);
    passes = line == 0;
  }
  return passes;
}

void run_tables(void) {
  bool passes = passes_on(&table_variants[WICK_DOT_AVXVNNI]) &&
                passes_on(&table_variants[WICK_DOT_AVX512VNNI]);
  print(passes ? "\ntables all passed\n" : "\ntables failed, or the CPU lacks a variant\n");
}
