// The quantized operators, as dequantize, a float operator and quantize. The exporter pads weights,
// scales and biases to a multiple of 4 or 8, and adds sums of the weights, which nothing here
// reads.
#include <string.h>

#include "import/vulkan/expansions.h"
#include "ops/quantized/quantization.h"

// The arguments that the int8 layers begin with.
enum { Q8_INPUT, Q8_WEIGHT = 3, Q8_SCALES = 5, Q8_RESULT, Q8_BIAS = 8 };

// `numbers` are a scale and a zero point.
static wick_ir_value *from_int8(wick_graph *graph, wick_ir_value *x,
                                wick_ir_value *const *numbers) {
  return WICK_ADD(graph, &wick_op_dequantize, x, numbers[0], numbers[1],
                  wick_graph_int(graph, INT8_MIN), wick_graph_int(graph, INT8_MAX),
                  wick_graph_int(graph, WICK_INT8), wick_graph_none(graph));
}

static wick_ir_value *to_int8(wick_graph *graph, wick_ir_value *x, wick_ir_value *const *numbers) {
  return WICK_ADD(graph, &wick_op_quantize, x, numbers[0], numbers[1],
                  wick_graph_int(graph, INT8_MIN), wick_graph_int(graph, INT8_MAX),
                  wick_graph_int(graph, WICK_INT8));
}

static wick_ir_value *unpadded(wick_graph *graph, wick_ir_value *x, int64_t count) {
  const wick_tensor *t = x ? wick_operand_tensor(&x->operand) : NULL;
  return t && t->rank > 0 && wick_size(t, -1) > count ? vk_slice(graph, x, -1, 0, count) : x;
}

static wick_ir_value *by_channels(wick_graph *graph, wick_ir_value *weight, wick_ir_value *scales,
                                  int axis, wick_dtype dtype) {
  if (!weight || !vk_expect(graph, wick_ir_tensor(weight)->rank > axis, "a matrix of weights"))
    return NULL;
  return WICK_ADD(graph, &wick_op_dequantize_channels, weight,
                  unpadded(graph, scales, wick_ir_tensor(weight)->sizes[axis]),
                  wick_graph_none(graph), wick_graph_int(graph, axis),
                  wick_graph_int(graph, INT8_MIN), wick_graph_int(graph, INT8_MAX),
                  wick_graph_int(graph, WICK_INT8), wick_graph_int(graph, dtype));
}

static wick_ir_value *linear(wick_graph *graph, wick_ir_value *x, wick_ir_value *weight,
                             wick_ir_value *bias) {
  if (!weight) return NULL;
  return WICK_ADD(graph, &wick_op_linear, x, weight,
                  unpadded(graph, bias, wick_ir_tensor(weight)->sizes[0]));
}

static wick_dtype dtype_of(const wick_ir_value *x) { return wick_ir_tensor(x)->dtype; }

static int64_t columns_of(const wick_ir_value *x) {
  return wick_ir_tensor(x)->rank > 0 ? wick_size(wick_ir_tensor(x), -1) : 0;
}

// wick::unpack_int4 trusts its arguments.
static wick_ir_value *unpack(wick_graph *graph, wick_ir_value *bytes, int64_t columns) {
  bool fits = bytes && wick_ir_tensor(bytes)->rank == 2 && dtype_of(bytes) == WICK_UINT8 &&
              !bytes->is_dynamic && columns <= 2 * columns_of(bytes);
  if (!vk_expect(graph, fits, "a matrix of 4-bit weights as wide as its input")) return NULL;
  return WICK_ADD(graph, &wick_op_unpack_int4, unpadded(graph, bytes, (columns + 1) / 2),
                  wick_graph_int(graph, columns));
}

