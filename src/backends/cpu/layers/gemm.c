#include "backends/cpu/layers/gemm.h"

#include <math.h>

#include "backends/cpu/layers/int8_gemm.h"

// Weights up to this size stay in a core's L2 cache while the rows pass by. With larger ones it is
// a block of rows that stays, and the weights pass by.
enum { RESIDENT_WEIGHT_BYTES = 256 << 10, RESIDENT_ROWS = 256, PASSING_ROW_BYTES = 24 << 10 };
enum { FEWEST_BLOCK_ROWS = 48, GATED_BLOCK_ROWS = 64 };

static wick_gemm_block float_block;

wick_layer_gemm wick_linear_gemm(const wick_layer *layer, const float *packed, int64_t rows,
                                 const void *a, void *c) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[layer->call->cpu->isa];
  wick_layer_gemm product = {.block = float_block,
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
                             .a_size = sizeof(float),
                             .c_size = sizeof(float),
                             .lanes = kernel->lanes,
                             .panel_width = kernel->panel_width,
                             .tile_rows = kernel->tile_rows,
                             .passes = 1,
                             .function = layer->activation.function,
                             .images.count = 1,
                             .groups.count = 1};
  if (layer->is_integer) wick_make_int8_gemm(layer, &product);
  return product;
}

bool wick_gemm_joins_taps(const wick_layer *layer) {
  int dilation = layer->first_arg + WICK_LAYER_DILATION;
  return layer->weight->rank < 4 ||
         (layer->groups == 1 && wick_arg_int_at(layer->call, dilation, 1) == 1);
}

// Each output pixel is a row, and the pixels under one row of the filter are a segment, so a first
// layer of three channels still gets runs of useful length.
wick_layer_gemm wick_conv_gemm(const wick_layer *layer, const float *packed,
                               const wick_window *window, const void *a, void *c) {
  const wick_axis *y = &window->axes[1], *x = &window->axes[2];
  wick_layer_gemm product = wick_linear_gemm(layer, packed, y->output * x->output, a, c);
  wick_gemm *whole = &product.whole;
  int64_t channels = whole->depth * layer->groups, line_stride = x->input * channels;
  whole->a_stride = x->stride * channels;
  whole->line_gap = y->stride * line_stride - x->output * whole->a_stride;
  whole->line = whole->line_gap ? x->output : 0;
  product.images = (wick_repeat){1, y->input * line_stride, 0, whole->rows * whole->c_stride};
  if (wick_gemm_joins_taps(layer)) {
    whole->depth = x->kernel * channels;
    whole->segments = y->kernel;
    whole->segment_stride = y->dilation * line_stride;
    return product;
  }
  whole->segments = x->kernel;
  whole->segment_stride = x->dilation * channels;
  whole->columns /= layer->groups;
  product.passes = y->kernel;
  product.pass_stride = y->dilation * line_stride;
  product.groups = (wick_repeat){layer->groups, whole->depth,
                                 wick_gemm_packed_size(layer) / layer->groups, whole->columns};
  return product;
}

void wick_gemm_select(wick_layer_gemm *product, const wick_repeat *repeat, int64_t index) {
  int64_t c_bytes = index * repeat->c_stride * product->c_size;
  product->a += index * repeat->a_stride * product->a_size;
  product->b += index * repeat->b_stride;
  if (product->c) product->c += c_bytes;
  if (product->addend) product->addend += c_bytes;
}

void wick_gemm_panels(const wick_layer_gemm *product, int64_t row, int64_t rows, int64_t column,
                      int64_t end, void *c) {
  for (int64_t at = column; at < end; at += product->panel_width)
    product->block(product, row, rows, at, (char *)c + (at - column) * product->c_size);
}

static int64_t product_depth(const wick_layer_gemm *product) {
  return product->passes * product->whole.segments * product->whole.depth;
}

bool wick_gemm_has_pieces(const wick_layer *layer) {
  int64_t depth = wick_numel(layer->weight) / layer->weight->sizes[0];
  return !layer->is_integer && (depth > wick_f32_gemm[layer->call->cpu->isa]->block_depth ||
                                !wick_gemm_joins_taps(layer));
}

bool wick_gemm_writes_early(const wick_call *call) {
  wick_layer layer = wick_conv_layer(call, 0);
  return wick_gemm_has_pieces(&layer);
}

// A deep product is summed in pieces, of which the last takes the bias and the residual, and
// clamps. Only the weights' shape decides the pieces.
static void float_block(const wick_layer_gemm *product, int64_t row, int64_t rows, int64_t column,
                        void *c) {
  wick_isa isa = product->cpu->isa;
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa];
  const wick_gemm *whole = &product->whole;
  int64_t width = wick_panel_width(kernel, whole->columns, column),
          depth_left = product_depth(product);
  const float *a = (const float *)product->a + wick_gemm_row(whole, row);
  int64_t piece = whole->depth;
  wick_gemm gemm = *whole;
  if (whole->line) gemm.line_position = row % whole->line;
  gemm.rows = rows;
  gemm.columns = wick_min(whole->columns - column, width);
  const float *bias = product->b + column * (depth_left + 1);
  gemm.b = bias + width;
  gemm.c = c;
  const float *residual =
      product->addend ? (const float *)product->addend + row * whole->c_stride + column : NULL;
  if (whole->segments * whole->depth > kernel->block_depth) {
    gemm.segments = 1;
    piece = wick_ceil_div(whole->depth, wick_ceil_div(whole->depth, kernel->block_depth));
  }

  for (int64_t pass = 0; pass < product->passes; pass++) {
    for (int64_t segment = 0; segment < whole->segments; segment += gemm.segments) {
      for (int64_t k = 0; k < whole->depth; k += piece) {
        gemm.a = a + pass * product->pass_stride + segment * whole->segment_stride + k;
        gemm.depth = wick_min(whole->depth - k, piece);
        int64_t used = gemm.segments * gemm.depth;
        depth_left -= used;
        gemm.bias = depth_left ? NULL : bias;
        gemm.addend = depth_left ? NULL : residual;
        gemm.min = depth_left ? -INFINITY : whole->min;
        gemm.max = depth_left ? INFINITY : whole->max;
        gemm.prefetch = (uintptr_t)(gemm.b + used * width);
        gemm.prefetch_bytes = used * width * (int64_t)sizeof(float);
        kernel->run(&gemm);
        gemm.b += used * width;
        gemm.partial = c;
      }
    }
  }
  if (product->function == WICK_UNARY_NONE) return;
  wick_f32_activate[isa](&(wick_activation){-INFINITY, INFINITY, product->function}, rows,
                         gemm.columns, gemm.c_stride, c, c);
}

