WICK_INLINE void PER_ISA(cast_run)(wick_dtype half, bool reads_halves, bool writes_halves,
                                   int64_t count, const void *x, void *y) {
  uint16_t rounded[LANES];
  int64_t i = 0;
  for (; count - i >= LANES; i += LANES) {
    if (reads_halves) {
      vf_store((float *)y + i, vf_load_half(half, (const uint16_t *)x + i));
    } else {
      vf_store_half(half, writes_halves ? (uint16_t *)y + i : rounded,
                    vf_load((const float *)x + i));
      if (!writes_halves) vf_store((float *)y + i, vf_load_half(half, rounded));
    }
  }
  int64_t rest = count - i;
  if (rest == 0) return;
  if (reads_halves) {
    vf_store_part((float *)y + i, vf_load_half_part(half, (const uint16_t *)x + i, rest), rest);
  } else if (writes_halves) {
    vf_store_half_part(half, (uint16_t *)y + i, vf_load_part((const float *)x + i, rest), rest);
  } else {
    vf_store_half(half, rounded, vf_load_part((const float *)x + i, rest));
    vf_store_part((float *)y + i, vf_load_half(half, rounded), rest);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CAST_RUN(name, from_type, to_type, reads_halves, writes_halves)                       \
  static void PER_ISA(name)(wick_dtype half, int64_t count, const from_type *x, to_type *y) { \
    if (half == WICK_FLOAT16) {                                                               \
      PER_ISA(cast_run)(WICK_FLOAT16, reads_halves, writes_halves, count, x, y);              \
    } else {                                                                                  \
      PER_ISA(cast_run)(WICK_BFLOAT16, reads_halves, writes_halves, count, x, y);             \
    }                                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
CAST_RUN(widen_halves, void, float, true, false)
CAST_RUN(narrow_to_halves, float, void, false, true)
CAST_RUN(round_to_halves, float, float, false, false)
#undef CAST_RUN

// What would round up to infinity becomes the largest bfloat16.
WICK_INLINE vf PER_ISA(within_bfloat16)(vf x) {
  const float largest = 0x1.fep127f;
  return vf_if_less(vf_abs(x), vf_set(INFINITY),
                    vf_max(vf_min(x, vf_set(largest)), vf_set(-largest)), x);
}

static void PER_ISA(narrow_finite)(int64_t count, const float *x, uint16_t *y) {
  for (; count >= LANES; count -= LANES, x += LANES, y += LANES)
    vf_store_half(WICK_BFLOAT16, y, PER_ISA(within_bfloat16)(vf_load(x)));
  if (count == 0) return;
  vf_store_half_part(WICK_BFLOAT16, y, PER_ISA(within_bfloat16)(vf_load_part(x, count)), count);
}

static const wick_half_kernel PER_ISA(half_kernel) = {
    PER_ISA(widen_halves), PER_ISA(narrow_to_halves), PER_ISA(round_to_halves),
    PER_ISA(narrow_finite)};
