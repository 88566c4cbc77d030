#define VECTORS (LANES == 1 || REGISTERS == 32 ? 4 : 2)
#define HAS_PAIRS (LANES == 16)
#define TALLEST (LANES == 1 ? 3 : 6)

WICK_INLINE void PER_ISA(fetch_row)(const wick_key_rows *rows, int64_t row, int64_t length) {
  enum { LINE = 16 };
  if (LANES == 1) return;
  uintptr_t start = (uintptr_t)rows->data + (uintptr_t)(row * rows->stride) * sizeof(float);
  for (int64_t i = 0; i < length; i += LINE) PREFETCH(start + (uintptr_t)i * sizeof(float));
}

WICK_INLINE vf PER_ISA(add_product)(bool has_pairs, vf a, vf b, vf sum) {
#if HAS_PAIRS
  if (has_pairs) return vf_dot_bf16(a, b, sum);
#endif
  (void)has_pairs;
  return vf_fma(a, b, sum);
}

WICK_INLINE void PER_ISA(strided_tile)(const strided_product *p, int64_t row, int rows, int vectors,
                                       bool has_pairs) {
  const float *a = p->a + row * p->a_row_stride, *b = p->b;
  float *c = p->c + row * p->c_stride;
  int64_t row_stride = p->a_row_stride, step = p->a_step, b_stride = p->b_stride,
          c_stride = p->c_stride;
  for (int r = 0; !has_pairs && p->fetches && r < rows; r++) {
    PER_ISA(fetch_row)(&p->fetches->k, row + r + 2 * TALLEST, p->depth);
    PER_ISA(fetch_row)(&p->fetches->v, row + r, p->value_length);
  }
  vf sums[6][4];
  UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = vf_set(0);
  if (p->decay) {
    UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] =
        vf_mul(vf_load(c + i / vectors * c_stride + i % vectors * LANES),
               vf_load(p->decay + i % vectors * LANES));
  }
  for (int64_t k = p->depth; k > 0; k--, a += step, b += b_stride) {
    vf columns[4];
    UNROLL for (int v = 0; v < vectors; v++) columns[v] = vf_load(b + v * LANES);
    vf next = vf_set(a[0]);  // a turn ahead, for cores that run in order
    UNROLL for (int r = 0; r < rows; r++) {
      vf x = next;
      if (r + 1 < rows) next = vf_set(a[(r + 1) * row_stride]);
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] =
          PER_ISA(add_product)(has_pairs, x, columns[v], sums[r][v]);
    }
  }
  vf factor = vf_set(p->factor);
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vectors; v++)
        vf_store(c + r * c_stride + v * LANES, vf_mul(sums[r][v], factor));
  }
}

// The last rows are cut so that no tile has just one or two, which would wait for its own sums.
WICK_INLINE void PER_ISA(strided_rows)(const strided_product *p, int64_t rows, int vectors,
                                       bool has_pairs) {
  int64_t row = 0;
  int64_t rest = rows % TALLEST,
          kept = (rest == 1 || rest == 2 || rest == 5) && LANES > 1 ? TALLEST : 0;
  for (; rows - row >= TALLEST + kept; row += TALLEST)
    PER_ISA(strided_tile)(p, row, TALLEST, vectors, has_pairs);
  for (; LANES > 1 && rows - row >= 4; row += 4)
    PER_ISA(strided_tile)(p, row, 4, vectors, has_pairs);
  for (; LANES > 1 && rows - row >= 3; row += 3)
    PER_ISA(strided_tile)(p, row, 3, vectors, has_pairs);
  for (; row < rows; row++) PER_ISA(strided_tile)(p, row, 1, vectors, has_pairs);
}

// `columns` is a whole number of vectors.
WICK_INLINE void PER_ISA(strided_columns)(strided_product *p, int64_t rows, int64_t columns,
                                          bool has_pairs) {
  for (;; columns -= VECTORS * LANES, p->b += VECTORS * LANES, p->c += VECTORS * LANES) {
    int64_t vectors = wick_min(columns / LANES, VECTORS);
    if (vectors == 1) PER_ISA(strided_rows)(p, rows, 1, has_pairs);
    if (vectors == 2) PER_ISA(strided_rows)(p, rows, 2, has_pairs);
    if (vectors == 3 && VECTORS > 2) PER_ISA(strided_rows)(p, rows, 3, has_pairs);
    if (vectors == 4 && VECTORS > 2) PER_ISA(strided_rows)(p, rows, 4, has_pairs);
    if (columns <= VECTORS * LANES) return;
    if (p->decay) p->decay += p->decay_step * VECTORS * LANES;
  }
}

