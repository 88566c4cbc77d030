// Steps on quantized tensors, by the formulas of kernels/q8/requantize.h. The graph's quantized
// values are uint8, and the kernels' are int8, so each zero point is less by EMBED_SHIFT.
#include <math.h>

#include "backends/mcu/lower.h"
#include "ops/core/call.h"
#include "ops/q8/elementwise.h"
#include "ops/quantized/quantization.h"

enum { ENTRIES = 256 };

embed_value embed_q8_arg(embed_lowering *self, int index) {
  embed_value value = embed_arg(self, index);
  if (value.buffer) return value;
  value = embed_cast_constant(self, &value.tensor, WICK_UINT8);
  for (int64_t i = 0; i < wick_tensor_span(&value.tensor); i++)
    ((uint8_t *)value.tensor.data)[i] ^= EMBED_SHIFT;
  value.tensor.dtype = WICK_INT8;
  return value;
}

static const char *q8_of(embed_lowering *self, const char *element, int32_t zero) {
  return embed_format(self->arena, "(%s + %d)", element, (int)(EMBED_SHIFT - zero));
}

static const char *stored(embed_lowering *self, const char *real, float min, float max,
                          int32_t zero) {
  embed_need_source(self->firmware, "kernels/micro/rounding.h");
  return embed_format(self->arena, "(int8_t)(wick_nearest_q8(%s, %s, %s) + %d)", real,
                      embed_float(self->arena, min), embed_float(self->arena, max),
                      (int)(zero - EMBED_SHIFT));
}

const char *embed_rounding(embed_lowering *self, const wick_requantize *formula, const char *sum,
                           const char *scale, const char *bias) {
  const char *real =
      bias ? embed_format(self->arena, "wick_lone_gemm((float)%s, %s) + %s", sum, scale, bias)
           : embed_format(self->arena, "(float)%s * %s", sum, scale);
  return stored(self, real, formula->params.min, formula->params.max, formula->params.y_zero);
}

static void map_q8(embed_lowering *self, const embed_value *out, const embed_value *in, int count,
                   const char *result) {
  embed_loop loop = {.shape = out->tensor,
                     .out = *out,
                     .count = count,
                     .body = embed_format(self->arena, "$y = %s;", result)};
  for (int i = 0; i < count; i++) loop.in[i] = in[i];
  embed_add_loop(self, &loop);
}

void embed_add_q8(embed_lowering *self, const wick_requantize *formula, const embed_value *out,
                  const embed_value *x, const embed_value *addend) {
  const char *a = q8_of(self, "$0", formula->params.x_zero),
             *b = q8_of(self, "$1", formula->params.addend_zero), *result = NULL;
  int shift = (int)formula->params.sum_shift;
  if (shift) {
    embed_need_source(self->firmware, "kernels/micro/rounding.h");
    result = embed_format(
        self->arena, "(int8_t)(wick_shifted_q8(%s * %d + %s * %d, %d, %d, %d) + %d)", a,
        (int)ldexpf(formula->params.own_factor, shift), b,
        (int)ldexpf(formula->params.addend_factor, shift), shift, (int)formula->params.sum_min,
        (int)formula->params.sum_max, (int)(formula->params.y_zero - EMBED_SHIFT));
  } else {
    const char *sum =
        embed_format(self->arena, "wick_lone_gemm((float)%s, %s) + wick_lone_gemm((float)%s, %s)",
                     a, embed_float(self->arena, formula->params.own_factor), b,
                     embed_float(self->arena, formula->params.addend_factor));
    result =
        stored(self, sum, formula->params.sum_min, formula->params.sum_max, formula->params.y_zero);
  }
  map_q8(self, out, (const embed_value[]){*x, *addend}, 2, result);
}

// Any step from one byte to another becomes a table, which the operator itself fills.
static void lower_table(embed_lowering *self) {
  const wick_call *call = self->call;
  embed_value x = embed_arg(self, 0);
  bool gives_q8 = call->step->op != &wick_op_recode || !x.is_shifted;
  embed_value out = embed_result(self, 0, gives_q8);
  uint8_t bytes[2][ENTRIES];
  for (int i = 0; i < ENTRIES; i++) bytes[0][i] = (uint8_t)(x.is_shifted ? i : i ^ EMBED_SHIFT);
  wick_tensor *sides[] = {(wick_tensor *)wick_arg_tensor(call, 0), wick_out(call, 0)}, saved[2];
  for (int i = 0; i < 2; i++) {
    saved[i] = *sides[i];
    *sides[i] = (wick_tensor){bytes[i], saved[i].dtype, 1, {ENTRIES}, {1}};
  }
  wick_graph_note(self->graph, wick_call_run(call));
  for (int i = 0; i < 2; i++) *sides[i] = saved[i];
  bool changes = false;
  for (int i = 0; i < ENTRIES; i++) {
    if (out.is_shifted) bytes[1][i] ^= EMBED_SHIFT;
    changes |= bytes[1][i] != (i ^ EMBED_SHIFT);
  }
  if (changes) {
    embed_elementwise(self, &(wick_micro_spec){.job = WICK_MICRO_LOOKUP, .weights = bytes[1]}, &out,
                      &x, NULL);
    return;
  }
  x = embed_arrange(self, x, &out.tensor);
  out.buffer = x.buffer;
  out.offset = x.offset;
  embed_set_result(self, 0, out);
}

