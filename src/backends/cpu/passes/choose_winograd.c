// A convolution goes by Winograd's method where an estimate of its cycles says that it wins,
// unless its weights would make that break the numerical contract.
#include <math.h>

#include "backends/cpu/layers/winograd_1d.h"
#include "backends/cpu/layers/winograd_guard.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/recognize/coarse_weights.h"

// In multiply-adds: fetching a weight from main memory, loading it, transforming one point of one
// channel, and what guarding a float tile costs for each point, whatever its channels.
enum { FETCH_COST = 25, LOAD_COST = 4, TRANSFORM_COST = 12, GUARD_COST = 120 };

// For each point of a compact filter: making it, and what its shallow products add for each tile.
#define COMPACT_COST 6.6
#define COMPACT_FACTOR 1.12

#define HALF_PRODUCT_SHARE 0.55  // of the time that floats take

// Integer and 16-bit weights are there to save memory, so they grow by Winograd's method only while
// they take at most this many tenths of their size in the file, or this many bytes more.
enum { MOST_TENTHS = 17, SPARE_BYTES = 6 << 20 };

// Along one axis: transforming one point of one channel, beginning a line of pixels, and placing
// and guarding a tile.
enum { LINE_TRANSFORM_COST = 9, LINE_COST = 200, TILE_COST = 2000 };

// Windows of fewer terms would often fail the guard, and larger tiles leave the cache.
enum { FEWEST_TERMS = 96, MOST_TILE_WORDS = 8 << 10 };

// Weights are fetched while those before them are in use, so the slower of the two counts.
static double product_cost(double weights, double rows) {
  return weights * fmax(rows + LOAD_COST, FETCH_COST);
}

// What guards a float layer's tiles, or NULL if it must stay direct.
static wick_ir_value *channel_weights(wick_graph *graph, const wick_node *node, int64_t inputs) {
  if (wick_count_filters(graph, node).coarse > 0) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  int64_t count = 2 * inputs;
  wick_ir_value *weights = wick_graph_constant(
      graph, &(wick_tensor){.dtype = WICK_FLOAT32, .rank = 1, .sizes = {layer.groups * count}});
  call = wick_node_call(graph, node);
  layer = wick_layer_of(&call, 0);
  float *scratch =
      wick_graph_new(graph, (size_t)wick_winograd_weighing_scratch(inputs), sizeof(float));
  if (!weights || !scratch) return NULL;
  for (int64_t group = 0; group < layer.groups; group++) {
    float *own = wick_at(wick_ir_tensor(weights), group * count);
    if (!wick_winograd_weigh_channels(&layer, group, inputs, scratch, own)) return NULL;
  }
  return weights;
}

static bool has_suitable_window(const wick_layer *layer, const wick_window *window) {
  for (const wick_axis *axis = &window->axes[1]; axis < window->axes + 3; axis++) {
    if (axis->kernel != 3 || axis->stride != 1) return false;
  }
  return !layer->is_integer || (layer->groups == 1 && window->rank == 2);
}

static bool saves_memory(const wick_layer *layer) {
  return layer->params->types.weight != WICK_FLOAT32;
}

// The bytes that such a layer's weights take once packed, for a direct sum if `tile` is 0.
static int64_t packed_bytes(const wick_layer *layer, int64_t tile) {
  int64_t weights = wick_numel(layer->weight), points = (tile + 2) * (tile + 2);
  if (!layer->is_integer)
    return tile ? weights / 9 * (points + WICK_WINOGRAD_KEPT_TAPS) * 4 : weights * 2;
  wick_layer_kernel kernel = wick_int8_layer_kernel(layer);
  return tile ? weights / 9 * points * 2 : weights * (kernel.is_narrow ? 1 : kernel.a_size);
}

