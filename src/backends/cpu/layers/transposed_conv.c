// A transposed convolution as GEMMs and an overlap-add. The input's pixels times the weights of a
// tap are that tap's terms, and they are added into a tile of the output's sums, in the cache. So
// nothing is padded and no zero is multiplied, whatever the strides and dilations.
//
// Where the output has few channels, the taps of a filter row, or of all its rows, are joined as
// the columns of one GEMM. An output gets its terms in an order that the weight's shape decides,
// wherever the tiles end.
//
// The packed weights are the epilogue's rows, and then a matrix for each group and each tap or
// set of joined taps.
#include <string.h>

#include "backends/cpu/kernels/overlap_add.h"
#include "backends/cpu/layers/gemm.h"

enum { START_ROW, SCALE_ROW, BIAS_ROW, EPILOGUE_ROWS };
enum { EPILOGUE_LANES = 16, SLICE_CHANNELS = 64, MOST_JOINED_PANELS = 4 };

// A tile is made from about this many pixels of the input: more if the weights leave the cache.
enum { TILE_PIXELS = 96, STREAMING_TILE_PIXELS = 224, FEWEST_TILE_PIXELS = 24, GEMM_ROWS = 112 };
enum { LINES_PER_BORDER = 8 };  // joined rows multiply the lines at a tile's border twice
enum { RESIDENT_WEIGHT_WORDS = 64 << 10, MOST_TILE_SUMS = 96 << 10 };

typedef struct transposed_job {
  wick_layer layer;
  wick_tensor weight;  // in five dimensions
  wick_layer_params plain_params;
  int64_t outputs;  // of one group
  int64_t joined_rows, joined_taps, group_matrices, matrix_words;
  int64_t folded_pixels, epilogue_words;  // a row of the epilogue serves that many pixels
  int64_t panel_width;

  // The axes as those of the convolution that this one transposes: from the output to the input.
  wick_axis axes[3];
  int64_t slice, slices;  // of a group's outputs
  int64_t images, image_tiles, line_tiles, column_tiles, tiles;
  int64_t tile_lines, tile_width, tile_images;
  int64_t line_words, sum_words;  // a line of sums has a margin, for the terms that overhang it
  bool weights_stay;              // a worker then keeps to a tile rather than to a slice
  wick_layer_gemm gemm;
} transposed_job;

static bool is_narrow(int64_t columns, int64_t panel_width) {
  return columns % panel_width != 0 && columns < MOST_JOINED_PANELS * panel_width;
}

bool wick_transposed_joins_taps(const wick_layer *layer) {
  return layer->groups == 1 &&
         is_narrow(layer->weight->sizes[0], wick_layer_kernel_of(layer).panel_width);
}

// The linear layer that gives a matrix's bare sums. It keeps its weight in `view`.
static wick_layer matrix_layer(const transposed_job *job, int64_t matrix, wick_tensor *view) {
  const int64_t *sizes = job->weight.sizes, *strides = job->weight.strides;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a layer's weight is never empty
  int64_t tap = matrix % job->group_matrices * job->joined_taps, row = tap / sizes[4];
  *view = (wick_tensor){.dtype = job->weight.dtype,
                        .rank = 2,
                        .sizes = {job->joined_taps * job->outputs, sizes[1]},
                        .strides = {strides[job->outputs > 1 ? 0
                                            : sizes[4] > 1   ? 4
                                                             : 3],
                                    strides[1]}};
  if (job->weight.data) {
    view->data =
        wick_at(&job->weight, matrix / job->group_matrices * job->outputs * strides[0] +
                                  row / sizes[3] * strides[2] + row % sizes[3] * strides[3] +
                                  tap % sizes[4] * strides[4]);
  }
  return (wick_layer){.call = job->layer.call,
                      .params = &job->plain_params,
                      .weight = view,
                      .activation = {.min = -INFINITY, .max = INFINITY},
                      .groups = 1,
                      .is_integer = job->layer.is_integer};
}

