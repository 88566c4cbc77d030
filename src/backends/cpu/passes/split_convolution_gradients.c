// The float32 gradients of a convolution become convolutions, which then run as layers, and a sum.
// That of a pointwise weight becomes a GEMM, and that of a depthwise one a sum for each tap.
#include "backends/cpu/passes/passes.h"
#include "ops/nn/convolution.h"

enum { MOST_DEPTHWISE_TAPS = 128 };  // bounds the graph

typedef struct gradient_node {
  wick_graph *graph;
  wick_window window;
  wick_ir_value *gradient, *args[WICK_CONV_GROUPS + 1];  // of the convolution, without its bias
  bool is_transposed;
} gradient_node;

static wick_ir_value *slice(wick_graph *graph, wick_ir_value *value, int dim, int64_t start,
                            int64_t end, int64_t step) {
  return WICK_ADD(graph, &wick_op_slice, value, wick_graph_int(graph, dim),
                  wick_graph_int(graph, start), wick_graph_int(graph, end),
                  wick_graph_int(graph, step));
}

// A window may fit more often than a gradient has elements.
static wick_ir_value *crop_like(wick_graph *graph, wick_ir_value *value,
                                const wick_ir_value *like) {
  for (int d = 2; value && d < wick_ir_tensor(like)->rank; d++) {
    int64_t size = wick_ir_tensor(like)->sizes[d];
    if (wick_ir_tensor(value)->sizes[d] != size) value = slice(graph, value, d, 0, size, 1);
  }
  return value;
}

static wick_ir_value *add_convolution(const gradient_node *self) {
  return wick_graph_add(self->graph, &wick_op_convolution, self->args, WICK_COUNT(self->args));
}

static wick_ir_value *of_input(gradient_node self) {
  const wick_ir_value *input = self.args[WICK_CONV_INPUT];
  int64_t extra[3] = {0};
  for (int i = 0; !self.is_transposed && i < self.window.rank; i++) {
    const wick_axis *axis = &self.window.axes[3 - self.window.rank + i];
    int64_t reach = (axis->kernel - 1) * axis->dilation + 1;
    extra[i] = (axis->input + axis->pad_before + axis->pad_after - reach) % axis->stride;
  }
  self.args[WICK_CONV_INPUT] = self.gradient;
  self.args[WICK_CONV_TRANSPOSED] = wick_graph_literal(
      self.graph, (wick_operand){.kind = WICK_BOOLEAN, .integer = !self.is_transposed});
  self.args[WICK_CONV_OUTPUT_PADDING] =
      wick_graph_ints(self.graph, extra, (size_t)self.window.rank);
  return crop_like(self.graph, add_convolution(&self), input);
}

// Images and channels change places, and so do strides and dilations.
static wick_ir_value *of_weight(gradient_node self) {
  static const int swapped[] = {1, 0, 2, 3, 4};
  wick_graph *graph = self.graph;
  wick_ir_value *input = self.args[WICK_CONV_INPUT], *weight = self.args[WICK_CONV_WEIGHT],
                *stride = self.args[WICK_CONV_STRIDE];
  self.args[WICK_CONV_INPUT] =
      wick_graph_permute(graph, self.is_transposed ? self.gradient : input, swapped);
  self.args[WICK_CONV_WEIGHT] =
      wick_graph_permute(graph, self.is_transposed ? input : self.gradient, swapped);
  self.args[WICK_CONV_STRIDE] = self.args[WICK_CONV_DILATION];
  self.args[WICK_CONV_DILATION] = stride;
  self.args[WICK_CONV_TRANSPOSED] = wick_graph_literal(graph, (wick_operand){.kind = WICK_BOOLEAN});
  return wick_graph_permute(graph, crop_like(graph, add_convolution(&self), weight), swapped);
}

static wick_ir_value *sum_channels(const gradient_node *self, wick_ir_value *value) {
  wick_graph *graph = self->graph;
  return WICK_ADD(
      graph, &wick_op_sum, value,
      wick_graph_ints(graph, (const int64_t[]){0, 2, 3, 4}, 1 + (size_t)self->window.rank),
      wick_graph_literal(graph, (wick_operand){.kind = WICK_BOOLEAN}), wick_graph_none(graph));
}

static wick_ir_value *of_bias(gradient_node self) { return sum_channels(&self, self.gradient); }

static int64_t count_taps(const gradient_node *self) {
  const wick_axis *axes = self->window.axes;
  return axes[0].kernel * axes[1].kernel * axes[2].kernel;
}

// The parts of the gradient and of the input that meet at one tap. Padding is left out.
static void slice_tap(const gradient_node *self, int64_t tap, wick_ir_value *parts[2]) {
  parts[0] = self->gradient;
  parts[1] = self->args[WICK_CONV_INPUT];
  for (int i = self->window.rank - 1; i >= 0; i--) {
    const wick_axis *axis = &self->window.axes[3 - self->window.rank + i];
    int64_t shift = tap % axis->kernel * axis->dilation - axis->pad_before;
    int64_t first = wick_ceil_div(wick_max(-shift, 0), axis->stride);
    int64_t end = wick_clamp(wick_ceil_div(wick_max(axis->input - shift, 0), axis->stride), first,
                             wick_max(axis->output, first));
    parts[0] = slice(self->graph, parts[0], 2 + i, first, end, 1);
    parts[1] = slice(self->graph, parts[1], 2 + i, first * axis->stride + shift,
                     end * axis->stride + shift, axis->stride);
    tap /= axis->kernel;
  }
}

