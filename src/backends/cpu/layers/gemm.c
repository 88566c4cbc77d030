#include "backends/cpu/layers/gemm.h"

#include <string.h>

#include "kernels/vector/cast.h"

enum { RESIDENT_ROWS = 256, PASSING_ROW_BYTES = 24 << 10 };
enum { FEWEST_BLOCK_ROWS = 48, EXCITED_BLOCK_ROWS = 64 };
enum { CAST_ROW_BYTES = 768 << 10 };  // of a block, unless that would have too few rows

_Static_assert(WICK_MOST_LAYERS <= WICK_GEMM_MATRICES, "fused linear layers share one grid");

// Whether a row of a convolution's filter is one segment. Otherwise each of its taps is.
static bool joins_taps(const wick_layer *layer) {
  return layer->weight->rank < 4 || (layer->groups == 1 && layer->params->axes[2].dilation == 1);
}

static wick_gemm_packing packing_for(const wick_layer *layer, wick_layer_kernel kernel) {
  wick_gemm_packing self = {layer, kernel, .weight = *layer->weight};
  while (self.weight.rank < 4) wick_tensor_insert_dim(&self.weight, self.weight.rank, 1, 0);
  const int64_t *sizes = self.weight.sizes;
  self.taps = self.weight;
  for (int d = 0; d < 2; d++) wick_tensor_remove_dim(&self.taps, 0);
  if (self.taps.rank == 3) wick_tensor_swap_dims(&self.taps, 0, 1);
  self.segment_taps = joins_taps(layer) ? wick_size(&self.taps, -1) : 1;
  self.segments = wick_numel(&self.taps) / self.segment_taps;
  self.segment_words = wick_segment_words(&self.kernel, self.segment_taps * sizes[1]);
  self.columns = sizes[0] / wick_gemm_groups(layer);
  self.panel_rows = wick_panel_rows(&self.kernel, self.segments * self.segment_words);
  self.group_words = self.panel_rows * wick_round_up(self.columns, self.kernel.lanes);
  return self;
}

static wick_gemm_packing packing_of(const wick_layer *layer) {
  return packing_for(layer, wick_layer_kernel_of(layer));
}

int64_t wick_gemm_packed_size(const wick_layer *layer) {
  return wick_gemm_groups(layer) * packing_of(layer).group_words;
}

static void pack_panel(const wick_gemm_packing *self, int64_t group, int64_t column, float *panel) {
  int64_t columns = wick_min(self->columns - column, self->kernel.panel_width);
  self->kernel.pack(self, group * self->columns + column, columns,
                    wick_round_up(columns, self->kernel.lanes), panel);
}

void wick_gemm_pack_panel_for(const wick_layer *layer, wick_layer_kernel kernel, int64_t group,
                              int64_t column, float *panel) {
  wick_gemm_packing self = packing_for(layer, kernel);
  pack_panel(&self, group, column, panel);
}

void wick_gemm_pack_panel(const wick_layer *layer, int64_t group, int64_t column, float *panel) {
  wick_layer_kernel kernel = layer->is_integer
                                 ? wick_int8_layer_kernel(layer)
                                 : wick_float_layer_kernel(layer->call->cpu, WICK_PRODUCT_F32);
  kernel.is_narrow = false;
  wick_gemm_pack_panel_for(layer, kernel, group, column, panel);
}

static void pack_block(const void *context, const wick_gemm_block *block) {
  const wick_gemm_packing *self = context;
  pack_panel(self, block->group, block->column,
             self->packed + block->group * self->group_words + block->column * self->panel_rows);
}

void wick_gemm_pack(const wick_layer *layer, float *packed) {
  wick_gemm_packing self = packing_of(layer);
  int64_t width = self.kernel.panel_width;
  self.packed = packed;
  wick_gemm_each_panel(layer->call, wick_gemm_groups(layer), self.columns, width,
                       (layer->is_integer ? 4 : 1) * self.panel_rows * width, pack_block, &self);
}

int64_t wick_gemm_layer_size(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  return wick_gemm_packed_size(&layer) * (int64_t)sizeof(float);
}

void wick_gemm_pack_layer(const wick_call *call, void *packed) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_gemm_pack(&layer, packed);
}

wick_layer_gemm wick_linear_gemm(const wick_layer *layer, const float *packed, int64_t rows,
                                 const void *a, void *c) {
  wick_layer_gemm gemm = {.kernel = wick_layer_kernel_of(layer),
                          .cpu = layer->call->cpu,
                          .whole = {.rows = rows,
                                    .columns = layer->weight->sizes[0],
                                    .a_stride = layer->weight->sizes[1],
                                    .depth = layer->weight->sizes[1],
                                    .segments = 1,
                                    .c_stride = layer->weight->sizes[0],
                                    .min = layer->activation.min,
                                    .max = layer->activation.max},
                          .a = a,
                          .addend = layer->residual ? layer->residual->data : NULL,
                          .b = packed,
                          .c = c,
                          .c_size = wick_dtypes[layer->params->types.output].size,
                          .passes = 1,
                          .activation = layer->activation,
                          .images.count = 1,
                          .groups.count = 1};
  gemm.input_dtype = layer->is_integer ? WICK_FLOAT32 : layer->params->types.input;
  gemm.epilogue = wick_layer_epilogue(layer);
  gemm.weight_zero = layer->params->weight_zero;
  return gemm;
}