static void PER_ISA(strided_multiply)(strided_product *p, int64_t rows, int64_t columns,
                                      bool has_pairs) {
  if (HAS_PAIRS && has_pairs) {
    PER_ISA(strided_columns)(p, rows, columns, true);
  } else {
    PER_ISA(strided_columns)(p, rows, columns, false);
  }
}

WICK_INLINE vf PER_ISA(adjusted)(wick_score_operation operation, vf score, vf x, vf fill) {
  switch (operation) {
    case WICK_SCORE_ADD: return vf_add(score, x);
    case WICK_SCORE_SUB: return vf_sub(score, x);
    case WICK_SCORE_MUL: return vf_mul(score, x);
    case WICK_SCORE_DIV: return vf_div(score, x);
    case WICK_SCORE_MAX: return vf_max_or_nan(score, x);
    case WICK_SCORE_FILL_IF: return vf_if_less(vf_set(0), x, fill, score);
    case WICK_SCORE_FILL_UNLESS: return vf_if_less(vf_set(0), x, score, fill);
    default: return vf_tanh(score);
  }
}

WICK_INLINE void PER_ISA(adjust_by)(wick_score_operation operation, float *scores, int64_t stride,
                                    int64_t rows, int64_t columns, wick_score_term term) {
  vf fill = vf_set(term.fill);
  int64_t whole = term.step ? columns - columns % LANES : 0;
  for (int64_t row = 0; row < rows; row++) {
    const float *x = term.data + row * term.stride;
    float *s = scores + row * stride;
    for (int64_t i = 0; i < whole; i += LANES)
      vf_store(s + i, PER_ISA(adjusted)(operation, vf_load(s + i), vf_load(x + i), fill));
    if (whole == columns) continue;
    vf rest = term.step ? vf_load_part(x + whole, columns - whole) : vf_set(*x);
    for (int64_t i = whole; i < columns; i += LANES)
      vf_store(s + i, PER_ISA(adjusted)(operation, vf_load(s + i), rest, fill));
  }
}

static void PER_ISA(adjust_scores)(float *scores, int64_t stride, int64_t rows, int64_t columns,
                                   const wick_score_term *term) {
#define CASE(operation) \
  case operation: PER_ISA(adjust_by)(operation, scores, stride, rows, columns, *term); break;
  switch (term->operation) {
    CASE(WICK_SCORE_ADD)
    CASE(WICK_SCORE_SUB)
    CASE(WICK_SCORE_MUL)
    CASE(WICK_SCORE_DIV)
    CASE(WICK_SCORE_MAX)
    CASE(WICK_SCORE_FILL_IF)
    CASE(WICK_SCORE_FILL_UNLESS)
    CASE(WICK_SCORE_TANH)
  }
#undef CASE
}

WICK_INLINE vf PER_ISA(softmax_power)(vf score, vf shift) {
  return vf_mul(vf_sub(score, shift), vf_set(1.44269504f));
}

WICK_INLINE vf PER_ISA(softmax_weight)(vf score, vf shift) {
  return vf_exp2(PER_ISA(softmax_power)(score, shift));
}

// While every key so far is masked the shift is 0, so that they weigh 0 and not NaN.
WICK_INLINE vf PER_ISA(softmax_shift)(vf largest) {
  return vf_if_less(vf_set(-INFINITY), largest, largest, vf_set(0));
}

