#include "import/cadence/call.h"

#include <math.h>

#include "ir/build.h"
#include "ops/core/call.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

void wick_cadence_refuse(const wick_cadence_call *self, int arg, const char *cause) {
  wick_graph *graph = self->graph;
  wick_call call = wick_node_call(graph, self->node);
  wick_graph_note(graph,
                  wick_call_blame(&call, WICK_FAIL(wick_graph_error(graph), WICK_BAD_ARGUMENT,
                                                   "argument %d %s", arg, cause)));
}

const wick_tensor *wick_cadence_tensor(const wick_cadence_call *self, int arg) {
  return wick_ir_tensor(self->args[arg]);
}

int64_t wick_cadence_count(const wick_cadence_call *self, int arg) {
  return self->args[arg]->operand.kind == WICK_TENSOR ? wick_numel(wick_cadence_tensor(self, arg))
                                                      : 1;
}

double wick_cadence_number_at(const wick_cadence_call *self, int arg, int64_t index,
                              int64_t count) {
  wick_ir_value *ir_value = self->args[arg];
  int64_t given = wick_cadence_count(self, arg);
  if (ir_value->operand.kind == WICK_NONE) return 0;
  // The exporter leaves the filling of such tensors to instructions.
  if (ir_value->producer && ir_value->producer->step.op == &wick_op_full)
    wick_graph_fold(self->graph, ir_value->producer);
  if (!ir_value->is_constant) wick_cadence_refuse(self, arg, "must be a constant");
  if (given != 1 && (given != count || count == 0))
    wick_cadence_refuse(self, arg,
                        count > 1 ? "needs one value, or one for each channel" : "needs one value");
  if (self->graph->status != WICK_OK) return 1;
  wick_tensor values = wick_as_tensor(&ir_value->operand);
  return wick_load_real(&values, wick_offset_of(&values, given == 1 ? 0 : index));
}

double wick_cadence_number(const wick_cadence_call *self, int arg) {
  return wick_cadence_number_at(self, arg, 0, 1);
}

void wick_cadence_require_unset(const wick_cadence_call *self, int arg) {
  int64_t count = wick_cadence_count(self, arg);
  for (int64_t i = 0; i < count && self->graph->status == WICK_OK; i++) {
    if (wick_cadence_number_at(self, arg, i, count) != 0)
      wick_cadence_refuse(self, arg, "is set, which Wick does not support");
  }
}

double wick_cadence_factor_at(const wick_cadence_call *self, int arg, int64_t index,
                              int64_t count) {
  // ExecuTorch's Python references negate it, but its kernels and its quantizer do not.
  return wick_cadence_number_at(self, arg, index, count) *
         exp2(wick_cadence_number_at(self, arg + 1, index, count) - 31);
}

wick_ir_value *wick_cadence_coding(wick_graph *graph, const wick_op *op, wick_ir_value *x,
                                   double scale, double zero, wick_dtype dtype) {
  int64_t max = (int64_t)fmin(wick_dtypes[dtype].largest, INT32_MAX);
  wick_ir_value *args[] = {x,
                           wick_graph_real(graph, scale),
                           wick_graph_int(graph, (int64_t)fmin(fmax(zero, -0x1p40), 0x1p40)),
                           wick_graph_int(graph, wick_dtypes[dtype].is_unsigned ? 0 : -max - 1),
                           wick_graph_int(graph, max),
                           wick_graph_int(graph, dtype),
                           wick_graph_none(graph)};
  return wick_graph_add(graph, op, args, WICK_COUNT(args) - (op == &wick_op_quantize));
}

wick_ir_value *wick_cadence_dequantize(wick_graph *graph, wick_ir_value *x, double scale,
                                       double zero) {
  if (!x) return NULL;
  return wick_cadence_coding(graph, &wick_op_dequantize, x, scale, zero, wick_ir_tensor(x)->dtype);
}

wick_ir_value *wick_cadence_quantize(const wick_cadence_call *self, wick_ir_value *x, double scale,
                                     double zero) {
  return wick_cadence_coding(self->graph, &wick_op_quantize, x, scale, zero,
                             wick_cadence_tensor(self, 0)->dtype);
}

wick_ir_value *wick_cadence_move_dim(wick_graph *graph, wick_ir_value *x, int from, int to) {
  if (!x) return NULL;
  int order[WICK_MAX_RANK], rank = wick_ir_tensor(x)->rank;
  from = wick_wrap_dim(from, rank);
  to = wick_wrap_dim(to, rank);
  for (int d = 0, next = 0; d < rank; d++) {
    next += next == from && d != to;
    order[d] = d == to ? from : next++;
  }
  return wick_graph_permute(graph, x, order);
}

wick_ir_value *wick_cadence_to_channels_first(const wick_cadence_call *self, wick_ir_value *x) {
  return self->is_channels_last ? wick_cadence_move_dim(self->graph, x, -1, 1) : x;
}

wick_ir_value *wick_cadence_from_channels_first(const wick_cadence_call *self, wick_ir_value *x) {
  return self->is_channels_last ? wick_cadence_move_dim(self->graph, x, 1, -1) : x;
}