// Each output pixel is a row, and the pixels under one row of the filter are a segment, so a first
// layer of three channels still gets runs of useful length.
wick_layer_gemm wick_conv_gemm(const wick_layer *layer, const float *packed,
                               const wick_window *window, const void *a, void *c) {
  const wick_axis *y = &window->axes[1], *x = &window->axes[2];
  wick_layer_gemm gemm = wick_linear_gemm(layer, packed, y->output * x->output, a, c);
  wick_gemm *whole = &gemm.whole;
  int64_t channels = whole->depth * layer->groups, line_stride = x->input * channels;
  whole->a_stride = x->stride * channels;
  whole->line_gap = y->stride * line_stride - x->output * whole->a_stride;
  whole->line = whole->line_gap ? x->output : 0;
  gemm.images = (wick_repeat){1, y->input * line_stride, 0, whole->rows * whole->c_stride};
  if (joins_taps(layer)) {
    whole->depth = x->kernel * channels;
    whole->segments = y->kernel;
    whole->segment_stride = y->dilation * line_stride;
    return gemm;
  }
  whole->segments = x->kernel;
  whole->segment_stride = x->dilation * channels;
  int64_t groups = wick_gemm_groups(layer);
  whole->columns /= groups;
  gemm.passes = y->kernel;
  gemm.pass_stride = y->dilation * line_stride;
  gemm.groups =
      (wick_repeat){groups, whole->depth, wick_gemm_packed_size(layer) / groups, whole->columns};
  return gemm;
}

void wick_gemm_select(wick_layer_gemm *gemm, const wick_repeat *repeat, int64_t index) {
  int64_t c_bytes = index * repeat->c_stride * gemm->c_size;
  gemm->a += index * repeat->a_stride * gemm->kernel.a_size;
  gemm->b += index * repeat->b_stride;
  if (gemm->c) gemm->c += c_bytes;
  if (gemm->addend) gemm->addend += c_bytes;
}

void wick_gemm_select_group(wick_layer_gemm *gemm, int64_t group) {
  wick_gemm_select(gemm, &gemm->groups, group);
  gemm->activation = wick_activation_from(gemm->activation, group * gemm->whole.columns);
}

void wick_gemm_panels(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                      int64_t end, void *c) {
  for (int64_t at = column; at < end; at += gemm->kernel.panel_width)
    gemm->kernel.multiply(gemm, row, rows, at, (char *)c + (at - column) * gemm->c_size);
}

bool wick_gemm_has_pieces(const wick_layer *layer) {
  int64_t depth = wick_numel(layer->weight) / layer->weight->sizes[0];
  return !layer->is_integer &&
         (depth > wick_float_piece_depth(layer->call->cpu, wick_layer_product(layer)) ||
          !joins_taps(layer));
}

bool wick_gemm_writes_early(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  return wick_gemm_has_pieces(&layer);
}

static bool prepares_rows(const wick_layer_gemm *gemm) {
  return gemm->excite_scale || gemm->input_dtype != wick_products[gemm->kernel.product].a;
}

static int64_t most_prepared_rows(int64_t row_bytes, bool excites) {
  return excites ? EXCITED_BLOCK_ROWS
                 : wick_clamp(CAST_ROW_BYTES / row_bytes, FEWEST_BLOCK_ROWS, RESIDENT_ROWS);
}

// Each product is rounded to the dtype that the kernel reads.
static void excite_halves(const wick_layer_gemm *gemm, const wick_gemm_block *block,
                          const char *a) {
  enum { RUN = 512 };
  wick_isa isa = gemm->cpu->isa;
  wick_dtype given = gemm->input_dtype, read = wick_products[gemm->kernel.product].a;
  int64_t depth = gemm->whole.depth, size = wick_dtypes[given].size;
  int64_t together = wick_max(RUN / wick_max(depth, 1), 1),
          total = block->rows * depth;  // short rows are joined
  float factors[RUN], x[RUN];
  for (int64_t k = 0; k < depth; k += RUN) {
    int64_t part = wick_min(depth - k, RUN);
    const char *scales = (const char *)gemm->excite_scale + (block->batch * depth + k) * size;
    wick_cast(isa, wick_dense_row(factors, WICK_FLOAT32), wick_dense_row(scales, given), part);
    for (int64_t i = 1; i < together; i++)
      memcpy(factors + i * depth, factors, (size_t)depth * sizeof(float));
    for (int64_t at = k; at < total; at += together * depth) {
      int64_t count = wick_min(together * part, total - at);
      float *y = read == WICK_FLOAT32 ? (float *)block->scratch + at : x;
      if (given != WICK_FLOAT32) wick_halves[isa]->widen(given, count, a + at * size, y);
      wick_f32_binary[isa](WICK_BINARY_MUL, count,
                           given == WICK_FLOAT32 ? (const float *)a + at : y, factors, y);
      if (y == x)
        wick_cast_finite(isa, wick_dense_row((uint16_t *)block->scratch + at, read),
                         wick_dense_row(x, WICK_FLOAT32), count);
    }
  }
}

