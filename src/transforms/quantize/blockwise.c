#include "transforms/quantize/blockwise.h"

#include <math.h>

#include "base/minifloat.h"
#include "ops/quantized/choose.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

// Smaller groups would be mostly padding.
enum { SMALLEST_GROUP = 16, LONGEST_VIEW_CHAIN = 8, SCANNED_AT_ONCE = 4096 };

// A dequantize node, and the views after it from the last to the first. A cast to a half type among
// them is left out.
typedef struct dequantized {
  const wick_node *node, *views[LONGEST_VIEW_CHAIN];
  int view_count;
  wick_quantization how;
} dequantized;

static bool find_dequantize(const wick_graph *graph, wick_ir_value *value, dequantized *found) {
  found->view_count = 0;
  value = wick_skip_narrowing(graph, value);
  while (found->view_count < LONGEST_VIEW_CHAIN &&
         (wick_is_reshape(value->producer) || wick_made_by(graph, value, &wick_op_permute) ||
          wick_made_by(graph, value, &wick_op_expand))) {
    found->views[found->view_count++] = value->producer;
    value = wick_skip_narrowing(graph, wick_node_arg(graph, value->producer, 0));
  }
  found->node = value->producer;
  if (!found->node || !wick_op_dequantizes(found->node->step.op) || !wick_is_float(value))
    return false;
  wick_call call = wick_node_call(graph, found->node);
  return wick_quantization_read(&call, &found->how) == WICK_OK &&
         (found->how.stored == WICK_INT8 || found->how.stored == WICK_UINT8);
}

typedef struct stored_weight {
  dequantized from;
  const wick_ir_value *bytes;
  bool is_paired;  // as wick::unpack_int4 reads them
  // The strides of the bytes and of the scales, in the weight's shape; and its blocks.
  wick_tensor elements, scales;
  int64_t block[WICK_MAX_RANK];
} stored_weight;

// Gives `index`, which starts as a dense tensor, the strides that the views would.
static bool follow_views(const wick_graph *graph, const dequantized *from, wick_tensor *index) {
  for (int i = from->view_count - 1; i >= 0; i--) {
    const wick_node *view = from->views[i];
    wick_tensor next = *wick_ir_tensor(wick_node_out(graph, view, 0));
    int order[WICK_MAX_RANK];
    if (view->step.op == &wick_op_permute) {
      wick_permute_order(graph, view, order);
      for (int d = 0; d < next.rank; d++) next.strides[d] = index->strides[order[d]];
    } else if (view->step.op == &wick_op_expand) {
      next = wick_tensor_expand(index, &next);
    } else if (!wick_tensor_reshape(index, &next)) {
      return false;
    }
    *index = next;
  }
  return true;
}

// Each of the weight's dimensions must be a whole stored one, or repeat.
static bool find_stored_weight(const wick_graph *graph, wick_ir_value *value,
                               stored_weight *found) {
  const wick_quantization *how = &found->from.how;
  if (!find_dequantize(graph, value, &found->from) ||
      !wick_dequantizes_weight(graph, found->from.node))
    return false;
  if (!wick_has_constant_options(graph, found->from.node)) return false;
  const wick_ir_value *integers = wick_node_arg(graph, found->from.node, 0);
  const wick_ir_value *pairs = wick_arg_of(graph, integers, &wick_op_unpack_int4, 0);
  found->bytes = pairs ? pairs : integers;
  found->is_paired = pairs != NULL;
  wick_tensor dense = *wick_ir_tensor(integers), grid = dense;
  if (!found->bytes->is_constant || wick_numel(&dense) == 0) return false;
  for (int d = 0; d < grid.rank; d++) grid.sizes[d] /= how->block[d];
  wick_tensor_lay_out(&dense, NULL);
  wick_tensor_lay_out(&grid, NULL);
  wick_tensor index = dense;
  if (!follow_views(graph, &found->from, &index)) return false;

  found->elements = found->scales = index;
  found->elements.data = wick_ir_tensor(found->bytes)->data;
  found->elements.dtype = wick_ir_tensor(found->bytes)->dtype;
  for (int d = 0; d < index.rank; d++) {
    bool repeats = index.sizes[d] == 1 || index.strides[d] == 0;
    int source = 0;
    while (!repeats && source < dense.rank &&
           (dense.strides[source] != index.strides[d] || dense.sizes[source] != index.sizes[d]))
      source++;
    if (source == dense.rank) return false;
    found->elements.strides[d] = repeats ? 0 : wick_ir_tensor(found->bytes)->strides[source];
    found->scales.strides[d] = repeats ? 0 : grid.strides[source];
    found->block[d] = repeats ? index.sizes[d] : how->block[source];
  }
  return wick_tensor_is_contiguous(&how->scales) && wick_tensor_is_contiguous(&how->zero_points);
}