// `args` are the scales, as [groups, outputs], and the size of a group.
static wick_ir_value *by_groups(wick_graph *graph, wick_dtype dtype, int64_t columns,
                                wick_ir_value *bytes, wick_ir_value *const *args) {
  wick_ir_value *weight = unpack(graph, bytes, columns);
  if (!vk_expect(graph, wick_ir_tensor(args[0])->rank == 2, "a matrix of scales")) return NULL;
  wick_ir_value *scales = unpadded(graph, args[0], wick_ir_tensor(weight)->sizes[0]);
  scales =
      wick_graph_layout(graph, wick_graph_permute(graph, scales, (int[]){1, 0}), (int[]){0, 1});
  return WICK_ADD(graph, &wick_op_dequantize_blocks, weight,
                  WICK_INTS(graph, 1, args[1]->operand.integer), scales, wick_graph_none(graph),
                  wick_graph_int(graph, WICK_INT8), wick_graph_int(graph, -8),
                  wick_graph_int(graph, 7), wick_graph_int(graph, dtype));
}

wick_ir_value *wick_vulkan_linear_q4gsw(wick_graph *graph, wick_ir_value *const *args) {
  return linear(graph, args[0],
                by_groups(graph, dtype_of(args[0]), columns_of(args[0]), args[1], args + 2),
                args[4]);
}

wick_ir_value *wick_vulkan_linear_q4gsw_backward(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *weight =
      by_groups(graph, dtype_of(args[0]), 2 * columns_of(args[1]), args[1], args + 2);
  return linear(graph, args[0], WICK_ADD(graph, &wick_op_t, weight), wick_graph_none(graph));
}

// The blob has lost the calls that quantize and dequantize each token. The one that chose the
// scales tells which they were.
static wick_ir_value *through_tokens(wick_graph *graph, wick_ir_value *const *args) {
  enum { CHOICE_STORED = 3, CHOICE_MIN, CHOICE_MAX };
  const wick_node *choice = args[1]->producer;
  wick_ir_value *stored = wick_graph_int(graph, WICK_INT8),
                *real = wick_graph_int(graph, dtype_of(args[0]));
  wick_ir_value *min = wick_graph_int(graph, INT8_MIN), *max = wick_graph_int(graph, INT8_MAX);
  if (choice && choice->step.op == &wick_op_choose_for_tokens) {
    wick_ir_value *integers =
        WICK_ADD(graph, &wick_op_quantize_tokens, args[0], args[1], args[2], min, max, stored);
    return WICK_ADD(graph, &wick_op_dequantize_tokens, integers, args[1], args[2], min, max, stored,
                    real);
  }
  if (choice && choice->step.op == &wick_op_choose_for_blocks) {
    stored = wick_node_arg(graph, choice, CHOICE_STORED);
    min = wick_node_arg(graph, choice, CHOICE_MIN);
    max = wick_node_arg(graph, choice, CHOICE_MAX);
  }
  const wick_tensor *x = wick_ir_tensor(args[0]);
  int64_t sizes[WICK_MAX_RANK];
  for (int d = 0; d < x->rank; d++) sizes[d] = d == x->rank - 1 ? x->sizes[d] : 1;
  wick_ir_value *block = wick_graph_ints(graph, sizes, (size_t)x->rank);
  wick_ir_value *integers =
      WICK_ADD(graph, &wick_op_quantize_blocks, args[0], block, args[1], args[2], stored, min, max);
  return WICK_ADD(graph, &wick_op_dequantize_blocks, integers, block, args[1], args[2], stored, min,
                  max, real);
}

wick_ir_value *wick_vulkan_linear_dq8ca_q4gsw(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *x = through_tokens(graph, args);
  return linear(graph, x,
                by_groups(graph, dtype_of(args[0]), columns_of(args[0]), args[3], args + 5),
                args[7]);
}

