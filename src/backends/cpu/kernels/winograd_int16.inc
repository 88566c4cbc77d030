#define halves PER_ISA(winograd_halves)
#define words PER_ISA(winograd_words)
#define signed_words PER_ISA(winograd_signed_words)

// Unsigned, so that they wrap around.
typedef uint16_t halves __attribute__((vector_size(4 * LANES), aligned(2), may_alias));
typedef uint32_t words __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t signed_words __attribute__((vector_size(4 * LANES)));

// Each of these three transforms along one axis, in place.
WICK_INLINE void PER_ISA(int16_spread_taps)(int size, halves *x, int64_t step) {
  halves a = x[0], b = x[step], c = x[2 * step];
  if (size == 2) {
    x[0] = 2 * a, x[step] = a + b + c, x[2 * step] = a - b + c, x[3 * step] = 2 * c;
    return;
  }
  x[0] = 6 * a, x[step] = -4 * (a + b + c), x[2 * step] = -4 * (a - b + c);
  x[3 * step] = a + 2 * b + 4 * c, x[4 * step] = a - 2 * b + 4 * c;
  x[5 * step] = 6 * c;  // a quarter of its due, to fit; gather_points makes up for that
}

WICK_INLINE void PER_ISA(int16_spread_pixels)(int size, halves *x, int64_t step) {
  halves a = x[0], b = x[step], c = x[2 * step], d = x[3 * step];
  if (size == 2) {
    x[0] = a - c, x[step] = b + c, x[2 * step] = c - b, x[3 * step] = b - d;
    return;
  }
  halves e = x[4 * step], f = x[5 * step];
  halves even = e - 4 * c, odd = d - 4 * b, near = e - c, far = d - b;
  x[0] = 4 * (a - c) + near, x[step] = even + odd, x[2 * step] = even - odd;
  x[3 * step] = near + 2 * far, x[4 * step] = near - 2 * far, x[5 * step] = f - d - 4 * far;
}

WICK_INLINE void PER_ISA(int16_gather_points)(int size, words *x, int64_t step) {
  words sum = x[step] + x[2 * step], difference = x[step] - x[2 * step];
  if (size == 2) {
    x[0] += sum, x[step] = difference - x[3 * step];
    return;
  }
  words far_sum = x[3 * step] + x[4 * step], far_difference = x[3 * step] - x[4 * step];
  x[0] += sum + far_sum, x[step] = difference + 2 * far_difference, x[2 * step] = sum + 4 * far_sum;
  x[3 * step] = difference + 4 * (2 * far_difference + x[5 * step]);
}

WICK_INLINE void PER_ISA(int16_filters_of)(int size, int64_t count, int16_t *points,
                                           int64_t stride) {
  int side = size + 2;
  for (; count > 0; count -= 2 * LANES, points += 2 * LANES) {
    halves x[36];
    UNROLL for (int i = 0; i < 9; i++) x[i / 3 * side + i % 3] = *(halves *)(points + i * stride);
    UNROLL for (int i = 0; i < 3; i++) PER_ISA(int16_spread_taps)(size, x + i, side);
    UNROLL for (int i = 0; i < side; i++) {
      PER_ISA(int16_spread_taps)(size, x + i * side, 1);
      UNROLL for (int k = i * side; k < (i + 1) * side; k++) * (halves *)(points + k * stride) =
          x[k];
    }
  }
}

WICK_INLINE void PER_ISA(int16_input_of)(int size, int64_t channels, const void *const *pixels,
                                         int16_t *points, int64_t stride) {
  int side = size + 2;
  for (int64_t c = 0; c < channels; c += 2 * LANES) {
    halves x[36];
    UNROLL for (int i = 0; i < side; i++) {
      UNROLL for (int k = i; k < side * side; k += side) x[k] = LOAD_PIXEL(pixels[k], c);
      PER_ISA(int16_spread_pixels)(size, x + i, side);
    }
    int16_t *to = points + c;
    UNROLL for (int i = 0; i < side; i++) {
      PER_ISA(int16_spread_pixels)(size, x + i * side, 1);
      UNROLL for (int k = 0; k < side; k++, to += stride) {
        OPAQUE(to);
        *(halves *)to = x[i * side + k];
      }
    }
  }
}

WICK_INLINE void PER_ISA(int16_output_of)(int size, int64_t tiles, int64_t width,
                                          const int32_t *products, int64_t point_stride,
                                          const int32_t *start, int32_t *sums) {
  const uint32_t inverse_of_nine = 0x38E38E39;
  int side = size + 2;
  for (int64_t tile = 0; tile < tiles; tile++) {
    for (int64_t c = 0; c < width; c += LANES) {
      words x[36];
      const int32_t *from = products + tile * width + c;
      UNROLL for (int i = 0; i < side; i++) {
        UNROLL for (int k = 0; k < side; k++, from += point_stride) {
          OPAQUE(from);
          x[i * side + k] = *(const words *)from;
        }
        PER_ISA(int16_gather_points)(size, x + i * side, 1);
      }
      UNROLL for (int i = 0; i < size; i++) {
        PER_ISA(int16_gather_points)(size, x + i, side);
        UNROLL for (int k = 0; k < size; k++) {
          words y = x[k * side + i] * (size == 4 ? inverse_of_nine : 1);
          *(words *)(sums + ((k * tiles + tile) * size + i) * width + c) =
              (words)((signed_words)y >> (size == 4 ? 6 : 2)) + *(const words *)(start + c);
        }
      }
    }
  }
}

#undef halves
#undef words
#undef signed_words
