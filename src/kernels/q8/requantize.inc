typedef struct PER_ISA(requantize_constants) {
  vf x_zero, addend_zero, min, max, own_factor, addend_factor, sum_min, sum_max;
  int32_t own_multiple, addend_multiple;
  int x_flip, y_flip, y_zero, sum_shift;
} PER_ISA(requantize_constants);
#define CONSTANTS PER_ISA(requantize_constants)

// A vector is left for its store to round, if that is to an integer.
WICK_INLINE vf PER_ISA(requantize_vector)(const CONSTANTS *k, wick_dtype from, wick_dtype to,
                                          requantize_form form, const void *x, const void *addend,
                                          vf scale, vf bias) {
  vf v = vf_load_as(from, x, k->x_flip);
  if (item_size(from) < 4) v = vf_sub(v, k->x_zero);
  if (form == ROUNDED_PRODUCT)
    v = vf_mul(v, vf_sub(vf_load_as(to, addend, k->y_flip), k->addend_zero));
  if (form == UNROUNDED || form == UNROUNDED_SUM) {
    v = vf_add(vf_mul(v, scale), bias);
    return vf_clamp(form == UNROUNDED ? v : vf_add(v, vf_load(addend)), k->min, k->max);
  }
  bool adds = form == ROUNDED_SUM || form == FIXED_POINT_SUM;
  vf other = adds ? vf_sub(vf_load_as(to, addend, k->y_flip), k->addend_zero) : v;
#if LANES == 1
  int32_t q = wick_round_affine(v, scale, bias, k->min, k->max);
  if (form == ROUNDED_SUM)
    q = wick_round_sum(q, k->own_factor, (int32_t)other, k->addend_factor, k->sum_min, k->sum_max);
  if (form == FIXED_POINT_SUM)
    q = wick_round_fixed_sum(q, k->own_multiple, (int32_t)other, k->addend_multiple, k->sum_shift,
                             (int32_t)k->sum_min, (int32_t)k->sum_max);
  return (float)q;
#else
  v = vf_min(vf_max(vf_add(vf_mul(v, scale), bias), k->min), k->max);
  if (adds) {
    v = form == ROUNDED_SUM
            ? vf_add(vf_mul(vf_round(v), k->own_factor), vf_mul(other, k->addend_factor))
            : vf_fixed_sum(v, k->own_multiple, other, k->addend_multiple, k->sum_shift);
    v = vf_min(vf_max(v, k->sum_min), k->sum_max);
  }
  return to == WICK_FLOAT32 ? vf_round(v) : v;
#endif
}

// Down a strip of one or two vectors, whose scales and biases stay in registers.
WICK_INLINE void PER_ISA(requantize_strip)(const wick_requantize *job, const CONSTANTS *k,
                                           wick_dtype from, wick_dtype to, requantize_form form,
                                           int64_t column, int vectors) {
  int64_t x_size = item_size(from), y_size = item_size(to), x_step = job->x.stride * x_size,
          y_step = job->y.stride * y_size, addend_step = job->addend.stride * y_size;
  const char *x = (const char *)job->x.data + column * x_size;
  char *y = (char *)job->y.data + column * y_size;
  const char *addend = form >= UNROUNDED_SUM ? (const char *)job->addend.data + column * y_size : y;
  vf scales[2], biases[2], v[2];
  UNROLL for (int i = 0; i < vectors; i++) {
    scales[i] = job->scales ? vf_load(job->scales + column + i * LANES) : vf_set(job->params.scale);
    biases[i] = job->scales ? vf_load(job->biases + column + i * LANES) : vf_set(job->params.bias);
  }
  for (int64_t row = 0, rows = job->rows; row < rows; row++) {
    UNROLL for (int i = 0; i < vectors; i++) {
      v[i] = PER_ISA(requantize_vector)(
          k, from, to, form, x + row * x_step + i * LANES * x_size,
          form >= UNROUNDED_SUM ? addend + row * addend_step + i * LANES * y_size : NULL, scales[i],
          biases[i]);
    }
    if (vectors == 2) vf_store_pair_as(to, y + row * y_step, v[0], v[1], k->y_zero, k->y_flip);
    if (vectors == 1) vf_store_as(to, y + row * y_step, v[0], k->y_zero, k->y_flip);
  }
}

#if LANES == 16
#include "kernels/q8/requantize_avx512.inc"
#endif

// For whole vectors.
WICK_INLINE void PER_ISA(requantize_as)(const wick_requantize *job, wick_dtype from, wick_dtype to,
                                        requantize_form form) {
  CONSTANTS k = {.x_zero = vf_set((float)(job->params.x_zero + sign_flip(&job->x))),
                 .addend_zero = vf_set((float)(job->params.addend_zero + sign_flip(&job->y))),
                 .min = vf_set(job->params.min),
                 .max = vf_set(job->params.max),
                 .own_factor = vf_set(job->params.own_factor),
                 .addend_factor = vf_set(job->params.addend_factor),
                 .sum_min = vf_set(job->params.sum_min),
                 .sum_max = vf_set(job->params.sum_max),
                 .x_flip = sign_flip(&job->x),
                 .y_flip = sign_flip(&job->y),
                 .y_zero = job->params.y_zero + sign_flip(&job->y)};
  if (form == FIXED_POINT_SUM) {
    k.sum_shift = job->params.sum_shift;
    k.own_multiple = (int32_t)(job->params.own_factor * wick_power_of_two(k.sum_shift));
    k.addend_multiple = (int32_t)(job->params.addend_factor * wick_power_of_two(k.sum_shift));
  }
  int64_t column = 0;
#if LANES == 16
  if (from == WICK_INT32 && to == WICK_UINT8 && job->columns >= 4 * LANES && job->scales &&
      k.y_flip == 0) {
    column = job->columns - job->columns % (4 * LANES);
    requantize_lines(job, &k, form, column);
  }
#endif
  for (; LANES > 1 && column + 2 * LANES <= job->columns; column += 2 * LANES)
    PER_ISA(requantize_strip)(job, &k, from, to, form, column, 2);
  for (; column < job->columns; column += LANES)
    PER_ISA(requantize_strip)(job, &k, from, to, form, column, 1);
}

