// A quantize takes in the operators between it and the dequantizes before it, so that they run on
// levels.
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

// The argument of a node as levels and their dequantize's numbers.
typedef struct operand {
  wick_edge *levels;
  wick_level_step step;
} operand;

static bool find_operand(wick_graph *graph, const wick_node *node, int arg, operand *found) {
  found->levels = wick_levels_of(graph, wick_node_arg(graph, node, arg), &found->step);
  return found->levels != NULL;
}

// PyTorch's product of a scale and its own inverse is 1 to within a rounding, which moves no level.
static wick_level_step rescaling(const operand *x, wick_level_step quantize) {
  double factor = wick_in_levels(&quantize, x->step.scale);
  quantize.scale = fabs(factor - 1) < 1e-6 ? 1 : factor;
  quantize.x_zero = x->step.x_zero;
  quantize.x_file_zero = x->step.x_file_zero;
  return quantize;
}

static wick_edge *add_rescale(wick_graph *graph, wick_edge *real, const wick_level_step *quantize) {
  operand x;
  x.levels = wick_levels_of(graph, real, &x.step);
  if (!x.levels) return NULL;
  wick_level_step step = rescaling(&x, *quantize);
  if (step.scale == 1 && step.y_zero == step.x_zero && step.min <= x.step.lowest &&
      step.max >= x.step.highest)
    return x.levels;
  if (wick_made_by(graph, x.levels, &wick_op_lookup)) return NULL;  // its table can take this in
  return wick_add_level_step(graph, &wick_op_rescale, x.levels, NULL, &step,
                             wick_level_dtype(graph));
}

// XNNPACK keeps 21 bits of the larger factor. It has no sum whose factors lie beyond these shifts.
static void use_fixed_point(wick_level_step *sum) {
  double larger = fmax(fabs(sum->own_factor), fabs(sum->addend_factor));
  if (!(larger >= 0x1p-10 && larger < 0x1p8)) return;
  int shift = 20 - ilogb(larger);
  sum->sum_shift = shift;
  sum->own_factor = ldexp(rint(ldexp(sum->own_factor, shift)), -shift);
  sum->addend_factor = ldexp(rint(ldexp(sum->addend_factor, shift)), -shift);
}

// The larger side comes first, since the result follows its layout.
static wick_edge *add_arithmetic(wick_graph *graph, const wick_node *node, wick_level_step step) {
  bool is_product = node->step.op == &wick_op_mul;
  operand sides[2];
  double alpha = 1;
  if (!find_operand(graph, node, 0, &sides[0]) || !find_operand(graph, node, 1, &sides[1]) ||
      !(is_product || wick_constant_number(wick_node_arg(graph, node, 2), &alpha)) ||
      !isfinite(alpha))
    return NULL;
  double factors[] = {wick_in_levels(&step, sides[0].step.scale),
                      wick_in_levels(&step, sides[1].step.scale) *
                          (node->step.op == &wick_op_sub ? -alpha : alpha)};
  int own = sides[0].levels->is_constant || wick_numel(wick_edge_tensor(sides[1].levels)) >
                                                wick_numel(wick_edge_tensor(sides[0].levels));
  step.own_factor = factors[own];
  step.addend_factor = factors[!own];
  step.x_zero = sides[own].step.x_zero;
  step.addend_zero = sides[!own].step.x_zero;
  step.scale = is_product ? wick_in_levels(&step, sides[0].step.scale * sides[1].step.scale) : 1;
  if (!is_product && step.xnnpack_scale != 0) use_fixed_point(&step);
  return wick_add_level_step(graph, is_product ? &wick_op_mul_levels : &wick_op_add_levels,
                             sides[own].levels, sides[!own].levels, &step, wick_level_dtype(graph));
}

// A constant right side is left for a layer, which packs it once.
static wick_edge *add_matmul(wick_graph *graph, const wick_node *node, wick_level_step step) {
  const wick_edge *right = wick_node_arg(graph, node, 1);
  operand a, b;
  if (!wick_made_by(graph, right, &wick_op_from_levels) ||
      wick_size(wick_edge_tensor(right), -2) > WICK_LONGEST_LEVEL_SUM ||
      !find_operand(graph, node, 0, &a) || !find_operand(graph, node, 1, &b))
    return NULL;
  step.scale = wick_in_levels(&step, a.step.scale * b.step.scale);
  step.x_zero = a.step.x_zero;
  step.addend_zero = b.step.x_zero;
  return wick_add_level_step(graph, &wick_op_matmul_levels, a.levels, b.levels, &step,
                             wick_level_dtype(graph));
}

