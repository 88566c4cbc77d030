// A minimum is the maximum of the negated terms, which passes NaN on.
WICK_INLINE vf PER_ISA(fold_sign)(wick_fold_op op, vf x) {
  return op == WICK_FOLD_MIN ? vf_mul(x, vf_set(-1)) : x;
}

WICK_INLINE vf PER_ISA(fold_identity)(wick_fold_op op) {
  return vf_set(op == WICK_FOLD_SUM       ? 0
                : op == WICK_FOLD_PRODUCT ? 1
                : op == WICK_FOLD_PLACE   ? INFINITY
                                          : -INFINITY);
}

WICK_INLINE vf PER_ISA(fold_join)(wick_fold_op op, vf a, vf b) {
  switch (op) {
    case WICK_FOLD_SUM: return vf_add(a, b);
    case WICK_FOLD_PRODUCT: return vf_mul(a, b);
    case WICK_FOLD_PLACE: return vf_min(a, b);
    default: return vf_max_or_nan(a, b);
  }
}

WICK_INLINE vf PER_ISA(fold_term)(wick_fold_op op, vf x, vf target, vf place) {
  if (op != WICK_FOLD_PLACE) return PER_ISA(fold_sign)(op, x);
  vf none = vf_set(INFINITY);
  return vf_if_less(x, target, none, vf_if_less(target, x, none, place));
}

WICK_INLINE vf PER_ISA(fold_load)(bool is_whole, const float *x, int64_t width) {
  return is_whole ? vf_load(x) : vf_load_part(x, width);
}

// Joins `count` vectors lane by lane. Their places start at `place` and rise by `step`. Unless
// `ahead` is 0, what lies that many bytes past each is prefetched.
WICK_INLINE vf PER_ISA(fold_vectors)(wick_fold_op op, bool is_whole, int64_t width, const float *x,
                                     int64_t stride, int64_t count, vf target, vf place, float step,
                                     uintptr_t ahead) {
  vf total = PER_ISA(fold_identity)(op);
  int64_t i = 0;
  if (count >= 4) {
    vf totals[4] = {total, total, total, total};
    for (; count - i >= 4; i += 4) {
      UNROLL for (int j = 0; j < 4; j++) {
        if (ahead) PREFETCH((uintptr_t)(x + (i + j) * stride) + ahead);
        vf term = PER_ISA(fold_term)(op, PER_ISA(fold_load)(is_whole, x + (i + j) * stride, width),
                                     target, vf_add(place, vf_set((float)j * step)));
        totals[j] = PER_ISA(fold_join)(op, totals[j], term);
      }
      place = vf_add(place, vf_set(4 * step));
    }
    total = PER_ISA(fold_join)(op, PER_ISA(fold_join)(op, totals[0], totals[1]),
                               PER_ISA(fold_join)(op, totals[2], totals[3]));
  }
  for (; i < count; i++) {
    vf term = PER_ISA(fold_load)(is_whole, x + i * stride, width);
    total = PER_ISA(fold_join)(op, total, PER_ISA(fold_term)(op, term, target, place));
    place = vf_add(place, vf_set(step));
  }
  return total;
}

WICK_INLINE void PER_ISA(fold_store)(wick_fold_op op, bool accumulates, bool is_whole,
                                     int64_t width, float *y, vf total) {
  if (accumulates) {
    total = PER_ISA(fold_join)(op, PER_ISA(fold_sign)(op, PER_ISA(fold_load)(is_whole, y, width)),
                               total);
  }
  total = PER_ISA(fold_sign)(op, total);
  if (is_whole) vf_store(y, total);
  if (!is_whole) vf_store_part(y, total, width);
}

// Gives results `at` and on, of which there are `width`.
WICK_INLINE void PER_ISA(fold_across)(wick_fold_op op, const wick_fold *fold, bool is_whole,
                                      int64_t width, const float *x, int64_t at) {
  vf target =
      op == WICK_FOLD_PLACE ? PER_ISA(fold_load)(is_whole, fold->targets + at, width) : vf_set(0);
  // The hardware does not foresee a walk down columns. The next fold's rows mostly follow these.
  uintptr_t ahead =
      is_whole && LANES > 1 ? (uintptr_t)(fold->terms * fold->stride) * sizeof(float) | 1 : 0;
  vf total = PER_ISA(fold_vectors)(op, is_whole, width, x, fold->stride, fold->terms, target,
                                   vf_set((float)fold->first), 1, ahead);
  PER_ISA(fold_store)(op, fold->accumulates, is_whole, width, (float *)fold->y + at, total);
}

