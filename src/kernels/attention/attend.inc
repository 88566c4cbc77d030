#define VECTORS (LANES == 1 || REGISTERS == 32 ? 4 : 2)
#define TALLEST (LANES == 1 ? 3 : 6)

WICK_INLINE void PER_ISA(strided_tile)(const strided_product *p, int64_t row, int rows,
                                       int vectors) {
  const float *a = p->a + row * p->a_row_stride, *b = p->b;
  float *c = p->c + row * p->c_stride;
  int64_t row_stride = p->a_row_stride, step = p->a_step, b_stride = p->b_stride,
          c_stride = p->c_stride;
  vf sums[6][4];
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] =
        p->adds ? vf_load(c + r * c_stride + v * LANES) : vf_set(0);
  }
  for (int64_t k = p->depth; k > 0; k--, a += step, b += b_stride) {
    vf columns[4];
    UNROLL for (int v = 0; v < vectors; v++) columns[v] = vf_load(b + v * LANES);
    UNROLL for (int r = 0; r < rows; r++) {
      vf x = vf_set(a[r * row_stride]);
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vf_fma(x, columns[v], sums[r][v]);
    }
  }
  vf factor = vf_set(p->factor);
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vectors; v++)
        vf_store(c + r * c_stride + v * LANES, vf_mul(sums[r][v], factor));
  }
}

WICK_INLINE void PER_ISA(strided_rows)(const strided_product *p, int64_t rows, int vectors) {
  int64_t row = 0;
  for (; rows - row >= TALLEST; row += TALLEST) PER_ISA(strided_tile)(p, row, TALLEST, vectors);
  for (; LANES > 1 && rows - row >= 4; row += 4) PER_ISA(strided_tile)(p, row, 4, vectors);
  for (; LANES > 1 && rows - row >= 3; row += 3) PER_ISA(strided_tile)(p, row, 3, vectors);
  for (; row < rows; row++) PER_ISA(strided_tile)(p, row, 1, vectors);
}

// `columns` is a whole number of vectors.
static void PER_ISA(strided_multiply)(strided_product p, int64_t rows, int64_t columns) {
  for (; columns > 0; columns -= VECTORS * LANES, p.b += VECTORS * LANES, p.c += VECTORS * LANES) {
    int64_t vectors = wick_min(columns / LANES, VECTORS);
    if (vectors == 1) PER_ISA(strided_rows)(&p, rows, 1);
    if (vectors == 2) PER_ISA(strided_rows)(&p, rows, 2);
    if (vectors == 3 && VECTORS > 2) PER_ISA(strided_rows)(&p, rows, 3);
    if (vectors == 4 && VECTORS > 2) PER_ISA(strided_rows)(&p, rows, 4);
  }
}

WICK_INLINE vf PER_ISA(softmax_weight)(vf score, vf shift) {
  return vf_exp2(vf_mul(vf_sub(score, shift), vf_set(1.44269504f)));
}

// While every key so far is masked the shift is 0, so that they weigh 0 and not NaN.
WICK_INLINE vf PER_ISA(softmax_shift)(vf largest) {
  return vf_if_less(vf_set(-INFINITY), largest, largest, vf_set(0));
}

// Adds the mask to `count` vectors of scores, and gives the largest of them and `largest`.
WICK_INLINE vf PER_ISA(largest_score)(float *scores, const float *mask, int64_t count,
                                      int64_t stride, vf largest) {
  for (int64_t i = 0; mask && i < count * stride; i += stride)
    vf_store(scores + i, vf_add(vf_load(scores + i), vf_load(mask + i)));
  vf tops[4] = {largest, largest, largest, largest};  // several, so that each waits less often
  int64_t i = 0;
  for (; count - i >= 4; i += 4) {
    UNROLL for (int j = 0; j < 4; j++) tops[j] =
        vf_max(vf_load(scores + (i + j) * stride), tops[j]);
  }
  for (; i < count; i++) tops[0] = vf_max(vf_load(scores + i * stride), tops[0]);
  return vf_max(vf_max(tops[0], tops[1]), vf_max(tops[2], tops[3]));
}

