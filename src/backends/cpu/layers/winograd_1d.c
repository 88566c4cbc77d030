// Four neighbouring outputs along one axis take 6 multiplications for 3 taps, or 8 for 5. A longer
// filter is cut into pieces, and a strided one into its phases. The pieces, and the taps along the
// other axes, count as further channels.
//
// A panel is a row of biases, the filter tap by tap along the axis, and a matrix for each point.
// Tiles that winograd_guard.h finds unsafe are summed directly.
#include "backends/cpu/layers/winograd_1d.h"

#include <string.h>

#include "backends/cpu/layers/winograd_guard.h"

enum { MOST_TILES = 48, PASSING_TILE_BYTES = 32 << 10, RESIDENT_TILE_BYTES = 512 << 10 };
enum { RESIDENT_WEIGHT_BYTES = 640 << 10 };

#define IN_PADDING (INT64_MIN / 4)  // an offset that no others make positive

// A piece that is one tap short has no weight at the last point. One that is two taps short is
// moved along by a pixel, and has none at the first either.
wick_filter_pieces wick_cut_filter(const wick_axis *axis, int64_t points) {
  wick_filter_pieces pieces = {0};
  int64_t most = points - WICK_1D_OUTPUTS + 1;
  for (int64_t phase = 0; phase < wick_min(axis->stride, axis->kernel); phase++) {
    int64_t left = wick_ceil_div(axis->kernel - phase, axis->stride), first = phase;
    for (int64_t parts = wick_ceil_div(left, most); parts > 0; parts--) {
      if (pieces.count == WICK_1D_MAX_PIECES) return (wick_filter_pieces){0};
      int64_t taps = left / parts, i = pieces.count++;
      for (; i > 0 && pieces.at[i - 1].taps < taps; i--) pieces.at[i] = pieces.at[i - 1];
      pieces.at[i] = (wick_filter_piece){(int32_t)first, (int32_t)taps, taps < most - 1};
      for (int64_t point = pieces.at[i].lead; point < points - (taps < most); point++)
        pieces.at_point[point]++, pieces.products++;
      first += taps * axis->stride;
      left -= taps;
    }
  }
  return pieces;
}

typedef struct axis_job {
  wick_layer layer;
  wick_window window;
  wick_isa isa;
  wick_filter_pieces pieces;
  int64_t axis, points, outputs;  // the last of one group
  int64_t tap_depth;              // the weights of one filter at one tap along the axis
  int64_t panel_rows, tiles[3];   // the second along each axis of an image
  int64_t input_strides[4];       // of an image, and of each axis, in bytes
  int64_t output_step;            // from one of a tile's outputs to the next, in pixels
  // In a worker's scratch, from one point to the next and from one tile to the next.
  int64_t input_words, input_pitch, product_words, product_pitch;
  bool weights_stay;    // in a core's cache
  wick_gemm_grid grid;  // its rows are the tiles, and its batch the groups
  float *packed;
} axis_job;

// The last block of tiles that a worker met. The transformed ones have the first slots, and the
// slots of the others hold their pixels.
typedef struct axis_scratch {
  int64_t transformed_tiles;
  int64_t pixels[MOST_TILES];  // each tile's first, among those of the whole output
  uint8_t outputs[MOST_TILES];
  uint8_t order[MOST_TILES];                // each slot's tile
  _Alignas(WICK_ALIGNMENT) float floats[];  // a slot of zeros, the tiles, and their products
} axis_scratch;

static wick_gemm_block_fn transform_lines, multiply_lines;