// How many more bytes those weights of a graph may take. Layers get them in their order, since the
// first have the most pixels for each weight.
static int64_t room_for_weights(const wick_graph *graph) {
  int64_t given = 0, packed = 0;
  for (const wick_node *node = graph->first; node; node = node->next) {
    const wick_op *op = node->step.op;
    if (op != &wick_op_packed_conv && op != &wick_op_packed_linear && op != &wick_op_winograd &&
        op != &wick_op_winograd_1d)
      continue;
    wick_call call = wick_node_call(graph, node);
    wick_layer layer = wick_layer_of(&call, 0);
    if (!saves_memory(&layer)) continue;
    const wick_winograd_params *params = op == &wick_op_winograd ? node->step.attributes : NULL;
    given += wick_numel(layer.weight) * wick_dtypes[layer.params->types.weight].size;
    packed += op == &wick_op_winograd_1d
                  ? op->packed_size(&call)
                  : packed_bytes(&layer, params && !params->is_compact ? params->tile : 0);
  }
  return wick_max(given * MOST_TENTHS / 10, given + SPARE_BYTES) - packed;
}

static bool has_room(const wick_graph *graph, const wick_layer *layer, int64_t bytes) {
  return !saves_memory(layer) || bytes - packed_bytes(layer, 0) <= room_for_weights(graph);
}

static double filled_outputs(const wick_layer *layer) {
  int64_t filters = layer->weight->sizes[0] / layer->groups;
  return (double)(layer->is_integer ? filters
                                    : wick_round_up(filters, wick_layer_kernel_of(layer).lanes));
}

// A direct sum for very few filters runs on planes, and pays for no empty lanes. One that widens
// halves fetches half as much.
static double direct_cost(const wick_layer *layer) {
  int64_t filters = layer->weight->sizes[0], own = filters / layer->groups,
          depth = wick_numel(layer->weight) / filters,
          pixels = wick_numel(wick_out(layer->call, 0)) / filters;
  double weights = (double)depth * fmin(filled_outputs(layer), 1.2 * (double)own + 2);
  if (layer->is_integer) return product_cost(weights, (double)pixels);
  wick_product product = wick_layer_product(layer);
  if (wick_products[product].step > 1 || wick_products[product].needs == WICK_CPU_F16_FMA)
    return product_cost(weights, (double)pixels) * HALF_PRODUCT_SHARE;
  return product == WICK_PRODUCT_F32 ? product_cost(weights, (double)pixels)
                                     : product_cost(weights / 2, 2.0 * (double)pixels + LOAD_COST);
}

// Sets the cheapest tile and form of the filters, or returns false if a direct sum is cheaper.
static bool choose_tile(const wick_graph *graph, const wick_layer *layer, const wick_window *window,
                        wick_winograd_params *params) {
  const wick_axis *y = &window->axes[1], *x = &window->axes[2];
  double images = (double)wick_out(layer->call, 0)->sizes[0] * (double)window->axes[0].output,
         inputs = (double)wick_winograd_inputs(layer->weight), outputs = filled_outputs(layer),
         lowest = 0.9 * direct_cost(layer);
  // Bytes are multiplied twice as fast as int16. In part of a panel those need adders to spare.
  if (layer->params->types.input == WICK_UINT8) {
    bool keeps_pace = layer->call->cpu->has_spare_adders ||
                      layer->weight->sizes[0] % wick_int8_layer_kernel(layer).panel_width == 0;
    lowest = keeps_pace ? lowest / 2 : 0;
  }
  double point_cost = TRANSFORM_COST * (fmax(inputs, 16) + fmax(outputs, 16)) +
                      (layer->is_integer ? 0 : GUARD_COST);
  for (int i = 0; i < (wick_is_half(layer->params->types.weight) ? 4 : 2); i++) {
    int size = i % 2 ? 4 : 2;
    bool is_compact = i >= 2;
    double points = (size + 2) * (size + 2), tiles = images *
                                                     (double)wick_winograd_tiles_along(y, size) *
                                                     (double)wick_winograd_tiles_along(x, size);
    double blocks = ceil(tiles / WICK_WINOGRAD_BLOCK_TILES), weights = points * inputs * outputs,
           cost = tiles * points * point_cost +
                  (is_compact ? weights * (tiles * COMPACT_FACTOR + blocks * COMPACT_COST)
                              : product_cost(weights, tiles));
    if (cost >= lowest || (!is_compact && !has_room(graph, layer, packed_bytes(layer, size))) ||
        (layer->is_integer && !wick_winograd_is_exact(layer, size)))
      continue;
    lowest = cost;
    params->tile = size;
    params->is_compact = is_compact;
  }
  return params->tile > 0;
}