bool wick_is_blockwise_weight(const wick_graph *graph, wick_ir_value *value) {
  stored_weight weight;
  return find_stored_weight(graph, value, &weight);
}

// The range that a file declares is only a promise, so the elements themselves decide.
static bool fits_four_bits(const wick_tensor *t) {
  const uint8_t *bytes = t->data;
  uint8_t seen = 0, shift = t->dtype == WICK_INT8 ? 8 : 0;
  for (int64_t at = 0, count = wick_tensor_span(t); at < count && seen < 16;) {
    for (int64_t end = wick_min(at + SCANNED_AT_ONCE, count); at < end; at++)
      seen |= (uint8_t)(bytes[at] + shift);
  }
  return seen < 16;
}

static bool gather_scales(wick_graph *graph, const stored_weight *stored, int output_dim,
                          int input_dim, wick_layer_parts *layer) {
  const wick_quantization *how = &stored->from.how;
  wick_blockwise_format *format = &layer->params.blocks.format;
  double offset = stored->is_paired ? 0 : layer->params.blocks.offset;
  int64_t zero_count = wick_numel(&how->zero_points);
  for (int64_t i = 0; i < zero_count && !format->has_zeros; i++)
    format->has_zeros = wick_load_real(&how->zero_points, i) != offset;
  wick_tensor like = {
      .dtype = WICK_FLOAT32,
      .rank = 3,
      .sizes = {stored->elements.sizes[output_dim], format->groups, 1 + format->has_zeros}};
  wick_ir_value *scales = layer->args[WICK_LAYER_BLOCK_SCALES] = wick_graph_constant(graph, &like);
  if (!scales) return false;
  float *next = wick_ir_tensor(scales)->data;
  uint32_t bits = 0;
  for (int64_t column = 0; column < like.sizes[0]; column++) {
    int64_t at = column / stored->block[output_dim] * stored->scales.strides[output_dim];
    for (int64_t group = 0; group < format->groups;
         group++, at += stored->scales.strides[input_dim]) {
      *next = (float)wick_load_real(&how->scales, at);
      bits |= wick_float_bits(*next++);
      if (!format->has_zeros) continue;
      double zero = (float)wick_load_real(&how->zero_points, zero_count > 1 ? at : 0) - offset;
      *next = (float)zero;
      if (*next++ != zero) return false;  // the weights next to it would lose their digits
    }
  }
  format->has_short_scales = (bits & 0xFFFF) == 0;
  return true;
}

