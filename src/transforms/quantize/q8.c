#include "transforms/quantize/q8.h"

#include <math.h>

#include "ops/quantized/quantization.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

enum { MOST_VIEWS = 8 };

wick_ir_value *wick_add_q8(wick_graph *graph, const wick_op *op, wick_ir_value *x,
                           wick_ir_value *addend, const wick_q8_attributes *attributes,
                           wick_dtype dtype) {
  wick_ir_value *args[] = {x, addend ? addend : wick_graph_none(graph)};
  return wick_graph_add_with(graph, op, attributes, args, WICK_COUNT(args), dtype);
}

wick_ir_value *wick_add_centered(wick_graph *graph, wick_ir_value *bytes, int32_t zero) {
  return WICK_ADD(graph, &wick_op_sub, wick_graph_cast(graph, bytes, WICK_INT16),
                  wick_graph_int(graph, zero), wick_graph_int(graph, 1));
}

float wick_q8_round(const wick_q8_attributes *quantize, double x) {
  const wick_requantization *params = &quantize->params;
  return (float)wick_round_within((float)x * params->scale, params->min, params->max);
}

double wick_q8_scale_ratio(const wick_q8_attributes *quantize, double scale) {
  return quantize->xnnpack_scale == 0 ? scale * quantize->params.scale
                                      : (float)scale / quantize->xnnpack_scale;
}

// A window that is dilated and padded may miss the input, and then gives minus infinity.
static bool windows_meet_input(const wick_graph *graph, const wick_node *max_pool) {
  enum { PADDING = 3, DILATION };
  if (!wick_node_arg(graph, max_pool, PADDING)->is_constant ||
      !wick_node_arg(graph, max_pool, DILATION)->is_constant)
    return false;
  wick_call call = wick_node_call(graph, max_pool);
  bool pads = false, dilates = false;
  for (int i = 0; i < wick_arg_length(&call, PADDING); i++)
    pads |= wick_arg_int_at(&call, PADDING, i) != 0;
  for (int i = 0; i < wick_arg_length(&call, DILATION); i++)
    dilates |= wick_arg_int_at(&call, DILATION, i) != 1;
  return !pads || !dilates;
}

const wick_op *wick_q8_selector(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (wick_is_reshape(node) || op == &wick_op_permute || op == &wick_op_slice ||
      op == &wick_op_narrow || op == &wick_op_select || op == &wick_op_edge_pad ||
      op == &wick_op_pixel_shuffle || op == &wick_op_pixel_unshuffle)
    return op;
  if (op == &wick_op_upsample_nearest2d) return &wick_op_q8_upsample_nearest;
  bool is_max_pool = op == &wick_op_max_pool2d && node->step.outs.count == 1 &&
                     wick_ir_tensor(wick_node_out(graph, node, 0))->rank == 4;
  return is_max_pool && windows_meet_input(graph, node) ? &wick_op_q8_max_pool : NULL;
}

bool wick_dequantizes_weight(const wick_graph *graph, const wick_node *node) {
  if (!node || !wick_op_dequantizes(node->step.op)) return false;
  const wick_tensor *stored = wick_ir_tensor(wick_node_arg(graph, node, WICK_Q_INPUT));
  bool is_operand = node->step.op == &wick_op_dequantize && wick_numel(stored) > 1;
  return (stored->rank >= 2 || is_operand) && wick_item_size(stored) == 1;
}

bool wick_dequantizes_bias(const wick_graph *graph, const wick_node *node) {
  if (!node || !wick_op_dequantizes(node->step.op)) return false;
  const wick_ir_value *stored = wick_node_arg(graph, node, WICK_Q_INPUT);
  return stored->is_constant && wick_ir_tensor(stored)->dtype == WICK_INT32 &&
         wick_ir_tensor(stored)->rank == 1;
}

wick_ir_value *wick_real_bias(wick_graph *graph, wick_ir_value *bias) {
  if (!bias || !wick_dequantizes_bias(graph, bias->producer)) return bias;
  wick_ir_value *real =
      wick_repeat_on(graph, bias->producer, wick_node_arg(graph, bias->producer, WICK_Q_INPUT));
  return real ? real : bias;
}

static bool find_one_zero(const wick_tensor *zeros, double *zero) {
  *zero = wick_load_real(zeros, 0);
  for (int64_t i = 1; i < wick_numel(zeros); i++) {
    if (wick_load_real(zeros, wick_offset_of(zeros, i)) != *zero) return false;
  }
  return *zero == 0 || !wick_dtype_is_float(zeros->dtype);
}