// Each result's terms are folded into a vector. One transposition then serves all those vectors.
WICK_INLINE void PER_ISA(fold_along)(wick_fold_op op, const wick_fold *fold, int64_t width,
                                     const float *x, int64_t at) {
  static const float lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  int64_t tail = fold->terms % LANES, whole = fold->terms - tail;
  vf identity = PER_ISA(fold_identity)(op), totals[LANES], tile[LANES];
  vf places = vf_add(vf_load(lanes), vf_set((float)fold->first));
  for (int64_t i = 0; i < width; i++) {
    const float *row = x + i * fold->stride;
    vf target = vf_set(op == WICK_FOLD_PLACE ? fold->targets[at + i] : 0);
    vf total = PER_ISA(fold_vectors)(op, true, LANES, row, LANES, whole / LANES, target, places,
                                     (float)LANES, 0);
    if (tail) {
      vf last = PER_ISA(fold_term)(op, vf_load_part(row + whole, tail), target,
                                   vf_add(places, vf_set((float)whole)));
      total = PER_ISA(fold_join)(op, total, vf_first(tail, last, identity));
    }
    totals[i] = total;
  }
  UNROLL for (int i = 0; i < LANES; i++) tile[i] = i < width ? totals[i] : identity;
  vf_transpose(tile);
  UNROLL for (int half = LANES / 2; half > 0; half /= 2) {
    UNROLL for (int i = 0; i < half; i++) tile[i] = PER_ISA(fold_join)(op, tile[i], tile[i + half]);
  }
  PER_ISA(fold_store)(op, fold->accumulates, false, width, (float *)fold->y + at, tile[0]);
}

WICK_INLINE void PER_ISA(fold_f32)(wick_fold_op op, const wick_fold *given) {
  const wick_fold fold = *given;  // which no store can then change
  for (int64_t batch = 0; batch < fold.batches; batch++) {
    const float *x = (const float *)fold.x + batch * fold.batch_stride;
    int64_t at = batch * fold.results, i = 0;
    if (fold.across) {
      for (; fold.results - i >= LANES; i += LANES)
        PER_ISA(fold_across)(op, &fold, true, LANES, x + i, at + i);
      if (i < fold.results) PER_ISA(fold_across)(op, &fold, false, fold.results - i, x + i, at + i);
    } else {
      for (; i < fold.results; i += LANES) {
        PER_ISA(fold_along)
        (op, &fold, wick_min(fold.results - i, LANES), x + i * fold.stride, at + i);
      }
    }
  }
}

#define FOLD_FLOATS(name, op) \
  static void PER_ISA(name)(const wick_fold *fold) { PER_ISA(fold_f32)(op, fold); }

FOLD_FLOATS(fold_sum_f32, WICK_FOLD_SUM)
FOLD_FLOATS(fold_product_f32, WICK_FOLD_PRODUCT)
FOLD_FLOATS(fold_max_f32, WICK_FOLD_MAX)
FOLD_FLOATS(fold_min_f32, WICK_FOLD_MIN)
FOLD_FLOATS(fold_place_f32, WICK_FOLD_PLACE)

