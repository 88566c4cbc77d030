// Positions and weights are found with a lane for each point, one axis after the other.

WICK_INLINE vf PER_ISA(grid_floor)(vf x) {
  vf nearest = vf_round(x);
  return vf_if_less(x, nearest, vf_sub(nearest, vf_set(1)), nearest);
}

// Brings positions inside an axis, unless the padding is zeros. PyTorch takes NaN to the first
// pixel in two dimensions, and to the last in three.
WICK_INLINE vf PER_ISA(grid_pad)(const wick_grid_sampling *sampling, float size, vf at) {
  if (sampling->padding == WICK_GRID_ZEROS) return at;
  if (sampling->padding == WICK_GRID_REFLECTION) {
    float margin = sampling->aligns_corners ? 0 : 0.5f, period = 2 * (size - 1 + 2 * margin);
    vf distance = vf_abs(vf_add(at, vf_set(margin)));
    vf turns = vf_round(vf_div(distance, vf_set(period)));
    at = vf_sub(vf_abs(vf_fma(turns, vf_set(-period), distance)), vf_set(margin));
  }
  vf first = vf_set(0), last = vf_set(size - 1);
  return sampling->axes == 2 ? vf_min(vf_max(at, first), last) : vf_max(vf_min(at, last), first);
}

// Keys' kernel with a slope of -0.75, for tap `index` of four.
WICK_INLINE vf PER_ISA(grid_cubic)(int index, vf fraction) {
  vf x = vf_abs(vf_sub(vf_set((float)(index - 1)), fraction));
  if (index == 1 || index == 2)
    return vf_fma(vf_mul(vf_fma(x, vf_set(1.25f), vf_set(-2.25f)), x), x, vf_set(1));
  return vf_fma(vf_fma(vf_fma(x, vf_set(-0.75f), vf_set(3.75f)), x, vf_set(-6)), x, vf_set(3));
}

// `padded` is `points` rounded up to whole vectors.
static void PER_ISA(grid_axis_taps)(const wick_grid_sampling *sampling, int axis, int count,
                                    int64_t points, int64_t padded, const float *grid,
                                    grid_tap *taps) {
  float size = (float)sampling->sizes[axis], positions[WICK_GRID_POINTS] = {0};
  double half = (sampling->aligns_corners ? size - 1 : size) / 2.0,
         shift = sampling->aligns_corners ? 0 : 0.5;
  for (int64_t i = 0; i < points; i++) positions[i] = grid[i * sampling->axes + axis];
  // PyTorch gives NaN for a position that is not finite in these modes, and 0 in the others.
  bool keeps_nan = count == 4 || (count == 2 && sampling->axes == 2);
  vf outside = vf_set(-1), one = vf_set(1);
  int32_t stride = sampling->strides[axis];
  for (int64_t i = 0; i < padded; i += LANES) {
    // Rounded once, as by PyTorch's multiply-add, since the nearest pixel depends on it.
    for (int j = 0; !HAS_FMA && j < LANES; j++)
      positions[i + j] = (float)((double)(positions[i + j] + 1) * half - shift);
    vf at = vf_load(positions + i);
    if (HAS_FMA) at = vf_fma(vf_add(at, one), vf_set((float)half), vf_set((float)-shift));
    if (count < 4) at = PER_ISA(grid_pad)(sampling, size, at);
    vf whole = count == 1 ? vf_round(at) : PER_ISA(grid_floor)(at), fraction = vf_sub(at, whole);
    for (int k = 0; k < count; k++) {
      vf index = vf_add(whole, vf_set((float)(k - (count == 4))));
      if (count == 4) index = PER_ISA(grid_pad)(sampling, size, index);
      vf weight = count == 4   ? PER_ISA(grid_cubic)(k, fraction)
                  : count == 1 ? one
                  : k == 0     ? vf_sub(one, fraction)
                               : fraction;
      float indices[LANES];
      vf_store(indices, vf_max(vf_if_less(index, vf_set(size), index, outside), outside));
      vf_store(taps[k].weights + i, keeps_nan ? weight : vf_max(weight, vf_set(0)));
      KEEP_LOOP for (int j = 0; j < LANES; j++) {
        int32_t pixel = (int32_t)indices[j];
        taps[k].offsets[i + j] = pixel * stride | -(pixel < 0);
      }
    }
  }
}

