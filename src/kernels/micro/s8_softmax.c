// Softmax in the fixed-point steps of TensorFlow Lite and CMSIS-NN, whose bits it gives. The result
// counts 256ths from -128. A number named Qi has i bits before the point and 31 - i after it.
#include "kernels/micro/fixed_point.h"

enum { SOFTMAX_SUM_BITS = 12 };  // the sum of a row's exponentials is Q12

// From a Q5 that is not positive to Q0.
static int32_t softmax_exp(int32_t x) {
  // e^(-1/4), e^(-1/2), e^-1 and so on.
  static const int32_t powers[] = {1672461947, 1302514674, 790015084, 290630308,
                                   39332535,   720401,     242};
  const int32_t quarter = 1 << 24, third = 715827883, exp_minus_eighth = 1895147668;
  if (x == 0) return INT32_MAX;
  int32_t part = (x & (quarter - 1)) - quarter;  // from -1/4 to below 0
  uint32_t quarters = ((uint32_t)part - (uint32_t)x) >> 24;
  // Taylor's series about -1/8, to the fourth power.
  int32_t t = part * 32 + (1 << 28), square = fixed_product(t, t);
  int32_t higher = fixed_shift_right(fixed_product(square, square), 2) + fixed_product(square, t);
  int32_t series = t + fixed_shift_right(fixed_product(higher, third) + square, 1);
  int32_t result = exp_minus_eighth + fixed_product(exp_minus_eighth, series);
  for (int bit = 0; bit < 7; bit++) {
    if (quarters >> bit & 1) result = fixed_product(result, powers[bit]);
  }
  return result;
}

static int32_t softmax_times(int32_t x, int32_t factor) {
  int64_t product = (int64_t)x * factor;
  return product > INT32_MAX ? INT32_MAX : product < INT32_MIN ? INT32_MIN : (int32_t)product;
}

// 1 / x as Q0, for x from 1 to below 2 with 31 bits after the point: three steps of Newton's method
// in Q2, from the line 48/17 - 32/17 * x / 2.
static int32_t softmax_reciprocal(uint32_t x) {
  int32_t half = (int32_t)(x >> 1);
  int32_t guess = 1515870810 + fixed_product(half, -1010580540);
  for (int step = 0; step < 3; step++)
    guess += softmax_times(fixed_product(guess, (1 << 29) - fixed_product(half, guess)), 4);
  return softmax_times(guess, 2);
}

static int32_t softmax_weight(const wick_q8_constants *constants, int32_t difference) {
  if (difference < constants->least_difference) return 0;
  // The exporter sets the least difference so that this cannot wrap.
  int32_t scaled = fixed_scale(difference, constants->factor);
  return softmax_exp(micro_min(scaled, 0));
}

static void softmax_row(const wick_q8_constants *constants, int32_t count, const int8_t *x,
                        int8_t *y) {
  int32_t largest = INT8_MIN;
  for (int32_t i = 0; i < count; i++) largest = micro_max(largest, x[i]);
  uint64_t sum = 0;
  for (int32_t i = 0; i < count; i++)
    sum += (uint32_t)fixed_shift_right(softmax_weight(constants, x[i] - largest), SOFTMAX_SUM_BITS);
  // The sum is at least 1. From 512 on, every share is below half the output's scale.
  int32_t whole_bits = 0;
  while (sum >> (32 - SOFTMAX_SUM_BITS + whole_bits)) whole_bits++;
  bool is_spread_thin = whole_bits > 8;
  int32_t reciprocal =
      is_spread_thin ? 0 : softmax_reciprocal((uint32_t)sum << (SOFTMAX_SUM_BITS - whole_bits));
  for (int32_t i = 0; i < count; i++) {
    int32_t share = fixed_product(reciprocal, softmax_weight(constants, x[i] - largest));
    int32_t q = fixed_shift_right(share, micro_min(whole_bits, 8) + 23);
    y[i] = (int8_t)micro_min(q + INT8_MIN, INT8_MAX);
  }
}

WICK_MICRO void wick_s8_softmax(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  int32_t count = layer->window.in_channels;
  const int8_t *x = band->input;
  x += micro_offset(&layer->window, band, band->first_row, 0);
  for (ptrdiff_t row = 0; row < band->row_count; row++)
    softmax_row(layer->constants, count, x + row * count, (int8_t *)band->output + row * count);
}
