// The exporter writes a pixel shuffle, and instance norm of a batch, between reshapes. Those would
// copy a channels-last image into planes, so the operators are put back together.
#include <string.h>

#include "backends/cpu/passes/passes.h"
#include "ops/core/copy.h"

// The tensor that `value` is a reshape of, if all sizes are the same in every run.
static wick_ir_value *reshaped(const wick_graph *graph, const wick_ir_value *value) {
  wick_ir_value *source = wick_arg_of(graph, value, &wick_op_view, 0);
  return source && !source->is_dynamic && !value->is_dynamic ? source : NULL;
}

static bool has_sizes(const wick_tensor *t, int64_t images, int64_t channels, int64_t height,
                      int64_t width) {
  return wick_same_shape(t, &(wick_tensor){.rank = 4, .sizes = {images, channels, height, width}});
}

// Bounds do not prove that the reshapes split and merge just these dimensions in every run. So they
// stay on both sides of the shuffle, where they cost nothing if they change no size.
static wick_ir_value *shuffle_dynamic(wick_graph *graph, const wick_node *merge,
                                      const wick_node *split) {
  wick_ids given = wick_node_arg(graph, split, 1)->operand.items;
  wick_ir_value *sizes[6];
  for (int d = 0; d < 6; d++) {
    sizes[d] = wick_graph_value(graph, given.at[d]);
    if (d >= 1 && d <= 3 && !(sizes[d]->is_constant && sizes[d]->operand.integer > 0)) return NULL;
  }
  int64_t channels = wick_ir_tensor(wick_node_arg(graph, split, 0))->sizes[1];
  wick_ir_value *deep[] = {sizes[0], wick_graph_int(graph, channels), sizes[4], sizes[5]};
  wick_ir_value *input = WICK_ADD(graph, &wick_op_view, wick_node_arg(graph, split, 0),
                                  wick_graph_list(graph, deep, 4));
  return wick_repeat_on(graph, merge, WICK_ADD(graph, &wick_op_pixel_shuffle, input, sizes[2]));
}

static wick_ir_value *restore_shuffle(wick_graph *graph, const wick_node *merge) {
  wick_ir_value *moved = wick_node_arg(graph, merge, 0), *result = wick_node_out(graph, merge, 0);
  const wick_tensor *out = wick_ir_tensor(result);
  static const int widening[] = {0, 1, 4, 2, 5, 3}, narrowing[] = {0, 1, 3, 5, 2, 4};
  int order[WICK_MAX_RANK];
  if (wick_ir_tensor(moved)->rank != 6) return NULL;
  wick_ir_value *split = wick_skip_permute(graph, moved, order),
                *input = wick_arg_of(graph, split, &wick_op_view, 0);
  bool widens = memcmp(order, widening, sizeof widening) == 0;
  if (!input || (!widens && memcmp(order, narrowing, sizeof narrowing) != 0)) return NULL;
  const int64_t *sizes = wick_ir_tensor(widens ? split : moved)->sizes;  // N, C, r, r, H, W
  const wick_tensor *deep = widens ? wick_ir_tensor(input) : out,
                    *wide = widens ? out : wick_ir_tensor(input);
  int64_t factor = sizes[2];
  if (sizes[3] != factor ||
      !has_sizes(deep, sizes[0], sizes[1] * factor * factor, sizes[4], sizes[5]) ||
      !has_sizes(wide, sizes[0], sizes[1], sizes[4] * factor, sizes[5] * factor))
    return NULL;
  if (input->is_dynamic || split->is_dynamic || result->is_dynamic)
    return widens ? shuffle_dynamic(graph, merge, split->producer) : NULL;
  return WICK_ADD(graph, widens ? &wick_op_pixel_shuffle : &wick_op_pixel_unshuffle, input,
                  wick_graph_int(graph, factor));
}

// A weight or a bias for one image's channels, if the batch's repeats it. None stays None.
static wick_ir_value *unrepeated(wick_graph *graph, wick_ir_value *value, int64_t channels) {
  if (value->operand.kind == WICK_NONE) return value;
  const wick_tensor *all = wick_ir_tensor(value);
  if (!value->is_constant || !wick_is_float(value) || all->rank != 1) return NULL;
  for (int64_t i = channels; i < all->sizes[0]; i++) {
    if (memcmp(wick_at(all, i * all->strides[0]), wick_at(all, i % channels * all->strides[0]),
               (size_t)wick_item_size(all)) != 0)
      return NULL;
  }
  wick_tensor first = wick_narrow(all, 0, 0, channels);
  wick_ir_value *vector = wick_graph_vector(graph, channels, 1);
  if (vector) wick_copy(graph->cpu, wick_ir_tensor(vector), &first);
  return vector;
}

// It becomes a group norm with a group for each channel.
static wick_ir_value *restore_instance_norm(wick_graph *graph, const wick_node *norm,
                                            const wick_tensor *out) {
  enum { INPUT, WEIGHT, BIAS, EPSILON = 5 };
  const wick_ir_value *merged = wick_node_arg(graph, norm, INPUT);
  wick_ir_value *input = reshaped(graph, merged);
  if (!input || !wick_is_float(input) || norm->step.outs.count != 1 || out->rank < 3 ||
      !wick_same_shape(wick_ir_tensor(input), out))
    return NULL;
  const int64_t *sizes = wick_ir_tensor(merged)->sizes;
  int64_t images = out->sizes[0], channels = out->sizes[1];
  if (sizes[0] != 1 || sizes[1] != images * channels) return NULL;
  wick_ir_value *weight = unrepeated(graph, wick_node_arg(graph, norm, WEIGHT), channels),
                *bias = unrepeated(graph, wick_node_arg(graph, norm, BIAS), channels);
  if (!weight || !bias) return NULL;
  return WICK_ADD(graph, &wick_op_group_norm, input, weight, bias, wick_graph_int(graph, images),
                  wick_graph_int(graph, channels),
                  wick_graph_int(graph, wick_numel(out) / sizes[1]),
                  wick_graph_int(graph, channels), wick_node_arg(graph, norm, EPSILON));
}

wick_ir_value *wick_remove_image_views(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_view) return NULL;
  const wick_ir_value *result = wick_node_out(graph, node, 0);
  wick_ir_value *source = reshaped(graph, result);
  const wick_tensor *out = wick_ir_tensor(result);
  if (wick_numel(out) == 0) return NULL;
  const wick_node *norm = wick_only_made_by(graph, source, &wick_op_instance_norm);
  return norm ? restore_instance_norm(graph, norm, out) : restore_shuffle(graph, node);
}
