// Float32 1x1 convolutions to few channels, on kernels/gemm/slim.h. The panel takes the room of an
// ordinary one, with the same header.
#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "kernels/gemm/slim.h"

enum { SHALLOWEST = 16 };  // with less, adding up the pairs costs what they saved

bool wick_layer_is_slim(const wick_layer *layer) {
  const wick_layer_params *params = layer->params;
  const wick_tensor *weight = layer->weight;
  wick_isa isa = layer->call->cpu->isa;
  int64_t depth = weight->sizes[1], vectors = wick_ceil_div(weight->sizes[0], WICK_SLIM_COLUMNS);
  if (vectors >= 32 || !(wick_f32_slim_gemm[isa]->widths >> vectors & 1)) return false;
  for (const wick_layer_axis *axis = params->axes; axis < params->axes + 3; axis++) {
    if (axis->stride > 1 || axis->pad_before || axis->pad_after) return false;
  }
  return weight->rank > 2 && wick_numel(weight) == weight->sizes[0] * depth && layer->groups == 1 &&
         !params->is_transposed && params->types.weight == WICK_FLOAT32 &&
         params->types.input == WICK_FLOAT32 && params->types.output == WICK_FLOAT32 &&
         depth % 2 == 0 && depth >= SHALLOWEST && depth <= wick_f32_gemm[isa]->block_depth;
}

static void pack_slim(const wick_gemm_packing *job, int64_t channel, int64_t columns, int64_t width,
                      float *panel) {
  const wick_tensor *weight = &job->weight;
  int64_t pitch = wick_round_up(columns, WICK_SLIM_COLUMNS);
  memset(panel, 0, (size_t)(job->panel_rows * width) * sizeof(float));
  for (int64_t i = 0; i < columns; i++) {
    const float *from = wick_at(weight, (channel + i) * weight->strides[0]);
    float scale = wick_layer_scale(job->layer, channel + i), *to = panel + width + 2 * i;
    panel[i] = wick_layer_bias(job->layer, channel + i);
    for (int64_t k = 0; k < weight->sizes[1]; k++)
      to[(k & ~1) * pitch + (k & 1)] = from[k * weight->strides[1]] * scale;
  }
}

static void multiply_slim(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                          void *c) {
  wick_isa isa = gemm->cpu->isa;
  wick_gemm part = gemm->whole;
  part.rows = rows;
  part.a = (const float *)gemm->a + row * part.a_stride;
  part.bias = gemm->b;
  part.b = gemm->b + wick_round_up(part.columns, gemm->kernel.lanes);
  part.addend = gemm->addend ? (const float *)gemm->addend + row * part.c_stride : NULL;
  part.c = c;
  wick_f32_slim_gemm[isa]->run(&part);
  wick_run_function(isa, &gemm->activation, column, rows, part.columns, part.c_stride, c);
}

wick_layer_kernel wick_slim_layer_kernel(const wick_cpu_context *cpu) {
  wick_layer_kernel kernel = wick_float_layer_kernel(cpu, WICK_PRODUCT_F32);
  kernel.pack = pack_slim;
  kernel.multiply = multiply_slim;
  return kernel;
}