WICK_INLINE void PER_ISA(requantize_to_q8)(const wick_requantize *job, wick_dtype from,
                                           wick_dtype to) {
  if (!job->addend.data) {
    PER_ISA(requantize_as)(job, from, to, ROUNDED);
  } else if (job->params.sum_shift) {
    PER_ISA(requantize_as)(job, from, to, FIXED_POINT_SUM);
  } else {
    PER_ISA(requantize_as)(job, from, to, ROUNDED_SUM);
  }
}

WICK_INLINE void PER_ISA(requantize_from)(const wick_requantize *job, wick_dtype from) {
  bool adds = job->addend.data;
  if (item_size(from) < 4 && job->multiplies) {
    PER_ISA(requantize_as)(job, from, from, ROUNDED_PRODUCT);
  } else if (job->y.dtype == WICK_INT16) {
    PER_ISA(requantize_to_q8)(job, from, WICK_INT16);
  } else if (job->y.dtype != WICK_FLOAT32) {
    PER_ISA(requantize_to_q8)(job, from, WICK_UINT8);
  } else if (job->rounds) {
    PER_ISA(requantize_as)(job, from, WICK_FLOAT32, ROUNDED);
  } else {
    if (adds) PER_ISA(requantize_as)(job, from, WICK_FLOAT32, UNROUNDED_SUM);
    if (!adds) PER_ISA(requantize_as)(job, from, WICK_FLOAT32, UNROUNDED);
  }
}

static void PER_ISA(requantize_vectors)(const wick_requantize *job) {
  switch (job->x.dtype) {
    case WICK_INT32: PER_ISA(requantize_from)(job, WICK_INT32); break;
    case WICK_FLOAT32: PER_ISA(requantize_from)(job, WICK_FLOAT32); break;
    case WICK_INT16: PER_ISA(requantize_from)(job, WICK_INT16); break;
    default: PER_ISA(requantize_from)(job, WICK_UINT8); break;
  }
}

// Rows shorter than a vector go through buffers of whole ones.
static void PER_ISA(requantize_narrow)(const wick_requantize *job) {
  enum { ROWS = 16 };
  float room[2][ROWS * LANES] = {{0}};
  int64_t columns = job->columns;
  wick_requantize part = *job;
  part.columns = part.x.stride = part.y.stride = part.addend.stride = LANES;
  part.x.data = room[0];
  part.y.data = room[1];
  if (job->addend.data) part.addend.data = room[1];
  for (int64_t row = 0; row < job->rows; row += ROWS) {
    wick_typed_matrix x = matrix_at(job->x, row, 0);
    wick_typed_matrix y = matrix_at(job->y, row, 0);
    wick_typed_matrix addend = matrix_at(job->addend, row, 0);
    part.rows = wick_min(job->rows - row, ROWS);
    copy_matrix(&part.x, &x, part.rows, columns);
    if (addend.data) copy_matrix(&part.addend, &addend, part.rows, columns);
    PER_ISA(requantize_vectors)(&part);
    copy_matrix(&y, &part.y, part.rows, columns);
  }
}

// The last vector of each row overlaps the one before it. It is computed first and stored last,
// since y may be x or the addend.
static void PER_ISA(requantize_overlapped)(const wick_requantize *job) {
  enum { ROWS = 32 };
  float room[ROWS * LANES];
  int64_t column = job->columns - LANES, size = item_size(job->y.dtype);
  wick_requantize whole = *job, last = *job;
  whole.columns -= job->columns % LANES;
  last.columns = last.y.stride = LANES;
  last.y.data = room;
  if (job->scales) last.scales += column, last.biases += column;
  for (int64_t row = 0; row < job->rows; row += ROWS) {
    whole.rows = last.rows = wick_min(job->rows - row, ROWS);
    whole.x = matrix_at(job->x, row, 0), last.x = matrix_at(job->x, row, column);
    whole.addend = matrix_at(job->addend, row, 0),
    last.addend = matrix_at(job->addend, row, column);
    whole.y = matrix_at(job->y, row, 0);
    PER_ISA(requantize_vectors)(&last);
    PER_ISA(requantize_vectors)(&whole);
    for (int64_t i = 0; i < last.rows; i++) {
      void *to = (char *)whole.y.data + (i * whole.y.stride + column) * size;
      if (size == 1) memcpy(to, (char *)room + i * LANES, LANES);
      if (size == 2) memcpy(to, (int16_t *)room + i * LANES, LANES * sizeof(int16_t));
      if (size == 4) memcpy(to, room + i * LANES, LANES * sizeof(float));
    }
  }
}

static void PER_ISA(requantize_rows)(const wick_requantize *job) {
  if (job->columns % LANES == 0) {
    PER_ISA(requantize_vectors)(job);
  } else if (job->columns > LANES) {
    PER_ISA(requantize_overlapped)(job);
  } else {
    PER_ISA(requantize_narrow)(job);
  }
}

#undef CONSTANTS