// Here the first of a byte's two weights is in its high bits.
wick_ir_value *wick_vulkan_linear_qcs4w(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *high = WICK_ADD(graph, &wick_op_right_shift, args[1], wick_graph_int(graph, 4));
  wick_ir_value *low = WICK_ADD(graph, &wick_op_left_shift, args[1], wick_graph_int(graph, 4));
  wick_ir_value *weight =
      unpack(graph, WICK_ADD(graph, &wick_op_bitwise_or, high, low), columns_of(args[0]));
  return linear(graph, args[0], by_channels(graph, weight, args[2], 0, dtype_of(args[0])),
                wick_graph_none(graph));
}

wick_ir_value *wick_vulkan_linear_qcs8w(wick_graph *graph, wick_ir_value *const *args) {
  return linear(graph, args[0], by_channels(graph, args[1], args[2], 0, dtype_of(args[0])),
                wick_graph_none(graph));
}

wick_ir_value *wick_vulkan_embedding_q4gsw(wick_graph *graph, wick_ir_value *const *args) {
  enum { TABLE, SCALES, INDICES = 3, IS_LINEAR_WEIGHT };
  const wick_op *op = args[IS_LINEAR_WEIGHT]->operand.integer ? &wick_op_embedding_int4
                                                              : &wick_op_embedding_4bit_as;
  return WICK_ADD(graph, op, args[TABLE], args[SCALES], wick_graph_none(graph),
                  wick_graph_int(graph, -8), wick_graph_int(graph, 7), args[INDICES],
                  wick_graph_int(graph, WICK_FLOAT32));
}

// The input may still be floats.
static wick_ir_value *int8_linear(wick_graph *graph, wick_ir_value *const *args,
                                  wick_ir_value *bias) {
  wick_ir_value *x = args[Q8_INPUT];
  if (wick_dtype_is_float(dtype_of(x))) x = to_int8(graph, x, args + 1);
  x = from_int8(graph, x, args + 1);
  wick_ir_value *weight = by_channels(graph, args[Q8_WEIGHT], args[Q8_SCALES], 0, WICK_FLOAT32);
  return linear(graph, x, weight, bias);
}

wick_ir_value *wick_vulkan_linear_q8ta_q8csw(wick_graph *graph, wick_ir_value *const *args) {
  return int8_linear(graph, args, args[Q8_SCALES + 1]);
}

static wick_ir_value *finish_layer(wick_graph *graph, wick_ir_value *x, wick_ir_value *const *args,
                                   const wick_ir_value *activation) {
  bool has_relu = strcmp(activation->operand.string, "relu") == 0;
  vk_expect(graph, has_relu || strcmp(activation->operand.string, "none") == 0,
            "the activation \"relu\" or \"none\"");
  return to_int8(graph, has_relu ? WICK_ADD(graph, &wick_op_relu, x) : x, args + Q8_RESULT);
}

wick_ir_value *wick_vulkan_q8ta_linear(wick_graph *graph, wick_ir_value *const *args) {
  return finish_layer(graph, int8_linear(graph, args, args[Q8_BIAS]), args, args[Q8_BIAS + 1]);
}

