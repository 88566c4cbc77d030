// Random choices among indices.
#include <math.h>

#include "ops/core/cursor.h"
#include "ops/core/rules.h"
#include "ops/map/random.h"
#include "ops/ops.h"

static wick_status randperm_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  out->rank = 1;
  out->sizes[0] = wick_arg_int(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_NUMBERS));
  // A float holds the whole numbers up to 2 to the power of its digits.
  double largest = out->dtype == WICK_BFLOAT16  ? 0x1p8
                   : out->dtype == WICK_FLOAT16 ? 0x1p11
                   : out->dtype == WICK_FLOAT32 ? 0x1p24
                                                : wick_dtypes[out->dtype].largest;
  WICK_REQUIRE(call, (double)out->sizes[0] - 1 <= largest, "%" PRId64 " indices do not fit in %s",
               out->sizes[0], wick_dtype_name(out->dtype));
  return WICK_OK;
}

// Fisher and Yates's shuffle. A batch's places are drawn first, so that their loads overlap.
static wick_status randperm_run(const wick_call *call) {
  enum { BATCH = WICK_DEVICE ? 4 : 128 };
  const wick_tensor *out = wick_out(call, 0);
  char *data = out->data;
  for (int64_t first = 0, size = wick_item_size(out); first < out->sizes[0]; first += BATCH) {
    int64_t count = wick_min(out->sizes[0] - first, BATCH), places[BATCH];
    for (int64_t i = 0; i < count; i++) places[i] = first + i;
    wick_convert(wick_dense_row(data + first * size, out->dtype),
                 wick_dense_row(places, WICK_INT64), count);
    for (int64_t i = 0; i < count; i++)
      places[i] = (int64_t)(wick_random_bits(call, first + i) % (uint64_t)(first + i + 1));
    for (int64_t i = 0; i < count; i++) {
      wick_element last;
      if (places[i] == first + i) continue;
      wick_move_element(&last, data + (first + i) * size, size);
      wick_move_element(data + (first + i) * size, data + places[i] * size, size);
      wick_move_element(data + places[i] * size, &last, size);
    }
  }
  wick_random_advance(call);
  return WICK_OK;
}

const wick_op wick_op_randperm = {.names = {"aten::randperm.out"},
                                  .signature = "I",
                                  .is_random = true,
                                  .shape = randperm_shape,
                                  .run = randperm_run};

enum { WEIGHTS, SAMPLES, REPLACES };

static wick_status multinomial_shape(const wick_call *call) {
  const wick_tensor *weights = wick_arg_tensor(call, WEIGHTS);
  WICK_TRY(wick_require_dtype(call, weights->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, weights, "the input", 1, 2));
  int64_t samples = wick_arg_int(call, SAMPLES), choices = wick_size(weights, -1);
  WICK_REQUIRE(call, samples > 0 && choices >= (wick_arg_int(call, REPLACES) ? 1 : samples),
               "%" PRId64 " samples cannot be drawn from %" PRId64 " choices", samples, choices);
  wick_tensor *out = wick_out(call, 0);
  *out = (wick_tensor){.dtype = WICK_INT64, .rank = weights->rank, .sizes = {weights->sizes[0]}};
  out->sizes[out->rank - 1] = samples;
  return WICK_OK;
}

// A tree of sums: node k is that of 2k and 2k + 1, and the n weights are the nodes from n on.
static int64_t multinomial_scratch(const wick_call *call) {
  return 2 * wick_size(wick_arg_tensor(call, WEIGHTS), -1) * (int64_t)sizeof(double);
}

// Without replacement, choices of no weight are drawn when no others are left, as in PyTorch.
#define LEAST_WEIGHT 0x1p-1022

static wick_status plant_tree(const wick_call *call, int64_t row, double *sums) {
  const wick_tensor *weights = wick_arg_tensor(call, WEIGHTS);
  int64_t n = wick_size(weights, -1);
  wick_convert(wick_dense_row(sums + n, WICK_FLOAT64),
               (wick_row){wick_at(weights, row * weights->strides[0]),
                          wick_stride(weights, -1) * wick_item_size(weights), weights->dtype},
               n);
  double total = 0;
  for (int64_t k = n; k < 2 * n; k++) {
    WICK_REQUIRE(call, sums[k] >= 0, "a weight is %g", sums[k]);
    total += sums[k];
    if (sums[k] == 0 && !wick_arg_int(call, REPLACES)) sums[k] = LEAST_WEIGHT;
  }
  WICK_REQUIRE(call, total > 0 && isfinite(total), "the weights add up to %g", total);
  for (int64_t k = n - 1; k > 0; k--) sums[k] = sums[2 * k] + sums[2 * k + 1];
  return WICK_OK;
}

static wick_status multinomial_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t n = wick_size(wick_arg_tensor(call, WEIGHTS), -1), samples = wick_size(out, -1);
  double *sums = call->scratch;
  for (int64_t i = 0; i < wick_numel(out); i++) {
    if (i % samples == 0) WICK_TRY(plant_tree(call, i / samples, sums));
    double target = wick_random_fraction(wick_random_bits(call, i)) * sums[1];
    int64_t k = 1;
    while (k < n) {
      k *= 2;
      if (target >= sums[k] && sums[k + 1] > 0) target -= sums[k++];
    }
    ((int64_t *)out->data)[i] = k - n;
    if (wick_arg_int(call, REPLACES)) continue;
    sums[k] = 0;
    for (k /= 2; k > 0; k /= 2) sums[k] = sums[2 * k] + sums[2 * k + 1];
  }
  wick_random_advance(call);
  return WICK_OK;
}

const wick_op wick_op_multinomial = {.names = {"aten::multinomial.out"},
                                     .signature = "TIBi",
                                     .is_random = true,
                                     .shape = multinomial_shape,
                                     .scratch_size = multinomial_scratch,
                                     .run = multinomial_run};
