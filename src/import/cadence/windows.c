// Pooling, and the im2row with which the exporter turns a convolution into a matrix product.
#include "import/cadence/call.h"
#include "ir/build.h"
#include "ops/ops.h"

enum { INPUT };

// Any zero point would do. With that of the layer before, the passes need not convert the quantized
// values.
static double likely_zero(const wick_graph *graph, const wick_ir_value *x) {
  enum { MOST_VIEWS = 8, ZERO = 2 };
  const wick_node *node = x->producer;
  for (int i = 0; i < MOST_VIEWS && node && node->step.op->view; i++)
    node = wick_node_arg(graph, node, 0)->producer;
  bool is_known = node && node->step.op == &wick_op_quantize &&
                  wick_ir_tensor(wick_node_out(graph, node, 0))->dtype == wick_ir_tensor(x)->dtype;
  return is_known ? (double)wick_node_arg(graph, node, ZERO)->operand.integer : 0;
}

wick_ir_value *wick_cadence_expand_max_pool(const wick_cadence_call *self) {
  wick_graph *graph = self->graph;
  wick_ir_value *const *args = self->args;
  double zero = likely_zero(graph, args[INPUT]);
  wick_ir_value *x =
      wick_cadence_dequantize(graph, wick_cadence_to_channels_first(self, args[INPUT]), 1, zero);
  x = WICK_ADD(graph, &wick_op_max_pool2d, x, args[1], args[2], args[3], args[4], args[5]);
  return wick_cadence_from_channels_first(self, wick_cadence_quantize(self, x, 1, zero));
}

wick_ir_value *wick_cadence_expand_float_avg_pool(const wick_cadence_call *self) {
  enum { ZERO = 7, IS_CHANNELS_LAST };
  wick_cadence_require_unset(self, ZERO);
  wick_cadence_require_unset(self, IS_CHANNELS_LAST);
  return wick_graph_add(self->graph, &wick_op_avg_pool2d, self->args, ZERO);
}

// Both forms of im2row end with the zero point and the layout.
enum { KERNEL = 1, DILATION, PADDING, STRIDE, OUT_PADDING };

static int zero_arg(const wick_cadence_call *self) { return self->node->step.args.count - 2; }

static bool has_channels_last(const wick_cadence_call *self) {
  return wick_cadence_number(self, zero_arg(self) + 1) != 0;
}

static int64_t window_item(const wick_cadence_call *self, int arg, int axis) {
  wick_ids items = self->args[arg]->operand.items;
  int64_t value =
      items.count == 2 ? wick_graph_value(self->graph, items.at[axis])->operand.integer : -1;
  int64_t least = arg != PADDING && arg != OUT_PADDING;
  if (self->args[arg]->is_constant && value >= least && value <= INT32_MAX) return value;
  wick_cadence_refuse(self, arg, "is no pair of sizes");
  return 1;
}

static int64_t window_reach(const wick_cadence_call *self, int axis) {
  return (window_item(self, KERNEL, axis) - 1) * window_item(self, DILATION, axis) + 1;
}

// The input as [images, channels, height, width].
static wick_ir_value *images_of(const wick_cadence_call *self) {
  wick_graph *graph = self->graph;
  wick_ir_value *x = self->args[INPUT];
  if (x->is_dynamic) wick_cadence_refuse(self, INPUT, "must have a fixed shape");
  if (has_channels_last(self)) x = wick_cadence_move_dim(graph, x, -1, 1);
  if (wick_cadence_tensor(self, INPUT)->rank == 4) return x;
  return WICK_ADD(graph, &wick_op_unsqueeze, x, wick_graph_int(graph, 2));
}