// `elements` has the outputs first.
static bool make_weight(wick_graph *graph, const stored_weight *stored, const wick_tensor *elements,
                        int output_dim, int input_dim, wick_layer_parts *layer) {
  const wick_tensor *bytes = wick_ir_tensor(stored->bytes);
  int64_t groups = elements->sizes[1] / stored->block[input_dim];
  if (groups > 1 && stored->block[input_dim] < SMALLEST_GROUP) return false;
  if (stored->is_paired && (elements->rank != 2 || elements->sizes[0] != bytes->sizes[0] ||
                            (elements->sizes[1] > 1 && elements->strides[1] != 1) ||
                            (elements->sizes[1] + 1) / 2 != bytes->sizes[1]))
    return false;
  int bits = stored->is_paired || fits_four_bits(bytes) ? 4 : 8;
  int64_t depth = wick_numel(elements) / elements->sizes[0];
  layer->params.types.weight = bytes->dtype;
  layer->params.blocks =
      (wick_layer_blocks){.format = {.groups = groups, .group_size = depth / groups, .bits = bits},
                          .is_paired = stored->is_paired,
                          .offset = bytes->dtype == WICK_UINT8 ? 1 << (bits - 1) : 0};
  wick_ir_value *weight = wick_graph_tensor(graph, stored->is_paired ? bytes : elements);
  if (!weight) return false;
  weight->is_temporary = stored->bytes->is_temporary;
  layer->args[WICK_LAYER_WEIGHT] = weight;
  return gather_scales(graph, stored, output_dim, input_dim, layer);
}

static bool same_operand(const wick_ir_value *a, const wick_ir_value *b) {
  return a == b || (a->operand.kind == WICK_NONE && b->operand.kind == WICK_NONE);
}

int wick_scale_arg(const wick_node *node) {
  const wick_op *op = node->step.op;
  return op == &wick_op_quantize_blocks || op == &wick_op_dequantize_blocks ? 2 : WICK_Q_SCALE;
}

bool wick_names_its_sizes(const wick_graph *graph, const wick_ir_value *block) {
  bool names = block->is_constant;
  for (int d = 0; names && d < block->operand.items.count; d++)
    names = !wick_is_number(wick_graph_value(graph, block->operand.items.at[d]), WICK_WHOLE_DIM);
  return names;
}

// The elements in a block, if blocks follow each other in row-major order. Otherwise 0.
static int64_t run_of_block(const wick_quantization *how, const wick_tensor *t) {
  int64_t run = 1;
  int d = t->rank - 1;
  for (; d >= 0 && how->block[d] == t->sizes[d]; d--) run *= t->sizes[d];
  for (; d >= 0; d--) {
    if (how->block[d] != 1) return 0;
  }
  return run;
}

// The kernels take a zero point off in integers, so one that is a float must be one of the
// quantized values. Those that are integers are checked in each run.
static bool are_q8(const wick_graph *graph, const wick_ir_value *zero_points,
                   const wick_quantization *how) {
  for (int i = 0;
       i < LONGEST_VIEW_CHAIN && zero_points->producer && zero_points->producer->step.op->view &&
       wick_dtype_is_float(wick_ir_tensor(zero_points)->dtype);
       i++)
    zero_points = wick_node_arg(graph, zero_points->producer, 0);
  const wick_tensor *t = wick_operand_tensor(&zero_points->operand);
  const wick_node *maker = zero_points->producer;
  if (!t || wick_dtype_category(t->dtype) <= WICK_CATEGORY_INTEGER) return true;
  if (maker) {
    wick_call call = wick_node_call(graph, maker);
    wick_choice choice;
    wick_quantization chosen;
    return maker->step.op == &wick_op_choose_for_blocks &&
           wick_node_out(graph, maker, 1) == zero_points &&
           wick_choice_read(&call, &choice, &chosen) == WICK_OK && chosen.stored == how->stored;
  }
  double least = how->stored == WICK_INT8 ? INT8_MIN : 0;
  bool fit = zero_points->is_constant;
  for (int64_t i = 0; fit && i < wick_numel(t); i++) {
    double zero = wick_load_real(t, wick_offset_of(t, i));
    fit = fmod(zero, 1) == 0 && zero >= least && zero <= least + UINT8_MAX;
  }
  return fit;
}