static void describe_axis_job(const wick_call *call, axis_job *job) {
  const wick_winograd_1d_params *params = call->step->attributes;
  *job = (axis_job){wick_layer_of(call, 0), wick_layer_window(call), call->cpu->isa,
                    .axis = params->axis, .points = params->points};
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  const wick_tensor *weight = job->layer.weight;
  const wick_axis *axis = &job->window.axes[job->axis];
  job->pieces = wick_cut_filter(axis, job->points);
  job->outputs = weight->sizes[0] / job->layer.groups;
  job->tap_depth = wick_numel(weight) / weight->sizes[0] / axis->kernel;
  job->panel_rows = 1 + (axis->kernel + job->pieces.products) * job->tap_depth;
  job->input_strides[3] =
      weight->sizes[1] * job->layer.groups * wick_dtypes[job->layer.params->types.input].size;
  job->output_step = axis->dilation;
  int64_t tiles = wick_out(call, 0)->sizes[0];
  for (int i = 2; i >= 0; i--) {
    const wick_axis *each = &job->window.axes[i];
    job->tiles[i] = each == axis ? wick_winograd_tiles_along(axis, WICK_1D_OUTPUTS) : each->output;
    job->input_strides[i] = job->input_strides[i + 1] * each->input;
    if (i > job->axis) job->output_step *= each->output;
    tiles *= job->tiles[i];
  }
  // Each line's channels are written as whole vectors.
  int64_t depth = job->pieces.count * job->tap_depth, channels = weight->sizes[1];
  job->input_words = wick_round_up(depth - channels + wick_round_up(channels, 16), 16);
  job->input_pitch = job->points * job->input_words | WICK_WINOGRAD_SKEW;
  job->product_words = wick_panel_width(kernel, job->outputs, 0);
  job->product_pitch = job->points * job->product_words | WICK_WINOGRAD_SKEW;
  job->weights_stay = job->pieces.products * job->tap_depth * job->outputs <=
                      RESIDENT_WEIGHT_BYTES / (int64_t)sizeof(float);
  job->grid = (wick_gemm_grid){call,
                               .batch = job->layer.groups,
                               .rows = tiles,
                               .groups = 1,
                               .columns = {job->outputs},
                               .block_columns = kernel->panel_width,
                               .prepare_rows = transform_lines,
                               .visit = multiply_lines};
  int64_t slot_bytes = (job->input_pitch + job->product_pitch) * (int64_t)sizeof(float),
          unit = job->product_words < kernel->panel_width ? 8 : kernel->tile_rows,
          fitting = (job->weights_stay ? PASSING_TILE_BYTES : RESIDENT_TILE_BYTES) / slot_bytes;
  int64_t most = wick_clamp(fitting, 2 * unit, MOST_TILES) / unit * unit;
  wick_gemm_cut_rows(&job->grid, &(wick_gemm_blocking){
                                     most, job->weights_stay ? unit : 0, .fewest_rows = 2 * unit,
                                     .enough_shares = 8 * wick_workers(call),
                                     .shares_columns = wick_winograd_shares_columns(call, tiles)});
  job->grid.scratch_bytes = (int64_t)sizeof(axis_scratch) + (1 + job->grid.block_rows) * slot_bytes;
}

static int64_t axis_panel(const axis_job *job, int64_t group, int64_t column) {
  return (group * wick_round_up(job->outputs, wick_f32_gemm[job->isa]->lanes) + column) *
         job->panel_rows;
}

static int64_t winograd_1d_packed_size(const wick_call *call) {
  axis_job job;
  describe_axis_job(call, &job);
  return axis_panel(&job, job.layer.groups, 0) * (int64_t)sizeof(float);
}

static void pack_axis_panel(const void *context, const wick_gemm_block *block) {
  const axis_job *job = context;
  // The depth of gemm.h runs over a filter's rows first, so the axis takes their place.
  wick_tensor weight = wick_window_tensor(job->layer.weight, job->window.rank);
  if (job->axis != 1) wick_tensor_swap_dims(&weight, 3, 2 + (int)job->axis);
  wick_layer layer = job->layer;
  layer.weight = &weight;
  float *panel = job->packed + axis_panel(job, block->group, block->column);
  wick_gemm_pack_panel(&layer, block->group, block->column, panel);
  const wick_axis *axis = &job->window.axes[job->axis];
  int64_t width = wick_round_up(block->columns, wick_f32_gemm[job->isa]->lanes),
          matrix = job->tap_depth * width;
  for (int64_t i = 0; i < job->pieces.count; i++) {
    const wick_filter_piece *piece = &job->pieces.at[i];
    const float *taps[WICK_1D_MAX_POINTS] = {0};
    float *points[WICK_1D_MAX_POINTS] = {0};
    for (int64_t t = 0; t < piece->taps; t++)
      taps[piece->lead + t] = panel + width + (piece->first + t * axis->stride) * matrix;
    for (int64_t p = 0, at = axis->kernel; p < job->points; at += job->pieces.at_point[p++]) {
      if (i < job->pieces.at_point[p]) points[p] = panel + width + (at + i) * matrix;
    }
    wick_f32_winograd_1d[job->isa]->filters(job->points, matrix, taps, points);
  }
}

