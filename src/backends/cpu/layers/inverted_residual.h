// A depthwise layer, with the dense convolution that expands its input and the 1x1 one that
// projects its result, if it has them. The wide tensors between them are never stored: a worker
// keeps a ring of expanded rows, filters them, and projects a few rows at a time, all in its cache.
//
// If nothing expands the input, the ring is needed only to convert it: halves and quantized values
// become float32, unless the filter reads bytes, and a channel is repeated for each filter that
// reads it. There is then a ring for each tap along the depth.
//
// An expansion that must pad, activate or cast its input reads a band of it, of any layout.
//
// Long lines are cut into strips, which keeps the ring in the cache and gives workers their shares.
//
// An extra output may take the mean of each of the result's channels, as for squeeze-and-excite.
#ifndef WICK_BACKENDS_CPU_LAYERS_INVERTED_RESIDUAL_H
#define WICK_BACKENDS_CPU_LAYERS_INVERTED_RESIDUAL_H

#include "backends/cpu/layers/band.h"
#include "backends/cpu/layers/gemm.h"

// A step has about this many pixels, which are enough rows for the GEMMs' tiles, and never more
// lines than this.
#define WICK_BLOCK_STEP_PIXELS 96

typedef struct wick_block_job {
  const wick_call *call;
  wick_layer expand, filter, project;  // an absent one has no weight
  const float *filter_weights;
  wick_window expand_window, window;
  wick_layer_gemm expansion, projection;
  int64_t images, channels, multiplier;
  bool reads_bytes, is_square;  // which kernel the filter runs on, if not the general one
  // A task is one step of `step_lines` output lines, for one strip of one plane and one slice of
  // the channels.
  int64_t slice, slices, strip, strips, steps, step_lines;
  int64_t line_unit;  // steps begin at multiples of this
  int64_t pixel;      // elements from pixel to pixel in the scratch
  int64_t ring_lines, ring_width, ring_floats, sum_floats, band_floats, worker_bytes;
  float *line_sums;  // [image][plane][line][strip][channel], or NULL
} wick_block_job;

// A worker's scratch: the ring, sums that are to be converted or a line of an integer filter's
// padding, the band, and the filtered lines of a step.
typedef struct wick_block_scratch {
  int64_t next_task, ring_end;  // the ring holds the lines before `ring_end`, if that task is next
  _Alignas(WICK_ALIGNMENT) float floats[];
} wick_block_scratch;

// The inputs along an axis that the outputs from `begin` to before `end` may read.
typedef struct wick_input_range {
  int64_t begin, end;
} wick_input_range;

// One task's part of the work.
typedef struct wick_block_part {
  int64_t image, plane, channel, channels, line, line_end, column, width;
  int64_t first_line;       // of its plane, among all of the output's
  wick_input_range inputs;  // along x
  float *ring;
  char *filtered;
} wick_block_part;

// Reads the layers and gives the result's shape. The second also divides the work.
wick_status wick_block_read_layers(const wick_call *call, wick_block_job *job, wick_tensor *result);
wick_block_job wick_block_plan(const wick_call *call);

int64_t wick_block_scratch_size(const wick_call *call);
wick_block_part wick_block_part_of(const wick_block_job *job, int64_t task);
wick_input_range wick_block_inputs(const wick_block_job *job, int index, int64_t begin,
                                   int64_t end);

// The band under so many of the ring's lines.
wick_input_band wick_block_band(const wick_block_job *job, int64_t lines);

// Runs the depthwise layer on a part whose ring is filled.
void wick_block_filter(const wick_block_job *job, const wick_block_part *part);

static inline bool wick_block_has_band(const wick_block_job *job) {
  return job->call->step->op == &wick_op_banded_residual;
}

// The input that a tap reads for an output, or -1.
static inline int64_t wick_block_source(const wick_block_job *job, int index, int64_t output,
                                        int64_t tap) {
  const wick_axis *axis = &job->window.axes[index];
  int64_t source = output * axis->stride - axis->pad_before + tap * axis->dilation;
  if (job->filter.params->is_transposed) {
    source = output + axis->pad_before - tap * axis->dilation;
    source = source % axis->stride == 0 ? source / axis->stride : -1;
  }
  return source >= 0 && source < axis->input ? source : -1;
}

// From pixel to pixel in what the filter reads.
static inline int64_t wick_block_input_stride(const wick_block_job *job) {
  return job->ring_lines ? job->pixel : job->channels;
}

// In one image.
static inline int64_t wick_block_line_count(const wick_block_job *job) {
  return job->window.axes[0].output * job->window.axes[1].output;
}

static inline void *wick_block_ring_line(const wick_block_job *job, const wick_block_part *part,
                                         int64_t tap_z, int64_t line) {
  int64_t at = (tap_z * job->ring_lines + line % job->ring_lines) * job->ring_width * job->pixel;
  return job->reads_bytes ? (void *)((uint8_t *)part->ring + at) : part->ring + at;
}

// Where a line's strip begins among the output's pixels.
static inline int64_t wick_block_first_pixel(const wick_block_job *job, const wick_block_part *part,
                                             int64_t line) {
  return (part->first_line + line) * job->window.axes[2].output + part->column;
}

#endif
