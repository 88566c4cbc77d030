// A quantize takes in the operators between it and the dequantizes before it, so that they run on
// quantized values.
#include <math.h>

#include "ops/core/reduce.h"
#include "ops/nn/convolution.h"
#include "ops/q8/matmul.h"
#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

enum { DEEPEST = 12 };  // views, pads and concatenations that a quantize moves across

// How far a quantize has moved up from where it was.
typedef struct ascent {
  int nodes;
  bool is_shared;  // it has met a tensor with other readers
} ascent;

// A node's argument as a quantized tensor, and the attributes that dequantize it.
typedef struct operand {
  wick_ir_value *quantized;
  wick_q8_attributes dequantize;
} operand;

static bool find_operand(wick_graph *graph, const wick_node *node, int arg, operand *found) {
  found->quantized = wick_q8_source(graph, wick_node_arg(graph, node, arg), &found->dequantize);
  return found->quantized != NULL;
}

// The attributes of a dequantize and a quantize in one. PyTorch's product of a scale and its own
// inverse is 1 to within a rounding, which moves no quantized value.
static wick_q8_attributes rescaling(const operand *x, wick_q8_attributes quantize) {
  double factor = wick_q8_scale_ratio(&quantize, x->dequantize.params.scale);
  quantize.params.scale = fabs(factor - 1) < 1e-6 ? 1 : (float)factor;
  quantize.params.x_zero = x->dequantize.params.x_zero;
  quantize.x_file_zero = x->dequantize.x_file_zero;
  return quantize;
}

static wick_ir_value *add_rescale(wick_graph *graph, wick_ir_value *real,
                                  const wick_q8_attributes *quantize) {
  operand x;
  x.quantized = wick_q8_source(graph, real, &x.dequantize);
  if (!x.quantized) return NULL;
  wick_q8_attributes rescale = rescaling(&x, *quantize);
  const wick_requantization *params = &rescale.params;
  if (params->scale == 1 && params->y_zero == params->x_zero &&
      params->max - params->min == UINT8_MAX)
    return x.quantized;
  if (wick_made_by(graph, x.quantized, &wick_op_lookup)) return NULL;  // its table can take this in
  return wick_add_q8(graph, &wick_op_rescale, x.quantized, NULL, &rescale, WICK_UINT8);
}

// For wick::q8_mul and wick::q8_matmul.
static wick_ir_value *add_product(wick_graph *graph, const wick_op *op, const operand *a,
                                  const operand *b, wick_q8_attributes product) {
  double scale = (double)a->dequantize.params.scale * b->dequantize.params.scale;
  product.params.scale = (float)wick_q8_scale_ratio(&product, scale);
  product.params.x_zero = a->dequantize.params.x_zero;
  product.params.addend_zero = b->dequantize.params.x_zero;
  return wick_add_q8(graph, op, a->quantized, b->quantized, &product, WICK_UINT8);
}

// XNNPACK keeps 21 bits of the larger factor. It has no sum whose factors lie beyond these shifts.
static int32_t round_to_fixed_point(double factors[2]) {
  double larger = fmax(fabs(factors[0]), fabs(factors[1]));
  if (!(larger >= 0x1p-10 && larger < 0x1p8)) return 0;
  int shift = 20 - ilogb(larger);
  for (int i = 0; i < 2; i++) factors[i] = ldexp(rint(ldexp(factors[i], shift)), -shift);
  return shift;
}

