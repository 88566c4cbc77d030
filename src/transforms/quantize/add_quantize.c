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
typedef struct journey {
  int steps;
  bool is_shared;  // it has met a tensor with other readers
} journey;

// The argument of a node as quantized values and their dequantize's numbers.
typedef struct operand {
  wick_ir_value *quantized;
  wick_q8_params step;
} operand;

static bool find_operand(wick_graph *graph, const wick_node *node, int arg, operand *found) {
  found->quantized = wick_q8_source(graph, wick_node_arg(graph, node, arg), &found->step);
  return found->quantized != NULL;
}

// PyTorch's product of a scale and its own inverse is 1 to within a rounding, which moves no
// quantized value.
static wick_q8_params rescaling(const operand *x, wick_q8_params quantize) {
  double factor = wick_q8_scale_ratio(&quantize, x->step.scale);
  quantize.scale = fabs(factor - 1) < 1e-6 ? 1 : factor;
  quantize.x_zero = x->step.x_zero;
  quantize.x_file_zero = x->step.x_file_zero;
  return quantize;
}

static wick_ir_value *add_rescale(wick_graph *graph, wick_ir_value *real,
                                  const wick_q8_params *quantize) {
  operand x;
  x.quantized = wick_q8_source(graph, real, &x.step);
  if (!x.quantized) return NULL;
  wick_q8_params step = rescaling(&x, *quantize);
  if (step.scale == 1 && step.y_zero == step.x_zero && step.min <= x.step.lowest &&
      step.max >= x.step.highest)
    return x.quantized;
  if (wick_made_by(graph, x.quantized, &wick_op_lookup)) return NULL;  // its table can take this in
  return wick_add_q8_step(graph, &wick_op_rescale, x.quantized, NULL, &step, wick_q8_dtype(graph));
}

// XNNPACK keeps 21 bits of the larger factor. It has no sum whose factors lie beyond these shifts.
static void use_fixed_point(wick_q8_params *sum) {
  double larger = fmax(fabs(sum->own_factor), fabs(sum->addend_factor));
  if (!(larger >= 0x1p-10 && larger < 0x1p8)) return;
  int shift = 20 - ilogb(larger);
  sum->sum_shift = shift;
  sum->own_factor = ldexp(rint(ldexp(sum->own_factor, shift)), -shift);
  sum->addend_factor = ldexp(rint(ldexp(sum->addend_factor, shift)), -shift);
}

// The larger side comes first, since the result follows its layout.
static wick_ir_value *add_arithmetic(wick_graph *graph, const wick_node *node,
                                     wick_q8_params step) {
  bool is_product = node->step.op == &wick_op_mul;
  operand sides[2];
  double alpha = 1;
  if (!find_operand(graph, node, 0, &sides[0]) || !find_operand(graph, node, 1, &sides[1]) ||
      !(is_product || wick_constant_number(wick_node_arg(graph, node, 2), &alpha)) ||
      !isfinite(alpha))
    return NULL;
  double factors[] = {wick_q8_scale_ratio(&step, sides[0].step.scale),
                      wick_q8_scale_ratio(&step, sides[1].step.scale) *
                          (node->step.op == &wick_op_sub ? -alpha : alpha)};
  int own = sides[0].quantized->is_constant || wick_numel(wick_ir_tensor(sides[1].quantized)) >
                                                   wick_numel(wick_ir_tensor(sides[0].quantized));
  step.own_factor = factors[own];
  step.addend_factor = factors[!own];
  step.x_zero = sides[own].step.x_zero;
  step.addend_zero = sides[!own].step.x_zero;
  step.scale =
      is_product ? wick_q8_scale_ratio(&step, sides[0].step.scale * sides[1].step.scale) : 1;
  if (!is_product && step.xnnpack_scale != 0) use_fixed_point(&step);
  return wick_add_q8_step(graph, is_product ? &wick_op_q8_mul : &wick_op_q8_add,
                          sides[own].quantized, sides[!own].quantized, &step, wick_q8_dtype(graph));
}