// Turns scores into weights, and gives their total.
WICK_INLINE vf PER_ISA(weigh_scores)(float *scores, int64_t count, int64_t stride, vf shift) {
  vf total = vf_set(0);
  for (int64_t i = 0; i < count * stride; i += stride) {
    vf weight = PER_ISA(softmax_weight)(vf_load(scores + i), shift);
    vf_store(scores + i, weight);
    total = vf_add(total, weight);
  }
  return total;
}

WICK_INLINE void PER_ISA(decay_sums)(float *sums, int64_t count, int64_t stride, vf decay) {
  for (int64_t i = 0; i < count * stride; i += stride)
    vf_store(sums + i, vf_mul(vf_load(sums + i), decay));
}

// With the queries along the lanes, keys and values need no packing and the softmax no sums across
// lanes.
static void PER_ISA(attend_many)(wick_attention_tile *tile, const wick_attention_block *block) {
  int64_t stride = tile->stride, keys = block->keys;
  PER_ISA(strided_multiply)
  ((strided_product){.a = block->k.data,
                     .a_row_stride = block->k.stride,
                     .a_step = block->k.step,
                     .b = tile->q,
                     .b_stride = stride,
                     .c = tile->scores,
                     .c_stride = stride,
                     .depth = tile->depth,
                     .factor = tile->scale},
   keys, stride);
  for (int64_t i = 0; i < stride; i += LANES) {
    vf before = block->is_first ? vf_set(-INFINITY) : vf_load(tile->largest + i);
    vf largest = PER_ISA(largest_score)(tile->scores + i, block->mask ? block->mask + i : NULL,
                                        keys, stride, before);
    vf shift = PER_ISA(softmax_shift)(largest), decay = PER_ISA(softmax_weight)(before, shift);
    vf total = PER_ISA(weigh_scores)(tile->scores + i, keys, stride, shift);
    vf_store(tile->largest + i, largest);
    vf_store(tile->totals + i,
             block->is_first ? total : vf_fma(vf_load(tile->totals + i), decay, total));
    if (!block->is_first) PER_ISA(decay_sums)(tile->sums + i, tile->width, stride, decay);
  }
  PER_ISA(strided_multiply)
  ((strided_product){.a = block->v.data,
                     .a_row_stride = block->v.step,
                     .a_step = block->v.stride,
                     .b = tile->scores,
                     .b_stride = stride,
                     .c = tile->sums,
                     .c_stride = stride,
                     .depth = keys,
                     .factor = 1,
                     .adds = !block->is_first},
   tile->width, stride);
}

// Memory is the limit here, so this loop also fetches the values, and the keys that come later.
WICK_INLINE void PER_ISA(score_few)(const wick_attention_tile *tile,
                                    const wick_attention_block *block, int64_t first, int queries) {
  enum { KEYS_AHEAD = 8, LINE = 16 };
  int64_t depth = tile->depth, width = tile->width;
  const float *q = tile->q + first * depth;
  float *scores = tile->scores + first * WICK_BLOCK_KEYS;
  for (int64_t key = 0; key < block->keys; key++) {
    const float *k = block->k.data + key * block->k.stride,
                *v = block->v.data + key * block->v.stride;
    uintptr_t later = (uintptr_t)k + KEYS_AHEAD * (uintptr_t)block->k.stride * sizeof *k;
    for (int64_t i = 0; first == 0 && i < depth; i += LINE)
      PREFETCH(later + (uintptr_t)i * sizeof *k);
    for (int64_t i = 0; first == 0 && i < width; i += LINE) PREFETCH(v + i);
    vf sums[4] = {vf_set(0), vf_set(0), vf_set(0), vf_set(0)};
    for (int64_t i = 0; i < depth; i += LANES) {
      vf part = vf_load(k + i);
      UNROLL for (int r = 0; r < queries; r++) sums[r] =
          vf_fma(vf_load(q + r * depth + i), part, sums[r]);
    }
    UNROLL for (int r = 0; r < queries; r++) scores[r * WICK_BLOCK_KEYS + key] =
        vf_sum(sums[r]) * tile->scale;
  }
}

