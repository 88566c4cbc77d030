// native_dropout(input, p, train) gives the output and the mask of the elements kept.
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/map/random.h"
#include "ops/ops.h"

static bool is_training(const wick_call *call) { return wick_arg_int_or(call, 2, true); }

static double kept_scale(const wick_call *call) {
  double p = wick_arg_real(call, 1);
  return p == 1 ? 0 : 1 / (1 - p);
}

// A product, as in PyTorch, so a dropped NaN or infinity gives NaN.
WICK_LOOP(scale_f32, float, (a * b * (float)kept_scale(chunk->call)))
WICK_LOOP(scale_f64, double, (a * b * kept_scale(chunk->call)))

static wick_status dropout_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  double p = wick_arg_real(call, 1);
  WICK_REQUIRE(call, p >= 0 && p <= 1, "p is %g, but must lie from 0 to 1", p);
  if (is_training(call) && wick_numel(input) > 0)
    WICK_TRY(wick_require_dtype(call, input->dtype, WICK_INEXACT));
  wick_tensor *mask = wick_out(call, 1);
  *wick_out(call, 0) = *mask = *input;
  mask->dtype = WICK_BOOL;
  wick_tensor_lay_out(mask, NULL);
  return WICK_OK;
}

// Each element's draw comes from its index, so neither threads nor layout change the mask.
static void draw_mask(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  uint8_t *mask = wick_out(call, 1)->data;
  double p = wick_arg_real(call, 1);
  for (int64_t i = begin; i < end; i++)
    mask[i] = wick_random_fraction(wick_random_bits(call, i)) >= p;
}

static wick_status dropout_run(const wick_call *call) {
  static const wick_map scale = {.inputs = 2, WICK_FLOAT_LOOPS(scale)};
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0),
                    *mask = wick_out(call, 1);
  if (!is_training(call)) {
    wick_copy(call->cpu, out, input);
    wick_fill_real(call->cpu, mask, 1);
    return WICK_OK;
  }
  wick_parallel(&call->cpu->threads, wick_numel(mask), 4, draw_mask, call);
  wick_random_advance(call);
  int parts = wick_dtype_is_complex(input->dtype) ? 2 : 1;
  for (int i = 0; i < parts; i++) {
    wick_tensor inputs[] = {wick_complex_part(input, i), *mask}, part = wick_complex_part(out, i);
    WICK_TRY(wick_map_tensors(call, &scale, part.dtype, &part, inputs));
  }
  return WICK_OK;
}

const wick_op wick_op_dropout = {.names = {"aten::native_dropout.out"},
                                 .signature = "TFb",
                                 .extra_outputs = 1,
                                 .is_random = true,
                                 .shape = dropout_shape,
                                 .run = dropout_run};