static void prepare_rows(const void *context, const wick_gemm_block *block) {
  const wick_layer_gemm *gemm = context;
  int64_t depth = gemm->whole.depth,
          first = block->batch * gemm->images.a_stride + block->row * depth;
  const void *a = gemm->a + first * wick_dtypes[gemm->input_dtype].size;
  if (!gemm->excite_scale) {
    wick_cast_finite(gemm->cpu->isa,
                     wick_dense_row(block->scratch, wick_products[gemm->kernel.product].a),
                     wick_dense_row(a, gemm->input_dtype), block->rows * depth);
  } else if (gemm->input_dtype != WICK_FLOAT32 || gemm->kernel.a_size != sizeof(float)) {
    excite_halves(gemm, block, a);
  } else {
    for (int64_t r = 0; r < block->rows; r++) {
      wick_f32_binary[gemm->cpu->isa](WICK_BINARY_MUL, depth, (const float *)a + r * depth,
                                      (const float *)gemm->excite_scale + block->batch * depth,
                                      (float *)block->scratch + r * depth);
    }
  }
}

static int64_t prepared_bytes(int64_t rows, int64_t row_bytes, bool excites) {
  return wick_size_mul(wick_min(rows, most_prepared_rows(row_bytes, excites)), row_bytes);
}

int64_t wick_gemm_rows_scratch(const wick_layer *layer, int64_t rows, bool excites) {
  if (!excites && !wick_layer_casts_input(layer)) return 0;
  int64_t row_bytes = layer->weight->sizes[1] * wick_layer_kernel_of(layer).a_size;
  return wick_gemm_scratch_size(
      &(wick_gemm_grid){layer->call, .scratch_bytes = prepared_bytes(rows, row_bytes, excites),
                        .prepare_rows = prepare_rows});
}

static void multiply_block(const void *context, const wick_gemm_block *block) {
  const wick_layer_gemm *gemm = (const wick_layer_gemm *)context + block->matrix;
  int64_t row_offset = block->row * gemm->whole.c_stride * gemm->c_size;
  wick_layer_gemm selected;
  bool is_prepared = block->scratch;
  if (block->batch > 0 || block->group > 0 || is_prepared) {
    selected = *gemm;
    if (is_prepared) selected.images.a_stride = 0;
    wick_gemm_select(&selected, &selected.images, block->batch);
    wick_gemm_select_group(&selected, block->group);
    if (is_prepared) {  // the rows lie in the scratch, from row 0
      selected.a = block->scratch;
      if (selected.addend) selected.addend += row_offset;
    }
    gemm = &selected;
  }
  gemm->kernel.multiply(gemm, is_prepared ? 0 : block->row, block->rows, block->column,
                        gemm->c + row_offset + block->column * gemm->c_size);
}

void wick_layer_gemms_run(const wick_call *call, const wick_layer_gemm *gemms, int count) {
  const wick_layer_kernel *kernel = &gemms->kernel;
  const wick_gemm *whole = &gemms->whole;
  int64_t words = wick_ceil_div(gemms->passes * whole->segments * whole->depth * kernel->a_size, 4);
  wick_gemm_grid grid = {.call = call,
                         .batch = gemms->images.count,
                         .rows = whole->rows,
                         .groups = gemms->groups.count,
                         .block_columns = kernel->panel_width,
                         .visit = multiply_block};
  int64_t columns = 0;
  for (int i = 0; i < count; i++) {
    grid.columns[i] = gemms[i].whole.columns;
    columns += grid.groups * wick_round_up(grid.columns[i], kernel->lanes);
  }
  wick_gemm_blocking blocking = {
      .most_rows = RESIDENT_ROWS,
      .fewest_rows = 2 * kernel->tile_rows,
      .enough_shares = 16 * wick_workers(call),
      .shares_columns = (kernel->is_narrow && kernel->product ? 2 : 4) * words * columns >
                        WICK_RESIDENT_WEIGHT_BYTES};
  if (!blocking.shares_columns && !gemms->excite_scale) {
    blocking.most_rows =
        wick_clamp(PASSING_ROW_BYTES / (4 * words), FEWEST_BLOCK_ROWS, RESIDENT_ROWS);
  }
  if (prepares_rows(gemms)) {
    int64_t row_bytes = whole->depth * kernel->a_size;
    blocking.most_rows =
        wick_min(blocking.most_rows, most_prepared_rows(row_bytes, gemms->excite_scale));
    grid.scratch_bytes = prepared_bytes(whole->rows, row_bytes, gemms->excite_scale);
    grid.prepare_rows = prepare_rows;
  }
  wick_gemm_cut_rows(&grid, &blocking);
  int64_t cycles = (grid.rows / grid.row_blocks + 4) * (words + 4) * columns /
                   wick_max(2 * kernel->lanes * wick_gemm_column_blocks(&grid), 1);
  wick_gemm_run(&grid, cycles, gemms);
}
