// A layer's GEMM with packed weights, whatever its dtypes.
//
// Packed weights are words of four bytes: a sequence of the kernel's panels, each after a header of
// a few rows, such as its biases. A convolution's depth runs over the filter's rows, then its
// planes, then its columns, then the input channels.
#ifndef WICK_BACKENDS_CPU_LAYERS_GEMM_H
#define WICK_BACKENDS_CPU_LAYERS_GEMM_H

#include "backends/cpu/layers/layers.h"
#include "kernels/gemm/half.h"
#include "ops/core/gemm_grid.h"

// Weights up to this size stay in a core's L2 cache while the rows pass by. With larger ones it is
// a block of rows that stays, and the weights pass by.
#define WICK_RESIDENT_WEIGHT_BYTES (256 << 10)

// Independent GEMMs that differ by these offsets: a batch of images, or groups.
typedef struct wick_repeat {
  int64_t count, a_stride, b_stride, c_stride;
} wick_repeat;

typedef struct wick_layer_gemm wick_layer_gemm;
typedef struct wick_gemm_packing wick_gemm_packing;

// All that depends on the dtypes of a layer's input, weights and sums.
typedef struct wick_layer_kernel {
  // Fills a panel of `width` and its header, for `columns` output channels from `channel`.
  void (*pack)(const wick_gemm_packing *packing, int64_t channel, int64_t columns, int64_t width,
               float *panel);
  // Computes `rows` rows from `row` of the panel at `column`, on this thread. They go to `c`, which
  // need not be their place in the whole, but has its stride.
  void (*multiply)(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column, void *c);
  int64_t header_rows;
  int64_t a_size;  // of an element of the input, and of a packed weight unless that is narrow
  int64_t lanes, panel_width, tile_rows;
  bool is_narrow;  // weights are half as wide as the input: int8 beside int16, halves beside floats
  wick_product product;  // of a float layer
  bool is_thin;  // there are so few columns that vectors lie along the depth, if it is long enough
  bool joins_groups;  // each vector of a panel is one of the layer's groups
} wick_layer_kernel;

// The rows of an int8 panel's header: the sums' starts, and the epilogue's scales and biases.
enum { WICK_INT8_START_ROW, WICK_INT8_SCALE_ROW, WICK_INT8_BIAS_ROW, WICK_INT8_HEADER_ROWS };

wick_layer_kernel wick_float_layer_kernel(const wick_cpu_context *cpu, wick_product product);
wick_layer_kernel wick_int8_layer_kernel(const wick_layer *layer);

// For the float32 product of a 1x1 convolution to so few channels that the others would waste
// lanes.
bool wick_layer_is_slim(const wick_layer *layer);
wick_layer_kernel wick_slim_layer_kernel(const wick_cpu_context *cpu);

// Few weights that each product would widen again are widened once, as they are packed.
static inline wick_product wick_layer_product(const wick_layer *layer) {
  enum { FEW_WEIGHTS = 16 << 10 };
  const wick_layer_types *types = &layer->params->types;
  wick_product product = wick_product_for(layer->call->cpu->half_products, types->input,
                                          types->weight, layer->params->may_round);
  bool widens = !wick_products[product].needs;
  return widens && wick_numel(layer->weight) <= FEW_WEIGHTS ? WICK_PRODUCT_F32 : product;
}

static inline wick_layer_kernel wick_layer_kernel_of(const wick_layer *layer) {
  if (wick_layer_is_slim(layer)) return wick_slim_layer_kernel(layer->call->cpu);
  return layer->is_integer ? wick_int8_layer_kernel(layer)
                           : wick_float_layer_kernel(layer->call->cpu, wick_layer_product(layer));
}

// Whether a layer's product reads another dtype than its input has. The kernel's caller casts it.
static inline bool wick_layer_casts_input(const wick_layer *layer) {
  return !layer->is_integer &&
         layer->params->types.input != wick_products[wick_layer_product(layer)].a;
}

// The deepest piece that a float product sums at once.
static inline int64_t wick_float_piece_depth(const wick_cpu_context *cpu, wick_product product) {
  return wick_f32_gemm[cpu->isa]->block_depth * (product == WICK_PRODUCT_F32 ? 1 : 2);
}

// Whether an integer convolution with groups of these sizes could have one in each vector.
bool wick_int8_takes_groups(const wick_layer *layer, int64_t outputs, int64_t inputs);

// How many GEMMs a layer's groups are.
static inline int64_t wick_gemm_groups(const wick_layer *layer) {
  return layer->groups > 1 && wick_layer_kernel_of(layer).joins_groups ? 1 : layer->groups;
}

