// Counts, or sums of weights, by bin:
//   histc(input, bins, min, max)
//   histogram(input, bins, range, weight, density) or (input, edges, weight, density)
//   bincount(input, weights, minlength)
#include <math.h>

#include "kernels/vector/fold.h"
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/walk.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { INPUT, BINS, RANGE };

static wick_status shape_bins(const wick_call *call, int64_t bins) {
  wick_dtype dtype = wick_arg_tensor(call, INPUT)->dtype;
  WICK_REQUIRE(call, bins > 0 && bins < WICK_MAX_SIZE, "there cannot be %" PRId64 " bins", bins);
  for (int i = 0; i < call->step->outs.count; i++)
    *wick_out(call, i) = (wick_tensor){.dtype = dtype, .rank = 1, .sizes = {bins + i}};
  return WICK_OK;
}

// The sums are kept in double.
static int64_t bins_scratch(const wick_call *call) {
  return wick_numel(wick_out(call, 0)) * (int64_t)sizeof(double);
}

static double *clear_sums(const wick_call *call) {
  return memset(call->scratch, 0, (size_t)bins_scratch(call));
}

static wick_status give_sums(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_convert(wick_dense_row(out->data, out->dtype), wick_dense_row(call->scratch, WICK_FLOAT64),
               out->sizes[0]);
  return WICK_OK;
}

static double take_real(wick_cursor *cursor) {
  double value = wick_load_real(cursor->tensor, cursor->offset);
  wick_cursor_next(cursor);
  return value;
}

// Both are NaN if any element is, and stay as they are if there is none.
static void find_extremes(wick_isa isa, const wick_tensor *t, double *low, double *high) {
  if (wick_numel(t) == 0) return;
  wick_walk walk;
  wick_walk_init(&walk, &t, 1);
  wick_walk_set_block(&walk, WICK_CHUNK_BYTES / sizeof(double));
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(block, &walk, 0, blocks) {
    wick_buffer buffer;
    wick_patch patch = wick_walk_patch(&walk, &block, 0);
    wick_fold fold = {.x = wick_patch_load(isa, &patch, WICK_FLOAT64, WICK_FLOAT64, &buffer),
                      .results = 1,
                      .terms = block.rows * block.columns,
                      .batches = 1,
                      .accumulates = block.index > 0};
    fold.y = low;
    wick_fold_kernel(isa, WICK_FOLD_MIN, WICK_FLOAT64)(&fold);
    fold.y = high;
    wick_fold_kernel(isa, WICK_FOLD_MAX, WICK_FLOAT64)(&fold);
  }
}

// Which bin an element on an edge falls in depends on rounding as PyTorch does, in the dtype.
static double rounded(wick_dtype dtype, double x) {
  return dtype == WICK_FLOAT64   ? x
         : dtype == WICK_FLOAT32 ? (float)x
                                 : wick_round_to(dtype, (float)x);
}

static wick_status settle_range(const wick_call *call, double margin, double *low, double *high) {
  wick_dtype dtype = wick_out(call, 0)->dtype;
  WICK_REQUIRE(call, isfinite(*low) && isfinite(*high) && *low <= *high,
               "the range from %g to %g must be finite and may not fall", *low, *high);
  if (*low != *high) margin = 0;
  *low = rounded(dtype, *low - margin);
  *high = rounded(dtype, *high + margin);
  return WICK_OK;
}

static wick_status histc_shape(const wick_call *call) {
  WICK_TRY(wick_require_dtype(call, wick_arg_tensor(call, INPUT)->dtype, WICK_FLOATS));
  return shape_bins(call, wick_arg_int(call, BINS));
}

static wick_status histc_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  wick_dtype dtype = input->dtype;
  int64_t bins = wick_arg_int(call, BINS);
  double low = wick_arg_real(call, RANGE), high = wick_arg_real(call, RANGE + 1);
  if (low == high) find_extremes(call->cpu->isa, input, &low, &high);
  WICK_TRY(settle_range(call, 1, &low, &high));
  double *sums = clear_sums(call), width = rounded(dtype, high - low),
         scale = rounded(dtype, (double)bins);
  wick_cursor element = wick_cursor_at(input, 0);
  for (int64_t left = wick_numel(input); left > 0; left--) {
    double x = take_real(&element);
    if (!(x >= low && x <= high)) continue;
    double bin = rounded(dtype, rounded(dtype, rounded(dtype, x - low) * scale) / width);
    sums[bin < (double)bins ? (int64_t)bin : bins - 1]++;
  }
  return give_sums(call);
}

const wick_op wick_op_histc = {.names = {"aten::histc.out"},
                               .signature = "TISS",
                               .shape = histc_shape,
                               .scratch_size = bins_scratch,
                               .run = histc_run};

static const wick_tensor *histogram_weight(const wick_call *call) {
  return wick_arg_tensor_or_null(call, call->step->args.count - 2);
}

static wick_status require_weights(const wick_call *call, const wick_tensor *weights) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  WICK_REQUIRE(call, !weights || wick_numel(weights) == wick_numel(input),
               "weights of shape %s do not fit an input of shape %s", wick_shape(weights).text,
               wick_shape(input).text);
  return WICK_OK;
}

