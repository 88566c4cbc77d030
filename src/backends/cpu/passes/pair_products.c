// A large product of float32 or float16 weights goes to kernels/gemm/paired.h where the CPU has
// adders to spare, and an estimate says that it repays the scaling of its rows. For half precision
// it goes to kernels/gemm/int16.h on any x86.
#include "backends/cpu/layers/paired.h"
#include "backends/cpu/passes/passes.h"
#include "kernels/gemm/paired.h"
#include "transforms/recognize/coarse_weights.h"

// With fewer rows the weights are fetched no faster than they are used. A shorter row is seldom
// spread over enough elements.
enum { FEWEST_ROWS = 32, LEAST_DEPTH = 64 };

// In multiply-adds: scaling an element and gathering it, beginning a row, and storing a result.
enum { SCALE_COST = 14, GATHER_COST = 16, ROW_COST = 2500, RESULT_COST = 5 };

#define INT16_COST 0.65  // of a term, against the plain product's

static bool pays(const wick_call *call, bool gathers) {
  const wick_paired_kernel *kernel = wick_f32_paired_gemm(call->cpu->isa);
  if (!kernel || !(call->cpu->has_spare_adders || wick_pairs_int16(call))) return false;
  int64_t columns = 0, weights = 0;
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    wick_dtype dtype = layer.params->types.weight;
    if ((dtype != WICK_FLOAT32 && dtype != WICK_FLOAT16) || wick_numel(layer.weight) == 0)
      return false;
    columns += layer.weight->sizes[0];
    weights += wick_numel(layer.weight);
  }
  int64_t depth = weights / wick_max(columns, 1),
          rows = wick_numel(wick_out(call, 0)) / wick_layer_of(call, 0).weight->sizes[0];
  double cost = (wick_pairs_int16(call) ? INT16_COST : kernel->cost) * (double)weights + ROW_COST +
                (SCALE_COST + gathers * GATHER_COST) * (double)depth +
                RESULT_COST * (double)columns;
  return rows >= FEWEST_ROWS && depth >= LEAST_DEPTH && cost < 0.97 * (double)weights;
}

static bool has_coarse_filters(const wick_graph *graph, const wick_node *node) {
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_node layer = *node;
    layer.step.args.at += (ptrdiff_t)i * WICK_LAYER_ARGS;
    if (wick_count_filters(graph, &layer).coarse > 0) return true;
  }
  return false;
}

wick_ir_value *wick_pair_convolutions(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  if (wick_layer_of(&call, 0).groups != 1) return NULL;
  if (!pays(&call, !wick_is_pointwise(graph, node)) || has_coarse_filters(graph, node)) return NULL;
  // Windows may overlap, so an activation is better applied once for each pixel.
  wick_split_input_activation(graph, node);
  node->step.op = &wick_op_paired_conv;
  return NULL;
}

wick_ir_value *wick_pair_linears(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_linear && node->step.op != &wick_op_packed_linears)
    return NULL;
  wick_call call = wick_node_call(graph, node);
  if (!pays(&call, false) || has_coarse_filters(graph, node)) return NULL;
  wick_layer_group *group = wick_graph_new(graph, 1, sizeof *group);
  if (!group) return NULL;
  wick_group_append(group, node);
  node->step.attributes = group;
  node->step.op = &wick_op_paired_linear;
  return NULL;
}
