// What goes with a transform of length n: windows (n, periodic, ...) and frequencies (n, spacing).
#include <math.h>

#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/map/special_math.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static double first_index(const wick_chunk *chunk) {
  int64_t index = chunk->offset_bytes / wick_item_size(wick_out(chunk->call, 0));
  return (double)index;
}

// Each window is a function of x, which goes from -1 to 1. A periodic one leaves out its last
// point.
static void positions(wick_chunk *chunk, double scale) {
  int64_t span = wick_arg_int(chunk->call, 0) - !wick_arg_int_or(chunk->call, 1, true);
  double *x = chunk->out, first = first_index(chunk), divisor = (double)span;
  for (int i = 0, count = (int)chunk->count; i < count; i++)
    x[i] = scale * (2 * (first + i) / divisor - 1);
}

// An expression of x or, if `of_cosine`, of cos(pi x), and of two options p and q.
#define WINDOW(name, of_cosine, usual_p, expression)                  \
  static void name(wick_chunk *chunk) {                               \
    const wick_call *call = chunk->call;                              \
    double *out = chunk->out, p = wick_arg_real_or(call, 2, usual_p), \
           q = wick_arg_real_or(call, 3, 0.46);                       \
    if (wick_arg_int(call, 0) == 1) {                                 \
      *out = 1;                                                       \
      return;                                                         \
    }                                                                 \
    positions(chunk, (of_cosine) ? WICK_PI : 1);                      \
    if (of_cosine) wick_cos_doubles(call, chunk->count, out, out);    \
    for (int64_t i = 0; i < chunk->count; i++) {                      \
      double x = out[i];                                              \
      (void)p, (void)q;                                               \
      out[i] = (expression);                                          \
    }                                                                 \
  }

WINDOW(bartlett, false, 0, 1 - fabs(x))
WINDOW(blackman, true, 0, 0.42 + 0.5 * x + 0.08 * (2 * x * x - 1))
WINDOW(hamming, true, 0.54, p + q * x)
WINDOW(kaiser, false, 12, wick_bessel_i0(p *sqrt(1 - x * x)) / wick_bessel_i0(p))

// An expression of the index k and the length n, over the whole duration.
#define FREQUENCIES(name, expression)                                                       \
  static void name(wick_chunk *chunk) {                                                     \
    double n = wick_arg_real(chunk->call, 0), duration = n * wick_arg_real(chunk->call, 1); \
    double *out = chunk->out, first = first_index(chunk);                                   \
    for (int i = 0, count = (int)chunk->count; i < count; i++) {                            \
      double k = first + i;                                                                 \
      out[i] = (expression) / duration;                                                     \
    }                                                                                       \
  }

FREQUENCIES(frequencies, 2 * k < n ? k : k - n)
FREQUENCIES(real_frequencies, k)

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
