#include "kernels/gemm/int8.h"

#include <string.h>

// Where the next tile begins.
typedef struct int8_cursor {
  int64_t a_offset, line_position;
  int32_t *c;
  uintptr_t prefetch, prefetch_step;
} int8_cursor;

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
