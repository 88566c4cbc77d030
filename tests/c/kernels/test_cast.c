#include "base/minifloat.h"
#include "kernels/vector/cast.h"
#include "support/kernel.h"

static const wick_dtype halves[] = {WICK_FLOAT16, WICK_BFLOAT16};
enum { ALL = 1 << 16 };

static float decoded(wick_dtype half, uint32_t bits) {
  return half == WICK_FLOAT16 ? wick_minifloat_decode(WICK_MINI_F16, bits)
                              : wick_bfloat16_decode(bits);
}

static float rounded(wick_dtype half, float x) {
  return decoded(half, half == WICK_FLOAT16 ? wick_minifloat_encode(WICK_MINI_F16, x)
                                            : wick_bfloat16_encode(x));
}

static void assert_same_bits(float a, float b) {
  if (!isnan(a) || !isnan(b)) assert_int_equal(wick_float_bits(a), wick_float_bits(b));
}

TEST(widens_every_half) {
  static uint16_t x[ALL];
  static float y[ALL];
  const wick_half_kernel *kernel = wick_halves[isa_or_skip(state)];
  for (int i = 0; i < ALL; i++) x[i] = (uint16_t)i;
  for (size_t h = 0; h < WICK_COUNT(halves); h++) {
    kernel->widen(halves[h], ALL, x, y);
    for (uint32_t i = 0; i < ALL; i++) assert_same_bits(y[i], decoded(halves[h], i));
  }
}

// Every exponent, with ties of both types and their neighbours.
TEST(narrows_to_the_nearest_even) {
  static const uint32_t lows[] = {0,      1,      0x0FFF, 0x1000, 0x1001, 0x3000,
                                  0x7FFF, 0x8000, 0x8001, 0xEFFF, 0xF000, 0xFFFF};
  static float x[ALL], y[ALL];
  static uint16_t narrow[ALL];
  const wick_half_kernel *kernel = wick_halves[isa_or_skip(state)];
  for (size_t turn = 0; turn < 2 * WICK_COUNT(lows); turn++) {
    wick_dtype half = halves[turn % 2];
    for (uint32_t i = 0; i < ALL; i++) x[i] = wick_bits_float(i << 16 | lows[turn / 2]);
    kernel->narrow(half, ALL, x, narrow);
    kernel->round(half, ALL, x, y);
    for (int i = 0; i < ALL; i++) {
      assert_same_bits(decoded(half, narrow[i]), rounded(half, x[i]));
      assert_same_bits(y[i], rounded(half, x[i]));
    }
  }
}

static void check_cast(wick_isa isa, wick_dtype to, wick_dtype from, int64_t count) {
  enum { ROOM = 600 * 2 * 2 };
  double source[ROOM] = {0}, found[ROOM] = {0}, wanted[ROOM] = {0};
  int64_t from_stride = wick_dtypes[from].size * random_between(0, 2),
          to_stride = wick_dtypes[to].size * random_between(1, 2);
  float *values = floats_new(count);
  for (int64_t i = 0; i < count; i++) values[i] *= 100;
  wick_row row = {source, from_stride, from};
  wick_convert(row, wick_dense_row(values, WICK_FLOAT32), from_stride ? count : wick_min(count, 1));
  wick_cast(isa, (wick_row){found, to_stride, to}, row, count);
  wick_convert((wick_row){wanted, to_stride, to}, row, count);
  assert_memory_equal(found, wanted, sizeof found);
  floats_free(values, count);
}

TEST(casts_any_dtypes_and_strides_as_scalar_code_does) {
  static const wick_dtype others[] = {WICK_FLOAT16, WICK_BFLOAT16, WICK_FLOAT32, WICK_FLOAT64,
                                      WICK_INT64,   WICK_INT8,     WICK_BOOL,    WICK_COMPLEX64};
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 0; count <= 600; count += count < 35 ? 1 : 113) {
    for (size_t i = 0; i < 2 * WICK_COUNT(others); i++) {
      check_cast(isa, halves[i % 2], others[i / 2], count);
      check_cast(isa, others[i / 2], halves[i % 2], count);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(widens_every_half),
                                     ON_EACH_ISA(narrows_to_the_nearest_even),
                                     ON_EACH_ISA(casts_any_dtypes_and_strides_as_scalar_code_does)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