static void winograd_1d_pack(const wick_call *call, void *packed) {
  axis_job job;
  describe_axis_job(call, &job);
  job.packed = packed;
  wick_gemm_each_panel(call, job.layer.groups, job.outputs, job.grid.block_columns,
                       job.panel_rows * job.product_words, pack_axis_panel, &job);
}

static int64_t winograd_1d_scratch_size(const wick_call *call) {
  axis_job job;
  describe_axis_job(call, &job);
  return wick_gemm_scratch_size(&job.grid);
}

static int64_t input_offset(const axis_job *job, int64_t axis, int64_t output, int64_t tap) {
  int64_t at = wick_winograd_source(&job->layer, &job->window.axes[axis], output, tap);
  return at < 0 ? IN_PADDING : at * job->input_strides[1 + axis];
}

static void list_along(const axis_job *job, int64_t output, wick_winograd_lines *lines) {
  int64_t stride = job->window.axes[job->axis].stride;
  for (int64_t i = 0; i < job->pieces.count; i++) {
    const wick_filter_piece *piece = &job->pieces.at[i];
    for (int64_t p = 0; p < job->points; p++) {
      int64_t pixel = p - piece->lead;
      lines->along[i][p] =
          pixel < 0 || pixel >= piece->taps + lines->outputs - 1
              ? IN_PADDING
              : input_offset(job, job->axis, output, piece->first + pixel * stride);
    }
  }
}

// In the order of the packed taps.
static void list_across(const axis_job *job, const int64_t output[3], wick_winograd_lines *lines) {
  int64_t outer = job->axis == 0, inner = job->axis == 2 ? 1 : 2, *across = lines->across;
  for (int64_t i = 0; i < job->window.axes[outer].kernel; i++) {
    int64_t offset = input_offset(job, outer, output[outer], i);
    for (int64_t j = 0; j < job->window.axes[inner].kernel; j++)
      *across++ = offset + input_offset(job, inner, output[inner], j);
  }
}

// Along each axis: the output whose offsets are listed, and whether they all lie inside the input.
typedef struct tile_listing {
  int64_t outputs[3];
  bool is_inside[3];
} tile_listing;

// From one inner tile to another the offsets stay, and the image moves.
static void list_lines(const axis_job *job, const int64_t output[3], tile_listing *listing,
                       wick_winograd_lines *lines) {
  bool is_stale[2] = {false, false};  // across, and along
  for (int i = 0; i < 3; i++) {
    if (output[i] == listing->outputs[i]) continue;
    const wick_axis *axis = &job->window.axes[i];
    bool is_along = i == job->axis;
    int64_t first = output[i] * axis->stride - axis->pad_before,
            taps = axis->kernel + (is_along ? (WICK_1D_OUTPUTS - 1) * axis->stride : 0);
    bool is_inside = first >= 0 && first + (taps - 1) * axis->dilation < axis->input;
    if (is_inside && listing->is_inside[i] && output[i] > listing->outputs[i]) {
      lines->image += (output[i] - listing->outputs[i]) * axis->stride * job->input_strides[1 + i];
    } else {
      listing->outputs[i] = output[i];
      listing->is_inside[i] = is_inside;
      is_stale[is_along] = true;
    }
  }
  if (is_stale[0]) list_across(job, listing->outputs, lines);
  if (is_stale[1]) list_along(job, listing->outputs[job->axis], lines);
}

