// What goes with a transform of length n: windows (n, periodic, ...) and frequencies (n, spacing).
#include <math.h>

#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/map/special_math.h"
#include "ops/ops.h"

#define SEQUENCE(name, expression)                                                            \
  static void name(wick_chunk *chunk) {                                                       \
    const wick_call *call = chunk->call;                                                      \
    int64_t n = wick_arg_int(call, 0),                                                        \
            k = chunk->offset_bytes / wick_item_size(wick_out(call, 0));                      \
    for (int64_t i = 0; i < chunk->count; i++, k++) ((double *)chunk->out)[i] = (expression); \
  }

// A function of x, which goes from -1 to 1. A periodic window leaves out its last point.
#define WINDOW(name, expression)                             \
  static double name##_at(const wick_call *call, double x) { \
    (void)call;                                              \
    return expression;                                       \
  }                                                          \
  SEQUENCE(name, n == 1 ? 1 : name##_at(call, 2.0 * k / (n - !wick_arg_int_or(call, 1, true)) - 1))

WINDOW(bartlett, 1 - fabs(x))
WINDOW(blackman, 0.42 + 0.5 * cos(WICK_PI * x) + 0.08 * cos(2 * WICK_PI * x))
WINDOW(hamming,
       wick_arg_real_or(call, 2, 0.54) + wick_arg_real_or(call, 3, 0.46) * cos(WICK_PI * x))
WINDOW(kaiser, wick_bessel_i0(wick_arg_real_or(call, 2, 12) * sqrt(1 - x * x)) /
                   wick_bessel_i0(wick_arg_real_or(call, 2, 12)))
SEQUENCE(frequencies, (2 * k < n ? k : k - n) / (n * wick_arg_real(call, 1)))
SEQUENCE(real_frequencies, k / (n * wick_arg_real(call, 1)))

static wick_status sequence_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  int64_t n = wick_arg_int(call, 0);
  WICK_REQUIRE(call, n >= 0, "the length is %" PRId64 ", but may not be negative", n);
  out->rank = 1;
  out->sizes[0] = call->step->op == &wick_op_rfftfreq ? n / 2 + 1 : n;
  return wick_require_dtype(call, out->dtype, WICK_INEXACT);
}

static wick_status sequence_run(const wick_call *call) {
  return wick_map_tensors(call, &call->step->op->map, WICK_FLOAT64, wick_out(call, 0), NULL);
}

#define SEQUENCE_OP(name, overload, letters, loop)              \
  const wick_op wick_op_##name = {.names = {"aten::" overload}, \
                                  .signature = (letters),       \
                                  .shape = sequence_shape,      \
                                  .run = sequence_run,          \
                                  .map.loops.f64 = (loop)}
#define WINDOW_OPS(name)                             \
  SEQUENCE_OP(name, #name "_window.out", "I", name); \
  SEQUENCE_OP(name##_periodic, #name "_window.periodic_out", "IB", name)

WINDOW_OPS(bartlett);
WINDOW_OPS(blackman);
WINDOW_OPS(hamming);
WINDOW_OPS(kaiser);
SEQUENCE_OP(hamming_alpha, "hamming_window.periodic_alpha_out", "IBF", hamming);
SEQUENCE_OP(hamming_beta, "hamming_window.periodic_alpha_beta_out", "IBFF", hamming);
SEQUENCE_OP(kaiser_beta, "kaiser_window.beta_out", "IBF", kaiser);
SEQUENCE_OP(fftfreq, "fft_fftfreq.out", "IF", frequencies);
SEQUENCE_OP(rfftfreq, "fft_rfftfreq.out", "IF", real_frequencies);
