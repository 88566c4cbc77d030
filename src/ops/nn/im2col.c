// im2col copies each window of an image into a column: [N,] C * kernel size, number of windows.
// col2im adds such columns up into an image. Either moves a few taps of all windows at a time.
#include "ops/core/affine.h"
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/nn/window.h"
#include "ops/ops.h"

enum { INPUT, IMAGE_SIZE };  // the second only in col2im
enum { FEWEST_JOINED_TAPS = 4 };

static wick_status read_window(const wick_call *call, const wick_tensor *image,
                               wick_window *window) {
  int first = call->step->args.count - 4;
  for (int arg = IMAGE_SIZE; arg < call->step->args.count; arg++) {
    WICK_REQUIRE(call, wick_arg_length(call, arg) == 2, "argument %d needs 2 values, but has %d",
                 arg, wick_arg_length(call, arg));
  }
  wick_window_args args = {
      .kernel = first, .dilation = first + 1, .padding = first + 2, .stride = first + 3};
  wick_tensor windows = *image;
  WICK_TRY(wick_window_read(call, args, 2, image, NULL, window));
  return wick_window_fit(call, false, window, &windows);
}

static wick_status check_input(const wick_call *call, int rank) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS | WICK_BOOLS | WICK_COMPLEXES));
  WICK_TRY(wick_require_rank(call, input, "the input", rank, rank + 1));
  for (int d = -rank; d < 0; d++) {
    WICK_REQUIRE(call, wick_size(input, d) > 0, "only the batch of %s may be empty",
                 wick_shape(input).text);
  }
  return WICK_OK;
}

static wick_status im2col_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  wick_window window;
  *out = *wick_arg_tensor(call, INPUT);
  WICK_TRY(check_input(call, 3));
  WICK_TRY(read_window(call, out, &window));
  const wick_axis *y = &window.axes[1], *x = &window.axes[2];
  out->rank--;
  out->sizes[out->rank - 2] = wick_size_mul(wick_size(out, -2), y->kernel * x->kernel);
  out->sizes[out->rank - 1] = wick_size_mul(y->output, x->output);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static wick_status col2im_shape(const wick_call *call) {
  const wick_tensor *columns = wick_arg_tensor(call, INPUT);
  wick_tensor *out = wick_out(call, 0);
  wick_window window;
  int64_t size[3] = {0};
  WICK_TRY(check_input(call, 2));
  WICK_TRY(wick_window_list(call, IMAGE_SIZE, "the size", 2, 0, size));
  *out = *columns;
  out->sizes[out->rank - 1] = size[1];
  out->sizes[out->rank++] = size[2];
  WICK_TRY(read_window(call, out, &window));
  const wick_axis *y = &window.axes[1], *x = &window.axes[2];
  WICK_REQUIRE(call,
               wick_size(columns, -2) % (y->kernel * x->kernel) == 0 &&
                   wick_size(columns, -1) == wick_size_mul(y->output, x->output),
               "shape %s is not that of %" PRId64 " by %" PRId64 " windows of %" PRId64
               " by %" PRId64,
               wick_shape(columns).text, y->output, x->output, y->kernel, x->kernel);
  out->sizes[out->rank - 3] /= y->kernel * x->kernel;
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

// Keeps the positions of one axis at which a tap lies inside the image, in both tensors.
static bool select_tap(const wick_axis *axis, int64_t tap, int dim, wick_tensor *pixels,
                       wick_tensor *windows) {
  wick_positions at = wick_axis_positions(axis, tap, 0, axis->input);
  if (at.first == at.end) return false;
  *windows = wick_narrow(windows, dim, at.first, at.end - at.first);
  *pixels = wick_narrow(pixels, dim, at.origin + at.first * axis->stride, at.end - at.first);
  if (pixels->sizes[dim] > 1) pixels->strides[dim] *= axis->stride;
  return true;
}

// How many taps from `tap` on lie inside the image at the same positions, and never meet.
static int64_t taps_apart(const wick_axis *axis, int64_t tap) {
  wick_positions at = wick_axis_positions(axis, tap, 0, axis->input);
  int64_t count = 1;
  for (; tap + count < axis->kernel && count * axis->dilation < axis->stride; count++) {
    wick_positions next = wick_axis_positions(axis, tap + count, 0, axis->input);
    if (next.first != at.first || next.end != at.end) break;
  }
  return count;
}

static wick_status move_taps(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  bool adds = call->step->op == &wick_op_col2im;
  const wick_tensor *image = adds ? out : input, *columns = adds ? input : out;
  wick_window window;
  WICK_TRY(read_window(call, image, &window));
  const wick_axis *y = &window.axes[1], *x = &window.axes[2];
  int height = image->rank - 2;
  wick_fill_real(call->cpu, out, 0);
  for (int64_t tap = 0, count = 0; tap < y->kernel * x->kernel; tap += count) {
    count = taps_apart(x, tap % x->kernel);
    if (count < FEWEST_JOINED_TAPS) count = 1;
    wick_tensor pixels = *image, windows = wick_narrow(columns, height - 1, tap, 1);
    windows.sizes[height - 1] = image->sizes[height - 1];
    windows.strides[height - 1] *= y->kernel * x->kernel;
    wick_tensor_insert_dim(&windows, height, y->output, x->output * windows.strides[height]);
    windows.sizes[height + 1] = x->output;
    if (!select_tap(y, tap / x->kernel, height, &pixels, &windows) ||
        !select_tap(x, tap % x->kernel, height + 1, &pixels, &windows))
      continue;
    wick_tensor_insert_dim(&pixels, pixels.rank, count,
                           count > 1 ? x->dilation * wick_stride(image, -1) : 0);
    wick_tensor_insert_dim(&windows, windows.rank, count, columns->strides[height - 1]);
    wick_tensor terms[] = {pixels, windows};
    if (adds) WICK_TRY(wick_map_tensors(call, &wick_plain_sum, out->dtype, &pixels, terms));
    if (!adds) wick_copy(call->cpu, &windows, &pixels);
  }
  return WICK_OK;
}

const wick_op wick_op_im2col = {
    .names = {"aten::im2col.out"}, .signature = "TLLLL", .shape = im2col_shape, .run = move_taps};
const wick_op wick_op_col2im = {
    .names = {"aten::col2im.out"}, .signature = "TLLLLL", .shape = col2im_shape, .run = move_taps};