// The larger side comes first, since the result follows its layout.
static wick_ir_value *add_arithmetic(wick_graph *graph, const wick_node *node,
                                     const wick_q8_attributes *quantize) {
  operand sides[2];
  if (!find_operand(graph, node, 0, &sides[0]) || !find_operand(graph, node, 1, &sides[1]))
    return NULL;
  int own = sides[0].quantized->is_constant || wick_numel(wick_ir_tensor(sides[1].quantized)) >
                                                   wick_numel(wick_ir_tensor(sides[0].quantized));
  if (node->step.op == &wick_op_mul)
    return add_product(graph, &wick_op_q8_mul, &sides[own], &sides[!own], *quantize);
  double alpha = 1;
  if (!wick_constant_number(wick_node_arg(graph, node, 2), &alpha) || !isfinite(alpha)) return NULL;
  double factors[] = {wick_q8_scale_ratio(quantize, sides[0].dequantize.params.scale),
                      wick_q8_scale_ratio(quantize, sides[1].dequantize.params.scale) *
                          (node->step.op == &wick_op_sub ? -alpha : alpha)};
  int32_t shift = quantize->xnnpack_scale != 0 ? round_to_fixed_point(factors) : 0;
  wick_q8_attributes sum = {.params = {.x_zero = sides[own].dequantize.params.x_zero,
                                       .y_zero = quantize->params.y_zero,
                                       .scale = 1,
                                       .min = -INFINITY,
                                       .max = INFINITY,
                                       .addend_zero = sides[!own].dequantize.params.x_zero,
                                       .own_factor = (float)factors[own],
                                       .addend_factor = (float)factors[!own],
                                       .sum_min = quantize->params.min,
                                       .sum_max = quantize->params.max,
                                       .sum_shift = shift}};
  return wick_add_q8(graph, &wick_op_q8_add, sides[own].quantized, sides[!own].quantized, &sum,
                     WICK_UINT8);
}

// A constant right side is left for a layer, which packs it once.
static wick_ir_value *add_matmul(wick_graph *graph, const wick_node *node,
                                 const wick_q8_attributes *quantize) {
  const wick_ir_value *right = wick_node_arg(graph, node, 1);
  operand a, b;
  if (!wick_made_by(graph, right, &wick_op_q8_dequantize) ||
      wick_size(wick_ir_tensor(right), -2) > WICK_LONGEST_Q8_SUM ||
      !find_operand(graph, node, 0, &a) || !find_operand(graph, node, 1, &b))
    return NULL;
  return add_product(graph, &wick_op_q8_matmul, &a, &b, *quantize);
}

// XNNPACK's form of a batch norm: a depthwise convolution of one pixel, with float weights.
static bool read_channel_factors(wick_graph *graph, const wick_node *conv, wick_ir_value **terms) {
  if (!wick_has_constant_options(graph, conv)) return false;
  wick_call call = wick_node_call(graph, conv);
  wick_ir_value *weight = wick_node_arg(graph, conv, WICK_CONV_WEIGHT),
                *bias = wick_node_arg(graph, conv, WICK_CONV_BIAS);
  int64_t channels = wick_arg_int(&call, WICK_CONV_GROUPS);
  wick_window window;
  wick_tensor result;
  if (wick_numel(wick_ir_tensor(weight)) != channels || bias->operand.kind == WICK_NONE ||
      wick_convolution_window(&call, &window, &result) != WICK_OK ||
      !wick_same_shape(&result, wick_arg_tensor(&call, WICK_CONV_INPUT)))
    return false;
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &window.axes[i];
    if (axis->stride != 1 || axis->pad_before || axis->pad_after) return false;
  }
  terms[0] = wick_as_channel_vector(graph, weight, wick_ir_tensor(weight), 0);
  terms[1] = bias;
  return terms[0] != NULL;
}

static wick_ir_value *add_batch_norm(wick_graph *graph, const wick_node *node,
                                     const wick_q8_attributes *quantize) {
  operand x;
  wick_ir_value *terms[2] = {NULL};
  if (!wick_made_by(graph, wick_node_arg(graph, node, 0), &wick_op_q8_dequantize) ||
      !find_operand(graph, node, 0, &x) ||
      !(node->step.op == &wick_op_convolution
            ? read_channel_factors(graph, node, terms)
            : wick_batch_norm_constants(graph, node, 1, &terms[0], &terms[1])))
    return NULL;
  wick_q8_attributes rescale = rescaling(&x, *quantize);
  int64_t channels = wick_ir_tensor(x.quantized)->sizes[1];
  for (int i = 0; i < 2; i++) {
    terms[i] =
        WICK_ADD(graph, &wick_op_mul, terms[i],
                 wick_graph_real(graph, i == 0 ? rescale.params.scale : quantize->params.scale));
    terms[i] = WICK_ADD(graph, &wick_op_pad, terms[i],
                        WICK_INTS(graph, 0, wick_round_up(channels, 16) - channels),
                        wick_graph_int(graph, 0));
  }
  rescale.channels = (int32_t)channels;
  wick_ir_value *args[] = {x.quantized, terms[0], terms[1]};
  return wick_graph_add_with(graph, &wick_op_rescale_channels, &rescale, args, 3, WICK_UINT8);
}