static void describe_weights(const wick_call *call, transposed_job *job) {
  *job = (transposed_job){.layer = wick_layer_of(call, 0)};
  const wick_layer_params *params = job->layer.params;
  job->weight = wick_window_tensor(job->layer.weight, job->layer.weight->rank - 2);
  job->plain_params = (wick_layer_params){.types = params->types,
                                          .groups = 1,
                                          .input_zero = params->input_zero,
                                          .weight_zero = params->weight_zero};
  job->plain_params.types.output = params->types.sum;
  const int64_t *sizes = job->weight.sizes;
  bool joins = wick_transposed_joins_taps(&job->layer);
  job->outputs = sizes[0] / job->layer.groups;
  job->panel_width = wick_layer_kernel_of(&job->layer).panel_width;
  job->joined_rows = joins && is_narrow(sizes[4] * sizes[0], job->panel_width) ? sizes[3] : 1;
  job->joined_taps = joins ? job->joined_rows * sizes[4] : 1;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a layer's weight is never empty
  job->group_matrices = sizes[2] * sizes[3] * sizes[4] / job->joined_taps;
  job->folded_pixels = joins && sizes[0] % EPILOGUE_LANES ? EPILOGUE_LANES : 1;
  job->epilogue_words =
      wick_round_up(job->folded_pixels * sizes[0], EPILOGUE_LANES) + EPILOGUE_LANES;
  wick_tensor view;
  wick_layer matrix = matrix_layer(job, 0, &view);
  job->matrix_words = wick_gemm_packed_size(&matrix);
  job->slice = joins ? job->outputs
                     : wick_min(job->outputs, wick_round_up(SLICE_CHANNELS, job->panel_width));
  job->slices = wick_ceil_div(job->outputs, job->slice);
}

static int64_t matrix_offset(const transposed_job *job, int64_t matrix) {
  return EPILOGUE_ROWS * job->epilogue_words + matrix * job->matrix_words;
}

static int64_t transposed_packed_size(const wick_call *call) {
  transposed_job job;
  describe_weights(call, &job);
  return matrix_offset(&job, job.layer.groups * job.group_matrices) * (int64_t)sizeof(float);
}

static void transposed_pack(const wick_call *call, void *packed) {
  transposed_job job;
  describe_weights(call, &job);
  float *words = packed;
  for (int64_t i = 0; i < job.epilogue_words; i++) {
    int64_t channel = i % job.weight.sizes[0];
    ((int32_t *)packed)[START_ROW * job.epilogue_words + i] = wick_layer_start(&job.layer, channel);
    words[SCALE_ROW * job.epilogue_words + i] = wick_layer_scale(&job.layer, channel);
    words[BIAS_ROW * job.epilogue_words + i] = wick_layer_bias(&job.layer, channel);
  }
  for (int64_t i = 0; i < job.layer.groups * job.group_matrices; i++) {
    wick_tensor view;
    wick_layer matrix = matrix_layer(&job, i, &view);
    wick_gemm_pack(&matrix, words + matrix_offset(&job, i));
  }
}

// Cuts `size` into even parts of about `*part`, which becomes a multiple of `unit` if it has room
// for one. Returns their count.
static int64_t cut_evenly(int64_t size, int64_t unit, int64_t *part) {
  if (*part < unit) unit = 1;
  int64_t parts = wick_max((size + *part / 4) / *part, size > *part + *part / 2 ? 2 : 1);
  *part = wick_min(wick_round_up(wick_ceil_div(size, parts), unit), size);
  return wick_ceil_div(size, *part);
}

// A tile takes more than one image only if it holds the whole of each.
static void describe_tiles(const wick_call *call, transposed_job *job) {
  describe_weights(call, job);
  wick_window window = wick_layer_window(call);
  for (int i = 0; i < 3; i++) {
    job->axes[i] = window.axes[i];
    job->axes[i].input = wick_max(window.axes[i].output, 1);
    job->axes[i].output = wick_max(window.axes[i].input, 1);
  }
  const wick_axis *z = &job->axes[0], *y = &job->axes[1], *x = &job->axes[2];
  job->images = wick_max(wick_out(call, 0)->sizes[0], 1);
  job->weights_stay =
      job->layer.groups * job->group_matrices * job->matrix_words <= RESIDENT_WEIGHT_WORDS;
  int64_t share = job->images * z->input * y->output * x->output * job->slices / wick_workers(call);
  int64_t pixels = wick_clamp(share, FEWEST_TILE_PIXELS,
                              job->weights_stay ? TILE_PIXELS : STREAMING_TILE_PIXELS);
  int64_t room = MOST_TILE_SUMS / job->slice;
  job->tile_width = wick_min(pixels * x->stride, room);
  job->column_tiles = cut_evenly(x->input, x->stride, &job->tile_width);
  int64_t border = (job->joined_rows - 1) * y->dilation / y->stride;
  int64_t lines = wick_max(job->column_tiles > 1 ? 1 : wick_ceil_div(pixels, x->output),
                           wick_min(LINES_PER_BORDER * border, wick_ceil_div(y->output, 2)));
  job->line_words = job->tile_width * job->slice + (job->joined_taps > 1 ? job->panel_width : 0);
  room = wick_max(MOST_TILE_SUMS / job->line_words, 1);
  job->tile_lines = wick_min(lines * y->stride, room);
  job->line_tiles = cut_evenly(y->input, y->stride, &job->tile_lines);
  bool is_whole = job->column_tiles * job->line_tiles * z->input * z->output == 1;
  job->tile_images = is_whole ? wick_max(wick_min(lines / y->output, room / y->input), 1) : 1;
  job->image_tiles = cut_evenly(job->images, 1, &job->tile_images);
  job->tiles = job->image_tiles * z->input * job->line_tiles * job->column_tiles;
  job->sum_words = wick_round_up(
      job->tile_images * job->tile_lines * job->line_words + job->panel_width, EPILOGUE_LANES);
}