// The compiler vectorises the other types. It may reorder integers by itself, but floats only as
// far as they are dealt out to `ways` totals here. `joined` is an expression of a and b. `turned`
// is one of x, which reverses its order if `turn` is -1, so that a maximum serves as a minimum.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOLD_PLAIN(name, type, ways, identity, joined, turned)                                   \
  WICK_INLINE type PER_ISA(name##_join)(type a, type b) { return joined; }                       \
  WICK_INLINE type PER_ISA(name##_turn)(type x, int turn) { return (void)turn, (type)(turned); } \
  WICK_INLINE type PER_ISA(name##_add)(type total, type x, int turn) {                           \
    return PER_ISA(name##_join)(total, PER_ISA(name##_turn)(x, turn));                           \
  }                                                                                              \
  WICK_INLINE type PER_ISA(name##_row)(type total, const type *x, int64_t count, int turn) {     \
    int64_t i = 0;                                                                               \
    if (ways > 1 && count >= 2 * ways) {                                                         \
      type totals[ways];                                                                         \
      for (int j = 0; j < ways; j++) totals[j] = identity;                                       \
      for (; count - i >= ways; i += ways) {                                                     \
        KEEP_LOOP for (int j = 0; j < ways; j++) totals[j] =                                     \
            PER_ISA(name##_add)(totals[j], x[i + j], turn);                                      \
      }                                                                                          \
      KEEP_LOOP for (int j = 0; j < ways; j++) total = PER_ISA(name##_join)(total, totals[j]);   \
    }                                                                                            \
    for (; i < count; i++) total = PER_ISA(name##_add)(total, x[i], turn);                       \
    return total;                                                                                \
  }                                                                                              \
  static WICK_NOINLINE void PER_ISA(name##_turned)(const wick_fold *given, int turn) {           \
    const wick_fold fold = *given;                                                               \
    for (int64_t batch = 0; batch < fold.batches; batch++) {                                     \
      const type *x = (const type *)fold.x + batch * fold.batch_stride;                          \
      type *restrict y = (type *)fold.y + batch * fold.results;                                  \
      for (int64_t i = 0; !fold.across && i < fold.results; i++) {                               \
        type total = fold.accumulates ? PER_ISA(name##_turn)(y[i], turn) : identity;             \
        total = PER_ISA(name##_row)(total, x + i * fold.stride, fold.terms, turn);               \
        y[i] = PER_ISA(name##_turn)(total, turn);                                                \
      }                                                                                          \
      if (!fold.across) continue;                                                                \
      if (!fold.accumulates) memcpy(y, x, (size_t)fold.results * sizeof *y);                     \
      for (int64_t t = !fold.accumulates; t < fold.terms; t++) {                                 \
        KEEP_TURNS_APART(t);                                                                     \
        for (int64_t i = 0; i < fold.results; i++) {                                             \
          type total = PER_ISA(name##_turn)(y[i], turn);                                         \
          total = PER_ISA(name##_add)(total, x[t * fold.stride + i], turn);                      \
          y[i] = PER_ISA(name##_turn)(total, turn);                                              \
        }                                                                                        \
      }                                                                                          \
    }                                                                                            \
  }                                                                                              \
  static void PER_ISA(name)(const wick_fold *fold) { PER_ISA(name##_turned)(fold, 0); }
// NOLINTEND(bugprone-macro-parentheses)

#define FOLD_EXTREMES(suffix, type, ways, lowest, joined, turned)   \
  FOLD_PLAIN(fold_max_##suffix, type, ways, lowest, joined, turned) \
  static void PER_ISA(fold_min_##suffix)(const wick_fold *fold) {   \
    PER_ISA(fold_max_##suffix##_turned)(fold, -1);                  \
  }

FOLD_PLAIN(fold_sum_f64, double, 16, 0, a + b, x)
FOLD_PLAIN(fold_sum_i64, uint64_t, 1, 0, a + b, x)
FOLD_EXTREMES(f64, double, 16, -INFINITY, ((a < b) | (b != b)) ? b : a, (x * (turn | 1)))
FOLD_EXTREMES(i64, int64_t, 1, INT64_MIN, a < b ? b : a, x ^ turn)
FOLD_EXTREMES(i32, int32_t, 1, INT32_MIN, a < b ? b : a, x ^ turn)
FOLD_EXTREMES(u8, uint8_t, 1, 0, a < b ? b : a, x ^ turn)
#if LANES == 1  // too rare to be compiled for each instruction set
FOLD_PLAIN(fold_product_f64, double, 4, 1, (a * b), x)
FOLD_PLAIN(fold_product_i64, uint64_t, 1, 1, (a * b), x)
#endif

static fold_table PER_ISA(folds) = {
    [FOLD_F32] = {PER_ISA(fold_sum_f32), PER_ISA(fold_product_f32), PER_ISA(fold_max_f32),
                  PER_ISA(fold_min_f32), PER_ISA(fold_place_f32)},
    [FOLD_F64] = {PER_ISA(fold_sum_f64), fold_product_f64_scalar, PER_ISA(fold_max_f64),
                  PER_ISA(fold_min_f64)},
    [FOLD_I64] = {PER_ISA(fold_sum_i64), fold_product_i64_scalar, PER_ISA(fold_max_i64),
                  PER_ISA(fold_min_i64)},
    [FOLD_I32] = {[WICK_FOLD_MAX] = PER_ISA(fold_max_i32), PER_ISA(fold_min_i32)},
    [FOLD_U8] = {[WICK_FOLD_MAX] = PER_ISA(fold_max_u8), PER_ISA(fold_min_u8)}};

WICK_INLINE void PER_ISA(add_moments_row)(bool is_double, const void *x, int64_t first,
                                          int64_t count, const double *restrict origins,
                                          double *restrict sums, double *restrict squares) {
  for (int64_t i = 0; i < count; i++) {
    double value = is_double ? ((const double *)x)[first + i] : ((const float *)x)[first + i];
    double distance = value - origins[i];
    sums[i] += distance;
    squares[i] += distance * distance;
  }
}

// A lone column is dealt out to several, whose sums stay in registers.
WICK_INLINE void PER_ISA(add_moments)(bool is_double, wick_moment_sums m) {
  enum { WAYS = 32 };
  int64_t row = 0;
  if (m.columns == 1 && m.rows >= WAYS) {
    double origins[WAYS], sums[WAYS], squares[WAYS];
    for (int i = 0; i < WAYS; i++) origins[i] = m.origins[0], sums[i] = squares[i] = 0;
    for (; m.rows - row >= WAYS; row += WAYS) {
      KEEP_TURNS_APART(row);
      PER_ISA(add_moments_row)(is_double, m.x, row, WAYS, origins, sums, squares);
    }
    UNROLL for (int half = WAYS / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; i++) sums[i] += sums[i + half], squares[i] += squares[i + half];
    }
    m.sums[0] += sums[0];
    m.squares[0] += squares[0];
  }
  for (; row < m.rows; row++) {
    KEEP_TURNS_APART(row);
    PER_ISA(add_moments_row)
    (is_double, m.x, row * m.columns, m.columns, m.origins, m.sums, m.squares);
  }
}

static void PER_ISA(wick_add_moments)(const wick_moment_sums *moments) {
  if (moments->is_double) PER_ISA(add_moments)(true, *moments);
  if (!moments->is_double) PER_ISA(add_moments)(false, *moments);
}

#undef FOLD_FLOATS
#undef FOLD_PLAIN
#undef FOLD_EXTREMES
