// A float convolution whose outputs would leave much of a GEMM's vectors empty runs on planes,
// where an estimate says that this repays turning its pixels into planes and back.
#include <math.h>

#include "backends/cpu/kernels/planar.h"
#include "backends/cpu/passes/passes.h"
#include "kernels/gemm/f32.h"

// Costs are for one output pixel of one group, in multiply-adds of a vector. A GEMM's tile of one
// vector waits on its loads, and so does a planar tile of one or two outputs.
#define GEMM_STEP 1.05
#define LEAST_GEMM_STEP 1.3
#define GEMM_STORE 6  // for each vector, and each pass over the sums
#define PLANAR_STEP 1.25
#define LEAST_PLANAR_OUTPUTS 2
#define TRANSPOSE 0.9  // for each element of a tile
#define SCALAR_MOVE 2

static double gemm_cost(const wick_layer *layer, const wick_window *window, int64_t lanes) {
  int64_t depth = wick_numel(layer->weight) / layer->weight->sizes[0];
  bool joins_taps = layer->groups == 1 && window->axes[2].dilation == 1;
  int64_t passes = joins_taps ? 1 : window->axes[0].kernel * window->axes[1].kernel;
  double vectors = (double)wick_ceil_div(layer->weight->sizes[0] / layer->groups, lanes);
  return (double)depth * fmax(GEMM_STEP * vectors, LEAST_GEMM_STEP) +
         GEMM_STORE * vectors * (double)passes;
}

// Between a pixel's channels and planes, for all groups.
static double transpose_cost(int64_t channels, int64_t lanes) {
  return channels <= 4 ? SCALAR_MOVE * (double)channels
                       : TRANSPOSE * (double)wick_round_up(channels, lanes);
}

static double planar_cost(const wick_layer *layer, const wick_window *window, int64_t lanes) {
  const wick_axis *y = &window->axes[1], *x = &window->axes[2];
  const int64_t *sizes = layer->weight->sizes;
  int64_t depth = wick_numel(layer->weight) / sizes[0], outputs = sizes[0] / layer->groups;
  int64_t pixels = y->output * x->output,
          gap = wick_min((x->kernel - 1) * x->dilation / x->stride, x->output / 4);
  int64_t row = wick_round_up(pixels + (y->output - 1) * gap,
                              wick_f32_planar[layer->call->cpu->isa]->tile_pixels);
  double sums = PLANAR_STEP * (double)depth * (double)wick_max(outputs, LEAST_PLANAR_OUTPUTS) /
                (double)lanes * (double)row / (double)pixels;
  int64_t read =
      window->axes[0].kernel * wick_min(y->stride, y->kernel) * wick_min(x->stride, x->kernel);
  return sums + ((double)read * transpose_cost(sizes[1] * layer->groups, lanes) +
                 transpose_cost(sizes[0], lanes)) /
                    (double)layer->groups;
}

wick_ir_value *wick_choose_planar(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_window window = wick_layer_window(&call);
  int64_t lanes = wick_f32_gemm[graph->cpu->isa]->lanes;
  if (!layer.is_integer && planar_cost(&layer, &window, lanes) < gemm_cost(&layer, &window, lanes))
    node->step.op = &wick_op_planar_conv;
  return NULL;
}