// Whether views that keep each block together at the sizes' bounds do so at smaller sizes too. A
// view may cut rows anew, so it must be the only change of order, and the blocks must have one
// size: the file gives it, or else the view merely joins the dimensions before the last, as a
// linear layer's.
static bool keeps_blocks_in_every_run(const wick_graph *graph, const dequantized *from,
                                      bool is_image) {
  const wick_ir_value *integers = wick_node_arg(graph, from->node, 0);
  bool has_view = false, has_permute = false, keeps_rows = true;
  for (int i = 0; i < from->view_count; i++) {
    has_permute |= from->views[i]->step.op == &wick_op_permute;
    if (from->views[i]->step.op != &wick_op_view) continue;
    has_view = true;
    wick_call call = wick_node_call(graph, from->views[i]);
    const wick_tensor *in = wick_arg_tensor(&call, 0), *out = wick_out(&call, 0);
    keeps_rows &= in->rank > 0 && out->rank > 0 && wick_size(in, -1) == wick_size(out, -1);
    for (int d = 0; d < out->rank; d++) keeps_rows &= wick_arg_int_at(&call, 1, d) >= 0;
  }
  if (!integers->is_dynamic || !has_view) return true;
  bool names_block = from->node->step.op == &wick_op_dequantize_blocks &&
                     wick_names_its_sizes(graph, wick_node_arg(graph, from->node, 1));
  return !has_permute && !is_image && (names_block || keeps_rows);
}

// If a layer's input was quantized and dequantized with one scale for each `unit` elements or a
// multiple, the layer takes the floats from before that, and quantizes them itself.
static bool take_in_quantization(wick_graph *graph, int64_t unit, bool pads,
                                 wick_layer_parts *layer) {
  const wick_blockwise_format *format = &layer->params.blocks.format;
  dequantized from;
  if (format->has_zeros || format->group_size > WICK_BLOCKWISE_MAX_GROUP ||
      !find_dequantize(graph, layer->args[WICK_LAYER_INPUT], &from))
    return false;
  const wick_node *quantize = wick_node_arg(graph, from.node, 0)->producer;
  if (!quantize || !wick_op_quantizes(quantize->step.op)) return false;
  wick_ir_value *x = wick_node_arg(graph, quantize, 0);
  wick_call call = wick_node_call(graph, quantize);
  wick_quantization how;
  if (!wick_is_float(x) || wick_quantization_read(&call, &how) != WICK_OK) return false;
  bool has_halves = !how.is_per_tensor && wick_is_half(how.scales.dtype);
  // Such a sum would be rounded too, and padding would meet the infinite inverse of a tiny scale.
  if (has_halves && (how.adds_then_rounds || (pads && how.scales.dtype == WICK_FLOAT16)))
    return false;
  int64_t run = run_of_block(&how, wick_ir_tensor(x)), scales = wick_numel(&how.scales);
  if (run == 0 || unit == 0 || run % unit != 0 || run != run_of_block(&from.how, wick_ir_tensor(x)))
    return false;
  // Padding is quantized too, so the zero point must be a quantized value.
  if (pads && (how.max - how.min != UINT8_MAX || wick_dtype_is_float(how.zero_points.dtype)))
    return false;
  wick_ir_value *parameters[2];  // the scales and the zero points
  for (int i = 0; i < 2; i++) {
    parameters[i] = wick_node_arg(graph, quantize, wick_scale_arg(quantize) + i);
    if (!same_operand(parameters[i],
                      wick_node_arg(graph, from.node, wick_scale_arg(from.node) + i)))
      return false;
  }
  if (!are_q8(graph, parameters[1], &how) ||
      (scales > 1 && !keeps_blocks_in_every_run(graph, &from, pads)))
    return false;
  for (int i = 0; i < from.view_count && scales > 1; i++) {
    int order[WICK_MAX_RANK];
    if (wick_is_reshape(from.views[i])) continue;
    if (from.views[i]->step.op != &wick_op_permute) return false;
    wick_permute_order(graph, from.views[i], order);
    if (order[0] != 0 || wick_ir_tensor(wick_node_out(graph, from.views[i], 0))->sizes[0] != scales)
      return false;
  }
  layer->params.types.input = how.stored;
  layer->params.types.sum = WICK_INT32;
  layer->params.blocks.rounding = (wick_input_rounding){
      .min = (int16_t)how.min,
      .max = (int16_t)how.max,
      .is_per_tensor = how.is_per_tensor,
      .adds_then_rounds = how.adds_then_rounds,
      .half = (int16_t)(has_halves ? how.scales.dtype : 0),
      .rounds_products = (int16_t)(has_halves && how.real == how.scales.dtype && !how.widens_input),
      .rounds_doubles = how.scales.dtype == WICK_FLOAT64 && !how.is_per_tensor};
  x = wick_skip_widening(graph, x);
  for (int i = from.view_count - 1; x && i >= 0; i--) x = wick_repeat_on(graph, from.views[i], x);
  layer->args[WICK_LAYER_INPUT] = x;
  layer->args[WICK_LAYER_INPUT_SCALES] = parameters[0];
  layer->args[WICK_LAYER_INPUT_ZERO_POINTS] = parameters[1];
  return true;
}