// Each image may have its own zero point.
static wick_ir_value *pad_images(const wick_cadence_call *self, wick_ir_value *x,
                                 wick_ir_value *widths) {
  wick_graph *graph = self->graph;
  int64_t images = wick_cadence_tensor(self, INPUT)->sizes[0];
  int64_t count = wick_cadence_count(self, zero_arg(self)) == 1 ? 1 : images;
  wick_ir_value **parts = wick_graph_new(graph, (size_t)count, sizeof(wick_ir_value *));
  wick_ir_value *first = wick_graph_int(graph, 0), *one = wick_graph_int(graph, 1);
  for (int64_t i = 0; parts && i < count && graph->status == WICK_OK; i++) {
    wick_ir_value *part =
        count == 1 ? x : WICK_ADD(graph, &wick_op_narrow, x, first, wick_graph_int(graph, i), one);
    parts[i] =
        WICK_ADD(graph, &wick_op_pad, part, widths,
                 wick_graph_real(graph, wick_cadence_number_at(self, zero_arg(self), i, images)));
  }
  if (parts && count == 1) return parts[0];
  return WICK_ADD(graph, &wick_op_cat, wick_graph_list(graph, parts, (size_t)count), first);
}

// [images, windows, channels * height * width], from views of padded images. In a window, the
// channels come first or last.
static wick_ir_value *add_rows(const wick_cadence_call *self, wick_ir_value *x, bool is_strided,
                               bool ends_with_channels) {
  wick_graph *graph = self->graph;
  for (int axis = 0; axis < 2; axis++) {
    x = WICK_ADD(graph, &wick_op_unfold, x, wick_graph_int(graph, 2 + axis),
                 wick_graph_int(graph, window_reach(self, axis)),
                 wick_graph_int(graph, is_strided ? window_item(self, STRIDE, axis) : 1));
    x = WICK_ADD(graph, &wick_op_slice, x, wick_graph_int(graph, -1), wick_graph_none(graph),
                 wick_graph_none(graph), wick_graph_int(graph, window_item(self, DILATION, axis)));
  }
  x = wick_cadence_move_dim(graph, x, 1, ends_with_channels ? 5 : 3);
  if (!x) return NULL;
  const int64_t *sizes = wick_ir_tensor(x)->sizes;
  return WICK_ADD(graph, &wick_op_view, x,
                  WICK_INTS(graph, sizes[0], sizes[1] * sizes[2], sizes[3] * sizes[4] * sizes[5]));
}

wick_ir_value *wick_cadence_expand_im2row(const wick_cadence_call *self) {
  int64_t top = window_item(self, PADDING, 0), left = window_item(self, PADDING, 1);
  wick_ir_value *x =
      pad_images(self, images_of(self), WICK_INTS(self->graph, left, left, top, top));
  return add_rows(self, x, true, false);
}

// Zero points go between the pixels, and around them.
wick_ir_value *wick_cadence_expand_transposed_im2row(const wick_cadence_call *self) {
  wick_graph *graph = self->graph;
  int64_t gaps[2], before[2], after[2];
  for (int axis = 0; axis < 2; axis++) {
    gaps[axis] = window_item(self, STRIDE, axis) - 1;
    before[axis] = window_reach(self, axis) - 1 - window_item(self, PADDING, axis);
    after[axis] = before[axis] + window_item(self, OUT_PADDING, axis) - gaps[axis];
  }
  wick_ir_value *x = WICK_ADD(graph, &wick_op_unsqueeze, images_of(self), wick_graph_int(graph, 3));
  x = WICK_ADD(graph, &wick_op_unsqueeze, x, wick_graph_int(graph, 5));
  x = pad_images(self, x, WICK_INTS(graph, 0, gaps[1], 0, 0, 0, gaps[0]));
  if (!x) return NULL;
  const int64_t *sizes = wick_ir_tensor(x)->sizes;
  x = WICK_ADD(graph, &wick_op_view, x,
               WICK_INTS(graph, sizes[0], sizes[1], sizes[2] * sizes[3], sizes[4] * sizes[5]));
  x = pad_images(self, x, WICK_INTS(graph, before[1], after[1], before[0], after[0]));
  return add_rows(self, x, false, has_channels_last(self));
}