// XNNPACK's form of a batch norm: a depthwise convolution of one pixel, with float weights.
static bool read_channel_factors(wick_graph *graph, const wick_node *conv, wick_edge **terms) {
  for (int i = WICK_CONV_WEIGHT; i < conv->step.args.count; i++) {
    if (!wick_node_arg(graph, conv, i)->is_constant) return false;
  }
  wick_call call = wick_node_call(graph, conv);
  wick_edge *weight = wick_node_arg(graph, conv, WICK_CONV_WEIGHT),
            *bias = wick_node_arg(graph, conv, WICK_CONV_BIAS);
  int64_t channels = wick_arg_int(&call, WICK_CONV_GROUPS);
  wick_window window;
  wick_tensor result;
  if (wick_numel(wick_edge_tensor(weight)) != channels || bias->operand.kind == WICK_NONE ||
      wick_convolution_window(&call, &window, &result) != WICK_OK ||
      !wick_same_shape(&result, wick_arg_tensor(&call, WICK_CONV_INPUT)))
    return false;
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &window.axes[i];
    if (axis->stride != 1 || axis->pad_before || axis->pad_after) return false;
  }
  terms[0] = wick_as_channel_vector(graph, weight, wick_edge_tensor(weight), 0);
  terms[1] = bias;
  return terms[0] != NULL;
}

static wick_edge *add_batch_norm(wick_graph *graph, const wick_node *node,
                                 const wick_level_step *quantize) {
  operand x;
  wick_edge *terms[2] = {NULL};
  if (!wick_made_by(graph, wick_node_arg(graph, node, 0), &wick_op_from_levels) ||
      !find_operand(graph, node, 0, &x) ||
      !(node->step.op == &wick_op_convolution
            ? read_channel_factors(graph, node, terms)
            : wick_batch_norm_constants(graph, node, 1, &terms[0], &terms[1])))
    return NULL;
  wick_level_step step = rescaling(&x, *quantize);
  int64_t channels = wick_edge_tensor(x.levels)->sizes[1];
  for (int i = 0; i < 2; i++) {
    terms[i] = WICK_ADD(graph, &wick_op_mul, terms[i],
                        wick_graph_real(graph, i == 0 ? step.scale : quantize->scale));
    terms[i] = WICK_ADD(graph, &wick_op_pad, terms[i],
                        WICK_INTS(graph, 0, wick_round_up(channels, 16) - channels),
                        wick_graph_int(graph, 0));
  }
  return WICK_ADD(graph, &wick_op_rescale_channels, x.levels, terms[0], terms[1],
                  wick_graph_int(graph, channels), wick_level_numbers(graph, &step));
}

static bool is_summable(const wick_edge *image) {
  const wick_tensor *t = wick_edge_tensor(image);
  return t->rank == 4 && wick_size_mul(t->sizes[2], t->sizes[3]) <= WICK_MOST_POOLED_LEVELS;
}

// For an operator on images whose twin on levels takes the numbers as one more argument.
static wick_edge *add_twin(wick_graph *graph, const wick_node *node, const wick_op *twin,
                           const wick_level_step *quantize) {
  operand x;
  if (!find_operand(graph, node, 0, &x) || !is_summable(x.levels)) return NULL;
  wick_level_step step = rescaling(&x, *quantize);
  wick_edge *args[WICK_MAX_ARGS] = {x.levels};
  int count = node->step.args.count;
  for (int i = 1; i < count; i++) args[i] = wick_node_arg(graph, node, i);
  args[count] = wick_level_numbers(graph, &step);
  return wick_graph_add(graph, twin, args, (size_t)count + 1);
}

// A mean over one or two dimensions, beside at most two others, pools a view of whole images.
static wick_edge *add_mean(wick_graph *graph, const wick_node *mean,
                           const wick_level_step *quantize) {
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
  wick_edge *y = wick_graph_permute(graph, x.levels, order), *first = wick_graph_int(graph, 0);
  for (int d = kept; d < 2; d++) y = WICK_ADD(graph, &wick_op_unsqueeze, y, first);
  for (int d = rank - kept; d < 2; d++)
    y = WICK_ADD(graph, &wick_op_unsqueeze, y, wick_graph_int(graph, 2));
  if (!y || !is_summable(y)) return NULL;
  wick_level_step step = rescaling(&x, *quantize);
  y = WICK_ADD(graph, &wick_op_adaptive_avg_pool_levels, y, WICK_INTS(graph, 1, 1),
               wick_level_numbers(graph, &step));
  y = WICK_ADD(graph, &wick_op_squeeze_dims, y, WICK_INTS(graph, 2, 3));
  for (int d = kept; d < 2; d++) y = WICK_ADD(graph, &wick_op_squeeze, y, first);
  for (int d = kept; d < rank && wick_edge_tensor(wick_node_out(graph, mean, 0))->rank == rank; d++)
    y = WICK_ADD(graph, &wick_op_unsqueeze, y, wick_graph_int(graph, order[d]));
  return y;
}

