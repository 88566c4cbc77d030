#include "backends/cpu/layers/band.h"

#include <string.h>

#include "kernels/vector/cast.h"
#include "kernels/vector/transpose.h"
#include "ops/core/gemm_grid.h"

typedef struct band_job {
  wick_isa isa;
  wick_dtype dtype, from_dtype;
  wick_pad_mode mode;
  int zero;                                // each byte of padding
  int64_t size, channels;                  // the first of an element, in bytes
  int64_t to_pixel, to_channel;            // strides in bytes
  int64_t from_pixel, from_channel, step;  // the last in pixels
} band_job;

static void copy_rows(int64_t rows, int64_t bytes, const char *from, int64_t from_stride, char *to,
                      int64_t to_stride) {
  if (from_stride == bytes && to_stride == bytes) bytes *= rows, rows = 1;
  for (int64_t i = 0; i < rows; i++)
    memcpy(to + i * to_stride, from + i * from_stride, (size_t)bytes);
}

static void transpose_rows(const band_job *job, int64_t rows, int64_t columns, const char *from,
                           int64_t from_stride, char *to, int64_t to_stride) {
  if (job->dtype == WICK_FLOAT32) {
    wick_f32_transpose[job->isa](rows, columns, (const float *)from, from_stride / 4, (float *)to,
                                 to_stride / 4);
  } else {
    wick_narrow_transpose[job->isa](job->size, rows, columns, from, from_stride, to, to_stride);
  }
}

static void move_pixels(const band_job *job, int64_t count, const char *from, char *to) {
  int64_t size = job->size, channels = job->channels, from_pixel = job->from_pixel * job->step;
  bool is_planar = job->to_pixel == size;
  if (is_planar && from_pixel == size && count > 1) {
    copy_rows(channels, count * size, from, job->from_channel, to, job->to_channel);
  } else if (!is_planar && job->from_channel == size) {
    copy_rows(count, channels * size, from, from_pixel, to, job->to_pixel);
  } else if (is_planar && job->from_channel == size && channels > 1 && count > 1) {
    transpose_rows(job, count, channels, from, from_pixel, to, job->to_channel);
  } else if (from_pixel == size && count > 1) {
    transpose_rows(job, channels, count, from, job->from_channel, to, job->to_pixel);
  } else if (count < channels) {
    for (int64_t i = 0; i < count; i++) {
      wick_convert((wick_row){to + i * job->to_pixel, job->to_channel, job->dtype},
                   (wick_row){(char *)from + i * from_pixel, job->from_channel, job->dtype},
                   channels);
    }
  } else {
    for (int64_t c = 0; c < channels; c++) {
      wick_convert((wick_row){to + c * job->to_channel, job->to_pixel, job->dtype},
                   (wick_row){(char *)from + c * job->from_channel, from_pixel, job->dtype}, count);
    }
  }
}

// Casts the runs that adjoin in the band.
static void cast_pixels(const band_job *job, int64_t count, const char *from, char *to) {
  bool is_planar = job->to_pixel == job->size && job->channels > 1;
  int64_t from_pixel = job->from_pixel * job->step, runs = is_planar ? job->channels : count,
          length = is_planar ? count : job->channels,
          stride = is_planar ? from_pixel : job->from_channel,
          from_run = is_planar ? job->from_channel : from_pixel,
          to_run = is_planar ? job->to_channel : job->to_pixel;
  if (length == 1) stride = from_run;
  if (from_run == length * stride && to_run == length * job->size) length *= runs, runs = 1;
  for (int64_t i = 0; i < runs; i++) {
    wick_cast_finite(job->isa, wick_dense_row(to + i * to_run, job->dtype),
                     (wick_row){(char *)from + i * from_run, stride, job->from_dtype}, length);
  }
}

