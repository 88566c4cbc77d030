// Moves elements between a deep image, [..., C * r * r, H, W], and a wide one, [..., C, H * r, W *
// r].
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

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

static wick_status shuffle_run(const wick_call *call) {
  wick_tensor from = *wick_arg_tensor(call, 0), to = *wick_out(call, 0);
  wick_tensor *deep = widens(call) ? &from : &to, *wide = widens(call) ? &to : &from;
  int channels = from.rank - 3;
  for (int dim = channels + 2; dim > channels; dim--) {
    peel(deep, channels, wick_arg_int(call, 1));
    peel(wide, dim, wick_arg_int(call, 1));
  }
  wick_copy(call->cpu, &to, &from);
  return WICK_OK;
}

#define SHUFFLE \
  .signature = "TI", .writes_part = wick_writes_any_part, .shape = shuffle_shape, .run = shuffle_run

const wick_op wick_op_pixel_shuffle = {.names = {"aten::pixel_shuffle.out"}, SHUFFLE};
const wick_op wick_op_pixel_unshuffle = {.names = {"aten::pixel_unshuffle.out"}, SHUFFLE};