// Scales that differ only along the depth go to the input instead, and leave the weight's at 1.
static wick_ir_value *scale_input(wick_graph *graph, wick_ir_value *input, int output_dim,
                                  int input_dim, stored_weight *stored) {
  static const wick_operand one = {.kind = WICK_INT, .integer = 1};
  wick_quantization *how = &stored->from.how;
  const int64_t *sizes = stored->elements.sizes;
  if (stored->block[input_dim] != 1 || stored->block[output_dim] != sizes[output_dim] ||
      sizes[input_dim] == 1)
    return input;
  for (int64_t i = 1; i < wick_numel(&how->zero_points); i++) {
    if (wick_load_real(&how->zero_points, i) != wick_load_real(&how->zero_points, 0)) return input;
  }
  wick_ir_value *factors = wick_graph_vector(graph, sizes[input_dim], 1);
  for (int64_t i = 0; factors && i < sizes[input_dim]; i++)
    wick_store_real(wick_ir_tensor(factors), i, wick_load_real(&how->scales, i));
  how->scales = wick_as_tensor(&one);
  stored->block[input_dim] = sizes[input_dim];
  return WICK_ADD(graph, &wick_op_mul, wick_graph_cast(graph, input, WICK_FLOAT32), factors);
}

bool wick_make_blockwise_linear(wick_graph *graph, int output_dim, wick_layer_parts *layer) {
  wick_ir_value **input = &layer->args[WICK_LAYER_INPUT];
  stored_weight stored;
  if (!find_stored_weight(graph, layer->args[WICK_LAYER_WEIGHT], &stored) ||
      stored.elements.rank < 2)
    return false;
  wick_tensor matrix = stored.elements;
  int input_dim = 2 * matrix.rank - 3 - output_dim;
  for (; matrix.rank > 2; wick_tensor_remove_dim(&matrix, 0)) {
    if (matrix.strides[0] != 0) return false;
  }
  if (input_dim < output_dim) wick_tensor_swap_dims(&matrix, 0, 1);
  *input = scale_input(graph, *input, output_dim, input_dim, &stored);
  if (!*input || !make_weight(graph, &stored, &matrix, output_dim, input_dim, layer)) return false;
  layer->params.types.input = wick_ir_tensor(*input)->dtype;
  take_in_quantization(graph, matrix.sizes[1], false, layer);  // or else it multiplies floats
  return true;
}

bool wick_make_blockwise_conv(wick_graph *graph, wick_layer_parts *layer) {
  stored_weight stored;
  if (graph->status != WICK_OK || layer->params.groups != 1 ||
      !find_stored_weight(graph, layer->args[WICK_LAYER_WEIGHT], &stored))
    return false;
  for (int d = 1; d < 4; d++) {
    if (stored.block[d] != stored.elements.sizes[d]) return false;
  }
  const wick_tensor *input = wick_ir_tensor(layer->args[WICK_LAYER_INPUT]);
  return make_weight(graph, &stored, &stored.elements, 0, 1, layer) &&
         take_in_quantization(graph, wick_numel(input) / wick_max(input->sizes[0], 1), true, layer);
}
