#include "import/executorch/call.h"

#include "import/cadence/expand.h"
#include "import/vulkan/operators.h"
#include "ir/build.h"
#include "ir/defer.h"
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

static wick_ir_value *dtype_of(wick_graph *graph, const wick_ir_value *ir_value) {
  return wick_graph_int(graph, wick_ir_tensor(ir_value)->dtype);
}

// As dequantize, add and quantize.
static wick_ir_value *expand_add(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *terms[2], *const *out = args + WICK_QADD_OUT_SCALE;
  for (int i = 0; i < 2; i++) {
    wick_ir_value *const *term = args + (i ? WICK_QADD_B : WICK_QADD_A);
    terms[i] = WICK_ADD(graph, &wick_op_dequantize, term[0], term[1], term[2], term[3], term[4],
                        dtype_of(graph, term[0]), wick_graph_none(graph));
  }
  wick_ir_value *sum = WICK_ADD(graph, &wick_op_add, terms[0], terms[1], wick_graph_int(graph, 1));
  return WICK_ADD(graph, &wick_op_quantize, sum, out[0], out[1], out[2], out[3],
                  dtype_of(graph, args[WICK_QADD_A]));
}

// In float32. Rows whose last group is short are padded for as long as they are dequantized.
static wick_ir_value *expand_mixed(wick_graph *graph, const wick_op *op,
                                   wick_ir_value *const *args) {
  wick_ir_value *weight = args[1], *none = wick_graph_none(graph), *one = wick_graph_int(graph, 1);
  const wick_tensor *scales = wick_ir_tensor(args[2]);
  int64_t columns = wick_ir_tensor(weight)->sizes[1];
  int64_t groups = scales->rank == 2 ? scales->sizes[1] : 1;
  int64_t group_size = wick_ceil_div(columns, groups), missing = groups * group_size - columns;
  wick_ir_value *zero = wick_graph_int(graph, 0);
  if (missing) weight = WICK_ADD(graph, &wick_op_pad, weight, WICK_INTS(graph, 0, missing), zero);
  weight = WICK_ADD(graph, &wick_op_dequantize_blocks, weight,
                    WICK_INTS(graph, 1, groups > 1 ? group_size : WICK_WHOLE_DIM), args[2], args[3],
                    dtype_of(graph, args[1]), none, none, wick_graph_int(graph, WICK_FLOAT32));
  if (missing)
    weight =
        WICK_ADD(graph, &wick_op_slice, weight, one, zero, wick_graph_int(graph, columns), one);
  wick_ir_value *input = wick_graph_cast(graph, args[0], WICK_FLOAT32);
  return op == &wick_op_mixed_mm ? WICK_ADD(graph, &wick_op_mm, input, weight)
                                 : WICK_ADD(graph, &wick_op_linear, input, weight, none);
}

// Two cache updates, and the attention that reads them.
static void expand_attention(wick_graph *graph, wick_ir_value *const *args, wick_ir_value **outs) {
  enum {
    QUERY,
    KEY,
    VALUE,
    KEY_CACHE,
    VALUE_CACHE,
    START,
    LENGTH,
    MASK,
    DROPOUT,
    IS_CAUSAL,
    SCALE
  };
  const wick_bound *bounds = graph->bounds;
  for (int i = 0; i < 2; i++) {
    graph->bounds = bounds ? bounds + 1 + i : NULL;
    outs[1 + i] =
        WICK_ADD(graph, &wick_op_update_cache, args[KEY + i], args[KEY_CACHE + i], args[START]);
  }
  graph->bounds = bounds;
  outs[0] = WICK_ADD(graph, &wick_op_custom_sdpa, args[QUERY], outs[1], outs[2], args[START],
                     args[MASK], args[DROPOUT], args[IS_CAUSAL], args[SCALE]);
}

// The composite's own node checks the arguments and gives the dtypes, and is then withdrawn.
static void expand(wick_graph *graph, const wick_op *op, wick_node *node,
                   wick_ir_value *const *args, wick_ir_value **outs) {
  bool needs_shapes = op != &wick_op_sdpa_with_kv_cache && op != &wick_op_quantized_add;
  if (node->deferred && needs_shapes) {  // if its rule has failed, this tells why
    node->step.op = op;
    if (!wick_graph_shape(graph, node)) return;
  }
  if (op == &wick_op_sdpa_with_kv_cache) {
    expand_attention(graph, args, outs);
  } else if (wick_as_cadence_op(op)) {
    outs[0] = wick_expand_cadence(graph, node, args);
  } else {
    wick_dtype dtype = wick_ir_tensor(wick_node_out(graph, node, 0))->dtype;
    outs[0] =
        op == &wick_op_quantized_add ? expand_add(graph, args) : expand_mixed(graph, op, args);
    outs[0] = wick_graph_cast(graph, outs[0], dtype);
  }
  if (outs[0]) wick_graph_withdraw(graph, node);
}

bool wick_import_call(wick_graph *graph, const wick_op *op, wick_ir_value **args, size_t arg_count,
                      const int *order, const wick_dtype *dtypes, size_t out_count,
                      wick_ir_value **outs) {
  if (wick_is_vulkan_op(op)) return wick_expand_vulkan(graph, op, args, dtypes, outs);
  if (op == &wick_op_sdpa_with_kv_cache || wick_as_cadence_op(op) || op == &wick_op_quantized_add ||
      op == &wick_op_mixed_mm || op == &wick_op_mixed_linear) {
    wick_node *node = wick_graph_insert_or_defer(graph, op, args, arg_count, dtypes, out_count);
    if (node) expand(graph, op, node, args, outs);
    return node && graph->status == WICK_OK;
  }
  if (!order || !wick_op_builtin(op)->reads_storage)
    return wick_graph_call(graph, op, args, arg_count, dtypes, out_count, outs);
  // An op that updates the argument keeps its dimensions. The others take it as one row.
  bool updates = wick_op_builtin(op)->updates_part;
  args[0] = wick_graph_permute(graph, args[0], order);
  if (!updates) args[0] = WICK_ADD(graph, &wick_op_view, args[0], WICK_INTS(graph, -1));
  if (!wick_graph_call(graph, op, args, arg_count, dtypes, out_count, outs)) return false;
  if (updates) outs[0] = wick_graph_unpermute(graph, outs[0], order);
  return graph->status == WICK_OK;
}