WICK_INLINE void PER_ISA(grid_combine)(int64_t padded, const grid_tap *restrict factor,
                                       const grid_tap *from, grid_tap *to) {
  for (int64_t i = 0; i < padded; i += LANES) {
    int32_t offsets[LANES];
    KEEP_LOOP for (int j = 0; j < LANES; j++) {
      int32_t a = from->offsets[i + j], b = factor->offsets[i + j];
      offsets[j] = (a + b) | -((a | b) < 0);
    }
    memcpy(to->offsets + i, offsets, sizeof offsets);
    vf_store(to->weights + i, vf_mul(vf_load(from->weights + i), vf_load(factor->weights + i)));
  }
}

// With a lane for each channel.
static void PER_ISA(grid_read_pixels)(const wick_grid_sampling *sampling, const grid_tap *taps,
                                      int count, int64_t points, const float *x, float *y) {
  int64_t channels = sampling->channels;
  for (int64_t i = 0; i < points; i++, y += sampling->y_point) {
    for (int64_t c = 0; c < channels; c += LANES) {
      int64_t part = wick_min(channels - c, LANES);
      vf sum = vf_set(0);
      for (const grid_tap *tap = taps; tap < taps + count; tap++) {
        int32_t at = tap->offsets[i];
        vf value = vf_load_part(x + c + (at < 0 ? 0 : at), at < 0 ? 0 : part);
        sum = vf_fma(value, vf_set(tap->weights[i]), sum);
      }
      vf_store_part(y + c, sum, part);
    }
  }
}

// With a lane for each point.
static void PER_ISA(grid_read_planes)(const wick_grid_sampling *sampling, const grid_tap *taps,
                                      int count, int64_t points, const float *x, float *y) {
  for (int64_t c = 0; c < sampling->channels; c++) {
    const float *plane = x + c * sampling->x_channel;
    for (int64_t i = 0; i < points; i += LANES) {
      vf sum = vf_set(0);
      for (const grid_tap *tap = taps; tap < taps + count; tap++)
        sum = vf_fma(vf_load_at(plane, tap->offsets + i), vf_load(tap->weights + i), sum);
      int64_t part = wick_min(points - i, LANES), step = sampling->y_point;
      float lanes[LANES], *to = y + c * sampling->y_channel + i * step;
      vf_store_part(step == 1 ? to : lanes, sum, part);
      for (int64_t j = 0; step != 1 && j < part; j++) to[j * step] = lanes[j];
    }
  }
}

static void PER_ISA(wick_f32_grid_sample)(const wick_grid_sampling *sampling, int64_t points,
                                          const float *grid, const float *x, float *y) {
  int each = sampling->mode == WICK_GRID_NEAREST ? 1 : sampling->mode == WICK_GRID_LINEAR ? 2 : 4;
  int64_t padded = wick_round_up(points, LANES);
  grid_tap taps[WICK_GRID_TAPS], factors[4];
  int count = each;
  PER_ISA(grid_axis_taps)(sampling, 0, each, points, padded, grid, taps);
  for (int axis = 1; axis < sampling->axes; axis++, count *= each) {
    PER_ISA(grid_axis_taps)(sampling, axis, each, points, padded, grid, factors);
    for (int k = each - 1; k >= 0; k--) {
      for (int i = 0; i < count; i++)
        PER_ISA(grid_combine)(padded, &factors[k], &taps[i], &taps[k * count + i]);
    }
  }
  bool has_pixels = sampling->x_channel == 1 && sampling->y_channel == 1 && sampling->channels > 2;
  (has_pixels ? PER_ISA(grid_read_pixels) : PER_ISA(grid_read_planes))(sampling, taps, count,
                                                                       points, x, y);
}
