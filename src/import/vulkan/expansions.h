// The functions that expand the operators of expansions.def, and their shorthand.
#ifndef WICK_IMPORT_VULKAN_EXPANSIONS_H
#define WICK_IMPORT_VULKAN_EXPANSIONS_H

#include "formats/reader.h"
#include "ir/build.h"
#include "ops/ops.h"

// The arguments are of the signature's kinds, and one more follows them: the index of the output
// to give. It is then cast to the dtype that the file declares.
typedef wick_ir_value *wick_vulkan_expansion(wick_graph *graph, wick_ir_value *const *args);

#define VULKAN_OP(id, ...) wick_vulkan_expansion wick_vulkan_##id;
#include "import/vulkan/expansions.def"
#undef VULKAN_OP

// Fails the graph unless the condition holds. Returns whether all is well.
static inline bool vk_expect(wick_graph *graph, bool condition, const char *need) {
  if (condition) return graph->status == WICK_OK;
  wick_graph_note(graph, WICK_FAIL_DAMAGED(wick_graph_error(graph), "instruction %d (%s) needs %s",
                                           (int)graph->instruction, graph->name, need));
  return false;
}

static inline wick_ir_value *vk_times(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  return WICK_ADD(graph, &wick_op_mul, a, b);
}

static inline wick_ir_value *vk_plus(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  return WICK_ADD(graph, &wick_op_add, a, b, wick_graph_int(graph, 1));
}

static inline wick_ir_value *vk_minus(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  return WICK_ADD(graph, &wick_op_sub, a, b, wick_graph_int(graph, 1));
}

static inline wick_ir_value *vk_with_int(wick_graph *graph, const wick_op *op, wick_ir_value *x,
                                         int64_t n) {
  return WICK_ADD(graph, op, x, wick_graph_int(graph, n));
}

static inline wick_ir_value *vk_add_typed(wick_graph *graph, const wick_op *op, wick_dtype dtype,
                                          wick_ir_value *a, wick_ir_value *b) {
  wick_ir_value *args[] = {a, b}, *out = NULL;
  return wick_graph_call(graph, op, args, 2, &dtype, 1, &out) ? out : NULL;
}

static inline wick_ir_value *vk_size_of(wick_graph *graph, wick_ir_value *x, int dim) {
  if (!x->is_dynamic) return wick_graph_int(graph, wick_size(wick_ir_tensor(x), dim));
  return vk_add_typed(graph, &wick_op_sym_size, WICK_SCALAR_OUTPUT, x, wick_graph_int(graph, dim));
}

static inline wick_ir_value *vk_slice(wick_graph *graph, wick_ir_value *x, int64_t dim,
                                      int64_t start, int64_t end) {
  return WICK_ADD(graph, &wick_op_slice, x, wick_graph_int(graph, dim),
                  wick_graph_int(graph, start), wick_graph_int(graph, end),
                  wick_graph_int(graph, 1));
}

static inline wick_ir_value *vk_member(wick_graph *graph, wick_ir_value *rows, int64_t which) {
  return WICK_ADD(graph, &wick_op_select, rows, wick_graph_int(graph, -1),
                  wick_graph_int(graph, which));
}

#endif
