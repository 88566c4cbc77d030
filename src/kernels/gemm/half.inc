#if LANES == 1
#define HALF_TILES_scalar NULL
#elif WICK_WASM
#define HALF_TILES_simd128 NULL
#else
#define HALF_TILES_avx2 &half_kernel_tiles_avx2
#define HALF_TILES_avx512 &half_kernel_tiles_avx512
#define HALF_TILES_neon &half_kernel_tiles_neon

// A tile keeps its sums in registers, beside one row of the panel and one broadcast element.
#define VECTORS (LANES == 8 ? 2 : 4)
#if HAS_FMA_LANE  // a register for each row holds several of its elements
#define TILE_ROWS(vectors) ((vectors) == 4 ? 5 : (vectors) == 3 ? 6 : 8)
#else
#define TILE_ROWS(vectors) ((vectors) > VECTORS / 2 ? 6 : 8)
#endif

WICK_INLINE vf PER_ISA(load_widened)(wick_product product, const uint16_t *b, int vector) {
  if (product == WICK_PRODUCT_F32) return vf_load((const float *)b + vector * LANES);
  return vf_load_half(product == WICK_PRODUCT_WIDENED_F16 ? WICK_FLOAT16 : WICK_BFLOAT16,
                      b + vector * LANES);
}

#if HAS_FMA_LANE
// LANES rows of the panel.
WICK_INLINE void PER_ISA(widened_lanes)(const char *const *a, int64_t k, wick_product product,
                                        const uint16_t *b, int rows, int vectors,
                                        vf sums[8][VECTORS]) {
  vf x[8];
  UNROLL for (int r = 0; r < rows; r++) x[r] = vf_load((const float *)a[r] + k);
  vf next = PER_ISA(load_widened)(product, b, 0);  // a turn ahead, for cores that run in order
  UNROLL for (int i = 0; i < LANES * vectors; i++) {
    vf weights = next;
    if (i + 1 < LANES * vectors) next = PER_ISA(load_widened)(product, b, i + 1);
    UNROLL for (int r = 0; r < rows; r++) sums[r][i % vectors] =
        vf_fma_lane(x[r], i / vectors, weights, sums[r][i % vectors]);
  }
}
#endif

// One step of the panel, by `count` elements of each row from `k`.
WICK_INLINE void PER_ISA(half_step)(wick_product product, const char *const *a, int64_t k,
                                    size_t count, const uint16_t *b, int rows, int vectors,
                                    vf sums[8][VECTORS]) {
  vf weights[VECTORS];
  (void)count;
#if HAS_BF16_DOT
  if (product == WICK_PRODUCT_BF16_DOT) {
    UNROLL for (int v = 0; v < vectors; v++) weights[v] = vf_load((const float *)b + v * LANES);
    UNROLL for (int r = 0; r < rows; r++) {
      uint32_t pair = 0;
      memcpy(&pair, (const uint16_t *)a[r] + k, count * sizeof(uint16_t));
      vf x = vf_set_bits(pair);
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vf_dot_bf16(x, weights[v], sums[r][v]);
    }
    return;
  }
#endif
  UNROLL for (int v = 0; v < vectors; v++) weights[v] = PER_ISA(load_widened)(product, b, v);
  UNROLL for (int r = 0; r < rows; r++) {
    vf x = vf_set(((const float *)a[r])[k]);
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vf_fma(x, weights[v], sums[r][v]);
  }
}

WICK_INLINE void PER_ISA(half_tile_sums)(half_tile *tile, wick_product product, int rows,
                                         int vectors) {
  int step = product == WICK_PRODUCT_BF16_DOT ? 2 : 1,
      width = vectors * LANES * (product == WICK_PRODUCT_F32 ? 2 : 1);  // in halves
  const char *a[8];
  vf sums[8][VECTORS];
  UNROLL for (int r = 0; r < rows; r++) a[r] = tile->a[r];
  UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] =
      vf_load(tile->start + i * LANES);
  const uint16_t *b = (const uint16_t *)tile->b;
  uintptr_t prefetch = tile->prefetch, prefetch_step = tile->prefetch_step;
  for (int64_t segment = 0; segment < tile->segments; segment++) {
    int64_t k = segment * tile->segment_stride, end = k + tile->depth;
#if HAS_FMA_LANE
    for (; k <= end - LANES; k += LANES, b += LANES * width) {
      for (int i = 0; i < 2; i++) PREFETCH(prefetch += LANES * prefetch_step);
      PER_ISA(widened_lanes)(a, k, product, b, rows, vectors, sums);
    }
#endif
    for (; k <= end - step; k += step, b += step * width) {
      OPAQUE(prefetch);
      if (VECTORS * LANES > 16) PREFETCH(prefetch + prefetch_step);
      PREFETCH(prefetch += 2 * prefetch_step);
      PER_ISA(half_step)(product, a, k, (size_t)step, b, rows, vectors, sums);
    }
    if (step == 1 || k == end) continue;
    PER_ISA(half_step)(product, a, k, 1, b, rows, vectors, sums);
    b += step * width;
  }
  tile->prefetch = prefetch;
  float *c = tile->c;
  UNROLL for (int i = 0; i < rows * vectors; i++)
      vf_store(c + i * LANES, sums[i / vectors][i % vectors]);
}

