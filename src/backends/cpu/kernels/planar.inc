// A tile keeps its sums in registers, beside its pixels and one broadcast weight.
#if REGISTERS == 32 && HAS_FMA
#define VECTORS 4
#define OUTPUTS 6
#else
#define VECTORS 3
#define OUTPUTS (HAS_FMA ? 4 : 3)
#endif

WICK_INLINE void PER_ISA(planar_tile)(const wick_planar *job, int64_t pixel, int64_t output,
                                      int outputs) {
  const float *x = job->x + pixel, *weights = job->weights + output;
  float *y = job->y + output * job->y_stride + pixel;
  for (int64_t first = 0, end = 0; first < job->depth; first = end) {
    end = wick_min(first + PLANAR_PIECE, job->depth);
    vf sums[OUTPUTS][VECTORS];
    UNROLL for (int i = 0; i < outputs * VECTORS; i++) sums[i / VECTORS][i % VECTORS] = vf_set(0);
    for (int64_t k = first; k < end; k++, weights += job->outputs) {
      const float *from = x + job->offsets[k];
      OPAQUE(from);
      vf pixels[VECTORS];
      UNROLL for (int v = 0; v < VECTORS; v++) pixels[v] = vf_load(from + v * LANES);
      UNROLL for (int o = 0; o < outputs; o++) {
        vf weight = vf_set(weights[o]);
        UNROLL for (int v = 0; v < VECTORS; v++) sums[o][v] = vf_fma(weight, pixels[v], sums[o][v]);
      }
    }
    bool is_last = end == job->depth;
    vf min = vf_set(job->min), max = vf_set(job->max);
    UNROLL for (int o = 0; o < outputs; o++) {
      vf bias = vf_set(job->bias[output + o]);
      float *to = y + o * job->y_stride;
      OPAQUE(to);
      UNROLL for (int v = 0; v < VECTORS; v++) {
        vf sum = first > 0 ? vf_add(sums[o][v], vf_load(to + v * LANES)) : sums[o][v];
        vf_store(to + v * LANES, is_last ? vf_clamp(vf_add(sum, bias), min, max) : sum);
      }
    }
  }
}

#define TILE(outputs) PER_ISA(planar_##outputs)
#define DEFINE_TILE(outputs)                                                         \
  static void TILE(outputs)(const wick_planar *job, int64_t pixel, int64_t output) { \
    if ((outputs) <= OUTPUTS) PER_ISA(planar_tile)(job, pixel, output, outputs);     \
  }
#define LIST_TILE(outputs) TILE(outputs),
#define EACH_TILE(X) X(1) X(2) X(3) X(4) X(5) X(6)

EACH_TILE(DEFINE_TILE)

// Outputs are spread evenly over the tiles, since a tile of one or two would wait on its loads.
static void PER_ISA(planar_run)(const wick_planar *job) {
  static void (*const shapes[])(const wick_planar *, int64_t, int64_t) = {EACH_TILE(LIST_TILE)};
  int64_t tiles = wick_ceil_div(job->outputs, OUTPUTS), least = job->outputs / tiles,
          larger = job->outputs % tiles;
  for (int64_t pixel = 0; pixel < job->pixels; pixel += VECTORS * LANES) {
    for (int64_t tile = 0, output = 0; tile < tiles; tile++) {
      int64_t outputs = least + (tile < larger);
      shapes[outputs - 1](job, pixel, output);
      output += outputs;
    }
  }
}

static const wick_planar_kernel PER_ISA(planar_kernel) = {PER_ISA(planar_run), VECTORS *LANES};

#undef TILE
#undef DEFINE_TILE
#undef LIST_TILE
#undef EACH_TILE
#undef VECTORS
#undef OUTPUTS