// The largest of `count` vectors of scores and `largest`.
WICK_INLINE vf PER_ISA(largest_score)(const float *scores, int64_t count, int64_t stride,
                                      vf largest) {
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
  enum { AT_ONCE = 4 };
  vf total = vf_set(0);
  int64_t i = 0;
  for (; LANES > 1 && count >= AT_ONCE; count -= AT_ONCE, i += AT_ONCE * stride) {
    vf x[AT_ONCE];
    UNROLL for (int j = 0; j < AT_ONCE; j++) x[j] =
        PER_ISA(softmax_power)(vf_load(scores + i + j * stride), shift);
    vf_exp2_each(x, AT_ONCE);
    UNROLL for (int j = 0; j < AT_ONCE; j++) vf_store(scores + i + j * stride, x[j]);
    total = vf_add(total, vf_add(vf_add(x[0], x[1]), vf_add(x[2], x[3])));
  }
  for (; count > 0; count--, i += stride) {
    vf weight = PER_ISA(softmax_weight)(vf_load(scores + i), shift);
    vf_store(scores + i, weight);
    total = vf_add(total, weight);
  }
  return total;
}

#if HAS_PAIRS
#include "kernels/attention/attend_pairs_avx512.inc"
#endif

// With the queries along the lanes, keys and values need no packing and the softmax no sums across
// lanes.
static void PER_ISA(score_many)(wick_attention_tile *tile, const wick_attention_block *block) {
  strided_product product = {.a = block->k.data,
                             .a_row_stride = block->k.stride,
                             .a_step = block->k.step,
                             .b = tile->q,
                             .b_stride = tile->stride,
                             .c = tile->scores,
                             .c_stride = tile->stride,
                             .depth = wick_ceil_div(tile->depth, 1 + tile->pairs_keys),
                             .factor = tile->scale,
                             .fetches = block->is_packed ? NULL : block,
                             .value_length = tile->width};
  PER_ISA(strided_multiply)(&product, block->keys, tile->stride, tile->pairs_keys);
}

static void PER_ISA(accumulate_many)(wick_attention_tile *tile, const wick_attention_block *block) {
  int64_t stride = tile->stride, keys = block->keys;
  float decays[WICK_TILE_QUERIES];
  for (int64_t i = 0; i < stride; i += LANES) {
    vf before = block->is_first ? vf_set(-INFINITY) : vf_load(tile->largest + i);
    vf largest = PER_ISA(largest_score)(tile->scores + i, keys, stride, before);
    vf shift = PER_ISA(softmax_shift)(largest), decay = PER_ISA(softmax_weight)(before, shift);
    vf total =
#if HAS_PAIRS
        tile->pairs_values ? PER_ISA(weigh_pairs)(tile->scores + i, keys, stride, shift) :
#endif
                           PER_ISA(weigh_scores)(tile->scores + i, keys, stride, shift);
    vf_store(tile->largest + i, largest);
    vf_store(tile->totals + i,
             block->is_first ? total : vf_fma(vf_load(tile->totals + i), decay, total));
    vf_store(decays + i, decay);
  }
  strided_product product = {.a = block->v.data,
                             .a_row_stride = block->v.step,
                             .a_step = block->v.stride,
                             .b = tile->scores,
                             .b_stride = stride,
                             .c = tile->sums,
                             .c_stride = stride,
                             .depth = wick_ceil_div(keys, 1 + tile->pairs_values),
                             .factor = 1,
                             .decay = block->is_first ? NULL : decays,
                             .decay_step = 1};
  PER_ISA(strided_multiply)(&product, tile->width, stride, tile->pairs_values);
}

// Memory is the limit here, so this loop also fetches the values, and the keys that come later.
WICK_INLINE void PER_ISA(score_rows)(const wick_attention_tile *tile,
                                     const wick_attention_block *block, int64_t first, int queries,
                                     wick_dtype dtype) {
  enum { KEYS_AHEAD = 24 };
  int64_t depth = tile->depth, width = tile->width, share = dtype == WICK_FLOAT32 ? 1 : 2;
  bool fetches = first == 0 && !block->is_packed;
  const float *q = tile->q + first * depth;
  float *scores = tile->scores + first * WICK_BLOCK_KEYS;
  for (int64_t key = 0; key < block->keys; key++) {
    const float *k = block->k.data + key * block->k.stride;
    if (fetches) PER_ISA(fetch_row)(&block->k, key + KEYS_AHEAD, depth / share);
    if (fetches) PER_ISA(fetch_row)(&block->v, key, width / share);
    vf sums[4] = {vf_set(0), vf_set(0), vf_set(0), vf_set(0)};
    for (int64_t i = 0; i < depth; i += LANES) {
      vf part = vf_load_as(dtype, (const char *)k + i * 4 / share, 0);
      UNROLL for (int r = 0; r < queries; r++) sums[r] =
          vf_fma(vf_load(q + r * depth + i), part, sums[r]);
    }
    UNROLL for (int r = 0; r < queries; r++) scores[r * WICK_BLOCK_KEYS + key] =
        vf_sum(sums[r]) * tile->scale;
  }
}

