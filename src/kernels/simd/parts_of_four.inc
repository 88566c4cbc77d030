// Parts of a vector of four lanes, for instruction sets that have no masked loads and stores.
WICK_INLINE vf vf_load_part(const float *p, int64_t count) {
  if (count & 4) return vf_load(p);
  if (count & 2) return (vf){p[0], p[1], count & 1 ? p[2] : 0, 0};
  return (vf){count ? p[0] : 0, 0, 0, 0};
}
WICK_INLINE void vf_store_part(float *p, vf x, int64_t count) {
  if (count & 4) vf_store(p, x);
  if (count & 2) p[0] = x[0], p[1] = x[1];
  if (count & 1) p[count - 1] = count & 2 ? x[2] : x[0];
}
WICK_INLINE vf vf_first(int64_t count, vf a, vf b) {
  return vf_if_less((vf){0, 1, 2, 3}, vf_set((float)(int)count), a, b);
}
WICK_INLINE vf vf_load_at(const float *p, const int32_t *offsets) {
  float lanes[LANES];
  UNROLL for (int i = 0; i < LANES; i++) lanes[i] = offsets[i] < 0 ? 0 : p[offsets[i]];
  return vf_load(lanes);
}