#define TILE(product, rows, vectors) PER_ISA(half_##product##_##rows##x##vectors)
#define HAS_TILE(product, rows, vectors) \
  ((vectors) <= VECTORS &&               \
   (rows) <= TILE_ROWS(vectors) + EXTRA_ROWS(WICK_PRODUCT_##product, vectors))
#define DEFINE_TILE(product, rows, vectors)                                                       \
  static void TILE(product, rows, vectors)(half_tile * tile) {                                    \
    if (HAS_TILE(product, rows, vectors)) TILE_SUMS(tile, WICK_PRODUCT_##product, rows, vectors); \
  }
#define LIST_TILE(product, rows, vectors)           \
  [WICK_PRODUCT_##product][(vectors)-1][(rows)-1] = \
      HAS_TILE(product, rows, vectors) ? TILE(product, rows, vectors) : NULL,
#define EACH_HEIGHT(X, p, v) \
  X(p, 1, v) X(p, 2, v) X(p, 3, v) X(p, 4, v) X(p, 5, v) X(p, 6, v) X(p, 7, v) X(p, 8, v)
#define EACH_SHAPE(X, p) \
  EACH_HEIGHT(X, p, 1) EACH_HEIGHT(X, p, 2) EACH_HEIGHT(X, p, 3) EACH_HEIGHT(X, p, 4)
#if WICK_ARM
#define EACH_WIDENED(X) EACH_SHAPE(X, WIDENED_F16) EACH_SHAPE(X, WIDENED_BF16) EACH_SHAPE(X, F32)
#else
#define EACH_WIDENED(X) EACH_SHAPE(X, WIDENED_F16) EACH_SHAPE(X, WIDENED_BF16)
#endif
#if WICK_ARM
#define EACH_NARROW(X) EACH_SHAPE(X, BF16_DOT) EACH_SHAPE(X, BF16_MATRIX) EACH_SHAPE(X, F16_LONG)
#define EXTRA_ROWS(product, vectors) \
  ((product) == WICK_PRODUCT_BF16_MATRIX && TILE_ROWS(vectors) % 2)
#elif HAS_BF16_DOT
#define EACH_NARROW(X) EACH_SHAPE(X, BF16_DOT)
#define EXTRA_ROWS(product, vectors) 0
#else
#define EACH_NARROW(X)
#define EXTRA_ROWS(product, vectors) 0
#endif

#define TILE_SUMS PER_ISA(half_tile_sums)
EACH_WIDENED(DEFINE_TILE)
#if WICK_ARM
#undef TILE_SUMS
#define TILE_SUMS narrow_tile_sums
WICK_TARGET_BEGIN(WICK_HALF_PRODUCTS_TARGET)
#include "kernels/gemm/arm/half_tiles.inc"
EACH_NARROW(DEFINE_TILE)
WICK_TARGET_END
#define DEFINE_FMA_TILE(product, rows, vectors) \
  static void TILE(product, rows, vectors)(half_tile * tile) { fma_tile_sums(tile, rows); }
#define LIST_FMA_TILE(product, rows, vectors) \
  [WICK_PRODUCT_##product][(vectors)-1][(rows)-1] = TILE(product, rows, vectors),
#define FMA_TILES EACH_HEIGHT(LIST_FMA_TILE, F16_FMA, 4)
WICK_TARGET_BEGIN(WICK_FP16_TARGET)
#include "kernels/gemm/arm/half_fma.inc"
EACH_HEIGHT(DEFINE_FMA_TILE, F16_FMA, 4)
WICK_TARGET_END
#else
#define FMA_TILES
EACH_NARROW(DEFINE_TILE)
#endif

static const half_kernel_tiles PER_ISA(half_kernel_tiles) = {
    {EACH_WIDENED(LIST_TILE) EACH_NARROW(LIST_TILE) FMA_TILES},
    {TILE_ROWS(1), TILE_ROWS(2), TILE_ROWS(3), TILE_ROWS(4)}};

#undef TILE
#undef HAS_TILE
#undef DEFINE_TILE
#undef LIST_TILE
#undef EACH_HEIGHT
#undef EACH_SHAPE
#undef EACH_WIDENED
#undef EACH_NARROW
#undef EXTRA_ROWS
#undef TILE_SUMS
#undef DEFINE_FMA_TILE
#undef LIST_FMA_TILE
#undef FMA_TILES
#undef VECTORS
#undef TILE_ROWS
#endif