static bool is_summable(const wick_ir_value *image) {
  const wick_tensor *t = wick_ir_tensor(image);
  return t->rank == 4 && wick_size_mul(t->sizes[2], t->sizes[3]) <= WICK_MOST_POOLED_Q8;
}

// `q8_op` is a pooling or an upsampling that takes the arguments of `node`, and rescales.
static wick_ir_value *add_image_op(wick_graph *graph, const wick_node *node, const wick_op *q8_op,
                                   const wick_q8_attributes *quantize) {
  operand x;
  if (!find_operand(graph, node, 0, &x) || !is_summable(x.quantized)) return NULL;
  wick_q8_attributes rescale = rescaling(&x, *quantize);
  wick_ir_value *args[WICK_MAX_ARGS];
  int count = wick_list_args(graph, node, args);
  args[0] = x.quantized;
  return wick_graph_add_with(graph, q8_op, &rescale, args, (size_t)count, WICK_UINT8);
}

// A mean over one or two dimensions, beside at most two others, pools a view of whole images.
static wick_ir_value *add_mean(wick_graph *graph, const wick_node *mean,
                               const wick_q8_attributes *quantize) {
  wick_call call = wick_node_call(graph, mean);
  const wick_tensor *input = wick_arg_tensor(&call, 0);
  uint32_t dims = 0;
  operand x;
  if (!wick_node_arg(graph, mean, 1)->is_constant || wick_numel(input) == 0 ||
      wick_reduce_dims(&call, 1, false, &dims) != WICK_OK || !find_operand(graph, mean, 0, &x))
    return NULL;
  int order[WICK_MAX_RANK], rank = input->rank, kept = 0;
  for (int d = 0; d < rank; d++) {
    if (!(dims >> d & 1)) order[kept++] = d;
  }
  for (int d = 0, at = kept; d < rank; d++) {
    if (dims >> d & 1) order[at++] = d;
  }
  if (kept > 2 || rank - kept > 2) return NULL;
  wick_ir_value *y = wick_graph_permute(graph, x.quantized, order),
                *first = wick_graph_int(graph, 0);
  for (int d = kept; d < 2; d++) y = WICK_ADD(graph, &wick_op_unsqueeze, y, first);
  for (int d = rank - kept; d < 2; d++)
    y = WICK_ADD(graph, &wick_op_unsqueeze, y, wick_graph_int(graph, 2));
  if (!y || !is_summable(y)) return NULL;
  wick_q8_attributes rescale = rescaling(&x, *quantize);
  wick_ir_value *args[] = {y, WICK_INTS(graph, 1, 1)};
  y = wick_graph_add_with(graph, &wick_op_q8_adaptive_avg_pool, &rescale, args, 2, WICK_UINT8);
  y = WICK_ADD(graph, &wick_op_squeeze_dims, y, WICK_INTS(graph, 2, 3));
  for (int d = kept; d < 2; d++) y = WICK_ADD(graph, &wick_op_squeeze, y, first);
  for (int d = kept; d < rank && wick_ir_tensor(wick_node_out(graph, mean, 0))->rank == rank; d++)
    y = WICK_ADD(graph, &wick_op_unsqueeze, y, wick_graph_int(graph, order[d]));
  return y;
}

static wick_ir_value *add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_attributes quantize,
                                   ascent way, bool reads_floats);

static wick_ir_value *add_pad(wick_graph *graph, const wick_node *pad,
                              const wick_q8_attributes *quantize, ascent way) {
  double value = 0;
  if (!wick_constant_number(wick_node_arg(graph, pad, 2), &value)) return NULL;
  wick_ir_value *x = add_quantize(graph, wick_node_arg(graph, pad, 0), *quantize, way, false);
  if (!x) return NULL;
  return WICK_ADD(
      graph, &wick_op_pad, x, wick_node_arg(graph, pad, 1),
      wick_graph_int(graph, (int64_t)wick_q8_round(quantize, value) + quantize->params.y_zero));
}