// A scale for each element of a constant with one zero point, as a view of the few that there are.
static wick_ir_value *spread_scales(wick_graph *graph, const wick_node *dequantize, double *zero) {
  if (!wick_has_constants_from(graph, dequantize, 0)) return NULL;
  wick_call call = wick_node_call(graph, dequantize);
  wick_quantization how;
  wick_tensor spread = *wick_arg_tensor(&call, WICK_Q_INPUT);
  if (wick_numel(&spread) == 0 || wick_quantization_read(&call, &how) != WICK_OK ||
      !find_one_zero(&how.zero_points, zero))
    return NULL;
  int64_t count = 1;
  for (int d = 0; d < spread.rank; d++) {
    bool is_whole = how.block[d] == spread.sizes[d] || how.block[d] == WICK_WHOLE_DIM;
    if (!is_whole && (how.block[d] != 1 || count > 1)) return NULL;
    spread.strides[d] = !is_whole;
    if (!is_whole) count = spread.sizes[d];
  }
  wick_ir_value *scales = wick_graph_vector(graph, count, 1);
  if (!scales) return NULL;
  spread.data = wick_ir_tensor(scales)->data;
  spread.dtype = WICK_FLOAT32;
  for (int64_t i = 0; i < count; i++)
    ((float *)spread.data)[i] = (float)wick_load_real(&how.scales, wick_offset_of(&how.scales, i));
  *scales->operand.tensor = spread;
  return scales;
}

// Gives the weight and its scales the views that lie between the dequantize and the product.
static bool find_weight(wick_graph *graph, const wick_ir_value *value, int views_left,
                        wick_ir_value **weight, wick_ir_value **scales, double *zero) {
  const wick_node *node = value->producer;
  if (wick_dequantizes_weight(graph, node)) {
    *weight = wick_node_arg(graph, node, WICK_Q_INPUT);
    *scales = wick_is_f32(value) ? spread_scales(graph, node, zero) : NULL;
    return *scales != NULL;
  }
  bool is_view = wick_is_reshape(node) || wick_made_by(graph, value, &wick_op_permute) ||
                 wick_made_by(graph, value, &wick_op_expand);
  if (!is_view || views_left == 0 ||
      !find_weight(graph, wick_node_arg(graph, node, 0), views_left - 1, weight, scales, zero))
    return false;
  *weight = wick_repeat_on(graph, node, *weight);
  *scales = wick_repeat_on(graph, node, *scales);
  return *weight && *scales && (*weight)->is_constant && (*scales)->is_constant;
}

bool wick_find_integer_operands(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                                int output_dim, wick_integer_operands *found) {
  const wick_node *dequantize = wick_made_by(graph, input, &wick_op_q8_dequantize);
  const wick_tensor *like = wick_ir_tensor(weight);
  wick_ir_value *integers = NULL, *scales = NULL;
  double zero = 0;
  if (!dequantize || !find_weight(graph, weight, MOST_VIEWS, &integers, &scales, &zero))
    return false;
  bool is_unsigned = wick_ir_tensor(integers)->dtype == WICK_UINT8;
  if (is_unsigned) zero -= 128;
  int64_t depth = wick_numel(like) / like->sizes[output_dim];
  found->largest_sum = (double)depth * UINT8_MAX * fmax(zero - INT8_MIN, INT8_MAX - zero);
  scales = wick_as_channel_vector(graph, scales, like, output_dim);
  if (!scales || found->largest_sum > INT32_MAX) return false;
  const wick_requantization *params = &wick_q8_of(dequantize)->params;
  found->input = wick_node_arg(graph, dequantize, WICK_Q8_X);
  found->weight = is_unsigned
                      ? wick_graph_cast(graph, wick_add_centered(graph, integers, 128), WICK_INT8)
                      : integers;
  found->scale = WICK_ADD(graph, &wick_op_mul, scales, wick_graph_real(graph, params->scale));
  found->input_zero = params->x_zero;
  found->weight_zero = (int32_t)zero;
  return graph->status == WICK_OK;
}

// An exporter's product of two scales may differ from Wick's by a rounding.
static wick_ir_value *find_starts(wick_graph *graph, const wick_integer_operands *found,
                                  const wick_node *dequantize) {
  double zero = 0;
  const wick_ir_value *scales =
      wick_dequantizes_bias(graph, dequantize) ? spread_scales(graph, dequantize, &zero) : NULL;
  const wick_tensor *wanted = wick_ir_tensor(found->scale);
  if (!scales || zero != 0 || !wick_same_shape(wick_ir_tensor(scales), wanted)) return NULL;
  wick_ir_value *starts = wick_node_arg(graph, dequantize, WICK_Q_INPUT);
  const wick_tensor *given = wick_ir_tensor(scales), *integers = wick_ir_tensor(starts);
  for (int64_t i = 0; i < wanted->sizes[0]; i++) {
    double ratio = wick_load_real(given, i * given->strides[0]) / wick_load_real(wanted, i);
    double start = wick_load_real(integers, i * integers->strides[0]);
    if (fabs(ratio - 1) > 1e-6 || fabs(start) + found->largest_sum > INT32_MAX) return NULL;
  }
  return starts;
}

void wick_use_integer_operands(wick_graph *graph, const wick_integer_operands *found,
                               const wick_ir_value *bias, wick_layer_parts *layer) {
  if (!found->scale || graph->status != WICK_OK) return;
  wick_ir_value *starts = bias ? find_starts(graph, found, bias->producer) : NULL;
  if (starts) layer->args[WICK_LAYER_BIAS] = starts;
  layer->args[WICK_LAYER_SCALE] = found->scale;
  layer->params.types =
      (wick_layer_types){wick_ir_tensor(found->input)->dtype, WICK_INT8, WICK_INT32, WICK_FLOAT32};
  layer->params.input_zero = found->input_zero;
  layer->params.weight_zero = found->weight_zero;
}