static wick_ir_value *like_weight(const gradient_node *self, wick_ir_value *value) {
  return wick_graph_reshape(self->graph, value, wick_ir_tensor(self->args[WICK_CONV_WEIGHT]));
}

static wick_ir_value *of_pointwise_weight(gradient_node self) {
  wick_graph *graph = self.graph;
  wick_ir_value *parts[2];
  int order[WICK_MAX_RANK];
  wick_channels_last_order(2 + self.window.rank, order);
  slice_tap(&self, 0, parts);
  for (int i = 0; i < 2; i++) {
    int64_t channels = wick_ir_tensor(self.args[WICK_CONV_WEIGHT])->sizes[i];
    parts[i] = WICK_ADD(graph, &wick_op_view, wick_graph_permute(graph, parts[i], order),
                        WICK_INTS(graph, -1, channels));
  }
  wick_ir_value *rows = wick_graph_permute(graph, parts[0], (const int[]){1, 0});
  return like_weight(&self, WICK_ADD(graph, &wick_op_mm, rows, parts[1]));
}

static wick_ir_value *of_depthwise_weight(gradient_node self) {
  wick_graph *graph = self.graph;
  wick_ir_value *sums[MOST_DEPTHWISE_TAPS], *parts[2], *whole = NULL;
  int64_t taps = count_taps(&self);
  for (int64_t tap = 0; tap < taps; tap++) {
    slice_tap(&self, tap, parts);
    wick_ir_value *sum = sum_channels(&self, WICK_ADD(graph, &wick_op_mul, parts[0], parts[1]));
    sums[tap] = WICK_ADD(graph, &wick_op_view, sum, WICK_INTS(graph, -1, 1));
  }
  wick_ir_value *args[] = {wick_graph_list(graph, sums, (size_t)taps), wick_graph_int(graph, 1)};
  wick_graph_call(graph, &wick_op_cat, args, 2, &(wick_dtype){WICK_FLOAT32}, 1, &whole);
  return like_weight(&self, whole);
}

typedef wick_ir_value *gradient_maker(gradient_node self);

// NULL for other groups than a depthwise layer's, whose gradient is no one convolution.
static gradient_maker *choose_for_weight(const gradient_node *self) {
  const wick_tensor *weight = wick_ir_tensor(self->args[WICK_CONV_WEIGHT]);
  int64_t groups = self->args[WICK_CONV_GROUPS]->operand.integer;
  int64_t taps = self->is_transposed ? INT64_MAX : count_taps(self);
  if (groups == 1) return taps == 1 ? of_pointwise_weight : of_weight;
  bool is_depthwise = weight->sizes[0] == groups && weight->sizes[1] == 1;
  return is_depthwise && taps <= MOST_DEPTHWISE_TAPS ? of_depthwise_weight : NULL;
}

// All of its results must be replaced.
static bool can_split(const wick_graph *graph, const wick_node *node, const wick_call *call) {
  for (int i = 0; i < node->step.args.count; i++) {
    const wick_ir_value *arg = wick_node_arg(graph, node, i);
    bool is_tensor = i <= WICK_BACKWARD_FORWARD + WICK_CONV_WEIGHT;
    if (is_tensor ? !wick_is_f32(arg) || arg->is_dynamic || wick_numel(wick_ir_tensor(arg)) == 0
                  : !arg->is_constant)
      return false;
  }
  for (int i = 0; i < node->step.outs.count; i++) {
    if (!wick_arg_int_at(call, WICK_BACKWARD_MASK, i) && wick_node_out(graph, node, i)->uses > 0)
      return false;
  }
  return true;
}

wick_ir_value *wick_split_convolution_gradients(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_convolution_backward) return NULL;
  wick_call call = wick_node_call(graph, node);
  gradient_node self = {graph, .gradient = wick_node_arg(graph, node, WICK_BACKWARD_GRADIENT)};
  wick_tensor result;
  if (!can_split(graph, node, &call) ||
      wick_backward_window(&call, &self.window, &result) != WICK_OK)
    return NULL;
  for (int i = 0; i <= WICK_CONV_GROUPS; i++)
    self.args[i] = wick_node_arg(graph, node, WICK_BACKWARD_FORWARD + i);
  self.args[WICK_CONV_BIAS] = wick_graph_none(graph);
  self.is_transposed = self.args[WICK_CONV_TRANSPOSED]->operand.integer;
  gradient_maker *const makers[] = {of_input, choose_for_weight(&self), of_bias};
  if (!makers[1] && wick_node_out(graph, node, 1)->uses > 0) return NULL;
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    if (out->uses > 0) wick_graph_replace(graph, out, makers[i](self));
  }
  return NULL;
}