// A constant right side is left for a layer, which packs it once.
static wick_ir_value *add_matmul(wick_graph *graph, const wick_node *node, wick_q8_params step) {
  const wick_ir_value *right = wick_node_arg(graph, node, 1);
  operand a, b;
  if (!wick_made_by(graph, right, &wick_op_q8_dequantize) ||
      wick_size(wick_ir_tensor(right), -2) > WICK_LONGEST_Q8_SUM ||
      !find_operand(graph, node, 0, &a) || !find_operand(graph, node, 1, &b))
    return NULL;
  step.scale = wick_q8_scale_ratio(&step, a.step.scale * b.step.scale);
  step.x_zero = a.step.x_zero;
  step.addend_zero = b.step.x_zero;
  return wick_add_q8_step(graph, &wick_op_q8_matmul, a.quantized, b.quantized, &step,
                          wick_q8_dtype(graph));
}

// XNNPACK's form of a batch norm: a depthwise convolution of one pixel, with float weights.
static bool read_channel_factors(wick_graph *graph, const wick_node *conv, wick_ir_value **terms) {
  for (int i = WICK_CONV_WEIGHT; i < conv->step.args.count; i++) {
    if (!wick_node_arg(graph, conv, i)->is_constant) return false;
  }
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
                                     const wick_q8_params *quantize) {
  operand x;
  wick_ir_value *terms[2] = {NULL};
  if (!wick_made_by(graph, wick_node_arg(graph, node, 0), &wick_op_q8_dequantize) ||
      !find_operand(graph, node, 0, &x) ||
      !(node->step.op == &wick_op_convolution
            ? read_channel_factors(graph, node, terms)
            : wick_batch_norm_constants(graph, node, 1, &terms[0], &terms[1])))
    return NULL;
  wick_q8_params step = rescaling(&x, *quantize);
  int64_t channels = wick_ir_tensor(x.quantized)->sizes[1];
  for (int i = 0; i < 2; i++) {
    terms[i] = WICK_ADD(graph, &wick_op_mul, terms[i],
                        wick_graph_real(graph, i == 0 ? step.scale : quantize->scale));
    terms[i] = WICK_ADD(graph, &wick_op_pad, terms[i],
                        WICK_INTS(graph, 0, wick_round_up(channels, 16) - channels),
                        wick_graph_int(graph, 0));
  }
  return WICK_ADD(graph, &wick_op_rescale_channels, x.quantized, terms[0], terms[1],
                  wick_graph_int(graph, channels), wick_q8_numbers(graph, &step));
}

static bool is_summable(const wick_ir_value *image) {
  const wick_tensor *t = wick_ir_tensor(image);
  return t->rank == 4 && wick_size_mul(t->sizes[2], t->sizes[3]) <= WICK_MOST_POOLED_Q8;
}

// For an operator on images whose twin on quantized values takes the numbers as one more argument.
static wick_ir_value *add_aten(wick_graph *graph, const wick_node *node, const wick_op *aten,
                               const wick_q8_params *quantize) {
  operand x;
  if (!find_operand(graph, node, 0, &x) || !is_summable(x.quantized)) return NULL;
  wick_q8_params step = rescaling(&x, *quantize);
  wick_ir_value *args[WICK_MAX_ARGS] = {x.quantized};
  int count = node->step.args.count;
  for (int i = 1; i < count; i++) args[i] = wick_node_arg(graph, node, i);
  args[count] = wick_q8_numbers(graph, &step);
  return wick_graph_add(graph, aten, args, (size_t)count + 1);
}

// A mean over one or two dimensions, beside at most two others, pools a view of whole images.
static wick_ir_value *add_mean(wick_graph *graph, const wick_node *mean,
                               const wick_q8_params *quantize) {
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
  wick_q8_params step = rescaling(&x, *quantize);
  y = WICK_ADD(graph, &wick_op_q8_adaptive_avg_pool, y, WICK_INTS(graph, 1, 1),
               wick_q8_numbers(graph, &step));
  y = WICK_ADD(graph, &wick_op_squeeze_dims, y, WICK_INTS(graph, 2, 3));
  for (int d = kept; d < 2; d++) y = WICK_ADD(graph, &wick_op_squeeze, y, first);
  for (int d = kept; d < rank && wick_ir_tensor(wick_node_out(graph, mean, 0))->rank == rank; d++)
    y = WICK_ADD(graph, &wick_op_unsqueeze, y, wick_graph_int(graph, order[d]));
  return y;
}

static wick_ir_value *add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_params step,
                                   journey way, bool reads_floats);

