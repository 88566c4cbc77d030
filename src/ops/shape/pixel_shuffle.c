// Moves elements between a deep image, [..., C * r * r, H, W], and a wide one, [..., C, H * r, W *
// r].
#include <string.h>

#include "kernels/vector/transpose.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "ops/shape/views.h"

enum { STAGED_FLOATS = 2048, FEWEST_CHANNELS = 8 };

static bool widens(const wick_call *call) { return call->step->op == &wick_op_pixel_shuffle; }

static wick_status shuffle_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_rank(call, out, "the input", 3, WICK_MAX_RANK - 2));
  int64_t factor = wick_arg_int(call, 1), *sizes = out->sizes + out->rank - 3;
  bool fits = factor > 0 && factor <= WICK_MAX_SIZE &&
              (widens(call) ? sizes[0] % (factor * factor) == 0
                            : sizes[1] % factor == 0 && sizes[2] % factor == 0);
  WICK_REQUIRE(call, fits, "a factor of %" PRId64 " does not fit shape %s", factor,
               wick_shape(out).text);
  sizes[0] = widens(call) ? sizes[0] / (factor * factor) : wick_size_mul(sizes[0], factor * factor);
  for (int i = 1; i < 3; i++) sizes[i] = widens(call) ? sizes[i] * factor : sizes[i] / factor;
  return WICK_OK;
}

// Takes the innermost `factor` of dimension `dim` out into a new last dimension.
static void peel(wick_tensor *t, int dim, int64_t factor) {
  wick_tensor_insert_dim(t, t->rank, factor, t->strides[dim]);
  t->sizes[dim] /= factor;
  t->strides[dim] *= factor;
}

void wick_shuffled(const wick_call *call, wick_tensor *to, wick_tensor *from) {
  *to = *wick_out(call, 0), *from = *wick_arg_tensor(call, 0);
  int channels = from->rank - 3;
  for (int dim = channels + 2; dim > channels; dim--) {
    peel(widens(call) ? from : to, channels, wick_arg_int(call, 1));
    peel(widens(call) ? to : from, dim, wick_arg_int(call, 1));
  }
}

// A channels-last line of the deep image is a matrix with a column for each place in a square of
// the wide one. Transposed, it has the wide image's pixels in its rows.
static void shuffle_lines(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  bool is_widened = widens(call);
  const wick_tensor *deep = is_widened ? wick_arg_tensor(call, 0) : wick_out(call, 0),
                    *wide = is_widened ? wick_out(call, 0) : wick_arg_tensor(call, 0);
  wick_f32_transpose_fn *transpose = wick_f32_transpose[call->cpu->isa];
  int64_t factor = wick_arg_int(call, 1), places = factor * factor, channels = wide->sizes[1];
  int64_t most = STAGED_FLOATS / deep->sizes[1], step = factor * wide->strides[3];
  _Alignas(WICK_ALIGNMENT) float staged[STAGED_FLOATS];
  for (int64_t line = begin; line < end; line++) {
    int64_t image = line / deep->sizes[2], y = line % deep->sizes[2];
    for (int64_t x = 0; x < deep->sizes[3]; x += most) {
      int64_t pixels = wick_min(deep->sizes[3] - x, most), length = pixels * channels;
      float *matrix =
          wick_at(deep, image * deep->strides[0] + y * deep->strides[2] + x * deep->strides[3]);
      if (is_widened) transpose(length, places, matrix, places, staged, length);
      for (int64_t place = 0; place < places; place++) {
        float *own = staged + place * length,
              *pixel = wick_at(wide, image * wide->strides[0] + x * step +
                                         (y * factor + place / factor) * wide->strides[2] +
                                         place % factor * wide->strides[3]);
        for (int64_t i = 0; i < pixels; i++, own += channels, pixel += step)
          memcpy(is_widened ? pixel : own, is_widened ? own : pixel,
                 (size_t)channels * sizeof(float));
      }
      if (!is_widened) transpose(places, length, staged, length, matrix, places);
    }
  }
}

static bool has_lines(const wick_tensor *deep, const wick_tensor *wide) {
  return !WICK_DEVICE && deep->dtype == WICK_FLOAT32 && deep->rank == 4 && deep->strides[1] == 1 &&
         deep->strides[3] == deep->sizes[1] && deep->sizes[1] <= STAGED_FLOATS &&
         wide->strides[1] == 1 && wide->sizes[1] >= FEWEST_CHANNELS;
}

static wick_status shuffle_run(const wick_call *call) {
  wick_tensor from = *wick_arg_tensor(call, 0), to = *wick_out(call, 0);
  wick_tensor *deep = widens(call) ? &from : &to, *wide = widens(call) ? &to : &from;
  if (has_lines(deep, wide)) {
    return wick_run_parallel(call, deep->sizes[0] * deep->sizes[2],
                             deep->sizes[1] * deep->sizes[3] / 2, shuffle_lines, call);
  }
  wick_shuffled(call, &to, &from);
  wick_copy(call->cpu, &to, &from);
  return WICK_OK;
}

#define SHUFFLE \
  .signature = "TI", .writes_part = wick_writes_any_part, .shape = shuffle_shape, .run = shuffle_run

const wick_op wick_op_pixel_shuffle = {.names = {"aten::pixel_shuffle.out"}, SHUFFLE};
const wick_op wick_op_pixel_unshuffle = {.names = {"aten::pixel_unshuffle.out"}, SHUFFLE};
