// Float32 products of 1x1 convolutions to few channels, on kernels/gemm/slim.h. The panel takes the
// room of an ordinary one, with the same header.
#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "base/convert.h"
#include "kernels/gemm/slim.h"

enum { SHALLOWEST = 16 };               // with less, adding up the pairs costs what they saved
enum { DEEPEST = 768 };                 // the panel stays in the cache
enum { STRIP_ROWS = 56, WIDEST = 48 };  // of the sums that wait on the stack to become halves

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
         !params->is_transposed && params->types.sum == WICK_FLOAT32 &&
         !wick_is_blockwise_layer(params) && wick_layer_product(layer) == WICK_PRODUCT_F32 &&
         depth % 2 == 0 && depth >= SHALLOWEST && depth <= DEEPEST;
}

static void pack_slim(const wick_gemm_packing *job, int64_t channel, int64_t columns, int64_t width,
                      float *panel) {
  const wick_tensor *weight = &job->weight;
  int64_t pitch = wick_round_up(columns, WICK_SLIM_COLUMNS);
  float filter[DEEPEST];
  memset(panel, 0, (size_t)(job->panel_rows * width) * sizeof(float));
  for (int64_t i = 0; i < columns; i++) {
    wick_row from = {wick_at(weight, (channel + i) * weight->strides[0]),
                     weight->strides[1] * wick_item_size(weight), weight->dtype};
    wick_convert(wick_dense_row(filter, WICK_FLOAT32), from, weight->sizes[1]);
    float scale = wick_layer_scale(job->layer, channel + i), *to = panel + width + 2 * i;
    panel[i] = wick_layer_bias(job->layer, channel + i);
    for (int64_t k = 0; k < weight->sizes[1]; k++)
      to[(k & ~1) * pitch + (k & 1)] = filter[k] * scale;
  }
}

static void multiply_to_halves(const wick_layer_gemm *gemm, const wick_gemm *all, int64_t row) {
  _Alignas(WICK_ALIGNMENT) float sums[STRIP_ROWS * WIDEST];
  wick_requantize epilogue = gemm->epilogue;
  wick_gemm part = *all;
  part.c = sums;
  part.c_stride = wick_round_up(all->columns, gemm->kernel.lanes);
  part.min = -INFINITY;
  part.max = INFINITY;
  epilogue.columns = all->columns;
  epilogue.x = (wick_typed_matrix){sums, part.c_stride, WICK_FLOAT32};
  epilogue.y.stride = epilogue.addend.stride = all->c_stride;
  epilogue.params = (wick_requantization){.scale = 1, .min = all->min, .max = all->max};
  for (int64_t done = 0; done < all->rows; done += STRIP_ROWS) {
    part.rows = epilogue.rows = wick_min(all->rows - done, STRIP_ROWS);
    part.a = all->a + done * all->a_stride;
    wick_f32_slim_gemm[gemm->cpu->isa]->run(&part);
    epilogue.y.data = (uint16_t *)all->c + done * all->c_stride;
    if (gemm->addend)
      epilogue.addend.data = (uint16_t *)gemm->addend + (row + done) * all->c_stride;
    wick_run_float_epilogue(gemm->cpu->isa, &epilogue, &gemm->activation, 0);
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
  part.c = c;
  if (gemm->epilogue.y.dtype != WICK_FLOAT32) {
    multiply_to_halves(gemm, &part, row);
    return;
  }
  part.addend = gemm->addend ? (const float *)gemm->addend + row * part.c_stride : NULL;
  wick_f32_slim_gemm[isa]->run(&part);
  wick_run_function(isa, &gemm->activation, column, rows, part.columns, part.c_stride, c);
}

wick_layer_kernel wick_slim_layer_kernel(const wick_cpu_context *cpu) {
  wick_layer_kernel kernel = wick_float_layer_kernel(cpu, WICK_PRODUCT_F32);
  kernel.pack = pack_slim;
  kernel.multiply = multiply_slim;
  return kernel;
}
