#include "kernels/gemm/half.h"

#include <string.h>

#include "base/minifloat.h"
#include "kernels/vector/cast.h"

const wick_product_traits wick_products[WICK_PRODUCT_COUNT] = {
    [WICK_PRODUCT_F32] = {WICK_FLOAT32, WICK_FLOAT32, .step = 1},
    [WICK_PRODUCT_WIDENED_F16] = {WICK_FLOAT32, WICK_FLOAT16, .step = 1},
    [WICK_PRODUCT_WIDENED_BF16] = {WICK_FLOAT32, WICK_BFLOAT16, .step = 1},
    [WICK_PRODUCT_BF16_DOT] = {WICK_BFLOAT16, WICK_BFLOAT16, .step = 2, .needs = WICK_CPU_BF16_DOT},
#if WICK_ARM
    [WICK_PRODUCT_BF16_MATRIX] = {WICK_BFLOAT16, WICK_BFLOAT16, .step = 4,
                                  .needs = WICK_CPU_BF16_MATRIX, .rows = 2},
    [WICK_PRODUCT_F16_LONG] = {WICK_FLOAT16, WICK_FLOAT16, .step = 1, .needs = WICK_CPU_F16_LONG},
    [WICK_PRODUCT_F16_FMA] = {WICK_FLOAT32, WICK_FLOAT16, .step = 1, .needs = WICK_CPU_F16_FMA,
                              .rows = 4},
#endif
};

wick_product wick_product_for(uint32_t half_products, wick_dtype a, wick_dtype b, bool may_round) {
  int i = b == WICK_FLOAT32 ? WICK_PRODUCT_F32 : WICK_PRODUCT_COUNT - 1;
  if (!may_round) half_products &= ~(uint32_t)WICK_CPU_F16_FMA;
  for (; i > WICK_PRODUCT_F32; i--) {
    const wick_product_traits *traits = &wick_products[i];
    bool reads_a =
        traits->a == a || traits->a == WICK_FLOAT32 || (may_round && traits->a == WICK_BFLOAT16);
    if (reads_a && traits->b == b && !(traits->needs & ~half_products)) break;
  }
  return (wick_product)i;
}

enum { TALLEST_HALF_TILE = 8, MANY_ROWS = 16 };

typedef struct half_tile {
  const char *a[TALLEST_HALF_TILE], *b;
  int64_t depth, segments, segment_stride;
  const float *start;  // the sums so far, laid out as c
  float *c;
  uintptr_t prefetch, prefetch_step;
} half_tile;

typedef void half_tile_fn(half_tile *tile);

// The tiles of an instruction set, by product, vectors and rows.
typedef struct half_kernel_tiles {
  half_tile_fn *shapes[WICK_PRODUCT_COUNT][4][TALLEST_HALF_TILE];
  int8_t tallest[4];
} half_kernel_tiles;

#define WICK_KERNEL_FILE "kernels/gemm/half.inc"
#include "kernels/simd/each_isa.h"

static const half_kernel_tiles *const half_tiles[WICK_ISA_COUNT] = {WICK_EACH_ISA(HALF_TILES)};

// Each piece of the panel is widened once for all rows. Where there are tiles, those of floats sum
// in the same order as those that widen.
static void multiply_widened(wick_isa isa, wick_dtype half, const wick_gemm *gemm, const float *a,
                             const uint16_t *b) {
  enum { WIDENED = 2048 };
  float panel[WIDENED];
  wick_gemm piece = {.rows = gemm->rows,
                     .columns = gemm->columns,
                     .a_stride = gemm->a_stride,
                     .line = gemm->line,
                     .line_position = gemm->line_position,
                     .line_gap = gemm->line_gap,
                     .segments = 1,
                     .b = panel,
                     .partial = gemm->partial,
                     .c = gemm->c,
                     .c_stride = gemm->columns,
                     WICK_GEMM_UNCLAMPED};
  for (int64_t segment = 0; segment < gemm->segments; segment++) {
    for (int64_t k = 0; k == 0 || k < gemm->depth; k += WIDENED / gemm->columns) {
      piece.a = a + segment * gemm->segment_stride + k;
      piece.depth = wick_min(gemm->depth - k, WIDENED / gemm->columns);
      wick_halves[isa]->widen(half, piece.depth * gemm->columns, b, panel);
      piece.prefetch = (uintptr_t)(b + piece.depth * gemm->columns);
      piece.prefetch_bytes = piece.depth * gemm->columns * 2;
      if (half_tiles[isa]) wick_half_gemm(isa, WICK_PRODUCT_F32, &piece, piece.a, panel);
      if (!half_tiles[isa]) wick_f32_gemm[isa]->run(&piece);
      b += piece.depth * gemm->columns;
      piece.partial = gemm->c;
    }
  }
}

// Rows are spread evenly over the tiles, since a tile of one or two rows would wait on its loads.
void wick_half_gemm(wick_isa isa, wick_product product, const wick_gemm *gemm, const void *a,
                    const void *b) {
  static const _Alignas(WICK_ALIGNMENT) float zeros[TALLEST_HALF_TILE * WICK_GEMM_MAX_PANEL];
  const half_kernel_tiles *kernel = half_tiles[isa];
  if (gemm->rows == 0) return;
#if WICK_ARM
  if (product == WICK_PRODUCT_F16_FMA && (gemm->columns < 16 || gemm->depth < FMA_RUN))
    product = WICK_PRODUCT_WIDENED_F16;  // rounding the rows would not be repaid
#endif
  // On Arm, widening takes the multipliers' time.
  bool widens = product == WICK_PRODUCT_WIDENED_F16 || product == WICK_PRODUCT_WIDENED_BF16;
  if (!kernel || (WICK_ARM && widens && gemm->rows >= MANY_ROWS)) {
    multiply_widened(isa, wick_products[product].b, gemm, a, b);
    return;
  }
  int64_t size = wick_products[product].a == WICK_FLOAT32 ? 4 : 2,
          vectors = gemm->columns / wick_f32_gemm[isa]->lanes, unit = wick_product_rows(product),
          tiles = wick_ceil_div(gemm->rows, wick_round_up(kernel->tallest[vectors - 1], unit)),
          height = wick_round_up(wick_ceil_div(gemm->rows, tiles), unit),
          tall_rows = wick_ceil_div(gemm->rows - tiles * (height - unit), unit) * height;
  int64_t steps = tiles * gemm->segments * gemm->depth * size / 4;
  half_tile tile = {
      .b = b,
      .depth = gemm->depth,
      .segments = gemm->segments,
      .segment_stride = gemm->segment_stride,
      .c = gemm->c,
      .prefetch = gemm->prefetch_bytes ? gemm->prefetch : (uintptr_t)b,
      .prefetch_step = (uintptr_t)wick_min(wick_ceil_div(gemm->prefetch_bytes, 2 * steps + 1), 64)};
  int64_t at = 0, position = gemm->line_position;
  for (int64_t row = 0; row < gemm->rows; row += height, tile.c += height * gemm->columns) {
    if (row == tall_rows) height -= unit;
    if (unit > 1) height = wick_min(height, gemm->rows - row);
    for (int64_t r = 0; r < height; r++, at += gemm->a_stride) {
      KEEP_TURNS_APART(r);
      tile.a[r] = (const char *)a + at * size;
      if (++position == gemm->line) position = 0, at += gemm->line_gap;
    }
    tile.start = gemm->partial ? tile.c : zeros;
    kernel->shapes[product][vectors - 1][height - 1](&tile);
  }
}
