// Matrix products and convolutions. A quantized one works on plain quantized values, with scales of
// 1, and its own factor follows. Its int32 bias then joins the exact sum, which is Cadence's
// rounding rule.
#include <math.h>

#include "import/cadence/call.h"
#include "ir/build.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { INPUT, WEIGHT, BIAS };

wick_ir_value *wick_cadence_expand_matmul(const wick_cadence_call *self) {
  enum { ZERO = 1, RIGHT, RIGHT_ZERO, SUMMAND, MULTIPLIER, OUT_ZERO = 7, IS_TRANSPOSED };
  wick_graph *graph = self->graph;
  wick_ir_value *right = self->args[RIGHT];
  wick_cadence_require_unset(self, SUMMAND);
  if (wick_cadence_number(self, IS_TRANSPOSED) != 0)
    right = wick_cadence_move_dim(graph, right, -1, -2);
  wick_ir_value *sums = WICK_ADD(
      graph, &wick_op_matmul,
      wick_cadence_dequantize(graph, self->args[INPUT], 1, wick_cadence_number(self, ZERO)),
      wick_cadence_dequantize(graph, right, 1, wick_cadence_number(self, RIGHT_ZERO)));
  return wick_cadence_quantize(self, sums, 1 / wick_cadence_factor_at(self, MULTIPLIER, 0, 1),
                               wick_cadence_number(self, OUT_ZERO));
}

static wick_ir_value *weight_q8(const wick_cadence_call *self, wick_ir_value *weight,
                                int zero_arg) {
  wick_graph *graph = self->graph;
  if (!weight || wick_cadence_count(self, zero_arg) == 1)
    return wick_cadence_dequantize(graph, weight, 1, wick_cadence_number(self, zero_arg));
  const wick_tensor *t = wick_ir_tensor(weight);
  wick_ir_value *ones = wick_graph_vector(graph, t->sizes[0], 1), *zero = wick_graph_int(graph, 0);
  for (int64_t c = 0; ones && c < t->sizes[0]; c++) wick_store_real(wick_ir_tensor(ones), c, 1);
  return WICK_ADD(graph, &wick_op_dequantize_channels, weight, ones, self->args[zero_arg], zero,
                  zero, zero, wick_graph_int(graph, t->dtype), wick_graph_none(graph));
}

// Multiplies a layer's sums by a factor for each channel, after which `trailing` dimensions follow.
static wick_ir_value *scale_channels(const wick_cadence_call *self, wick_ir_value *sums,
                                     int trailing, int arg,
                                     double (*factor)(const wick_cadence_call *, int, int64_t,
                                                      int64_t)) {
  if (!sums) return NULL;
  int64_t channels = wick_size(wick_ir_tensor(sums), -1 - trailing);
  wick_ir_value *factors = wick_graph_vector(self->graph, channels, 1 + trailing);
  for (int64_t c = 0; factors && c < channels; c++) {
    float value = (float)factor(self, arg, c, channels);
    if (!(value >= 0 && isfinite(value)))
      wick_cadence_refuse(self, arg, "gives a negative or non-finite scale");
    wick_store_real(wick_ir_tensor(factors), c, value);
  }
  return WICK_ADD(self->graph, &wick_op_mul, sums, factors);
}

// The layer's numbers start at argument `first`.
static wick_ir_value *add_linear(const wick_cadence_call *self, wick_ir_value *weight, int first) {
  enum { ZERO, WEIGHT_ZERO, MULTIPLIER, OUT_ZERO = 4 };
  wick_graph *graph = self->graph;
  wick_ir_value *sums = WICK_ADD(
      graph, &wick_op_linear,
      wick_cadence_dequantize(graph, self->args[INPUT], 1, wick_cadence_number(self, first + ZERO)),
      weight_q8(self, weight, first + WEIGHT_ZERO),
      wick_cadence_dequantize(graph, self->args[BIAS], 1, 0));
  return wick_cadence_quantize(
      self, scale_channels(self, sums, 0, first + MULTIPLIER, wick_cadence_factor_at), 1,
      wick_cadence_number(self, first + OUT_ZERO));
}

wick_ir_value *wick_cadence_expand_linear(const wick_cadence_call *self) {
  return add_linear(self, self->args[WEIGHT], BIAS + 1);
}

enum { PACKED_COLUMNS = BIAS + 1, PACKED_BITS };

// A row starts with its values' low four bits, those of its second half in the high nibbles. Of six
// bits, the upper two follow, a quarter of the row in each pair. Values are offset by half the
// range.
static int unpack_value(const wick_tensor *packed, int64_t row, int64_t column, int64_t columns,
                        int bits) {
  const uint8_t *bytes = wick_at(packed, row * packed->strides[0]);
  int64_t half = columns / 2, quarter = columns / 4, step = packed->strides[1];
  int value = bytes[column % half * step] >> (column / half * 4) & 15;
  if (bits == 6)
    value |= (bytes[(half + column % quarter) * step] >> (column / quarter * 2) & 3) << 4;
  return value - (1 << (bits - 1));
}

