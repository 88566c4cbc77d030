#include "import/xnnpack/aten.h"

#include <math.h>
#include <string.h>

#include "ir/build.h"
#include "ops/ops.h"

// An op's first name is its overload for tensors. The users' operators stand first in the list.
static const wick_op *replacement(const wick_import *import, const wick_op *op) {
  for (const wick_op *const *user = import->ops; (*user)->is_users; user++) {
    // One with no schema needs an instruction to describe its call.
    if (!(*user)->lacks_schema && strcmp((*user)->names[0], op->names[0]) == 0) return *user;
  }
  return NULL;
}

// A blob pads each of the four sides, and ATen two opposite ones alike.
static bool make_symmetric(wick_graph *graph, wick_ir_value **padding) {
  int64_t amounts[4];
  wick_ids items = (*padding)->operand.items;
  if (items.count != 4) return true;
  for (int i = 0; i < 4; i++) amounts[i] = wick_graph_value(graph, items.at[i])->operand.integer;
  if (amounts[0] != amounts[2] || amounts[1] != amounts[3]) return false;
  *padding = wick_graph_ints(graph, amounts, 2);
  return true;
}

// Whether the arguments are, or can be made, those of an ATen call.
static bool make_aten(wick_graph *graph, const wick_op *op, wick_ir_value **args) {
  if (op == &wick_op_convolution) return make_symmetric(graph, &args[4]);
  if (op == &wick_op_max_pool2d || op == &wick_op_avg_pool2d)
    return make_symmetric(graph, &args[3]);
  if (op != &wick_op_matmul) return true;
  const wick_tensor *a = wick_ir_tensor(args[0]), *b = wick_ir_tensor(args[1]);
  return a->rank == 3 && b->rank == 3 && a->sizes[0] == b->sizes[0];
}

wick_ir_value *wick_import_aten(const wick_import *import, wick_graph *graph, const wick_op *op,
                                wick_ir_value **args, size_t arg_count) {
  const wick_op *user = replacement(import, op == &wick_op_matmul ? &wick_op_bmm : op);
  bool is_replaced = user && graph->status == WICK_OK && make_aten(graph, op, args);
  return wick_graph_add(graph, is_replaced ? user : op, args, arg_count);
}

wick_ir_value *wick_import_clamp(const wick_import *import, wick_graph *graph, wick_ir_value *input,
                                 double min, double max) {
  const wick_op *user = NULL;
  if (min == 0 && max == INFINITY) {
    user = replacement(import, &wick_op_relu);
    if (user) return WICK_ADD(graph, user, input);
  } else {
    if (isfinite(min) && isfinite(max)) user = replacement(import, &wick_op_hardtanh);
    if (!user) user = replacement(import, &wick_op_clamp);
  }
  return WICK_ADD(graph, user ? user : &wick_op_clamp, input, wick_graph_real(graph, min),
                  wick_graph_real(graph, max));
}