static wick_ir_value *add_pad(wick_graph *graph, const wick_node *pad, const wick_q8_params *step,
                              journey way) {
  double value = 0;
  if (!wick_constant_number(wick_node_arg(graph, pad, 2), &value)) return NULL;
  wick_ir_value *x = add_quantize(graph, wick_node_arg(graph, pad, 0), *step, way, false);
  if (!x) return NULL;
  return WICK_ADD(graph, &wick_op_pad, x, wick_node_arg(graph, pad, 1),
                  wick_graph_int(graph, (int64_t)(wick_q8_round(step, value) + step->y_zero)));
}

static wick_ir_value *add_cat(wick_graph *graph, const wick_node *cat, const wick_q8_params *step,
                              journey way) {
  wick_ids items = wick_node_arg(graph, cat, 0)->operand.items;
  for (int i = 0; i < items.count; i++) {
    if (!wick_is_f32(wick_graph_value(graph, items.at[i]))) return NULL;
  }
  wick_ir_value **parts = wick_graph_new(graph, (size_t)items.count, sizeof(wick_ir_value *));
  for (int i = 0; parts && i < items.count; i++)
    parts[i] = add_quantize(graph, wick_graph_value(graph, items.at[i]), *step, way, true);
  return WICK_ADD(graph, &wick_op_cat, wick_graph_list(graph, parts, (size_t)items.count),
                  wick_node_arg(graph, cat, 1));
}

static wick_ir_value *add_on_q8(wick_graph *graph, wick_ir_value *x, const wick_q8_params *step,
                                journey way) {
  const wick_node *node = x->producer;
  const wick_op *op = node->step.op;
  wick_ir_value *quantized = add_rescale(graph, x, step);
  if (!quantized) quantized = wick_add_lookup(graph, x, step);
  if (quantized) return quantized;
  if (op == &wick_op_add || op == &wick_op_sub || op == &wick_op_mul)
    return add_arithmetic(graph, node, *step);
  if (op == &wick_op_mm || op == &wick_op_bmm || op == &wick_op_matmul)
    return add_matmul(graph, node, *step);
  if (op == &wick_op_convolution || wick_is_constant_batch_norm(graph, node))
    return add_batch_norm(graph, node, step);
  if (op == &wick_op_mean) return add_mean(graph, node, step);
  const wick_op *aten = op == &wick_op_avg_pool2d            ? &wick_op_q8_avg_pool
                        : op == &wick_op_adaptive_avg_pool2d ? &wick_op_q8_adaptive_avg_pool
                        : op == &wick_op_upsample_bilinear2d ? &wick_op_q8_upsample_bilinear
                                                             : NULL;
  if (aten) return add_aten(graph, node, aten, step);
  if (way.steps++ == DEEPEST) return NULL;
  if (op == &wick_op_pad) return add_pad(graph, node, step, way);
  // A shared one would be copied for each way that leads to it.
  if (op == &wick_op_cat && !way.is_shared) return add_cat(graph, node, step, way);
  aten = wick_q8_selector(graph, node);
  if (aten) quantized = add_quantize(graph, wick_node_arg(graph, node, 0), *step, way, false);
  return quantized ? wick_repeat_as(graph, node, aten, quantized) : NULL;
}

// Rounding keeps the order of numbers, so a clamp before it is a clamp of quantized values after
// it.
static wick_ir_value *add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_params step,
                                   journey way, bool reads_floats) {
  if (graph->status != WICK_OK) return NULL;
  for (double min = 0, max = 0; wick_clamp_bounds(graph, x->producer, &min, &max);) {
    min = wick_q8_round(&step, min);
    step.max = wick_q8_round(&step, max);
    step.min = min;
    way.is_shared |= way.steps > 0 && x->uses > 1;
    x = wick_node_arg(graph, x->producer, 0);
  }
  way.is_shared |= way.steps > 0 && x->uses > 1;
  wick_ir_value *quantized = x->producer ? add_on_q8(graph, x, &step, way) : NULL;
  if (quantized || !reads_floats) return quantized;
  return wick_add_q8_step(graph, &wick_op_q8_quantize, x, NULL, &step, wick_q8_dtype(graph));
}

wick_ir_value *wick_add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_params step) {
  return add_quantize(graph, x, step, (journey){0}, true);
}