// Sets the cheapest axis and its points, or returns false if a direct sum is cheaper.
static bool choose_axis(const wick_graph *graph, const wick_layer *layer, const wick_window *window,
                        wick_winograd_1d_params *params) {
  int64_t filters = layer->weight->sizes[0], channels = layer->weight->sizes[1],
          taps = wick_numel(layer->weight) / filters / channels,
          pixels = wick_numel(wick_out(layer->call, 0)) / filters;
  if (layer->is_integer || pixels == 0 || taps > WICK_WINOGRAD_MAX_TAPS ||
      taps * channels < FEWEST_TERMS)
    return false;
  double outputs = filled_outputs(layer), lowest = 0.9 * direct_cost(layer);
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &window->axes[i];
    int64_t cross_taps = taps / axis->kernel,
            tiles = pixels / axis->output * wick_winograd_tiles_along(axis, WICK_1D_OUTPUTS);
    for (int points = 6; points <= WICK_1D_MAX_POINTS; points += 2) {
      wick_filter_pieces pieces = wick_cut_filter(axis, points);
      int64_t lines = pieces.count * cross_taps,
              words = points * lines * wick_round_up(channels, 16);
      double weights = (double)(pieces.products * cross_taps * channels) * outputs;
      double tile_cost = LINE_TRANSFORM_COST * ((double)words + points * outputs) +
                         (double)lines * LINE_COST + TILE_COST;
      double cost = product_cost(weights, (double)tiles) + (double)tiles * tile_cost;
      int64_t bytes = (axis->kernel + pieces.products) * cross_taps * channels * filters * 4;
      if (pieces.count == 0 || words > MOST_TILE_WORDS || cost >= lowest ||
          !has_room(graph, layer, bytes))
        continue;
      lowest = cost;
      params->axis = i;
      params->points = points;
    }
  }
  return params->points > 0;
}

wick_ir_value *wick_choose_winograd(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_window window = wick_layer_window(&call);
  // A function reads the stored result, which eager has rounded only if its convolution is of
  // halves.
  const wick_layer_types *types = &layer.params->types;
  if (layer.params->function != WICK_UNARY_NONE && wick_is_half(types->output) &&
      (types->weight != types->output || types->input != types->output))
    return NULL;
  wick_winograd_params square = {.tile = 0};
  wick_winograd_1d_params line = {.points = 0};
  if (!(has_suitable_window(&layer, &window) && choose_tile(graph, &layer, &window, &square)) &&
      !choose_axis(graph, &layer, &window, &line))
    return NULL;
  int64_t inputs = square.tile ? wick_winograd_inputs(layer.weight) : layer.weight->sizes[1];
  wick_ir_value *channels =
      layer.is_integer ? wick_graph_none(graph) : channel_weights(graph, node, inputs);
  if (!channels) return NULL;
  // Tiles overlap, so a costly function is better applied once for each pixel.
  wick_unary function =
      ((const wick_layer_params *)node->step.attributes)->input_activation.function;
  if (function != WICK_UNARY_NONE && function != WICK_UNARY_LEAKY_RELU)
    wick_split_input_activation(graph, node);
  wick_ir_value *args[WICK_WINOGRAD_ARGS];
  wick_list_args(graph, node, args);
  args[WICK_WINOGRAD_CHANNELS] = channels;
  square.layer = line.layer = *(const wick_layer_params *)node->step.attributes;
  return wick_graph_add_with(graph, square.tile ? &wick_op_winograd : &wick_op_winograd_1d,
                             square.tile ? (const void *)&square : &line, args, WICK_COUNT(args),
                             square.layer.types.output);
}
