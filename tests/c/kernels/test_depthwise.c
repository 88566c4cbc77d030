#include "backends/cpu/kernels/depthwise.h"
#include "support/kernel.h"

enum { MOST_ROWS = 3 };

static void check_element(const wick_depthwise *row, int64_t at) {
  int64_t pixel = at / row->output_stride, c = at % row->output_stride;
  int64_t group = wick_max(row->group_size, 1), taps = row->row_count * group * row->filter_width;
  double sum = row->bias[c], magnitude = fabs(sum);
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t x = pixel * row->step + tap % row->filter_width * row->dilation - row->pad_left;
    if (x < 0 || x >= row->input_width) continue;
    double product =
        (double)row->rows[tap / row->filter_width / group]
            .input[x * row->input_stride + c - c % group + tap / row->filter_width % group] *
        row->weights[tap * row->weight_stride + c];
    sum += product;
    magnitude += fabs(product);
  }
  assert_close(row->output[at], clamped(sum, row->min, row->max), sum_error(taps, magnitude));
}

static float *padded_weights(const wick_depthwise *row, int64_t count) {
  float *weights = floats_new(count);
  for (int64_t i = 0; i < count; i++) {
    if (i % row->weight_stride >= row->channels) weights[i] = weights[i - row->channels];
  }
  return weights;
}

static void check_row(wick_isa isa, wick_depthwise row) {
  int64_t input_count = span_of(row.input_width, row.input_stride, row.channels);
  int64_t output_count = span_of(row.output_width, row.output_stride, row.channels);
  int64_t weight_count =
      row.row_count * wick_max(row.group_size, 1) * row.filter_width * row.weight_stride;
  float *inputs[MOST_ROWS], *weights = padded_weights(&row, weight_count);
  float *bias = padded_weights(&row, row.weight_stride);
  wick_filter_row rows[MOST_ROWS];
  for (int y = 0; y < MOST_ROWS; y++) {
    rows[y].input = inputs[y] = floats_new(input_count);
    rows[y].weight_offset = y * weight_count / wick_max(row.row_count, 1);
  }
  row.rows = rows;
  floats_spoil(inputs[0], input_count);
  row.weights = weights;
  row.bias = bias;
  row.output = floats_new(output_count);
  float *before = floats_copy(row.output, output_count);
  wick_f32_depthwise[isa](&row);
  for (int64_t i = 0; i < output_count; i++) {
    if (i % row.output_stride < row.channels) check_element(&row, i);
    if (i % row.output_stride >= row.channels) assert_same(row.output[i], before[i]);
  }
  for (int y = 0; y < MOST_ROWS; y++) floats_free(inputs[y], input_count);
  floats_free(weights, weight_count);
  floats_free(bias, row.weight_stride);
  floats_free(row.output, output_count);
  floats_free(before, output_count);
}

static wick_depthwise random_row(int64_t channels, int64_t filter_width, int64_t step) {
  bool clamps = random_bits() % 2;
  wick_depthwise row = {.channels = channels, .filter_width = filter_width, .step = step};
  row.row_count = random_between(0, MOST_ROWS);
  row.dilation = random_bits() % 5 ? 1 : random_between(2, 4);
  row.pad_left = random_between(-1, filter_width);
  row.input_width = random_between(1, 36);
  row.output_width = row.input_width / step + random_between(0, 2);
  row.input_stride = channels + random_between(0, 2);
  row.output_stride = channels + random_between(0, 2);
  row.weight_stride = wick_round_up(channels, WICK_DEPTHWISE_CHANNEL_TILE);
  row.min = clamps ? -0.5f : -INFINITY;
  row.max = clamps ? 1 : INFINITY;
  return row;
}

TEST(convolves_every_filter_and_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    for (int64_t width = 1; width <= 8; width++) {
      for (int64_t step = 1; step <= 3; step++) check_row(isa, random_row(channels, width, step));
    }
  }
}

TEST(convolves_long_filters_and_few_channels) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= 18; channels++) {
    for (int64_t width = 1; width <= 33; width++) {
      wick_depthwise row = random_row(channels, width, width % 4 ? 1 : 2);
      row.input_width = row.output_width = random_between(1, 200);
      row.input_stride = row.output_stride = channels;
      check_row(isa, row);
    }
  }
}

TEST(convolves_small_groups) {
  wick_isa isa = isa_or_skip(state);
  if (isa == WICK_ISA_SCALAR) skip();  // one lane holds no group
  for (int64_t size = 2; wick_depthwise_has_groups(isa, size, 3, 1, 1); size *= 2) {
    for (int64_t channels = size; channels <= LONGEST_ROW; channels += size) {
      wick_depthwise row = random_row(channels, 3, random_between(1, 2));
      row.dilation = 1;
      row.group_size = size;
      check_row(isa, row);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(convolves_every_filter_and_tail),
                                     ON_EACH_ISA(convolves_long_filters_and_few_channels),
                                     ON_EACH_ISA(convolves_small_groups)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
