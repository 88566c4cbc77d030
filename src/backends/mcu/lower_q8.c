// The operators of ops/q8. The graph's quantized tensors are uint8 and the kernels' are int8, so
// each element and each zero point is less by EMBED_SHIFT.
#include <math.h>

#include "backends/mcu/lower.h"
#include "ops/core/call.h"
#include "ops/q8/elementwise.h"
#include "ops/quantized/quantization.h"

enum { ENTRIES = 256 };

embed_tensor embed_q8_arg(embed_lowering *self, int index) {
  embed_tensor value = embed_arg(self, index);
  if (value.buffer) return value;
  value = embed_cast_constant(self, &value.tensor, WICK_UINT8);
  for (int64_t i = 0; i < wick_tensor_span(&value.tensor); i++)
    ((uint8_t *)value.tensor.data)[i] ^= EMBED_SHIFT;
  value.tensor.dtype = WICK_INT8;
  return value;
}

// An expression for an element less its zero point.
static const char *centered(embed_lowering *self, const char *element, int32_t zero) {
  return embed_format(self->arena, "(%s + %d)", element, (int)(EMBED_SHIFT - zero));
}

// An expression for the int8 that holds the result of a call of kernels/q8/rounding.h.
static const char *stored(embed_lowering *self, const char *rounded, int32_t zero) {
  embed_need_source(self->firmware, "kernels/q8/rounding.h");
  return embed_format(self->arena, "(int8_t)(%s + %d)", rounded, (int)(zero - EMBED_SHIFT));
}

const char *embed_rounding(embed_lowering *self, const wick_requantization *params, const char *sum,
                           const char *scale, const char *bias) {
  const char *min = embed_float(self->arena, params->min),
             *max = embed_float(self->arena, params->max);
  const char *rounded =
      bias ? embed_format(self->arena, "wick_round_affine((float)%s, %s, %s, %s, %s)", sum, scale,
                          bias, min, max)
           : embed_format(self->arena, "wick_round_within((float)%s * %s, %s, %s)", sum, scale, min,
                          max);
  return stored(self, rounded, params->y_zero);
}

static void map_q8(embed_lowering *self, const embed_tensor *out, const embed_tensor *in, int count,
                   const char *result) {
  embed_loop loop = {.shape = out->tensor,
                     .out = *out,
                     .count = count,
                     .body = embed_format(self->arena, "$y = %s;", result)};
  for (int i = 0; i < count; i++) loop.in[i] = in[i];
  embed_add_loop(self, &loop);
}

void embed_add_q8(embed_lowering *self, const wick_requantization *params, const embed_tensor *out,
                  const embed_tensor *x, const embed_tensor *addend) {
  const char *a = centered(self, "$0", params->x_zero),
             *b = centered(self, "$1", params->addend_zero);
  int shift = (int)params->sum_shift;
  const char *rounded =
      shift ? embed_format(self->arena, "wick_round_fixed_sum(%s, %d, %s, %d, %d, %d, %d)", a,
                           (int)ldexpf(params->own_factor, shift), b,
                           (int)ldexpf(params->addend_factor, shift), shift, (int)params->sum_min,
                           (int)params->sum_max)
            : embed_format(self->arena, "wick_round_sum(%s, %s, %s, %s, %s, %s)", a,
                           embed_float(self->arena, params->own_factor), b,
                           embed_float(self->arena, params->addend_factor),
                           embed_float(self->arena, params->sum_min),
                           embed_float(self->arena, params->sum_max));
  map_q8(self, out, (const embed_tensor[]){*x, *addend}, 2, stored(self, rounded, params->y_zero));
}

// Any step from one byte to another becomes a table, which the operator itself fills.
static void lower_table(embed_lowering *self) {
  const wick_call *call = self->call;
  embed_tensor x = embed_arg(self, 0);
  bool gives_q8 = call->step->op != &wick_op_recode || !x.is_shifted;
  embed_tensor out = embed_result(self, 0, gives_q8);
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

static void lower_coding(embed_lowering *self, const wick_requantization *params) {
  bool quantizes = self->call->step->op == &wick_op_q8_quantize;
  embed_tensor x = quantizes ? embed_arg(self, 0) : embed_q8_arg(self, 0);
  embed_tensor out = embed_result(self, 0, true);
  wick_micro_spec spec = {.job = WICK_MICRO_DEQUANTIZE,
                          .scale = params->scale,
                          .input_zero = params->x_zero - EMBED_SHIFT};
  if (quantizes) {
    int32_t zero = params->y_zero - EMBED_SHIFT;
    spec = (wick_micro_spec){.job = WICK_MICRO_QUANTIZE,
                             .scale = params->scale,
                             .output_zero = zero,
                             .min = (int32_t)params->min + zero,
                             .max = (int32_t)params->max + zero};
  }
  embed_elementwise(self, &spec, &out, &x, NULL);
}

static void lower_channels(embed_lowering *self, const wick_requantization *params) {
  embed_tensor out = embed_result(self, 0, true);
  embed_tensor in[] = {embed_q8_arg(self, 0), embed_arg(self, 1), embed_arg(self, 2)};
  for (int i = 1; i < 3; i++) {
    wick_tensor *t = &in[i].tensor;
    t->sizes[0] = out.tensor.sizes[1];
    while (t->rank < out.tensor.rank - 1) wick_tensor_insert_dim(t, 1, 1, 0);
  }
  map_q8(self, &out, in, 3,
         embed_rounding(self, params, centered(self, "$0", params->x_zero), "$1", "$2"));
}

static void lower_pair(embed_lowering *self, const wick_requantization *params) {
  const wick_op *op = self->call->step->op;
  embed_tensor out = embed_result(self, 0, true);
  embed_tensor in[] = {embed_q8_arg(self, 0), embed_q8_arg(self, 1)};
  const char *product = embed_format(self->arena, "(%s * %s)", centered(self, "$0", params->x_zero),
                                     centered(self, "$1", params->addend_zero));
  const char *scale = embed_float(self->arena, params->scale);
  if (op == &wick_op_q8_add) {
    embed_add_q8(self, params, &out, &in[0], &in[1]);
  } else if (op == &wick_op_q8_mul) {
    map_q8(self, &out, in, 2, embed_rounding(self, params, product, scale, NULL));
  } else {
    embed_loop loop = embed_product_loop(&out, &in[0], &in[1]);
    loop.before = "int32_t sum = 0;";
    loop.body = embed_format(self->arena, "sum += %s;", product);
    loop.after =
        embed_format(self->arena, "$y = %s;", embed_rounding(self, params, "sum", scale, NULL));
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
  embed_tensor x = embed_arg(self, 0), out = embed_result(self, 0, false);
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
  void (*lower)(embed_lowering *, const wick_requantization *) =
      op == &wick_op_q8_quantize || op == &wick_op_q8_dequantize                   ? lower_coding
      : op == &wick_op_rescale_channels                                            ? lower_channels
      : op == &wick_op_q8_add || op == &wick_op_q8_mul || op == &wick_op_q8_matmul ? lower_pair
                                                                                   : NULL;
  if (!lower || wick_out(self->call, 0)->rank == WICK_MAX_RANK) return false;
  lower(self, &((const wick_q8_attributes *)self->call->step->attributes)->params);
  return true;
}