static wick_ir_value *unpack_weight(const wick_cadence_call *self) {
  const wick_tensor *packed = wick_cadence_tensor(self, WEIGHT);
  double bits = wick_cadence_number(self, PACKED_BITS),
         columns = wick_cadence_number(self, PACKED_COLUMNS);
  if (bits != 4 && bits != 6 && bits != 8)
    wick_cadence_refuse(self, PACKED_BITS, "must be 4, 6 or 8");
  if (packed->dtype != WICK_INT8 || !self->args[WEIGHT]->is_constant)
    wick_cadence_refuse(self, WEIGHT, "must be an int8 constant");
  if (columns * bits != 8 * (double)packed->sizes[1])
    wick_cadence_refuse(self, PACKED_COLUMNS, "is not the number of values in a row of the weight");
  if (bits == 8 || self->graph->status != WICK_OK) return self->args[WEIGHT];
  wick_tensor like = {.dtype = WICK_INT8, .rank = 2, .sizes = {packed->sizes[0], (int64_t)columns}};
  wick_tensor_lay_out(&like, NULL);
  wick_ir_value *weight = wick_graph_constant(self->graph, &like);
  for (int64_t i = 0, width = like.sizes[1]; weight && i < wick_numel(&like); i++) {
    ((int8_t *)wick_ir_tensor(weight)->data)[i] =
        (int8_t)unpack_value(packed, i / width, i % width, width, (int)bits);
  }
  return weight;
}

wick_ir_value *wick_cadence_expand_packed_linear(const wick_cadence_call *self) {
  return add_linear(self, unpack_weight(self), PACKED_BITS + 1);
}

// Over one axis, only the last item of a stride, a padding or a dilation counts.
static wick_ir_value *window_list(const wick_cadence_call *self, int arg) {
  wick_ids items = self->args[arg]->operand.items;
  if (wick_cadence_tensor(self, INPUT)->rank != 3 || items.count < 2) return self->args[arg];
  return wick_graph_list(
      self->graph, (wick_ir_value *[]){wick_graph_value(self->graph, items.at[items.count - 1])},
      1);
}

static wick_ir_value *convolve(const wick_cadence_call *self, wick_ir_value *x,
                               wick_ir_value *weight, wick_ir_value *bias) {
  enum { STRIDE = 3, PADDING, DILATION, GROUPS };
  wick_graph *graph = self->graph;
  return WICK_ADD(graph, &wick_op_convolution, x, weight, bias, window_list(self, STRIDE),
                  window_list(self, PADDING), window_list(self, DILATION),
                  wick_graph_int(graph, false), WICK_INTS(graph, 0), self->args[GROUPS]);
}

// Beside a channels-last input, a depthwise weight may be [height, width, outputs].
static wick_ir_value *conv_weight(const wick_cadence_call *self) {
  wick_graph *graph = self->graph;
  wick_ir_value *weight = self->args[WEIGHT];
  if (!self->is_channels_last ||
      wick_cadence_tensor(self, WEIGHT)->rank >= wick_cadence_tensor(self, INPUT)->rank)
    return wick_cadence_to_channels_first(self, weight);
  return WICK_ADD(graph, &wick_op_unsqueeze, wick_cadence_move_dim(graph, weight, -1, 0),
                  wick_graph_int(graph, 1));
}

// Its multiplier and shift only repeat the scales.
wick_ir_value *wick_cadence_expand_conv(const wick_cadence_call *self) {
  enum { ZERO = 7, WEIGHT_ZERO, SUM_SCALE, OUT_SCALE, OUT_ZERO };
  wick_graph *graph = self->graph;
  wick_ir_value *x = wick_cadence_to_channels_first(self, self->args[INPUT]);
  wick_ir_value *sums =
      convolve(self, wick_cadence_dequantize(graph, x, 1, wick_cadence_number(self, ZERO)),
               weight_q8(self, conv_weight(self), WEIGHT_ZERO),
               wick_cadence_dequantize(graph, self->args[BIAS], 1, 0));
  wick_ir_value *real = scale_channels(self, sums, wick_cadence_tensor(self, INPUT)->rank - 2,
                                       SUM_SCALE, wick_cadence_number_at);
  return wick_cadence_from_channels_first(
      self, wick_cadence_quantize(self, real, wick_cadence_number(self, OUT_SCALE),
                                  wick_cadence_number(self, OUT_ZERO)));
}

wick_ir_value *wick_cadence_expand_float_linear(const wick_cadence_call *self) {
  return wick_graph_add(self->graph, &wick_op_linear, self->args, 3);
}

wick_ir_value *wick_cadence_expand_float_conv(const wick_cadence_call *self) {
  return convolve(self, self->args[INPUT], self->args[WEIGHT], self->args[BIAS]);
}

// The exporter has swapped the weight's channels and turned its last two axes over.
wick_ir_value *wick_cadence_expand_float_transposed_conv(const wick_cadence_call *self) {
  enum { STRIDE = 3, PADDING, DILATION, OUT_PADDING, GROUPS, IS_CHANNELS_LAST };
  wick_graph *graph = self->graph;
  wick_ir_value *const *args = self->args;
  wick_cadence_require_unset(self, IS_CHANNELS_LAST);
  wick_ir_value *axes = wick_cadence_tensor(self, WEIGHT)->rank == 3 ? WICK_INTS(graph, -1)
                                                                     : WICK_INTS(graph, -1, -2);
  wick_ir_value *weight =
      wick_cadence_move_dim(graph, WICK_ADD(graph, &wick_op_flip, args[WEIGHT], axes), 0, 1);
  return WICK_ADD(graph, &wick_op_convolution, args[INPUT], weight, args[BIAS], args[STRIDE],
                  args[PADDING], args[DILATION], wick_graph_int(graph, true), args[OUT_PADDING],
                  args[GROUPS]);
}
