#include "transforms/transforms.h"

#include "base/table.h"
#include "transforms/rewrites.h"
#include "transforms/symbols.h"

static void place_layouts(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  wick_graph_place_layouts(graph, node);
}

wick_status wick_sweep_with_table(wick_graph *graph, wick_visit *visit) {
  wick_table table;
  if (!wick_table_init(&table, graph->arena, (size_t)graph->node_count))
    return wick_memory_failure(graph->arena->memory, graph->error);
  return wick_graph_sweep(graph, visit, &table, true);
}

// clang-format off
static const struct {
  wick_visit *visit;
  wick_status (*run)(wick_graph *graph);
  bool is_for_hosts;  // it makes steps that `wick embed` has no kernels for
} passes[] = {
    {.visit = wick_drop_unused_outputs},
    {.visit = wick_remove_copies},
    {.run = wick_eliminate_common_subexpressions},
    {.visit = wick_recognize_int8_matmuls},
    {.visit = wick_fold_all_but_weights},
    {.visit = wick_lower_quantization},
    {.visit = wick_remove_copies},
    {.visit = wick_recognize_activations},
    {.visit = wick_recognize_gelu},
    {.visit = wick_recognize_norms, .is_for_hosts = true},
    {.visit = wick_recognize_rotary, .is_for_hosts = true},
    {.visit = wick_infer_symbols, .is_for_hosts = true},
    {.visit = wick_recognize_rotary_pairs, .is_for_hosts = true},
    {.visit = wick_recognize_attention, .is_for_hosts = true},
    {.visit = wick_recognize_linears},
    {.visit = wick_recognize_convolutions},
    {.visit = wick_keep_tables_quantized, .is_for_hosts = true},
    // Weights that no integer layer took are dequantized once, here.
    {.visit = wick_fold_constants},
    {.visit = wick_recognize_linears},
    {.visit = wick_recognize_convolutions},
    {.visit = wick_fuse_epilogues},
    {.visit = wick_fuse_requantization},
    {.visit = wick_remove_copies},
    {.visit = wick_fuse_squeeze_excite, .is_for_hosts = true},
    {.visit = wick_choose_winograd, .is_for_hosts = true},
    {.visit = wick_pad_convolutions, .is_for_hosts = true},
    {.visit = wick_remove_copies},
    {.visit = wick_fuse_inverted_residuals, .is_for_hosts = true},
    {.run = wick_fuse_token_quantization, .is_for_hosts = true},
    {.visit = wick_lower_batch_norms},
    {.visit = wick_fuse_elementwise, .is_for_hosts = true},
    {.visit = place_layouts},
    {.run = wick_eliminate_common_subexpressions},
    {.run = wick_fuse_horizontally, .is_for_hosts = true},
};
// clang-format on

static wick_status run_passes(wick_graph *graph, bool is_host) {
  graph->folds_constants = true;
  for (size_t i = 0; i < WICK_COUNT(passes); i++) {
    if (passes[i].is_for_hosts && !is_host) continue;
    WICK_TRY(passes[i].run ? passes[i].run(graph)
                           : wick_graph_sweep(graph, passes[i].visit, NULL, true));
  }
  return WICK_OK;
}

wick_status wick_passes_optimize(wick_graph *graph) { return run_passes(graph, true); }

wick_status wick_passes_embed(wick_graph *graph) { return run_passes(graph, false); }

wick_status wick_passes_prepare(wick_graph *graph) {
  return wick_graph_sweep(graph, place_layouts, NULL, false);
}