// Where the layout changes too, tiles take the band's layout on the stack first.
static void copy_pixels(const band_job *job, int64_t count, const char *from, char *to) {
  enum { STAGED = 2048, STAGED_CHANNELS = 64 };
  int64_t size = wick_dtypes[job->from_dtype].size;
  bool is_planar = job->to_pixel == job->size;
  if (job->from_dtype == job->dtype) {
    move_pixels(job, count, from, to);
    return;
  }
  if (job->channels == 1 || (is_planar ? job->from_pixel * job->step : job->from_channel) == size) {
    cast_pixels(job, count, from, to);
    return;
  }
  float staged[STAGED];
  band_job move = *job, cast = *job;
  for (int64_t c = 0; c < job->channels; c += STAGED_CHANNELS) {
    move.channels = cast.channels = wick_min(job->channels - c, STAGED_CHANNELS);
    int64_t most = STAGED / move.channels;
    move.dtype = job->from_dtype;
    move.size = size;
    move.to_pixel = cast.from_pixel = is_planar ? size : move.channels * size;
    move.to_channel = cast.from_channel = is_planar ? most * size : size;
    cast.step = 1;
    for (int64_t i = 0; i < count; i += most) {
      move_pixels(&move, wick_min(count - i, most),
                  from + i * job->from_pixel * job->step + c * job->from_channel, (char *)staged);
      cast_pixels(&cast, wick_min(count - i, most), (char *)staged,
                  to + i * job->to_pixel + c * job->to_channel);
    }
  }
}

static void clear_pixels(const band_job *job, int64_t count, char *to) {
  bool is_planar = job->to_pixel == job->size;
  int64_t bytes = count * job->to_pixel;
  for (int64_t c = 0; count > 0 && c < (is_planar ? job->channels : 1);
       c++, to += job->to_channel) {
    if (bytes == sizeof(float)) {  // the usual border of a plane, without a call
      memset(to, job->zero, sizeof(float));
    } else {
      memset(to, job->zero, (size_t)bytes);
    }
  }
}

// The input's position for one that counts from the padding's start, or -1 for a zero.
static int64_t source_of(wick_pad_mode mode, const wick_axis *axis, int64_t at) {
  at -= axis->pad_before;
  return at >= axis->input + axis->pad_after ? -1 : wick_pad_source(mode, at, axis->input);
}

static void pad_pixels(const band_job *job, const wick_axis *x, const char *line, int64_t at,
                       int64_t count, char *to) {
  if (job->mode == WICK_PAD_ZEROS) {
    clear_pixels(job, count, to);
    return;
  }
  for (int64_t i = 0; i < count; i++, to += job->to_pixel) {
    int64_t source = source_of(job->mode, x, at + i * job->step);
    if (source < 0) clear_pixels(job, 1, to);
    if (source >= 0) copy_pixels(job, 1, line + source * job->from_pixel, to);
  }
}

// `line` is NULL if it is all zeros.
static void fill_run(const band_job *job, const wick_axis *x, const char *line, int64_t at,
                     int64_t length, char *to) {
  if (!line) {
    clear_pixels(job, length, to);
    return;
  }
  wick_axis run = {x->input, length, .stride = job->step, .pad_before = x->pad_before - at};
  wick_positions inside = wick_axis_positions(&run, 0, 0, x->input);
  pad_pixels(job, x, line, at, inside.first, to);
  if (inside.end > inside.first) {
    copy_pixels(job, inside.end - inside.first,
                line + (inside.origin + inside.first * job->step) * job->from_pixel,
                to + inside.first * job->to_pixel);
  }
  pad_pixels(job, x, line, at + inside.end * job->step, length - inside.end,
             to + inside.end * job->to_pixel);
}

static void activate_band(const wick_layer *layer, const wick_input_band *band, void *data) {
  enum { RUN = 1024 };
  wick_isa isa = layer->call->cpu->isa;
  wick_activation activation = wick_layer_input_activation(layer->params);
  if (band->dtype == WICK_FLOAT32)
    wick_f32_activate[isa](&activation, 1, band->size, 0, data, data);
  for (int64_t at = 0; band->dtype != WICK_FLOAT32 && at < band->size; at += RUN) {
    float x[RUN];
    int64_t count = wick_min(band->size - at, RUN);
    wick_halves[isa]->widen(band->dtype, count, (uint16_t *)data + at, x);
    wick_f32_activate[isa](&activation, 1, count, 0, x, x);
    wick_cast_finite(isa, wick_dense_row((uint16_t *)data + at, band->dtype),
                     wick_dense_row(x, WICK_FLOAT32), count);
  }
}