static int64_t worker_bytes(const transposed_job *job) {
  return (job->sum_words + GEMM_ROWS * job->panel_width) * (int64_t)sizeof(float);
}

// For these sizes or smaller ones. An even cut makes a part less than three times what was asked.
static int64_t most_sum_words(const transposed_job *job) {
  const wick_axis *y = &job->axes[1], *x = &job->axes[2];
  int64_t width = wick_min(STREAMING_TILE_PIXELS * x->stride, MOST_TILE_SUMS / job->slice);
  int64_t line_words = wick_min(3 * width, x->input) * job->slice + job->panel_width;
  int64_t words = wick_min(wick_size_mul(job->images * y->input, line_words),
                           wick_max(3 * MOST_TILE_SUMS, line_words));
  return wick_round_up(words + job->panel_width, EPILOGUE_LANES);
}

static int64_t transposed_scratch_size(const wick_call *call) {
  transposed_job job;
  describe_tiles(call, &job);
  if (wick_sizes_may_shrink(call)) job.sum_words = most_sum_words(&job);
  return wick_scratch_per_worker(call, worker_bytes(&job));
}

// A part of one plane of the output, for one slice of a group's channels.
typedef struct transposed_tile {
  int64_t image, images, plane, line, lines, column, width;
  int64_t group, channel, channels;  // the channel counts within the group
  uint32_t *sums, *terms;
} transposed_tile;

// What one panel gives for a run of the input's pixels.
typedef struct transposed_terms {
  int64_t first_line;  // where the tile's first image has its plane, among all lines of the input
  int64_t tap;         // the matrix's first, counted over the filter's height and width
  int64_t column, column_end;
  int64_t row, rows;
} transposed_terms;

// The lines of the input that a row of the filter brings into a tile.
static wick_positions lines_of(const transposed_job *job, const transposed_tile *tile,
                               int64_t row) {
  return wick_axis_positions(&job->axes[1], row, tile->line, tile->line + tile->lines);
}

// Adds the columns from `begin` to before `end`, which land side by side.
static void add_run(const transposed_job *job, const transposed_tile *tile,
                    const transposed_terms *terms, int64_t begin, int64_t end) {
  const wick_axis *y = &job->axes[1], *x = &job->axes[2];
  int64_t step = x->stride * job->slice, tap = terms->tap + begin / job->outputs;
  wick_overlap_add add = {job->plain_params.types.sum, .columns = end - begin,
                          .x_stride = job->panel_width, .y_stride = step};
  wick_positions lines = lines_of(job, tile, tap / x->kernel);
  int64_t origin = (tap % x->kernel * x->dilation - x->pad_before - tile->column) * job->slice +
                   begin % job->outputs - tile->channel;
  int64_t low = wick_ceil_div(wick_max(1 - add.columns - origin, 0), step);
  int64_t high =
      wick_min(wick_ceil_div(wick_max(tile->width * job->slice - origin, 0), step), x->output);
  int64_t index = terms->row / x->output, start = index * x->output - terms->row;
  int64_t image = (index - terms->first_line) / y->output;
  int64_t line = (index - terms->first_line) % y->output;
  for (; start < terms->rows; start += x->output, line++) {
    if (line == y->output) line = 0, image++;
    int64_t first = wick_max(low, -start);
    add.rows = wick_min(high, terms->rows - start) - first;
    if (add.rows <= 0 || line < lines.first || line >= lines.end) continue;
    int64_t target = image * tile->lines + lines.origin + line * y->stride - tile->line;
    add.x = tile->terms + (start + first) * job->panel_width + begin - terms->column;
    add.y = tile->sums + (target * job->line_words + origin + first * step);
    wick_overlap_add_rows[job->layer.call->cpu->isa](&add);
  }
}