static void transform_lines(const void *context, const wick_gemm_block *block) {
  const axis_job *job = context;
  const wick_call *call = job->layer.call;
  const wick_axis *axes = job->window.axes;
  const wick_winograd_1d_kernel *kernel = wick_f32_winograd_1d[job->isa];
  axis_scratch *scratch = block->scratch;
  int64_t channels = job->layer.weight->sizes[1], first = block->batch * channels;
  const char *input = wick_at(wick_arg_tensor(call, WICK_LAYER_INPUT), first);
  wick_activation activation = wick_layer_input_activation(job->layer.params);
  wick_winograd_lines lines;
  lines.points = job->points;
  lines.outputs = 0;
  lines.dtype = job->layer.params->types.input;
  lines.channels = channels;
  lines.piece_count = job->pieces.count;
  lines.cross_taps = job->tap_depth / channels;
  lines.pieces = job->pieces.at;
  lines.activation = job->layer.params->input_activation.is_given ? &activation : NULL;
  lines.weights = wick_at(wick_arg_tensor(call, WICK_WINOGRAD_CHANNELS), 2 * first);
  lines.margin = WICK_WINOGRAD_MARGIN;
  lines.zeros = memset(scratch->floats, 0, (size_t)channels * sizeof(float));
  float *slots = scratch->floats + job->input_pitch;
  int64_t tile[3], output[3], image = block->row, transformed = 0;
  for (int i = 2; i >= 0; i--) tile[i] = image % job->tiles[i], image /= job->tiles[i];
  tile_listing listing = {{-1, -1, -1}, {0}};
  for (int64_t t = 0, last = block->rows; t < block->rows; t++) {
    for (int i = 0; i < 3; i++) {
      output[i] = i == job->axis ? wick_winograd_place_along(&axes[i], WICK_1D_OUTPUTS, tile[i],
                                                             &lines.outputs)
                                 : tile[i];
    }
    lines.image = input + image * job->input_strides[0];
    list_lines(job, output, &listing, &lines);
    scratch->pixels[t] =
        ((image * axes[0].output + output[0]) * axes[1].output + output[1]) * axes[2].output +
        output[2];
    scratch->outputs[t] = (uint8_t)lines.outputs;
    if (kernel->input(&lines, true, slots + transformed * job->input_pitch, job->input_words)) {
      scratch->order[transformed++] = (uint8_t)t;
    } else {
      scratch->order[--last] = (uint8_t)t;
      kernel->input(&lines, false, slots + last * job->input_pitch, job->input_words);
    }
    int carry = 2;
    while (carry >= 0 && ++tile[carry] == job->tiles[carry]) tile[carry--] = 0;
    image += carry < 0;
  }
  scratch->transformed_tiles = transformed;
}

// Adds a product to the partial sums, if there are any. Only its depth decides how it is cut.
static void multiply_deep(const axis_job *job, wick_gemm *gemm, int64_t depth) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  for (; depth > 0; depth -= gemm->depth) {
    gemm->depth = depth <= kernel->block_depth ? depth : wick_min(depth / 2, kernel->block_depth);
    const float *next = gemm->b + gemm->depth * gemm->columns;
    if (!job->weights_stay) {
      gemm->prefetch = (uintptr_t)next;
      gemm->prefetch_bytes = (next - gemm->b) * (int64_t)sizeof(float);
    }
    kernel->run(gemm);
    gemm->a += gemm->depth;
    gemm->b = next;
    gemm->partial = gemm->c;
  }
}

static void multiply_axis_points(const axis_job *job, wick_gemm gemm, const float *taps) {
  const float *slots = gemm.a;
  float *products = gemm.c;
  gemm.a_stride = job->input_pitch;
  gemm.b = taps + job->window.axes[job->axis].kernel * job->tap_depth * gemm.columns;
  gemm.c_stride = job->product_pitch;
  for (int64_t point = 0; point < job->points; point++) {
    gemm.a = slots + point * job->input_words;
    gemm.c = products + point * job->product_words;
    gemm.partial = NULL;
    multiply_deep(job, &gemm, job->pieces.at_point[point] * job->tap_depth);
    for (int64_t t = 0; job->pieces.at_point[point] == 0 && t < gemm.rows; t++)
      memset(gemm.c + t * gemm.c_stride, 0, (size_t)gemm.columns * sizeof(float));
  }
}

// A row for each output of each tile.
static void sum_lines_directly(const axis_job *job, wick_gemm gemm, const float *taps) {
  const float *slots = gemm.a;
  gemm.a_stride = job->input_words;
  gemm.line = WICK_1D_OUTPUTS;
  gemm.line_gap = job->input_pitch - WICK_1D_OUTPUTS * job->input_words;
  gemm.c_stride = gemm.columns;
  for (int64_t i = 0; i < job->pieces.count; i++) {
    const wick_filter_piece *piece = &job->pieces.at[i];
    for (int64_t t = 0; t < piece->taps; t++) {
      int64_t tap = piece->first + t * job->window.axes[job->axis].stride;
      gemm.a = slots + (piece->lead + t) * job->input_words + i * job->tap_depth;
      gemm.b = taps + tap * job->tap_depth * gemm.columns;
      multiply_deep(job, &gemm, job->tap_depth);
    }
  }
}

