#include "kernels/vector/rows.h"
#include "support/kernel.h"

// Runs in place half of the time.
static void check_softmax(wick_isa isa, const float *x, int64_t count) {
  float *y = floats_copy(x, count);
  wick_f32_softmax[isa](count, random_bits() % 2 ? x : y, y);
  double largest = -INFINITY, total = 0;
  for (int64_t i = 0; i < count; i++) largest = fmax(largest, x[i]);
  for (int64_t i = 0; i < count; i++) total += exp(x[i] - largest);
  for (int64_t i = 0; i < count; i++) {
    double wanted = exp(x[i] - largest) / total;
    assert_close(y[i], wanted, 1e-6 * wanted);
  }
  wick_f32_log_softmax[isa](count, x, y);
  for (int64_t i = 0; i < count; i++) {
    double wanted = x[i] - largest - log(total);
    assert_close(y[i], wanted, 1e-6 * (1 + fabs(wanted)));
  }
  floats_free(y, count);
}

TEST(softmax_takes_every_tail_and_special_value) {
  static const float specials[] = {-INFINITY, INFINITY, NAN};
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 1; count <= LONGEST_ROW; count++) {
    float *x = floats_new(count);
    for (int64_t i = 0; i < count; i++) x[i] = 3 * x[i] + (count % 2 ? 1000.0f : -1000.0f);
    check_softmax(isa, x, count);
    for (size_t i = 0; i < WICK_COUNT(specials); i++) {
      int64_t at = random_between(0, count - 1);
      x[at] = specials[i];
      check_softmax(isa, x, count);
      x[at] = x[count - 1 - at];
    }
    for (int64_t i = 0; i < count; i++) x[i] = -INFINITY;
    check_softmax(isa, x, count);
    floats_free(x, count);
  }
}

static void check_layer_norm(wick_isa isa, const float *x, int64_t count, int affine) {
  float *weight = floats_new(count), *bias = floats_new(count), *y = floats_copy(x, count);
  wick_norm_row row = {.count = count,
                       .weight = affine & 1 ? weight : NULL,
                       .bias = affine & 2 ? bias : NULL,
                       .epsilon = 1e-2f,
                       .is_rms = affine & 4};
  wick_f32_layer_norm[isa](&row, random_bits() % 2 ? x : y, y);
  double mean = 0, variance = 0;
  for (int64_t i = 0; !row.is_rms && i < count; i++) mean += x[i] / (double)count;
  for (int64_t i = 0; i < count; i++) variance += (x[i] - mean) * (x[i] - mean) / (double)count;
  double scale = 1 / sqrt(variance + row.epsilon), mean_error = 3e-7 * (fabs(mean) + 1);
  assert_close(row.mean, mean, mean_error);
  assert_close(row.inverse_deviation, scale, 1e-6 * scale);
  for (int64_t i = 0; i < count; i++) {
    double wanted = (x[i] - mean) * scale * (row.weight ? weight[i] : 1) + (row.bias ? bias[i] : 0);
    assert_close(y[i], wanted, mean_error * scale + 1e-6);
  }
  floats_free(weight, count);
  floats_free(bias, count);
  floats_free(y, count);
}

TEST(layer_norm_takes_every_tail_and_special_value) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 1; count <= LONGEST_ROW; count++) {
    float *x = floats_new(count);
    for (int affine = 0; affine < 8; affine++) check_layer_norm(isa, x, count, affine);
    for (int64_t i = 0; i < count; i++) x[i] += 100;
    check_layer_norm(isa, x, count, 3);
    x[random_between(0, count - 1)] = count % 2 ? NAN : INFINITY;
    check_layer_norm(isa, x, count, 3);
    floats_free(x, count);
  }
}

TEST(long_rows_lose_no_precision) {
  enum { COUNT = 200003 };
  wick_isa isa = isa_or_skip(state);
  float *x = floats_new(COUNT);
  check_softmax(isa, x, COUNT);
  for (int64_t i = 0; i < COUNT; i++) x[i] += 10;
  check_layer_norm(isa, x, COUNT, 3);
  floats_free(x, COUNT);
}

TEST(rotates_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 0; count <= LONGEST_ROW; count += 2) {
    float *x = floats_new(count), *cosines = floats_new(count), *sines = floats_new(count),
          *y = floats_new(count);
    wick_f32_rotate[isa](count / 2, x, cosines, sines, y);
    for (int64_t i = 0; i < count; i++) {
      float turned = i < count / 2 ? -x[i + count / 2] : x[i - count / 2];
      assert_same(y[i], x[i] * cosines[i] + turned * sines[i]);
    }
    wick_f32_rotate_pairs[isa](count / 2, x, cosines, sines, y);
    for (int64_t i = 0; i < count; i++) {
      float turned = i % 2 ? x[i - 1] : -x[i + 1];
      assert_close(y[i], x[i] * cosines[i / 2] + turned * sines[i / 2], 1e-6);
    }
    floats_free(x, count);
    floats_free(cosines, count);
    floats_free(sines, count);
    floats_free(y, count);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(softmax_takes_every_tail_and_special_value),
                                     ON_EACH_ISA(layer_norm_takes_every_tail_and_special_value),
                                     ON_EACH_ISA(long_rows_lose_no_precision),
                                     ON_EACH_ISA(rotates_every_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