static void PER_ISA(attend_few)(wick_attention_tile *tile, const wick_attention_block *block) {
  int64_t r = 0, vectors = wick_ceil_div(block->keys, LANES);
  for (; tile->queries - r >= 4; r += 4) PER_ISA(score_few)(tile, block, r, 4);
  if (tile->queries - r == 3) PER_ISA(score_few)(tile, block, r, 3);
  if (tile->queries - r == 2) PER_ISA(score_few)(tile, block, r, 2);
  if (tile->queries - r == 1) PER_ISA(score_few)(tile, block, r, 1);
  for (r = 0; r < tile->queries; r++) {
    float *scores = tile->scores + r * WICK_BLOCK_KEYS, decay[LANES];
    for (int64_t i = 0; block->mask && i < block->keys; i++)
      scores[i] += block->mask[r * WICK_BLOCK_KEYS + i];
    for (int64_t i = block->keys; i < vectors * LANES; i++) scores[i] = -INFINITY;
    vf before = vf_set(block->is_first ? -INFINITY : tile->largest[r]);
    tile->largest[r] = vf_largest(PER_ISA(largest_score)(scores, NULL, vectors, LANES, before));
    vf shift = PER_ISA(softmax_shift)(vf_set(tile->largest[r]));
    vf_store(decay, PER_ISA(softmax_weight)(before, shift));
    float total = vf_sum(PER_ISA(weigh_scores)(scores, vectors, LANES, shift));
    tile->totals[r] = block->is_first ? total : tile->totals[r] * decay[0] + total;
    if (!block->is_first)
      PER_ISA(decay_sums)(tile->sums + r * tile->width, tile->width / LANES, LANES, vf_load(decay));
  }
  PER_ISA(strided_multiply)
  ((strided_product){.a = tile->scores,
                     .a_row_stride = WICK_BLOCK_KEYS,
                     .a_step = 1,
                     .b = block->v.data,
                     .b_stride = block->v.stride,
                     .c = tile->sums,
                     .c_stride = tile->width,
                     .depth = block->keys,
                     .factor = 1,
                     .adds = !block->is_first},
   tile->queries, tile->width);
}

// Plain loops, which the compiler vectorises for each instruction set.
static void PER_ISA(widen_row)(wick_dtype dtype, const void *restrict x, int64_t count, float zero,
                               float scale, float *restrict y) {
  const uint16_t *halves = x;
  if (dtype == WICK_FLOAT32) {
    for (int64_t i = 0; i < count; i++) y[i] = ((const float *)x)[i] * scale;
  } else if (dtype == WICK_INT8) {
    for (int64_t i = 0; i < count; i++) y[i] = ((float)((const int8_t *)x)[i] - zero) * scale;
  } else if (dtype == WICK_BFLOAT16) {
    for (int64_t i = 0; i < count; i++) y[i] = wick_bfloat16_decode(halves[i]) * scale;
  } else {
    for (int64_t i = 0; i < count; i++)
      y[i] = wick_minifloat_decode(WICK_MINI_F16, halves[i]) * scale;
  }
}

// A NaN is visible, and is not zero.
static bool PER_ISA(find_visible)(const float *mask, int64_t count, float bound, int64_t range[2]) {
  int32_t first = (int32_t)count, end = 0, zeros = 0;
  for (int32_t i = 0; i < (int32_t)count; i++) {
    int32_t hidden = -(int32_t)(mask[i] <= bound), as_first = i | (hidden & INT32_MAX),
            as_end = (i + 1) & ~hidden;
    first = as_first < first ? as_first : first;
    end = as_end > end ? as_end : end;
    zeros += mask[i] == 0;
  }
  range[0] = first;
  range[1] = end;
  return zeros == end - first;
}

static const wick_attention_kernel PER_ISA(attention_kernel) = {
    .attend_few = PER_ISA(attend_few),
    .attend_many = PER_ISA(attend_many),
    .widen = PER_ISA(widen_row),
    .find_visible = PER_ISA(find_visible),
    .lanes = LANES,
    .tile_queries = LANES == 1 ? 16 : VECTORS * LANES};

#undef VECTORS
#undef TALLEST
