// Quantizing, element-wise operators, and those that work on rows.
#include "import/cadence/call.h"
#include "ir/build.h"
#include "ops/core/call.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { INPUT };

// A tensor argument that is followed by its scale and its zero point.
static wick_ir_value *real_of(const wick_cadence_call *self, int arg) {
  return wick_cadence_dequantize(self->graph, self->args[arg], wick_cadence_number(self, arg + 1),
                                 wick_cadence_number(self, arg + 2));
}

wick_ir_value *wick_cadence_expand_quantize(const wick_cadence_call *self) {
  return wick_graph_add(self->graph, &wick_op_quantize, self->args, 6);
}

wick_ir_value *wick_cadence_expand_dequantize(const wick_cadence_call *self) {
  wick_ir_value *const *args = self->args;
  return WICK_ADD(self->graph, &wick_op_dequantize, args[0], args[1], args[2], args[3], args[4],
                  args[5], wick_graph_none(self->graph));
}

wick_ir_value *wick_cadence_expand_requantize(const wick_cadence_call *self) {
  enum { OUT_SCALE = 3, OUT_ZERO, OUT_DTYPE };
  wick_call call = wick_node_call(self->graph, self->node);
  wick_dtype dtype = WICK_INT8;
  if (!wick_graph_note(self->graph,
                       wick_call_blame(&call, wick_read_dtype(&call, OUT_DTYPE, &dtype))))
    return NULL;
  return wick_cadence_coding(self->graph, &wick_op_quantize, real_of(self, INPUT),
                             wick_cadence_number(self, OUT_SCALE),
                             wick_cadence_number(self, OUT_ZERO), dtype);
}

wick_ir_value *wick_cadence_expand_arithmetic(const wick_cadence_call *self) {
  enum { OTHER = 3, OUT_SCALE = 6, OUT_ZERO };
  bool adds = wick_as_cadence_op(self->node->step.op)->kind == WICK_CADENCE_ADD;
  wick_ir_value *args[] = {real_of(self, INPUT), real_of(self, OTHER),
                           wick_graph_int(self->graph, 1)};
  return wick_cadence_quantize(
      self, wick_graph_add(self->graph, adds ? &wick_op_add : &wick_op_mul, args, adds ? 3 : 2),
      wick_cadence_number(self, OUT_SCALE), wick_cadence_number(self, OUT_ZERO));
}

wick_ir_value *wick_cadence_expand_relu(const wick_cadence_call *self) {
  enum { ZERO = 1, OUT_ZERO, MULTIPLIER };
  wick_ir_value *x =
      wick_cadence_dequantize(self->graph, self->args[INPUT], 1, wick_cadence_number(self, ZERO));
  return wick_cadence_quantize(self, WICK_ADD(self->graph, &wick_op_relu, x),
                               1 / wick_cadence_factor_at(self, MULTIPLIER, 0, 1),
                               wick_cadence_number(self, OUT_ZERO));
}

wick_ir_value *wick_cadence_expand_layer_norm(const wick_cadence_call *self) {
  enum { SHAPE = 3, GAINS, SHIFTS, EPS, OUT_SCALE, OUT_ZERO };
  wick_ir_value *const *args = self->args;
  wick_ir_value *y = WICK_ADD(self->graph, &wick_op_layer_norm, real_of(self, INPUT), args[SHAPE],
                              args[GAINS], args[SHIFTS], args[EPS]);
  return wick_cadence_quantize(self, y, wick_cadence_number(self, OUT_SCALE),
                               wick_cadence_number(self, OUT_ZERO));
}

// Its mask means nothing unless the mask's type is set.
wick_ir_value *wick_cadence_expand_softmax(const wick_cadence_call *self) {
  enum { DIM = 2, MASK_TYPE, SCALE = 5, ZERO, OUT_SCALE, OUT_ZERO };
  wick_graph *graph = self->graph;
  wick_cadence_require_unset(self, MASK_TYPE);
  wick_ir_value *x = wick_cadence_dequantize(
      graph, self->args[INPUT], wick_cadence_number(self, SCALE), wick_cadence_number(self, ZERO));
  x = WICK_ADD(graph, &wick_op_softmax, x, self->args[DIM], wick_graph_int(graph, false));
  return wick_cadence_quantize(self, x, wick_cadence_number(self, OUT_SCALE),
                               wick_cadence_number(self, OUT_ZERO));
}

wick_ir_value *wick_cadence_expand_embedding(const wick_cadence_call *self) {
  enum { SCALES = 1, ZEROS, INDICES, IS_PRUNED };
  wick_graph *graph = self->graph;
  wick_ir_value *const *args = self->args, *unused = wick_graph_int(graph, 0);
  wick_cadence_require_unset(self, IS_PRUNED);
  return WICK_ADD(graph, &wick_op_embedding_byte_as, args[INPUT], args[SCALES], args[ZEROS], unused,
                  unused, args[INDICES], wick_graph_int(graph, WICK_FLOAT32));
}

wick_ir_value *wick_cadence_expand_float_softmax(const wick_cadence_call *self) {
  return WICK_ADD(self->graph, &wick_op_softmax, self->args[INPUT], self->args[1],
                  wick_graph_int(self->graph, false));
}

wick_ir_value *wick_cadence_expand_where(const wick_cadence_call *self) {
  wick_ir_value *args[] = {self->args[INPUT],
                           wick_graph_real(self->graph, wick_cadence_number(self, 1)),
                           wick_graph_real(self->graph, wick_cadence_number(self, 2))};
  wick_ir_value *out = NULL;
  wick_graph_call(self->graph, &wick_op_where, args, WICK_COUNT(args), &(wick_dtype){WICK_FLOAT32},
                  1, &out);
  return out;
}
