// A float32 convolution whose outputs would leave much of a GEMM's vectors empty runs on planes,
// where an estimate says that this repays turning its pixels into planes and back.
#include <math.h>

#include "backends/cpu/kernels/planar.h"
#include "backends/cpu/passes/passes.h"
#include "kernels/gemm/f32.h"

// Costs are in multiply-adds of a vector. A GEMM's tile of one vector waits on its loads, and so
// does a planar tile of one or two outputs.
#define LEAST_GEMM_STEP 1.4
#define LEAST_PLANAR_OUTPUTS 2.5
#define PLANAR_STEP 1.1
#define GEMM_STORE 4   // for each vector, and each pass over the sums
#define TRANSPOSE 0.5  // for each element

wick_ir_value *wick_choose_planar(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  if (layer.is_integer) return NULL;
  wick_window window = wick_layer_window(&call);
  const wick_axis *z = &window.axes[0], *y = &window.axes[1], *x = &window.axes[2];
  int64_t lanes = wick_f32_gemm[graph->cpu->isa]->lanes,
          outputs = layer.weight->sizes[0] / layer.groups;
  int64_t depth = wick_numel(layer.weight) / layer.weight->sizes[0];
  double vectors = (double)wick_ceil_div(outputs, lanes);
  double passes = layer.groups > 1 || x->dilation > 1 ? (double)(z->kernel * y->kernel) : 1;
  double gemm = (double)depth * fmax(vectors, LEAST_GEMM_STEP) + GEMM_STORE * vectors * passes;

  int64_t row =
      y->output * x->output +
      (y->output - 1) * wick_min((x->kernel - 1) * x->dilation / x->stride, x->output / 4);
  double share = (double)wick_round_up(row, wick_f32_planar[graph->cpu->isa]->tile_pixels) /
                 (double)(y->output * x->output);
  double moved = (double)layer.weight->sizes[1] * (double)z->kernel *
                     (double)wick_min(y->stride, y->kernel) *
                     (double)wick_min(x->stride, x->kernel) +
                 (double)outputs;
  double planar = share * PLANAR_STEP * (double)depth *
                      fmax((double)outputs, LEAST_PLANAR_OUTPUTS) / (double)lanes +
                  TRANSPOSE * moved;
  if (planar < gemm) node->step.op = &wick_op_planar_conv;
  return NULL;
}