void wick_band_fill(const wick_layer *layer, const wick_window *window, const wick_input_band *band,
                    const wick_band_origin *origin, void *to) {
  wick_tensor input =
      wick_window_tensor(wick_arg_tensor(layer->call, WICK_LAYER_INPUT), window->rank);
  const wick_band_axis *z = &band->axes[0], *y = &band->axes[1], *x = &band->axes[2];
  wick_dtype dtype = layer->is_integer ? input.dtype : band->dtype;
  int64_t size = wick_dtypes[dtype].size, first[3];
  band_job job = {.isa = layer->call->cpu->isa,
                  .dtype = dtype,
                  .from_dtype = input.dtype,
                  .mode = layer->params->pad_mode,
                  .zero = layer->params->input_zero,
                  .size = size,
                  .channels = band->channels,
                  .to_pixel = x->stride * size,
                  .to_channel = band->channel_stride * size,
                  .from_pixel = input.strides[4] * wick_item_size(&input),
                  .from_channel = input.strides[1] * wick_item_size(&input),
                  .step = x->step};
  for (int i = 0; i < 3; i++) first[i] = origin->position[i] * window->axes[i].stride;
  int64_t start = origin->image * input.strides[0] + origin->channel * input.strides[1];
  for (int64_t slice = 0; slice < z->runs; slice++) {
    int64_t plane = source_of(job.mode, &window->axes[0], first[0] + slice * z->run_distance);
    for (int64_t run = 0; run < y->runs; run++) {
      for (int64_t i = 0; i < y->length; i++) {
        int64_t row =
            source_of(job.mode, &window->axes[1], first[1] + run * y->run_distance + i * y->step);
        const char *line =
            plane < 0 || row < 0 || window->axes[2].input == 0
                ? NULL
                : wick_at(&input, start + plane * input.strides[2] + row * input.strides[3]);
        int64_t at = slice * z->run_stride + run * y->run_stride + i * y->stride;
        for (int64_t j = 0; j < x->runs; j++) {
          fill_run(&job, &window->axes[2], line, first[2] + j * x->run_distance, x->length,
                   (char *)to + (at + j * x->run_stride) * size);
        }
      }
    }
  }
  if (layer->params->input_activation.is_given) activate_band(layer, band, to);
}

wick_conv_blocks wick_conv_cut(const wick_call *call, const wick_window *window,
                               int64_t most_pixels, int64_t fewest_pixels, int64_t shares) {
  int64_t planes = wick_out(call, 0)->sizes[0] * window->axes[0].output;
  int64_t height = window->axes[1].output, width = window->axes[2].output;
  bool cuts_lines = height == 1 || 2 * width > 3 * most_pixels;
  int64_t unit = cuts_lines ? 1 : width;
  wick_gemm_grid grid = {call, .batch = shares * planes * (cuts_lines ? height : 1),
                         .rows = cuts_lines ? width : height};
  wick_gemm_cut_rows(&grid, &(wick_gemm_blocking){wick_max(most_pixels / unit, 1),
                                                  .fewest_rows = wick_ceil_div(fewest_pixels, unit),
                                                  .enough_shares = 16 * wick_workers(call)});
  wick_conv_blocks blocks = {grid.block_rows, width, grid.row_blocks, .across = 1};
  if (cuts_lines)
    blocks = (wick_conv_blocks){1, grid.block_rows, height, .across = grid.row_blocks};
  blocks.count = planes * blocks.down * blocks.across;
  return blocks;
}

int64_t wick_conv_widest_block(const wick_window *window, int64_t most_pixels, int64_t lines) {
  return wick_min(window->axes[2].output, lines > 1 ? most_pixels / lines : 3 * most_pixels / 2);
}

wick_conv_block wick_conv_block_at(const wick_window *window, const wick_conv_blocks *blocks,
                                   int64_t index) {
  int64_t depth = window->axes[0].output, height = window->axes[1].output,
          width = window->axes[2].output;
  int64_t i = index / blocks->across % blocks->down, j = index % blocks->across,
          plane = index / blocks->across / blocks->down;
  int64_t y = height * i / blocks->down, x = width * j / blocks->across;
  return (wick_conv_block){.origin = {plane / depth, 0, {plane % depth, y, x}},
                           .lines = height * (i + 1) / blocks->down - y,
                           .pixels = width * (j + 1) / blocks->across - x,
                           .first = (plane * height + y) * width + x};
}