// A run lies in one row of the filter, and does not reach the next pixel's. The last run goes
// first, so that an output gets the terms of earlier pixels first.
static void add_terms(const transposed_job *job, const transposed_tile *tile,
                      const transposed_terms *terms) {
  const wick_axis *x = &job->axes[2];
  int64_t unit = job->outputs * (x->dilation == 1 ? x->kernel : 1);
  for (int64_t end = terms->column_end, begin = 0; end > terms->column; end = begin) {
    begin =
        wick_max(wick_max(end - x->stride * job->slice, (end - 1) / unit * unit), terms->column);
    add_run(job, tile, terms, begin, end);
  }
}

// For the pixels from the terms' row to before `end`.
static void add_pixels(const transposed_job *job, const transposed_tile *tile,
                       const wick_layer_gemm *gemm, transposed_terms *terms, int64_t end) {
  for (int64_t parts = wick_ceil_div(end - terms->row, GEMM_ROWS); parts > 0; parts--) {
    terms->rows = (end - terms->row) / parts;
    wick_gemm_panels(gemm, terms->row, terms->rows, terms->column, terms->column_end, tile->terms);
    add_terms(job, tile, terms);
    terms->row += terms->rows;
  }
}

// The lines of a tile that is as wide as the output are one run of pixels.
static void add_panel(const transposed_job *job, const transposed_tile *tile,
                      const wick_layer_gemm *gemm, transposed_terms *terms) {
  const wick_axis *y = &job->axes[1], *x = &job->axes[2];
  int64_t first = terms->tap + terms->column / job->outputs;
  int64_t last = terms->tap + (terms->column_end - 1) / job->outputs;
  int64_t top = lines_of(job, tile, last / x->kernel).first;
  int64_t bottom = lines_of(job, tile, first / x->kernel).end;
  if (top >= bottom) return;
  if (first / x->kernel != last / x->kernel) first = 0, last = x->kernel - 1;
  int64_t low = tile->column, high = low + tile->width;
  int64_t left = wick_axis_positions(x, last % x->kernel, low, high).first;
  int64_t right = wick_axis_positions(x, first % x->kernel, low, high).end;
  bottom += (tile->images - 1) * y->output;
  int64_t lines = job->column_tiles == 1 ? bottom - top : 1;
  for (int64_t line = top; line < bottom && left < right; line += lines) {
    terms->row = (terms->first_line + line) * x->output + left;
    add_pixels(job, tile, gemm, terms, terms->row + (lines - 1) * x->output + right - left);
  }
}

static void add_taps(const transposed_job *job, const transposed_tile *tile) {
  const wick_axis *z = &job->axes[0], *y = &job->axes[1], *x = &job->axes[2];
  int64_t taps = y->kernel * x->kernel, columns = tile->channel + job->joined_taps * tile->channels;
  wick_layer_gemm gemm = job->gemm;
  wick_gemm_select(&gemm, &(wick_repeat){.a_stride = job->weight.sizes[1]}, tile->group);
  for (int64_t tap_z = 0; tap_z < z->kernel; tap_z++) {
    wick_positions planes = wick_axis_positions(z, tap_z, tile->plane, tile->plane + 1);
    transposed_terms terms = {.first_line = (tile->image * z->output + planes.first) * y->output};
    for (; planes.first < planes.end && terms.tap < taps; terms.tap += job->joined_taps) {
      int64_t matrix = (tap_z * taps + terms.tap) / job->joined_taps;
      gemm.b = job->gemm.b + matrix_offset(job, tile->group * job->group_matrices + matrix);
      for (terms.column = tile->channel; terms.column < columns; terms.column = terms.column_end) {
        terms.column_end = wick_min(terms.column + job->panel_width, columns);
        add_panel(job, tile, &gemm, &terms);
      }
    }
  }
}

static const float *epilogue_row(const transposed_job *job, const transposed_tile *tile, int row) {
  return job->gemm.b + row * job->epilogue_words + tile->group * job->outputs + tile->channel;
}

static void add_starts(const transposed_job *job, const transposed_tile *tile) {
  wick_overlap_add add = {WICK_INT32, tile->width, tile->channels,
                          epilogue_row(job, tile, START_ROW), .y_stride = job->slice};
  for (int64_t line = 0; line < tile->images * tile->lines; line++) {
    add.y = tile->sums + line * job->line_words;
    wick_overlap_add_rows[job->layer.call->cpu->isa](&add);
  }
}