static void lower_coding(embed_lowering *self, const wick_requantize *formula) {
  bool quantizes = self->call->step->op == &wick_op_q8_quantize;
  embed_value x = quantizes ? embed_arg(self, 0) : embed_q8_arg(self, 0);
  embed_value out = embed_result(self, 0, true);
  wick_micro_spec spec = {.job = WICK_MICRO_DEQUANTIZE,
                          .scale = formula->params.scale,
                          .input_zero = formula->params.x_zero - EMBED_SHIFT};
  if (quantizes) {
    int32_t zero = formula->params.y_zero - EMBED_SHIFT;
    spec = (wick_micro_spec){.job = WICK_MICRO_QUANTIZE,
                             .scale = formula->params.scale,
                             .output_zero = zero,
                             .min = (int32_t)formula->params.min + zero,
                             .max = (int32_t)formula->params.max + zero};
  }
  embed_elementwise(self, &spec, &out, &x, NULL);
}

static void lower_channels(embed_lowering *self, const wick_requantize *formula) {
  embed_value out = embed_result(self, 0, true);
  embed_value in[] = {embed_q8_arg(self, 0), embed_arg(self, 1), embed_arg(self, 2)};
  for (int i = 1; i < 3; i++) {
    wick_tensor *t = &in[i].tensor;
    t->sizes[0] = out.tensor.sizes[1];
    while (t->rank < out.tensor.rank - 1) wick_tensor_insert_dim(t, 1, 1, 0);
  }
  map_q8(self, &out, in, 3,
         embed_rounding(self, formula, q8_of(self, "$0", formula->params.x_zero), "$1", "$2"));
}

static void lower_pair(embed_lowering *self, const wick_requantize *formula) {
  const wick_op *op = self->call->step->op;
  embed_value out = embed_result(self, 0, true);
  embed_value in[] = {embed_q8_arg(self, 0), embed_q8_arg(self, 1)};
  const char *product =
      embed_format(self->arena, "(%s * %s)", q8_of(self, "$0", formula->params.x_zero),
                   q8_of(self, "$1", formula->params.addend_zero));
  const char *scale = embed_float(self->arena, formula->params.scale);
  if (op == &wick_op_q8_add) {
    embed_add_q8(self, formula, &out, &in[0], &in[1]);
  } else if (op == &wick_op_q8_mul) {
    map_q8(self, &out, in, 2, embed_rounding(self, formula, product, scale, NULL));
  } else {
    embed_loop loop = embed_product_loop(&out, &in[0], &in[1]);
    loop.before = "int32_t sum = 0;";
    loop.body = embed_format(self->arena, "sum += %s;", product);
    loop.after =
        embed_format(self->arena, "$y = %s;", embed_rounding(self, formula, "sum", scale, NULL));
    embed_add_loop(self, &loop);
  }
}

// Of all quantizing that the passes have left, only that to int16 by one constant scale.
static bool lower_file_coding(embed_lowering *self) {
  const wick_call *call = self->call;
  bool quantizes = wick_op_quantizes(call->step->op);
  wick_quantization how;
  if (wick_quantization_read(call, &how) != WICK_OK || !how.is_per_tensor ||
      how.stored != WICK_INT16 || !how.scales.data || !how.zero_points.data) {
    embed_refuse(self, EMBED_IS_BLOCKWISE, NULL);
    return true;
  }
  double scale = wick_load_real(&how.scales, 0);
  int32_t zero = (int32_t)wick_load_real(&how.zero_points, 0);
  embed_value x = embed_arg(self, 0), out = embed_result(self, 0, false);
  embed_elementwise(
      self,
      &(wick_micro_spec){.job = quantizes ? WICK_MICRO_QUANTIZE : WICK_MICRO_DEQUANTIZE,
                         .scale = (float)(quantizes ? 1 / scale : scale),
                         .input_zero = quantizes ? 0 : zero,
                         .output_zero = quantizes ? zero : 0,
                         .min = (int32_t)how.min,
                         .max = (int32_t)how.max,
                         .is_int16 = true},
      &out, &x, NULL);
  return true;
}

bool embed_lower_q8(embed_lowering *self) {
  const wick_op *op = self->call->step->op;
  if (wick_op_quantizes(op) || wick_op_dequantizes(op)) return lower_file_coding(self);
  if (op == &wick_op_rescale || op == &wick_op_recode || op == &wick_op_lookup) {
    lower_table(self);
    return true;
  }
  void (*lower)(embed_lowering *, const wick_requantize *) =
      op == &wick_op_q8_quantize || op == &wick_op_q8_dequantize                   ? lower_coding
      : op == &wick_op_rescale_channels                                            ? lower_channels
      : op == &wick_op_q8_add || op == &wick_op_q8_mul || op == &wick_op_q8_matmul ? lower_pair
                                                                                   : NULL;
  if (!lower || wick_out(self->call, 0)->rank == WICK_MAX_RANK) return false;
  wick_requantize formula = wick_q8_formula(self->call);
  lower(self, &formula);
  return true;
}