static wick_status histogram_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT),
                    *edges = wick_arg_tensor_or_null(call, BINS);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_same_dtype(call, input, histogram_weight(call), "the weight"));
  WICK_TRY(wick_require_same_dtype(call, input, edges, "the tensor of edges"));
  WICK_TRY(require_weights(call, histogram_weight(call)));
  if (edges) WICK_TRY(wick_require_rank(call, edges, "the tensor of edges", 1, 1));
  WICK_REQUIRE(call, edges || !wick_arg_given(call, RANGE) || wick_arg_length(call, RANGE) == 2,
               "the range has %d ends, but needs 2", wick_arg_length(call, RANGE));
  return shape_bins(call, edges ? edges->sizes[0] - 1 : wick_arg_int(call, BINS));
}

// As torch.linspace does, each half counts from its own end.
static wick_status space_edges(const wick_call *call, const wick_tensor *edges) {
  double low = 0, high = 1;
  if (wick_arg_given(call, RANGE)) {
    low = wick_operand_real(wick_arg_item(call, RANGE, 0));
    high = wick_operand_real(wick_arg_item(call, RANGE, 1));
  } else {
    find_extremes(call->cpu->isa, wick_arg_tensor(call, INPUT), &low, &high);
  }
  WICK_TRY(settle_range(call, 0.5, &low, &high));
  int64_t bins = edges->sizes[0] - 1;
  double step = rounded(edges->dtype, rounded(edges->dtype, high - low) / (double)bins);
  for (int64_t i = 0; i <= bins; i++) {
    wick_store_real(
        edges, i,
        i < (bins + 1) / 2 ? fma(step, (double)i, low) : fma(step, (double)(i - bins), high));
  }
  return WICK_OK;
}

static wick_status histogram_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *weights = histogram_weight(call),
                    *given = wick_arg_tensor_or_null(call, BINS), *edges = wick_out(call, 1);
  if (given) {
    wick_copy(call->cpu, edges, given);
  } else {
    WICK_TRY(space_edges(call, edges));
  }
  int64_t bins = edges->sizes[0] - 1;
  double *sums = clear_sums(call), total = 0;
  wick_cursor element = wick_cursor_at(input, 0),
              weight = wick_cursor_at(weights ? weights : input, 0);
  for (int64_t count = wick_numel(input); count > 0; count--) {
    double x = take_real(&element), amount = weights ? take_real(&weight) : 1;
    if (!(x >= wick_load_real(edges, 0) && x <= wick_load_real(edges, bins))) continue;
    int64_t bin = 0;
    for (int64_t left = bins; left > 1; left -= left / 2)
      bin += wick_load_real(edges, bin + left / 2) <= x ? left / 2 : 0;
    sums[bin] += amount;
    total += amount;
  }
  for (int64_t i = 0; wick_arg_int(call, call->step->args.count - 1) && i < bins; i++)
    sums[i] = sums[i] / total / (wick_load_real(edges, i + 1) - wick_load_real(edges, i));
  return give_sums(call);
}

#define HISTOGRAM(letters)                                              \
  .signature = (letters), .extra_outputs = 1, .shape = histogram_shape, \
  .scratch_size = bins_scratch, .run = histogram_run

const wick_op wick_op_histogram = {.names = {"aten::histogram.bin_ct_out"}, HISTOGRAM("TIdtB")};
const wick_op wick_op_histogram_by_edges = {.names = {"aten::histogram.bins_tensor_out"},
                                            HISTOGRAM("TTtB")};

static wick_status bincount_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT),
                    *weights = wick_arg_tensor_or_null(call, 1);
  int64_t fewest = wick_arg_int(call, 2);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_INTEGERS));
  WICK_TRY(wick_require_rank(call, input, "the input", 1, 1));
  WICK_TRY(require_weights(call, weights));
  WICK_REQUIRE(call, fewest >= 0, "there cannot be %" PRId64 " bins", fewest);
  double low = 0, high = -1;
  find_extremes(call->cpu->isa, input, &low, &high);
  WICK_REQUIRE(call, low >= 0 && high < WICK_MAX_SIZE, "there is no bin number %.0f",
               low < 0 ? low : high);
  wick_dtype dtype = !weights || high < 0             ? WICK_INT64
                     : weights->dtype == WICK_FLOAT32 ? WICK_FLOAT32
                                                      : WICK_FLOAT64;
  *wick_out(call, 0) =
      (wick_tensor){.dtype = dtype, .rank = 1, .sizes = {wick_max(fewest, (int64_t)high + 1)}};
  return WICK_OK;
}

static wick_status bincount_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  double *sums = clear_sums(call);
  bool has_weights = wick_arg_given(call, 1);
  for (int64_t i = 0; i < input->sizes[0]; i++) {
    sums[wick_key_at(input, i * input->strides[0], input->dtype)] +=
        has_weights ? wick_arg_element_or(call, 1, i, 1) : 1;
  }
  return give_sums(call);
}

const wick_op wick_op_bincount = {.names = {"aten::bincount.out"},
                                  .signature = "TtI",
                                  .shape_reads = 1,
                                  .shape = bincount_shape,
                                  .scratch_size = bins_scratch,
                                  .run = bincount_run};