// Tiles that lie side by side go through the function together.
static void run_axis_function(const axis_job *job, const wick_gemm_block *block, int64_t channel) {
  const axis_scratch *scratch = block->scratch;
  const wick_tensor *out = wick_out(job->layer.call, 0);
  int64_t stride = wick_pixel_stride(out);
  bool is_run = job->output_step == 1;
  for (int64_t t = 0; t < block->rows;) {
    int64_t first = scratch->pixels[t], lines = is_run ? 1 : scratch->outputs[t], pixels = 0;
    while (t < block->rows && scratch->pixels[t] == first + pixels &&
           (is_run || scratch->outputs[t] == lines))
      pixels += scratch->outputs[t++] / lines;
    for (int64_t i = 0; i < lines; i++) {
      wick_typed_matrix y = {wick_at(out, (first + i * job->output_step) * stride + channel),
                             stride, out->dtype};
      wick_run_function_on(job->isa, &job->layer.activation, channel, pixels, block->columns, y);
    }
  }
}

static void multiply_lines(const void *context, const wick_gemm_block *block) {
  const axis_job *job = context;
  const wick_tensor *out = wick_out(job->layer.call, 0);
  axis_scratch *scratch = block->scratch;
  const float *panel = job->packed + axis_panel(job, block->batch, block->column);
  int64_t width = wick_round_up(block->columns, wick_f32_gemm[job->isa]->lanes),
          transformed = scratch->transformed_tiles;
  float *slots = scratch->floats + job->input_pitch,
        *products = slots + job->grid.block_rows * job->input_pitch,
        *sums = products + transformed * job->product_pitch;
  wick_gemm gemm = {transformed, width, slots, .segments = 1, .c = products, WICK_GEMM_UNCLAMPED};
  multiply_axis_points(job, gemm, panel + width);
  if (transformed < block->rows) {
    gemm.rows = (block->rows - transformed) * WICK_1D_OUTPUTS;
    gemm.a = slots + transformed * job->input_pitch;
    gemm.c = sums;
    sum_lines_directly(job, gemm, panel + width);
  }
  int64_t channel = block->batch * job->outputs + block->column, stride = wick_pixel_stride(out);
  wick_winograd_tile tile = {.size = job->points,
                             .channels = block->columns,
                             .point_stride = job->product_words,
                             .bias = panel,
                             .dtype = out->dtype,
                             .rows = 1,
                             .pixel_stride = job->output_step * stride,
                             .min = job->layer.activation.min,
                             .max = job->layer.activation.max};
  for (int64_t slot = 0; slot < block->rows; slot++) {
    int64_t offset = scratch->pixels[scratch->order[slot]] * stride + channel;
    tile.products = products + slot * job->product_pitch;
    tile.residual = job->layer.residual ? wick_at(job->layer.residual, offset) : NULL;
    tile.output = wick_at(out, offset);
    tile.columns = scratch->outputs[scratch->order[slot]];
    if (slot < transformed) {
      wick_f32_winograd_1d[job->isa]->output(&tile);
    } else {
      wick_f32_winograd[job->isa]->store(
          &tile, sums + (slot - transformed) * WICK_1D_OUTPUTS * width, width);
    }
  }
  if (job->layer.activation.function != WICK_UNARY_NONE) run_axis_function(job, block, channel);
}

static int64_t winograd_1d_multiplies(const wick_call *call) {
  axis_job job;
  describe_axis_job(call, &job);
  return wick_size_mul(job.grid.rows * job.pieces.products,
                       job.tap_depth * job.layer.weight->sizes[0]);
}

static wick_status winograd_1d_run(const wick_call *call) {
  axis_job job;
  describe_axis_job(call, &job);
  job.packed = (float *)call->step->packed;
  wick_gemm_run(&job.grid, job.grid.block_rows * job.pieces.products * job.tap_depth * 2, &job);
  return WICK_OK;
}

const wick_op wick_op_winograd_1d = {.names = {"wick::winograd_1d"},
                                     .signature = WICK_LAYER_SIGNATURE "T",
                                     .attribute_size = sizeof(wick_winograd_1d_params),
                                     .layouts = WICK_CONV_LAYOUTS,
                                     WICK_LAYER_FIELDS,
                                     .writes_part = wick_layer_writes_part,
                                     .shape = wick_layer_conv_shape,
                                     .packed_size = winograd_1d_packed_size,
                                     .pack = winograd_1d_pack,
                                     .scratch_size = winograd_1d_scratch_size,
                                     .multiplies = winograd_1d_multiplies,
                                     .run = winograd_1d_run};
