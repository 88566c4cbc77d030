#include "kernels/vector/fft.h"
#include "support/kernel.h"

static wick_planes planes_new(int64_t count) {
  return (wick_planes){floats_new(count), floats_new(count)};
}

static wick_planes planes_copy(wick_planes planes, int64_t count) {
  return (wick_planes){floats_copy(planes.re, count), floats_copy(planes.im, count)};
}

static void planes_free(wick_planes planes, int64_t count) {
  floats_free(planes.re, count);
  floats_free(planes.im, count);
}

// A sum of `terms` entries, `width` apart from `first`, of which number j is multiplied by
// roots[(start + j * step) % length].
typedef struct sum {
  int64_t first, terms, width, start, step, length;
} sum;

static void check_entry(wick_planes y, int64_t at, wick_planes x, const wick_complex *roots,
                        sum s) {
  double re = 0, im = 0, magnitude = 0;
  for (int64_t j = 0; j < s.terms; j++) {
    wick_complex root = roots[(s.start + j * s.step) % s.length];
    double a = ((float *)x.re)[s.first + j * s.width], b = ((float *)x.im)[s.first + j * s.width];
    re += a * root.re - b * root.im;
    im += a * root.im + b * root.re;
    magnitude += fabs(a) + fabs(b);
  }
  assert_true(hypot(((float *)y.re)[at] - re, ((float *)y.im)[at] - im) <= sum_error(4, magnitude));
}

static void check_kernels(const wick_fft_kernels *kernels, int64_t length, int64_t width) {
  enum { LONGEST = 120 };
  wick_complex roots[LONGEST];
  for (int64_t k = 0; k < length; k++) {
    double angle = -2 * acos(-1) * (double)k / (double)length;
    roots[k] = (wick_complex){cos(angle), sin(angle)};
  }
  int64_t count = length * width;
  wick_planes x = planes_new(count), spare = planes_new(count);
  wick_planes spectrum = planes_copy(x, count), product = planes_copy(x, count);
  kernels->transform(length, width, roots, &spectrum, &spare);
  kernels->multiply(length, width, roots, product);
  for (int64_t i = 0; i < count; i++) {
    check_entry(spectrum, i, x, roots, (sum){i % width, length, width, 0, i / width, length});
    check_entry(product, i, x, roots, (sum){i, 1, width, i / width, 0, length});
  }
  planes_free(x, count);
  planes_free(spare, count);
  planes_free(spectrum, count);
  planes_free(product, count);
}

TEST(matches_the_direct_sum_for_every_radix_and_tail) {
  static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 31, 32, 77, 120};
  wick_isa isa = isa_or_skip(state);
  for (size_t i = 0; i < WICK_COUNT(lengths); i++) {
    for (int64_t width = 1; width <= 17; width++)
      check_kernels(wick_f32_fft[isa], lengths[i], width);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(matches_the_direct_sum_for_every_radix_and_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
