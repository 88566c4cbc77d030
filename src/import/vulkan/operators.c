#include "import/vulkan/operators.h"

#include <string.h>

#include "import/vulkan/expansions.h"

typedef struct vulkan_op {
  wick_op op;
  wick_vulkan_expansion *expand;
} vulkan_op;

enum {
#define VULKAN_OP(id, ...) VULKAN_##id,
#include "import/vulkan/expansions.def"
#undef VULKAN_OP
};

static const vulkan_op vulkan_ops[] = {
#define VULKAN_OP(id, letters, extra, ...) \
  {{.names = {__VA_ARGS__}, .signature = (letters), .extra_outputs = (extra)}, wick_vulkan_##id},
#include "import/vulkan/expansions.def"
#undef VULKAN_OP
};

const wick_op *const wick_vulkan_ops[] = {
#define VULKAN_OP(id, ...) &vulkan_ops[VULKAN_##id].op,
#include "import/vulkan/expansions.def"
#undef VULKAN_OP
    NULL};

bool wick_is_vulkan_op(const wick_op *op) {
  return (uintptr_t)op - (uintptr_t)vulkan_ops < sizeof vulkan_ops;
}

bool wick_expand_vulkan(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                        const wick_dtype *dtypes, wick_ir_value **outs) {
  enum { START = 4 };  // of rotary_halves: the one number that a run may compute
  size_t count = strlen(op->signature);
  // This checks the arguments' kinds. The node is never linked.
  if (!wick_graph_new_node(graph, op, NULL, args, count, dtypes, 1 + (size_t)op->extra_outputs))
    return false;
  for (size_t i = 0; i < count; i++) {
    vk_expect(graph,
              args[i]->operand.kind == WICK_TENSOR || args[i]->is_constant ||
                  (op == &vulkan_ops[VULKAN_rotary_halves].op && i == START),
              "constant options");
  }
  graph->bounds = NULL;  // which are the outputs', and not those of the calls on the way
  wick_ir_value *own[WICK_MAX_ARGS];
  memcpy((void *)own, (const void *)args, count * sizeof(wick_ir_value *));
  for (int i = 0; graph->status == WICK_OK && i <= op->extra_outputs; i++) {
    own[count] = wick_graph_int(graph, i);
    if (!own[count]) break;
    outs[i] = wick_graph_cast(graph, ((const vulkan_op *)op)->expand(graph, own), dtypes[i]);
  }
  return graph->status == WICK_OK;
}
