// Packs a layer's weights for a product, with its scales multiplied in.
#include "backends/cpu/layers/int8_gemm.h"

typedef struct pack_job {
  const wick_layer *layer;
  wick_isa isa;
  wick_tensor weight;                    // [outputs, inputs, height, width]
  int64_t columns, depth, group_floats;  // of one group
  float *packed;
} pack_job;

static pack_job describe(const wick_layer *layer) {
  pack_job job = {.layer = layer, .isa = layer->call->cpu->isa, .weight = *layer->weight};
  while (job.weight.rank < 4) wick_tensor_insert_dim(&job.weight, job.weight.rank, 1, 0);
  job.columns = job.weight.sizes[0] / layer->groups;
  job.depth = wick_numel(&job.weight) / job.weight.sizes[0];
  job.group_floats = (job.depth + 1) * wick_round_up(job.columns, wick_f32_gemm[job.isa]->lanes);
  return job;
}

int64_t wick_gemm_packed_size(const wick_layer *layer) {
  if (layer->is_integer) return wick_integer_packed_size(layer);
  return layer->groups * describe(layer).group_floats;
}

static void pack_panel(const pack_job *job, int64_t group, int64_t column, float *panel) {
  int64_t channel = group * job->columns + column,
          width = wick_panel_width(wick_f32_gemm[job->isa], job->columns, column),
          columns = wick_min(job->columns - column, width);
  const wick_tensor *weight = &job->weight;
  float scales[WICK_GEMM_MAX_PANEL];
  for (int64_t i = 0; i < width; i++) {
    panel[i] = i < columns ? wick_layer_bias(job->layer, channel + i) : 0;
    scales[i] = i < columns ? wick_layer_scale(job->layer, channel + i) : 0;
  }
  panel += width;
  for (int64_t tap = 0; tap < weight->sizes[2] * weight->sizes[3]; tap++) {
    int64_t y = tap / weight->sizes[3], x = tap % weight->sizes[3];
    wick_panel_source source = {
        .data = wick_at(
            weight, channel * weight->strides[0] + y * weight->strides[2] + x * weight->strides[3]),
        .rows = weight->sizes[1],
        .row_stride = weight->strides[1],
        .columns = columns,
        .column_stride = weight->strides[0]};
    wick_f32_pack_panel(job->isa, &source, width, panel + tap * source.rows * width);
  }
  for (int64_t k = 0; job->layer->scale && k < job->depth; k++, panel += width) {
    wick_f32_binary[job->isa](WICK_BINARY_MUL, width, panel, scales, panel);
  }
}

void wick_gemm_pack_panel(const wick_layer *layer, int64_t column, float *panel) {
  pack_job job = describe(layer);
  pack_panel(&job, 0, column, panel);
}

static void pack_panels(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const pack_job *job = context;
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  int64_t panels = wick_ceil_div(job->columns, kernel->panel_width);
  for (int64_t i = begin; i < end; i++) {
    int64_t group = i / panels, column = i % panels * kernel->panel_width;
    pack_panel(job, group, column,
               job->packed + group * job->group_floats + column * (job->depth + 1));
  }
}

void wick_gemm_pack(const wick_layer *layer, float *packed) {
  if (layer->is_integer) {
    wick_integer_pack(layer, packed);
    return;
  }
  pack_job job = describe(layer);
  int64_t width = wick_f32_gemm[job.isa]->panel_width;
  job.packed = packed;
  wick_parallel(&layer->call->cpu->threads, layer->groups * wick_ceil_div(job.columns, width),
                job.depth * width, pack_panels, &job);
}