// The pieces of a segment are as even as they can be.
static inline int64_t wick_float_piece(const wick_cpu_context *cpu, wick_product product,
                                       int64_t depth) {
  int64_t pieces = wick_ceil_div(depth, wick_float_piece_depth(cpu, product));
  return wick_round_up(wick_ceil_div(depth, pieces), wick_products[product].step);
}

// The words of the input that a segment of this depth fills, with the zeros of its last step.
static inline int64_t wick_segment_words(const wick_layer_kernel *kernel, int64_t depth) {
  if (WICK_ARM) depth = wick_round_up(depth, wick_products[kernel->product].step);
  return wick_ceil_div(depth * kernel->a_size, 4);
}

// The rows of a panel, with its header, for a depth of this many words of the input.
static inline int64_t wick_panel_rows(const wick_layer_kernel *kernel, int64_t words) {
  return kernel->header_rows + (kernel->is_narrow ? wick_ceil_div(words, 2) : words);
}

// How a layer's weights lie once they are packed.
struct wick_gemm_packing {
  const wick_layer *layer;
  wick_layer_kernel kernel;
  wick_tensor weight;  // [outputs, inputs, ...]
  wick_tensor taps;    // one input of one filter, in the order of the depth
  int64_t segments, segment_taps, segment_words;  // a segment is some taps, each of all the inputs
  int64_t columns, panel_rows, group_words;       // of one group, with the header
  float *packed;
};

struct wick_layer_gemm {
  wick_layer_kernel kernel;
  const wick_cpu_context *cpu;
  wick_gemm whole;  // the sizes, strides and bounds for all rows and columns, without pointers
  const char *a, *addend;  // the second is the residual, and is laid out as c
  const float *b;          // the packed weights
  char *c;
  wick_dtype input_dtype;  // of a float GEMM's `a`; plain rows are cast if the kernel reads another
  int64_t c_size;          // of an element
  int64_t passes, pass_stride;  // a row is that many sets of the segments
  wick_activation activation;   // for its function: `whole` or `epilogue` clamps
  wick_repeat images, groups;
  // NULL, or for each image a factor for each element of a plain row, in the input's dtype.
  const void *excite_scale;
  wick_requantize epilogue;
  int32_t weight_zero;  // of int8 weights
};

// In words, for all of a layer's groups.
int64_t wick_gemm_packed_size(const wick_layer *layer);
void wick_gemm_pack(const wick_layer *layer, float *packed);

// Packs just the panel at a group's `column`. It is never narrow, and floats are float32.
void wick_gemm_pack_panel(const wick_layer *layer, int64_t group, int64_t column, float *panel);

// The same for another kernel than the layer's own.
void wick_gemm_pack_panel_for(const wick_layer *layer, wick_layer_kernel kernel, int64_t group,
                              int64_t column, float *panel);

// The fields of an op of one layer, or of one that `packs_each_layer`.
#define WICK_GEMM_PACKING .packed_size = wick_gemm_layer_size, .pack = wick_gemm_pack_layer
int64_t wick_gemm_layer_size(const wick_call *call);
void wick_gemm_pack_layer(const wick_call *call, void *packed);

// Whether partial sums may pass through the output, which then cannot have the residual's memory.
// The second is that for the `writes_early` of an op of one layer.
bool wick_gemm_has_pieces(const wick_layer *layer);
bool wick_gemm_writes_early(const wick_call *call);

// A layer's GEMM over plain rows, and a convolution's over an input that comes padded. Each
// writes a dense result to `c`.
wick_layer_gemm wick_linear_gemm(const wick_layer *layer, const float *packed, int64_t rows,
                                 const void *a, void *c);
wick_layer_gemm wick_conv_gemm(const wick_layer *layer, const float *packed,
                               const wick_window *window, const void *a, void *c);

// Narrows a GEMM to one image or group.
void wick_gemm_select(wick_layer_gemm *gemm, const wick_repeat *repeat, int64_t index);
void wick_gemm_select_group(wick_layer_gemm *gemm, int64_t group);

// How far a row's first element lies from `a`, in elements.
static inline int64_t wick_gemm_row(const wick_gemm *whole, int64_t row) {
  return row * whole->a_stride + (whole->line ? row / whole->line * whole->line_gap : 0);
}

// Computes the columns from `column` to before `end` of some rows, as the kernel's `multiply` does.
void wick_gemm_panels(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                      int64_t end, void *c);

// Runs GEMMs of the same rows and depth as one job.
void wick_layer_gemms_run(const wick_call *call, const wick_layer_gemm *gemms, int count);

// The scratch that wick_layer_gemms_run needs for a layer's plain rows, which it casts or excites.
int64_t wick_gemm_rows_scratch(const wick_layer *layer, int64_t rows, bool excites);

#endif
