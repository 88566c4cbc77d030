// Without fused multiply-adds, so that every instruction set quantizes the result alike.
WICK_INLINE void PER_ISA(blend)(int64_t count, const float *a, const float *b, float weight,
                                float *y) {
  vf of_a = vf_set(1 - weight), of_b = vf_set(weight);
  int64_t i = 0;
  for (; count - i >= LANES; i += LANES)
    vf_store(y + i, vf_add(vf_mul(vf_load(b + i), of_b), vf_mul(vf_load(a + i), of_a)));
  int64_t tail = count - i;
  if (tail == 0) return;
  vf last =
      vf_add(vf_mul(vf_load_part(b + i, tail), of_b), vf_mul(vf_load_part(a + i, tail), of_a));
  vf_store_part(y + i, last, tail);
}

static void PER_ISA(wick_f32_blend)(int64_t count, const float *a, const float *b, float weight,
                                    float *y) {
  PER_ISA(blend)(count, a, b, weight, y);
}

static void PER_ISA(wick_f32_resample)(const wick_neighbours *neighbours, int64_t count,
                                       int64_t channels, const float *x, float *y) {
  for (int64_t i = 0; i < count; i++) {
    const float *a = x + neighbours[i].first, *b = x + neighbours[i].second;
    float weight = (float)neighbours[i].weight;
    if (channels == 1) {
      y[i] = *a * (1 - weight) + *b * weight;
    } else {
      PER_ISA(blend)(channels, a, b, weight, y + i * channels);
    }
  }
}