// Pixels of few channels are folded into rows of whole vectors.
static void store_tile(const transposed_job *job, const transposed_tile *tile) {
  const wick_layer *layer = &job->layer;
  const wick_tensor *out = wick_out(layer->call, 0);
  const wick_axis *z = &job->axes[0], *y = &job->axes[1], *x = &job->axes[2];
  int64_t stride = wick_pixel_stride(out), channel = tile->group * job->outputs + tile->channel;
  int64_t fold = stride == job->slice && !layer->activation.slopes ? job->folded_pixels : 1;
  int64_t first_line = (tile->image * z->input + tile->plane) * y->input + tile->line;
  wick_requantize epilogue = wick_layer_epilogue(layer);
  epilogue.scales = epilogue_row(job, tile, SCALE_ROW);
  epilogue.biases = epilogue_row(job, tile, BIAS_ROW);
  epilogue.x.stride = fold * job->slice;
  epilogue.y.stride = epilogue.addend.stride = fold * stride;
  for (int64_t line = 0; line < tile->images * tile->lines; line++) {
    for (int64_t done = 0, pixels = 0; done < tile->width; done += epilogue.rows * pixels) {
      int64_t at = ((first_line + line) * x->input + tile->column + done) * stride + channel;
      pixels = wick_min(tile->width - done, fold);
      epilogue.rows = (tile->width - done) / pixels;
      epilogue.columns = pixels * tile->channels;
      epilogue.x.data = tile->sums + line * job->line_words + done * job->slice;
      epilogue.y.data = wick_at(out, at);
      if (layer->residual) epilogue.addend.data = wick_at(layer->residual, at);
      wick_run_epilogue(layer->call->cpu->isa, &epilogue, &layer->activation, channel);
    }
  }
}

static transposed_tile tile_of(const transposed_job *job, int64_t task) {
  int64_t slices = job->layer.groups * job->slices;
  int64_t slice = job->weights_stay ? task % slices : task / job->tiles;
  int64_t index = job->weights_stay ? task / slices : task % job->tiles;
  int64_t plane = index / job->column_tiles / job->line_tiles;
  transposed_tile tile = {.image = plane / job->axes[0].input * job->tile_images,
                          .plane = plane % job->axes[0].input,
                          .line = index / job->column_tiles % job->line_tiles * job->tile_lines,
                          .column = index % job->column_tiles * job->tile_width,
                          .group = slice / job->slices,
                          .channel = slice % job->slices * job->slice};
  tile.images = wick_min(job->images - tile.image, job->tile_images);
  tile.lines = wick_min(job->axes[1].input - tile.line, job->tile_lines);
  tile.width = wick_min(job->axes[2].input - tile.column, job->tile_width);
  tile.channels = wick_min(job->outputs - tile.channel, job->slice);
  return tile;
}

static void run_tiles(const void *context, int64_t begin, int64_t end, size_t worker) {
  const transposed_job *job = context;
  uint32_t *scratch = wick_worker_scratch(job->layer.call, worker_bytes(job), worker);
  for (int64_t task = begin; task < end; task++) {
    transposed_tile tile = tile_of(job, task);
    tile.sums = scratch + job->panel_width;
    tile.terms = scratch + job->sum_words;
    memset(scratch, 0, (size_t)job->sum_words * sizeof *scratch);
    if (job->layer.bias && job->layer.bias->dtype == WICK_INT32) add_starts(job, &tile);
    add_taps(job, &tile);
    store_tile(job, &tile);
  }
}

static int64_t transposed_multiplies(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_layer layer = wick_layer_of(call, 0);
  return wick_layer_multiplies(&layer, wick_numel(input) / input->sizes[1]);
}

static wick_status transposed_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  transposed_job job;
  describe_tiles(call, &job);
  wick_tensor view;
  wick_layer matrix = matrix_layer(&job, 0, &view);
  job.gemm = wick_linear_gemm(&matrix, call->step->packed, 0, input->data, NULL);
  job.gemm.whole.a_stride = input->sizes[1];
  job.gemm.whole.c_stride = job.panel_width;
  int64_t tasks = job.tiles * job.layer.groups * job.slices;
  wick_parallel(&call->cpu->threads, tasks,
                transposed_multiplies(call) / (16 * tasks) + job.sum_words / 4, run_tiles, &job);
  return WICK_OK;
}

const wick_op wick_op_transposed_conv = {.names = {"wick::transposed_conv"},
                                         WICK_SINGLE_LAYER,
                                         .layouts = WICK_CONV_LAYOUTS,
                                         .writes_part = wick_layer_writes_part,
                                         .shape = wick_layer_conv_shape,
                                         .packed_size = transposed_packed_size,
                                         .pack = transposed_pack,
                                         .scratch_size = transposed_scratch_size,
                                         .multiplies = transposed_multiplies,
                                         .run = transposed_run};
