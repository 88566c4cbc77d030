// Parts of a vector of halves, for instruction sets that cannot mask 16-bit elements.
WICK_INLINE vf vf_load_half_part(wick_dtype dtype, const void *p, int64_t count) {
  uint16_t lanes[LANES] = {0};
  for (int64_t i = 0; i < count; i++) {
    KEEP_TURNS_APART(i);  // or the loop becomes a call of memcpy
    lanes[i] = ((const uint16_t *)p)[i];
  }
  return vf_load_half(dtype, lanes);
}
WICK_INLINE void vf_store_half_part(wick_dtype dtype, void *p, vf x, int64_t count) {
  uint16_t lanes[LANES];
  vf_store_half(dtype, lanes, x);
  for (int64_t i = 0; i < count; i++) {
    KEEP_TURNS_APART(i);
    ((uint16_t *)p)[i] = lanes[i];
  }
}