static wick_ir_value *add_cat(wick_graph *graph, const wick_node *cat,
                              const wick_q8_attributes *quantize, ascent way) {
  wick_ids items = wick_node_arg(graph, cat, 0)->operand.items;
  for (int i = 0; i < items.count; i++) {
    if (!wick_is_f32(wick_graph_value(graph, items.at[i]))) return NULL;
  }
  wick_ir_value **parts = wick_graph_new(graph, (size_t)items.count, sizeof(wick_ir_value *));
  for (int i = 0; parts && i < items.count; i++)
    parts[i] = add_quantize(graph, wick_graph_value(graph, items.at[i]), *quantize, way, true);
  return WICK_ADD(graph, &wick_op_cat, wick_graph_list(graph, parts, (size_t)items.count),
                  wick_node_arg(graph, cat, 1));
}

static wick_ir_value *add_on_q8(wick_graph *graph, wick_ir_value *x,
                                const wick_q8_attributes *quantize, ascent way) {
  const wick_node *node = x->producer;
  const wick_op *op = node->step.op;
  wick_ir_value *quantized = add_rescale(graph, x, quantize);
  if (!quantized) quantized = wick_add_lookup(graph, x, quantize);
  if (quantized) return quantized;
  if (op == &wick_op_add || op == &wick_op_sub || op == &wick_op_mul)
    return add_arithmetic(graph, node, quantize);
  if (op == &wick_op_mm || op == &wick_op_bmm || op == &wick_op_matmul)
    return add_matmul(graph, node, quantize);
  if (op == &wick_op_convolution || wick_is_constant_batch_norm(graph, node))
    return add_batch_norm(graph, node, quantize);
  if (op == &wick_op_mean) return add_mean(graph, node, quantize);
  const wick_op *q8_op = op == &wick_op_avg_pool2d            ? &wick_op_q8_avg_pool
                         : op == &wick_op_adaptive_avg_pool2d ? &wick_op_q8_adaptive_avg_pool
                         : op == &wick_op_upsample_bilinear2d ? &wick_op_q8_upsample_bilinear
                                                              : NULL;
  if (q8_op) return add_image_op(graph, node, q8_op, quantize);
  if (way.nodes++ == DEEPEST) return NULL;
  if (op == &wick_op_pad) return add_pad(graph, node, quantize, way);
  // A shared one would be copied for each way that leads to it.
  if (op == &wick_op_cat && !way.is_shared) return add_cat(graph, node, quantize, way);
  q8_op = wick_q8_selector(graph, node);
  if (q8_op) quantized = add_quantize(graph, wick_node_arg(graph, node, 0), *quantize, way, false);
  return quantized ? wick_repeat_as(graph, node, q8_op, quantized) : NULL;
}

// Rounding is monotonic, so a clamp before it becomes its bounds. Where no operator can take the
// quantize in, the result is a wick::q8_quantize if `reads_floats`, and otherwise NULL.
static wick_ir_value *add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_attributes quantize,
                                   ascent way, bool reads_floats) {
  if (graph->status != WICK_OK) return NULL;
  for (double min = 0, max = 0; wick_clamp_bounds(graph, x->producer, &min, &max);) {
    float lowest = wick_q8_round(&quantize, min);
    quantize.params.max = wick_q8_round(&quantize, max);
    quantize.params.min = lowest;
    way.is_shared |= way.nodes > 0 && x->uses > 1;
    x = wick_node_arg(graph, x->producer, 0);
  }
  way.is_shared |= way.nodes > 0 && x->uses > 1;
  wick_ir_value *quantized = x->producer ? add_on_q8(graph, x, &quantize, way) : NULL;
  if (quantized || !reads_floats) return quantized;
  return wick_add_q8(graph, &wick_op_q8_quantize, x, NULL, &quantize, WICK_UINT8);
}

wick_ir_value *wick_add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_attributes quantize) {
  return add_quantize(graph, x, quantize, (ascent){0}, true);
}
