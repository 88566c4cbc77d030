// torchvision's roi_align divides each box into bins, and averages a grid of bilinear samples in
// each. A box is an image's index, then x1, y1, x2 and y2.
#include <math.h>

#include "ops/nn/stencil.h"
#include "ops/ops.h"

enum { INPUT, BOXES, SCALE, BIN_ROWS, BIN_COLUMNS, SAMPLES, ALIGNED };
enum { HEIGHT = 2, WIDTH };

static wick_status roi_align_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *boxes = wick_arg_tensor(call, BOXES);
  wick_tensor *out = wick_out(call, 0);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_same_dtype(call, input, boxes, "the list of boxes"));
  WICK_TRY(wick_require_rank(call, input, "the input", 4, 4));
  WICK_REQUIRE(call, boxes->rank == 2 && boxes->sizes[1] == 5,
               "the boxes have shape %s, but need [K, 5]", wick_shape(boxes).text);
  WICK_REQUIRE(call, wick_arg_int(call, SAMPLES) <= WICK_MAX_SIZE,
               "the sampling ratio %" PRId64 " is above 2^31 - 1", wick_arg_int(call, SAMPLES));
  *out = (wick_tensor){.dtype = input->dtype,
                       .rank = 4,
                       .sizes = {boxes->sizes[0], input->sizes[1], wick_arg_int(call, BIN_ROWS),
                                 wick_arg_int(call, BIN_COLUMNS)}};
  if (wick_tensor_fits(out)) wick_tensor_set_channels_last(out);
  return WICK_OK;
}

static double box_field(const wick_call *call, int64_t box, int field) {
  const wick_tensor *boxes = wick_arg_tensor(call, BOXES);
  return wick_load_real(boxes, box * boxes->strides[0] + field * boxes->strides[1]);
}

// One box along one dimension, in the input's pixels.
typedef struct box_axis {
  wick_dtype dtype;
  int64_t size;
  double start, bin, samples;  // the length of a bin, and the samples in it
} box_axis;

static box_axis box_axis_of(const wick_call *call, int64_t box, int dim) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  wick_dtype dtype = input->dtype;
  bool is_aligned = wick_arg_int(call, ALIGNED);
  double scale = wick_in_precision(dtype, wick_arg_real(call, SCALE)), ends[2];
  for (int i = 0; i < 2; i++) {
    double end = wick_in_precision(dtype, box_field(call, box, 1 + WIDTH - dim + 2 * i) * scale);
    ends[i] = wick_in_precision(dtype, end - (is_aligned ? 0.5 : 0));
  }
  double length = wick_in_precision(dtype, ends[1] - ends[0]);
  if (!is_aligned && length < 1) length = 1;
  double bin = wick_in_precision(dtype, length / (double)wick_out(call, 0)->sizes[dim]);
  int64_t samples = wick_arg_int(call, SAMPLES);
  return (box_axis){dtype, input->sizes[dim], ends[0], bin,
                    samples > 0 ? (double)samples : fmin(ceil(bin), WICK_MAX_SIZE)};
}

// Samples more than a pixel outside the image count as 0, so a huge box costs no more than the
// image. They are taken from left to right, which lets the stencil hold each pixel once.
static void weigh_bin(const box_axis *axis, int64_t bin, wick_stencil *stencil) {
  wick_dtype dtype = axis->dtype;
  double start =
      wick_in_precision(dtype, axis->start + wick_in_precision(dtype, (double)bin * axis->bin));
  double size = (double)axis->size, spacing = axis->bin / axis->samples;
  stencil->count = 0;
  if (!(axis->samples >= 1 && isfinite(start + spacing)) || axis->size == 0) return;
  double low = (-2 - start) / spacing, high = (size + 1 - start) / spacing;
  int64_t first = (int64_t)fmin(fmax(fmin(low, high) - 1, 0), axis->samples);
  int64_t end = (int64_t)fmax(fmin(fmax(low, high) + 1, axis->samples), 0);
  for (int64_t n = first; n < end; n++) {
    double i = (double)(spacing < 0 ? first + end - 1 - n : n);
    double distance = wick_in_precision(dtype, (i + 0.5) * axis->bin) / axis->samples;
    double at = wick_in_precision(dtype, start + wick_in_precision(dtype, distance));
    if (at < -1 || at > size) continue;
    at = fmin(fmax(at, 0), size - 1);
    int64_t left = (int64_t)at;
    wick_stencil_add(stencil, left, (1 - (at - (double)left)) / axis->samples);
    wick_stencil_add(stencil, wick_min(left + 1, axis->size - 1),
                     (at - (double)left) / axis->samples);
  }
}

static int64_t tap_bytes(const wick_call *call) {
  const int64_t *sizes = wick_arg_tensor(call, INPUT)->sizes;
  return (sizes[HEIGHT] + sizes[WIDTH]) * (int64_t)sizeof(wick_tap);
}

static int64_t roi_align_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, tap_bytes(call));
}

static void align_bin_rows(const void *job, int64_t begin, int64_t end, size_t worker) {
  const wick_call *call = job;
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_tap *taps = wick_worker_scratch(call, tap_bytes(call), worker);
  wick_stencil stencils[2] = {{taps, 0}, {taps + input->sizes[HEIGHT], 0}};
  for (int64_t i = begin; i < end; i++) {
    int64_t box = i / out->sizes[HEIGHT], y = i % out->sizes[HEIGHT];
    box_axis rows = box_axis_of(call, box, HEIGHT), columns = box_axis_of(call, box, WIDTH);
    weigh_bin(&rows, y, &stencils[0]);
    for (int64_t x = 0; x < out->sizes[WIDTH]; x++) {
      weigh_bin(&columns, x, &stencils[1]);
      wick_stencil_sample(
          input, (int64_t)box_field(call, box, 0), stencils, out,
          box * out->strides[0] + y * out->strides[HEIGHT] + x * out->strides[WIDTH]);
    }
  }
}

static wick_status roi_align_run(const wick_call *call) {
  const int64_t *sizes = wick_out(call, 0)->sizes, images = wick_arg_tensor(call, INPUT)->sizes[0];
  for (int64_t box = 0; box < sizes[0]; box++) {
    double image = trunc(box_field(call, box, 0));
    WICK_REQUIRE(call, image >= 0 && image < (double)images,
                 "box %" PRId64 " lies in image %g, but the batch has %" PRId64, box, image,
                 images);
  }
  return wick_run_parallel(call, sizes[0] * sizes[HEIGHT], sizes[WIDTH] * (200 + 10 * sizes[1]),
                           align_bin_rows, call);
}

const wick_op wick_op_roi_align = {.names = {"torchvision::roi_align.out"},
                                   .signature = "TTFIIIB",
                                   .widens = true,
                                   .shape = roi_align_shape,
                                   .scratch_size = roi_align_scratch,
                                   .run = roi_align_run};
