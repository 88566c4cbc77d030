// The scales and zero points of dynamic quantization, from each block's least and greatest element.
#include "ops/quantized/choose.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/gemm/blockwise.h"
#include "ops/ops.h"

// The arguments of choose_qparams_affine.
enum { MAPPING = 1, BLOCK, STORED, QUANT_MIN, EPS = 6, SCALE_DTYPE, ZERO_DTYPE, KEEPS_DIMS };

static wick_status read_affine_choice(const wick_call *call, wick_choice *choice,
                                      wick_quantization *how) {
  static const char *const names[] = {"ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR"};
  const wick_tensor *input = wick_arg_tensor(call, 0);
  const char *name = wick_arg(call, MAPPING)->string;
  while (choice->mapping < WICK_FROM_NEARER_END && strcmp(name, names[choice->mapping]) != 0)
    choice->mapping++;
  WICK_REQUIRE(call, choice->mapping != WICK_FROM_NEARER_END, "the mapping type %.50s is unknown",
               name);
  WICK_TRY(wick_read_dtype(call, STORED, &how->stored));
  WICK_TRY(wick_quantization_read_range(call, QUANT_MIN, how));
  WICK_TRY(wick_quantization_read_block(call, BLOCK, input, how->block));
  choice->least_scale =
      (float)wick_arg_real_or(call, EPS, input->dtype == WICK_FLOAT16 ? 0x1p-14 : FLT_MIN);
  how->scales.dtype = input->dtype;
  how->zero_points.dtype = choice->mapping == WICK_ASYMMETRIC ? WICK_INT32 : input->dtype;
  WICK_TRY(wick_read_dtype(call, SCALE_DTYPE, &how->scales.dtype));
  WICK_TRY(wick_read_dtype(call, ZERO_DTYPE, &how->zero_points.dtype));
  WICK_TRY(wick_require_dtype(call, how->scales.dtype, WICK_FLOATS));
  WICK_TRY(wick_require_dtype(call, how->zero_points.dtype, WICK_NUMBERS));
  for (int d = 0; d < input->rank; d++) {
    if (wick_arg_int(call, KEEPS_DIMS) || how->block[d] == 1 || how->block[d] != input->sizes[d])
      how->scales.sizes[how->scales.rank++] = input->sizes[d] / how->block[d];
  }
  return WICK_OK;
}

static wick_status read_choice(const wick_call *call, wick_choice *choice, wick_quantization *how) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  const wick_op *op = wick_op_builtin(call->step->op);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  if (op == &wick_op_choose_for_blocks) return read_affine_choice(call, choice, how);
  memcpy(how->block, input->sizes, sizeof how->block);
  if (op == &wick_op_choose_for_tensor) {
    how->scales.rank = 1;
    how->scales.sizes[0] = 1;
    choice->least_scale = (float)wick_arg_real(call, 3);
    choice->scale_dtype = WICK_FLOAT32;
    WICK_TRY(wick_read_dtype(call, 4, &how->stored));
    return wick_quantization_read_range(call, 1, how);
  }
  WICK_TRY(wick_require_rank(call, input, "input", 1, WICK_MAX_RANK));
  choice->mapping = WICK_FROM_NEARER_END;
  how->scales.rank = input->rank;
  for (int d = 0; d < input->rank; d++) {
    how->scales.sizes[d] = d < input->rank - 1 ? input->sizes[d] : 1;
    if (d < input->rank - 1) how->block[d] = 1;
  }
  return WICK_OK;
}

wick_status wick_choice_read(const wick_call *call, wick_choice *choice,
                             wick_quantization *quantization) {
  wick_dtype dtype = wick_arg_tensor(call, 0)->dtype;
  *choice = (wick_choice){.least_scale = FLT_EPSILON, .range_dtype = dtype, .scale_dtype = dtype};
  *quantization = (wick_quantization){.scales.dtype = WICK_FLOAT64,
                                      .zero_points.dtype = WICK_INT64,
                                      .min = INT8_MIN,
                                      .max = INT8_MAX};
  WICK_TRY(read_choice(call, choice, quantization));
  choice->min = (float)quantization->min;
  choice->max = (float)quantization->max;
  return WICK_OK;
}

static wick_status choose_shape(const wick_call *call) {
  wick_choice choice;
  wick_quantization how;
  WICK_TRY(wick_choice_read(call, &choice, &how));
  WICK_REQUIRE(call, wick_numel(wick_arg_tensor(call, 0)) > 0 || wick_numel(&how.scales) == 0,
               "an empty input has no range");
  *wick_out(call, 0) = *wick_out(call, 1) = how.scales;
  wick_out(call, 1)->dtype = how.zero_points.dtype;
  return WICK_OK;
}

