// The int8 GEMM behind quantized layers. Its sums are exact, modulo 2^32.
//
// A step multiplies a word of four bytes from each row with a word from each column. A word holds
// two int16 on both sides, or four uint8 of the left side and four int8 of the right. The right
// side is packed in panels as in f32.h, with a word in place of each float; the last word of a
// segment is padded with zeros.
#ifndef WICK_KERNELS_GEMM_INT8_H
#define WICK_KERNELS_GEMM_INT8_H

#include "base/cpu.h"

// c = a * b + start, for one panel. The left side is laid out as in wick_gemm, but in bytes.
typedef struct wick_int8_gemm {
  int64_t rows, width;  // the panel's, all of which is written
  const void *a;
  int64_t a_stride;
  int64_t line, line_position, line_gap;
  int64_t depth, segments, segment_stride;
  int64_t passes, pass_stride;  // a row is that many sets of the segments
  const int32_t *b;
  bool is_narrow;  // beside a left side of int16: the panel has int8, and so words of two bytes
  const int32_t *start;  // NULL, or a value for each column
  int32_t *c;
  int64_t c_stride;  // in elements
  uintptr_t prefetch;
  int64_t prefetch_bytes;
} wick_int8_gemm;

// A panel as it has just been packed, with its starts, which a job must then be given.
typedef struct wick_int8_panel {
  int64_t width, depth, segments;  // the last over all passes
  int32_t *b, *start;
} wick_int8_panel;

#define WICK_INT8_THIN_COLUMNS 4

typedef struct wick_int8_kernel {
  void (*run)(const wick_int8_gemm *job);
  // The next two may be NULL. They need starts, take no narrow panel, and write dense rows to a `c`
  // that has room for a whole tile beyond its last row.
  //
  // Each vector of the panel is a group, whose segments begin `depth` after those of the one
  // before. The depth is whole words.
  void (*run_grouped)(const wick_int8_gemm *job);
  // For a width of up to WICK_INT8_THIN_COLUMNS, with the vectors along a depth of at least one.
  // The panel has a vector for each step and column. A segment's last step ends where that does,
  // and has zeros where it overlaps the step before. The starts are repeated to fill a vector.
  void (*run_thin)(const wick_int8_gemm *job);
  void (*arrange)(const wick_int8_panel *panel);  // NULL, or rewrites it in place as `run` reads it
  wick_dtype dtype;                               // of the left side: WICK_INT16 or WICK_UINT8
  int64_t lanes, panel_width, tile_rows;
} wick_int8_kernel;

extern const wick_int8_kernel *const wick_int8_kernels[WICK_DOT_COUNT];

// A kernel whose left side is int16, even if the CPU also multiplies bytes; or NULL.
const wick_int8_kernel *wick_int16_kernel(wick_dot dot);

// Asks for the cache lines of `rows` rows of `bytes` that an epilogue will write. Another core may
// hold them, and an epilogue is too short to hide that wait. Only x86 does so.
void wick_prefetch_result(wick_isa isa, const void *first, int64_t rows, int64_t bytes,
                          int64_t stride);

// After a GEMM of uint8: makes its sums those of a right side that is less by `zero`.
void wick_int8_remove_zero(const wick_int8_gemm *job, int32_t zero);

#endif
