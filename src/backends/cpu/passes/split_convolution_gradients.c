// The float32 gradients of a convolution become convolutions, which then run as layers, and a sum.
#include "backends/cpu/passes/passes.h"
#include "ops/nn/convolution.h"

typedef struct gradient_node {
  wick_graph *graph;
  wick_window window;
  wick_ir_value *gradient, *args[WICK_CONV_GROUPS + 1];  // of the convolution, without its bias
  bool is_transposed;
} gradient_node;

// A window may fit more often than a gradient has elements.
static wick_ir_value *crop_like(wick_graph *graph, wick_ir_value *value,
                                const wick_ir_value *like) {
  for (int d = 2; value && d < wick_ir_tensor(like)->rank; d++) {
    int64_t size = wick_ir_tensor(like)->sizes[d];
    if (wick_ir_tensor(value)->sizes[d] == size) continue;
    value =
        WICK_ADD(graph, &wick_op_slice, value, wick_graph_int(graph, d), wick_graph_int(graph, 0),
                 wick_graph_int(graph, size), wick_graph_int(graph, 1));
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

static wick_ir_value *of_bias(gradient_node self) {
  wick_graph *graph = self.graph;
  return WICK_ADD(
      graph, &wick_op_sum, self.gradient,
      wick_graph_ints(graph, (const int64_t[]){0, 2, 3, 4}, 1 + (size_t)self.window.rank),
      wick_graph_literal(graph, (wick_operand){.kind = WICK_BOOLEAN}), wick_graph_none(graph));
}

// All of its results must be replaced, and with groups the weight's gradient is no one convolution.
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
  return wick_node_out(graph, node, WICK_CONV_WEIGHT)->uses == 0 ||
         wick_arg_int(call, WICK_BACKWARD_FORWARD + WICK_CONV_GROUPS) == 1;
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
  wick_ir_value *(*const makers[])(gradient_node) = {of_input, of_weight, of_bias};
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    if (out->uses > 0) wick_graph_replace(graph, out, makers[i](self));
  }
  return NULL;
}
