// Independent multiply-adds, enough to fill the pipes of any core. Returns how many it did.
static double PER_ISA(multiply)(int64_t rounds, float *sink) {
  vf sums[12], factor = vf_set(*sink + 0.5f), term = vf_set(0.25f);
  UNROLL for (int i = 0; i < 12; i++) sums[i] = vf_set((float)i);
  for (int64_t round = 0; round < rounds; round++) {
    UNROLL for (int i = 0; i < 12; i++) sums[i] = vf_fma(sums[i], factor, term);
  }
  UNROLL for (int i = 0; i < 12; i++) *sink += vf_sum(sums[i]);
  return (double)rounds * 12 * LANES;
}

// `count` is a multiple of four vectors.
static float PER_ISA(read_through)(const float *x, int64_t count) {
  vf sums[4] = {vf_set(0), vf_set(0), vf_set(0), vf_set(0)};
  for (int64_t i = 0; i < count; i += 4 * LANES) {
    UNROLL for (int j = 0; j < 4; j++) sums[j] = vf_add(sums[j], vf_load(x + i + j * LANES));
  }
  return vf_sum(vf_add(vf_add(sums[0], sums[1]), vf_add(sums[2], sums[3])));
}