// A weight is stored as [outputs, height * width * a group's inputs], or as [height, width,
// outputs] if it is depthwise. This gives [outputs, a group's inputs, height, width], and for a
// transposed convolution [inputs, a group's outputs, height, width].
static wick_ir_value *restore_filter(wick_graph *graph, wick_ir_value *const *args, int64_t groups,
                                     bool is_transposed) {
  const wick_tensor *x = wick_ir_tensor(args[Q8_INPUT]), *stored = wick_ir_tensor(args[Q8_WEIGHT]);
  wick_ids window = args[Q8_BIAS + 1]->operand.items;
  if (!vk_expect(graph, x->rank == 4 && window.count == 2 && groups > 0 && stored->rank >= 2,
                 "an image, and a filter of two dimensions"))
    return NULL;
  int64_t height = graph->operands[window.at[0]]->integer,
          width = graph->operands[window.at[1]]->integer;
  if (stored->rank == 3) {
    wick_ir_value *taps =
        wick_graph_permute(graph, unpadded(graph, args[Q8_WEIGHT], groups), (int[]){2, 0, 1});
    return WICK_ADD(graph, &wick_op_unsqueeze, taps, wick_graph_int(graph, 1));
  }
  int64_t inputs = x->sizes[1] / groups, outputs = stored->sizes[0] / groups;
  vk_expect(graph, height > 0 && width > 0, "a filter with taps");
  if (graph->status != WICK_OK) return NULL;
  wick_ir_value *weight =
      unpadded(graph, args[Q8_WEIGHT], wick_size_mul(wick_size_mul(height, width), inputs));
  weight = WICK_ADD(graph, &wick_op_view, weight,
                    WICK_INTS(graph, groups, outputs, height, width, inputs));
  weight = wick_graph_permute(graph, weight,
                              is_transposed ? (int[]){0, 4, 1, 2, 3} : (int[]){0, 1, 4, 2, 3});
  return WICK_ADD(graph, &wick_op_view, weight,
                  WICK_INTS(graph, -1, is_transposed ? outputs : inputs, height, width));
}

static wick_ir_value *int8_conv(wick_graph *graph, wick_ir_value *const *args, bool is_transposed) {
  enum { STRIDE = Q8_BIAS + 2, PADDING, OUTPUT_PADDING };
  wick_ir_value *const *rest =
      args + OUTPUT_PADDING + is_transposed;  // dilation, groups, activation
  int64_t groups = rest[1]->operand.integer;
  wick_ir_value *x = from_int8(graph, args[Q8_INPUT], args + 1);
  wick_ir_value *weight = by_channels(graph, restore_filter(graph, args, groups, is_transposed),
                                      args[Q8_SCALES], is_transposed, WICK_FLOAT32);
  if (!weight) return NULL;
  int64_t outputs =
      wick_size_mul(wick_ir_tensor(weight)->sizes[is_transposed], is_transposed ? groups : 1);
  x = WICK_ADD(graph, &wick_op_convolution, x, weight, unpadded(graph, args[Q8_BIAS], outputs),
               args[STRIDE], args[PADDING], rest[0], wick_graph_int(graph, is_transposed),
               is_transposed ? args[OUTPUT_PADDING] : WICK_INTS(graph, 0, 0), rest[1]);
  return finish_layer(graph, x, args, rest[2]);
}

wick_ir_value *wick_vulkan_q8ta_conv(wick_graph *graph, wick_ir_value *const *args) {
  return int8_conv(graph, args, false);
}

wick_ir_value *wick_vulkan_q8ta_conv_transposed(wick_graph *graph, wick_ir_value *const *args) {
  return int8_conv(graph, args, true);
}

wick_ir_value *wick_vulkan_q8ta_add(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *a = from_int8(graph, args[0], args + 2), *b = from_int8(graph, args[1], args + 4);
  return to_int8(graph, WICK_ADD(graph, &wick_op_add, a, b, args[8]), args + 6);
}

wick_ir_value *wick_vulkan_q8ta_relu(wick_graph *graph, wick_ir_value *const *args) {
  return to_int8(graph, WICK_ADD(graph, &wick_op_relu, from_int8(graph, args[0], args + 1)),
                 args + 3);
}

// It has the inverse of the result's scale.
wick_ir_value *wick_vulkan_q8ta_pixel_shuffle(wick_graph *graph, wick_ir_value *const *args) {
  double inverse = wick_operand_real(&args[3]->operand);
  bool keeps_scale = 1 / wick_operand_real(&args[1]->operand) == inverse;
  wick_ir_value *numbers[] = {keeps_scale ? args[1] : wick_graph_real(graph, 1 / inverse), args[4]};
  return to_int8(
      graph, WICK_ADD(graph, &wick_op_pixel_shuffle, from_int8(graph, args[0], args + 1), args[5]),
      numbers);
}