// Widens a range as wick_f32_range does.
static void find_range(wick_isa isa, const wick_tensor *block, float *low, float *high) {
  enum { AT_ONCE = 128 };
  float values[AT_ONCE];
  int64_t columns = block->rank ? wick_size(block, -1) : 1;
  int64_t stride_bytes = block->rank ? wick_stride(block, -1) * wick_item_size(block) : 0;
  for (int64_t at = 0, total = wick_numel(block), count = 0; at < total; at += count) {
    count = wick_min(columns - at % columns, AT_ONCE);
    wick_convert(wick_dense_row(values, WICK_FLOAT32),
                 (wick_row){wick_at(block, wick_offset_of(block, at)), stride_bytes, block->dtype},
                 count);
    wick_f32_range[isa](count, values, low, high);
  }
}

float wick_choose_scale(const wick_choice *choice, float low, float high) {
  float min = choice->min, max = choice->max;
  float scale = wick_round_to(choice->range_dtype, high - low) / (max - min);
  if (choice->mapping == WICK_SYMMETRIC) scale = (-low > high ? -low : high) / ((max - min) / 2);
  if (choice->mapping == WICK_SYMMETRIC_NO_CLIPPING)
    scale = low / min > high / max ? low / min : high / max;
  scale = wick_round_to(choice->range_dtype, scale);
  return scale < choice->least_scale ? wick_round_to(choice->scale_dtype, choice->least_scale)
                                     : scale;
}

float wick_choose_zero_point(const wick_choice *choice, float low, float high, float scale) {
  float min = choice->min, max = choice->max;
  float zero = truncf((min + max + 1) / 2);
  wick_dtype dtype = choice->scale_dtype;
  low = wick_round_to(dtype, low / scale);
  if (choice->mapping == WICK_ASYMMETRIC) zero = wick_round_to(dtype, min - rintf(low));
  if (choice->mapping == WICK_FROM_NEARER_END) {
    high = wick_round_to(dtype, high / scale);
    bool from_low = wick_round_to(dtype, min + low) + wick_round_to(dtype, max + high) > 0;
    zero = rintf(wick_round_to(dtype, from_low ? min - low : max - high));
  }
  return fminf(fmaxf(zero, min), max);
}

typedef struct choose_job {
  const wick_call *call;
  wick_choice rule;
  wick_tensor block, grid;
} choose_job;

// The range always includes 0.
static void choose_for_some(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const choose_job *job = context;
  wick_isa isa = job->call->cpu->isa;
  wick_tensor block = job->block, dense = block;
  wick_tensor_make_dense(&dense);
  bool is_one_run = block.dtype == WICK_FLOAT32 && wick_same_layout(&block, &dense);
  for (int64_t i = begin, count = wick_numel(&block); i < end; i++) {
    float low = 0, high = 0;
    block.data = wick_at(&job->grid, wick_offset_of(&job->grid, i));
    if (is_one_run) wick_f32_range[isa](count, block.data, &low, &high);
    if (!is_one_run) find_range(isa, &block, &low, &high);
    float scale = wick_choose_scale(&job->rule, low, high);
    wick_store_real(wick_out(job->call, 0), i, scale);
    wick_store_real(wick_out(job->call, 1), i,
                    wick_choose_zero_point(&job->rule, low, high, scale));
  }
}

static wick_status choose_run(const wick_call *call) {
  choose_job job = {.call = call};
  wick_quantization how;
  WICK_TRY(wick_choice_read(call, &job.rule, &how));
  job.block = job.grid = *wick_arg_tensor(call, 0);
  for (int d = 0; d < job.block.rank; d++) {
    job.block.sizes[d] = how.block[d];
    job.grid.sizes[d] /= wick_max(job.block.sizes[d], 1);
    job.grid.strides[d] *= job.block.sizes[d];
  }
  return wick_run_parallel(call, wick_numel(&job.grid), 100 + wick_numel(&job.block) / 4,
                           choose_for_some, &job);
}

#define CHOOSE_OP(name, overload, letters)                \
  const wick_op wick_op_##name = {.names = {overload},    \
                                  .signature = (letters), \
                                  .extra_outputs = 1,     \
                                  .shape = choose_shape,  \
                                  .run = choose_run}

CHOOSE_OP(choose_for_tensor, "quantized_decomposed::choose_qparams.Tensor_out", "TIIFI");
CHOOSE_OP(choose_for_tokens, "quantized_decomposed::choose_qparams_per_token_asymmetric.out", "TI");
CHOOSE_OP(choose_for_blocks, "torchao::choose_qparams_affine.out", "TNLIssfiiB");