typedef struct product_job {
  const wick_call *call;
  const wick_layer_gemm *products;
  int64_t row_blocks, panels;  // the panels of all products and groups
} product_job;

// A worker's scratch: the last block of rows that it met, times the gate.
typedef struct gated_rows {
  int64_t block;
  _Alignas(WICK_ALIGNMENT) float rows[];
} gated_rows;

static int64_t gated_bytes(int64_t depth) {
  return (int64_t)sizeof(gated_rows) + GATED_BLOCK_ROWS * depth * (int64_t)sizeof(float);
}

int64_t wick_gemm_excite_scratch(const wick_call *call, int64_t depth) {
  return wick_scratch_per_worker(call, gated_bytes(depth));
}

static int64_t panel_count(const wick_layer_gemm *product) {
  return wick_ceil_div(product->whole.columns, product->panel_width);
}

// Makes `product` one over the gated rows, which then begin at row 0.
static void apply_gate(const product_job *job, int64_t block, int64_t row, int64_t rows,
                       size_t worker, wick_layer_gemm *product) {
  int64_t depth = product->whole.depth;
  gated_rows *gated = wick_worker_scratch(job->call, gated_bytes(depth), worker);
  for (int64_t r = 0; gated->block != block && r < rows; r++) {
    wick_f32_binary[product->cpu->isa](
        WICK_BINARY_MUL, depth, (const float *)product->a + (row + r) * depth,
        product->gate + block / job->row_blocks * depth, gated->rows + r * depth);
  }
  gated->block = block;
  product->a = (const char *)gated->rows;
  if (product->addend) product->addend += row * product->whole.c_stride * product->c_size;
}

static void run_block(const product_job *job, int64_t block, int64_t panel, size_t worker) {
  const wick_layer_gemm *product = job->products;
  for (; panel >= product->groups.count * panel_count(product); product++)
    panel -= product->groups.count * panel_count(product);
  const wick_gemm *whole = &product->whole;
  int64_t image = block / job->row_blocks, part = block % job->row_blocks,
          panels = panel_count(product);
  int64_t row = whole->rows * part / job->row_blocks,
          rows = whole->rows * (part + 1) / job->row_blocks - row;
  int64_t column = panel % panels * product->panel_width;
  wick_layer_gemm selected;
  if (image > 0 || panel >= panels || product->gate) {
    selected = *product;
    wick_gemm_select(&selected, &product->images, image);
    wick_gemm_select(&selected, &product->groups, panel / panels);
    if (product->gate) apply_gate(job, block, row, rows, worker, &selected);
    product = &selected;
  }
  product->block(product, product->gate ? 0 : row, rows, column,
                 product->c + (row * whole->c_stride + column) * product->c_size);
}

static void run_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const product_job *job = context;
  for (int64_t i = begin; i < end; i++) run_block(job, i / job->panels, i % job->panels, worker);
}

void wick_layer_gemms_run(const wick_call *call, const wick_layer_gemm *products, int count) {
  int64_t rows = products->whole.rows,
          depth = wick_ceil_div(product_depth(products) * products->a_size, 4);  // in words

  int64_t workers = wick_workers(call), columns = 0;
  product_job job = {.call = call, .products = products};
  for (int i = 0; i < count; i++) {
    job.panels += products[i].groups.count * panel_count(&products[i]);
    columns += products[i].groups.count * wick_round_up(products[i].whole.columns, products->lanes);
  }
  bool weights_stay = depth * columns * (int64_t)sizeof(float) <= RESIDENT_WEIGHT_BYTES;
  int64_t block_rows =
      weights_stay ? wick_clamp(PASSING_ROW_BYTES / (depth * 4), FEWEST_BLOCK_ROWS, RESIDENT_ROWS)
                   : RESIDENT_ROWS;
  job.row_blocks = wick_ceil_div(rows, products->gate ? GATED_BLOCK_ROWS : block_rows);
  // More blocks of rows, until the workers can have equal shares or the difference is small. Small
  // weights are shared rather than the rows, which then stay with the core that made them.
  int64_t others = products->images.count * (weights_stay ? 1 : job.panels);
  while (job.row_blocks < rows / (2 * products->tile_rows) &&
         job.row_blocks * others % workers != 0 && job.row_blocks * others < 16 * workers) {
    job.row_blocks++;
  }
  for (int64_t worker = 0; products->gate && worker < workers; worker++) {
    ((gated_rows *)wick_worker_scratch(call, gated_bytes(depth), (size_t)worker))->block = -1;
  }
  int64_t cycles = (rows / job.row_blocks + 4) * (depth + 4) * columns /
                   wick_max(2 * products->lanes * job.panels, 1);
  wick_parallel(&call->cpu->threads, products->images.count * job.row_blocks * job.panels, cycles,
                run_blocks, &job);
}