static wick_edge *add_quantize(wick_graph *graph, wick_edge *x, wick_level_step step, journey way,
                               bool reads_floats);

static wick_edge *add_pad(wick_graph *graph, const wick_node *pad, const wick_level_step *step,
                          journey way) {
  double value = 0;
  if (!wick_constant_number(wick_node_arg(graph, pad, 2), &value)) return NULL;
  wick_edge *x = add_quantize(graph, wick_node_arg(graph, pad, 0), *step, way, false);
  if (!x) return NULL;
  return WICK_ADD(graph, &wick_op_pad, x, wick_node_arg(graph, pad, 1),
                  wick_graph_int(graph, (int64_t)(wick_level_of(step, value) + step->y_zero)));
}

static wick_edge *add_cat(wick_graph *graph, const wick_node *cat, const wick_level_step *step,
                          journey way) {
  wick_ids items = wick_node_arg(graph, cat, 0)->operand.items;
  for (int i = 0; i < items.count; i++) {
    if (!wick_is_f32(wick_graph_edge(graph, items.at[i]))) return NULL;
  }
  wick_edge **parts = wick_graph_new(graph, (size_t)items.count, sizeof(wick_edge *));
  for (int i = 0; parts && i < items.count; i++)
    parts[i] = add_quantize(graph, wick_graph_edge(graph, items.at[i]), *step, way, true);
  return WICK_ADD(graph, &wick_op_cat, wick_graph_list(graph, parts, (size_t)items.count),
                  wick_node_arg(graph, cat, 1));
}

static wick_edge *add_on_levels(wick_graph *graph, wick_edge *x, const wick_level_step *step,
                                journey way) {
  const wick_node *node = x->producer;
  const wick_op *op = node->step.op;
  wick_edge *levels = add_rescale(graph, x, step);
  if (!levels) levels = wick_add_lookup(graph, x, step);
  if (levels) return levels;
  if (op == &wick_op_add || op == &wick_op_sub || op == &wick_op_mul)
    return add_arithmetic(graph, node, *step);
  if (op == &wick_op_mm || op == &wick_op_bmm || op == &wick_op_matmul)
    return add_matmul(graph, node, *step);
  if (op == &wick_op_convolution || wick_is_constant_batch_norm(graph, node))
    return add_batch_norm(graph, node, step);
  if (op == &wick_op_mean) return add_mean(graph, node, step);
  const wick_op *twin = op == &wick_op_avg_pool2d            ? &wick_op_avg_pool_levels
                        : op == &wick_op_adaptive_avg_pool2d ? &wick_op_adaptive_avg_pool_levels
                        : op == &wick_op_upsample_bilinear2d ? &wick_op_upsample_bilinear_levels
                                                             : NULL;
  if (twin) return add_twin(graph, node, twin, step);
  if (way.steps++ == DEEPEST) return NULL;
  if (op == &wick_op_pad) return add_pad(graph, node, step, way);
  // A shared one would be copied for each way that leads to it.
  if (op == &wick_op_cat && !way.is_shared) return add_cat(graph, node, step, way);
  twin = wick_level_selector(graph, node);
  if (twin) levels = add_quantize(graph, wick_node_arg(graph, node, 0), *step, way, false);
  return levels ? wick_repeat_as(graph, node, twin, levels) : NULL;
}

// Rounding keeps the order of numbers, so a clamp before it is a clamp of levels after it.
static wick_edge *add_quantize(wick_graph *graph, wick_edge *x, wick_level_step step, journey way,
                               bool reads_floats) {
  if (graph->status != WICK_OK) return NULL;
  for (double min = 0, max = 0; wick_clamp_bounds(graph, x->producer, &min, &max);) {
    min = wick_level_of(&step, min);
    step.max = wick_level_of(&step, max);
    step.min = min;
    way.is_shared |= way.steps > 0 && x->uses > 1;
    x = wick_node_arg(graph, x->producer, 0);
  }
  way.is_shared |= way.steps > 0 && x->uses > 1;
  wick_edge *levels = x->producer ? add_on_levels(graph, x, &step, way) : NULL;
  if (levels || !reads_floats) return levels;
  return wick_add_level_step(graph, &wick_op_to_levels, x, NULL, &step, wick_level_dtype(graph));
}

wick_edge *wick_add_quantize(wick_graph *graph, wick_edge *x, wick_level_step step) {
  return add_quantize(graph, x, step, (journey){0}, true);
}