WICK_INLINE void PER_ISA(score_few_of)(wick_dtype dtype, const wick_attention_tile *tile,
                                       const wick_attention_block *block) {
  int64_t r = 0;
  for (; tile->queries - r >= 4; r += 4) PER_ISA(score_rows)(tile, block, r, 4, dtype);
  if (tile->queries - r == 3) PER_ISA(score_rows)(tile, block, r, 3, dtype);
  if (tile->queries - r == 2) PER_ISA(score_rows)(tile, block, r, 2, dtype);
  if (tile->queries - r == 1) PER_ISA(score_rows)(tile, block, r, 1, dtype);
}

static void PER_ISA(score_few)(wick_attention_tile *tile, const wick_attention_block *block) {
  if (LANES > 1 && block->key_dtype == WICK_FLOAT16) {
    PER_ISA(score_few_of)(WICK_FLOAT16, tile, block);
  } else if (LANES > 1 && block->key_dtype == WICK_BFLOAT16) {
    PER_ISA(score_few_of)(WICK_BFLOAT16, tile, block);
  } else {
    PER_ISA(score_few_of)(WICK_FLOAT32, tile, block);
  }
}

static void PER_ISA(accumulate_few)(wick_attention_tile *tile, const wick_attention_block *block) {
  int64_t vectors = wick_ceil_div(block->keys, LANES), last = (vectors - 1) * LANES;
  float decay[LANES], ones[VECTORS * LANES];
  for (int i = 0; i < VECTORS * LANES; i++) ones[i] = 1;
  for (int64_t r = 0; r < tile->queries; r++) {
    float *scores = tile->scores + r * WICK_BLOCK_KEYS, *sums = tile->sums + r * tile->width;
    vf_store(scores + last,
             vf_first(block->keys - last, vf_load(scores + last), vf_set(-INFINITY)));
    vf before = vf_set(block->is_first ? -INFINITY : tile->largest[r]);
    tile->largest[r] = vf_largest(PER_ISA(largest_score)(scores, vectors, LANES, before));
    vf shift = PER_ISA(softmax_shift)(vf_set(tile->largest[r]));
    tile->totals[r] = block->is_first ? 0 : tile->totals[r];
    if (!block->is_first) {
      vf_store(decay, PER_ISA(softmax_weight)(before, shift));
      tile->totals[r] *= decay[0];
      for (int64_t i = 0; i < tile->width; i += LANES)
        vf_store(sums + i, vf_mul(vf_load(sums + i), vf_load(decay)));
    }
    tile->totals[r] += vf_sum(PER_ISA(weigh_scores)(scores, vectors, LANES, shift));
  }
  strided_product product = {.a = tile->scores,
                             .a_row_stride = WICK_BLOCK_KEYS,
                             .a_step = 1,
                             .b = block->v.data,
                             .b_stride = block->v.stride,
                             .c = tile->sums,
                             .c_stride = tile->width,
                             .depth = block->keys,
                             .factor = 1,
                             .decay = block->is_first ? NULL : ones};
  PER_ISA(strided_multiply)(&product, tile->queries, tile->width, false);
}

// The last query stands in for those that its vector lacks.
static void PER_ISA(gather_rows)(const wick_attention_tile *tile, const float *const *rows,
                                 int64_t length, float *matrix) {
  int64_t stride = tile->stride;
  for (int64_t first = 0; first < stride; first += LANES) {
    const float *from[LANES];
    for (int i = 0; i < LANES; i++) from[i] = rows[wick_min(first + i, tile->queries - 1)];
    for (int64_t at = 0; at < length; at += LANES) {
      int64_t count = wick_min(length - at, LANES);
      vf square[LANES];
      if (count == LANES) {
        UNROLL for (int i = 0; i < LANES; i++) square[i] = vf_load(from[i] + at);
      } else {
        UNROLL for (int i = 0; i < LANES; i++) square[i] = vf_load_part(from[i] + at, count);
      }
      vf_transpose(square);
      float *to = matrix + at * stride + first;
      UNROLL for (int i = 0; i < LANES; i++) {
        if (i < count) vf_store(to + i * stride, square[i]);
      }
    }
  }
}

