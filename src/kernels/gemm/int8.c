#include "kernels/gemm/int8.h"

#include <string.h>

// Where the next tile begins.
typedef struct int8_cursor {
  int64_t a_offset, line_position;
  int32_t *c;
  uintptr_t prefetch, prefetch_step;
} int8_cursor;

// The prefetches are spread over the job's steps.
static inline int8_cursor begin_cursor(const wick_int8_gemm *job, int64_t steps) {
  int8_cursor cursor = {
      .line_position = job->line_position, .c = job->c, .prefetch = (uintptr_t)job->b};
  if (job->prefetch_bytes == 0) return cursor;
  cursor.prefetch = job->prefetch;
  cursor.prefetch_step =
      (uintptr_t)wick_min(wick_ceil_div(job->prefetch_bytes, wick_max(steps, 1)), 64);
  return cursor;
}

WICK_INLINE void advance_row(const wick_int8_gemm *job, int8_cursor *cursor) {
  bool ends_line = ++cursor->line_position == job->line;
  cursor->a_offset += job->a_stride + (ends_line ? job->line_gap : 0);
  if (ends_line) cursor->line_position = 0;
}

// The first `bytes` of a word, which may be all that is readable.
WICK_INLINE int32_t read_word(const char *p, int64_t bytes) {
  int32_t word = 0;
  if (bytes == 4) return memcpy(&word, p, 4), word;
  if (bytes & 2) memcpy(&word, p, 2);
  if (bytes & 1) word |= (uint8_t)p[bytes - 1] << 8 * (bytes - 1);
  return word;
}

#define WICK_KERNEL_FILE "kernels/gemm/int8.inc"
#include "kernels/simd/each_dot.h"

const wick_int8_kernel *const wick_int8_kernels[WICK_DOT_COUNT] = {WICK_EACH_DOT(&int8_kernel)};

const wick_int8_kernel *wick_int16_kernel(wick_dot dot) {
#if WICK_X86
  if (dot == WICK_DOT_AVX512VNNI) return &int16_vnni_kernel;
#endif
  return wick_int8_kernels[dot]->dtype == WICK_INT16 ? wick_int8_kernels[dot] : NULL;
}

void wick_prefetch_result(wick_isa isa, const void *first, int64_t rows, int64_t bytes,
                          int64_t stride) {
#if WICK_X86
  if (stride == bytes) bytes *= rows, rows = 1;
  for (int64_t row = 0; isa != WICK_ISA_SCALAR && row < rows; row++) {
    for (int64_t at = 0; at < bytes; at += 64)
      __asm__ volatile("prefetchw %0" : : "m"(((const char *)first)[row * stride + at]));
  }
#else
  (void)isa, (void)first, (void)rows, (void)bytes, (void)stride;
#endif
}

static uint32_t sum_of_row(const wick_int8_gemm *job, const uint8_t *a) {
  uint32_t sum = 0;
  for (int64_t pass = 0; pass < job->passes; pass++) {
    for (int64_t segment = 0; segment < job->segments; segment++) {
      const uint8_t *x = a + pass * job->pass_stride + segment * job->segment_stride;
      for (int64_t k = 0; k < job->depth; k++) sum += x[k];
    }
  }
  return sum;
}

void wick_int8_remove_zero(const wick_int8_gemm *job, int32_t zero) {
  for (int64_t row = 0; zero != 0 && row < job->rows; row++) {
    int64_t lines = job->line ? (job->line_position + row) / job->line : 0;
    const uint8_t *a = (const uint8_t *)job->a + row * job->a_stride + lines * job->line_gap;
    uint32_t excess = (uint32_t)zero * sum_of_row(job, a);
    uint32_t *c = (uint32_t *)job->c + row * job->c_stride;
    for (int64_t i = 0, width = job->width; i < width; i++) c[i] -= excess;
  }
}