static void PER_ISA(scatter_rows)(const wick_attention_tile *tile, const float *matrix,
                                  const float *factors, int64_t length, float *const *rows) {
  int64_t stride = tile->stride, queries = tile->queries;
  for (int64_t first = 0; first < queries; first += LANES) {
    vf factor = vf_load(factors + first);
    for (int64_t at = 0; at < length; at += LANES) {
      int64_t count = wick_min(length - at, LANES);
      const float *from = matrix + at * stride + first;
      vf square[LANES];
      UNROLL for (int i = 0; i < LANES; i++) square[i] =
          i < count ? vf_mul(vf_load(from + i * stride), factor) : vf_set(0);
      vf_transpose(square);
      UNROLL for (int i = 0; i < LANES; i++) {
        if (first + i >= queries) continue;
        if (count == LANES) {
          vf_store(rows[first + i] + at, square[i]);
        } else {
          vf_store_part(rows[first + i] + at, square[i], count);
        }
      }
    }
  }
}

// Plain loops, which the compiler vectorises for each instruction set.
static void PER_ISA(widen_row)(wick_dtype dtype, const void *restrict x, int64_t count, float zero,
                               float scale, float *restrict y) {
  if (dtype == WICK_FLOAT32) {
    for (int64_t i = 0; i < count; i++) y[i] = ((const float *)x)[i] * scale;
  } else {
    for (int64_t i = 0; i < count; i++) y[i] = ((float)((const int8_t *)x)[i] - zero) * scale;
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

WICK_INLINE void PER_ISA(pack_rows_of)(wick_dtype dtype, wick_stored_rows rows, int64_t length,
                                       float *y) {
  bool is_half = dtype != WICK_FLOAT32;
  int64_t whole = rows.size - rows.size % LANES, item = is_half ? 2 : 4;
  for (int64_t row = 0; row < rows.count; row++, y += length) {
    const char *x = (const char *)rows.data + row * rows.stride * item;
    for (int64_t i = 0; i < whole; i += LANES) {
      KEEP_TURNS_APART(i);  // or it becomes a call of memcpy
      const void *from = x + i * item;
      vf_store(y + i, is_half ? vf_load_half(dtype, from) : vf_load(from));
    }
    if (LANES == 1 || whole == length) continue;
    const void *rest = x + whole * item;
    int64_t count = rows.size - whole;
    vf_store_part(y + whole,
                  is_half ? vf_load_half_part(dtype, rest, count) : vf_load_part(rest, count),
                  length - whole);
  }
}

static void PER_ISA(pack_rows)(const wick_stored_rows *rows, int64_t length, float *y) {
  if (rows->dtype == WICK_FLOAT32) PER_ISA(pack_rows_of)(WICK_FLOAT32, *rows, length, y);
  if (rows->dtype == WICK_FLOAT16) PER_ISA(pack_rows_of)(WICK_FLOAT16, *rows, length, y);
  if (rows->dtype == WICK_BFLOAT16) PER_ISA(pack_rows_of)(WICK_BFLOAT16, *rows, length, y);
}

static const wick_attention_kernel PER_ISA(attention_kernel) = {
    .score_few = PER_ISA(score_few),
    .score_many = PER_ISA(score_many),
    .accumulate_few = PER_ISA(accumulate_few),
    .accumulate_many = PER_ISA(accumulate_many),
    .adjust = PER_ISA(adjust_scores),
    .gather_rows = PER_ISA(gather_rows),
    .scatter_rows = PER_ISA(scatter_rows),
    .pack_rows = PER_ISA(pack_rows),
#if HAS_PAIRS
    .pair_columns = PER_ISA(pair_columns),
    .pair_rows = PER_ISA(pair_rows),
#endif
    .widen = PER_ISA(widen_row),
    .find_visible = PER_ISA(find_visible),
    .lanes = LANES,
    .tile_queries = LANES == 1 ? 16 : VECTORS * LANES};

#undef VECTORS
#undef HAS_PAIRS
#undef TALLEST
