// Tensors of independent random elements. The signature says where things are: a list gives the
// sizes, a T the tensor whose sizes to take, and the other capitals the distribution's parameters.
// Those are a and b, or b alone, and they default to 0 and 1.
#include "ops/map/random.h"

#include <math.h>

#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/map/special_math.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

// An expression of the parameters, 64 random `bits`, and the fraction u that they give.
#define DISTRIBUTION(name, type, is_valid, expression)                              \
  static void name(wick_chunk *chunk) {                                             \
    const type *as = chunk->in[0], *bs = chunk->in[1];                              \
    int64_t first = chunk->offset_bytes / wick_item_size(wick_out(chunk->call, 0)); \
    for (int64_t i = 0; i < chunk->count; i++) {                                    \
      const type a = as[i], b = bs[i];                                              \
      uint64_t bits = wick_random_bits(chunk->call, first + i);                     \
      double u = wick_random_fraction(bits);                                        \
      (void)a, (void)u;                                                             \
      chunk->failed |= !(is_valid);                                                 \
      ((type *)chunk->out)[i] = (is_valid) ? (type)(expression) : 0;                \
    }                                                                               \
  }

// A value that would round up to the end of the range goes to its start.
static double within(const wick_call *call, double x, double start, double end) {
  wick_dtype dtype = wick_dtypes[wick_out(call, 0)->dtype].component;
  bool reaches_end = dtype == WICK_FLOAT64 ? x >= end
                     : dtype == WICK_FLOAT32
                         ? (float)x >= (float)end
                         : wick_round_to(dtype, (float)x) >= wick_round_to(dtype, (float)end);
  return reaches_end ? start : x;
}

// Box and Muller's method. The parts of a complex number share its variance.
static void normal_f64(wick_chunk *chunk) {
  enum { PIECE = WICK_DEVICE ? 1 : 256 };
  const wick_call *call = chunk->call;
  const double *means = chunk->in[0], *deviations = chunk->in[1];
  double variance = wick_dtype_is_complex(wick_out(call, 0)->dtype) ? 0.5 : 1;
  int64_t first = chunk->offset_bytes / wick_item_size(wick_out(call, 0));
  for (int64_t start = 0; start < chunk->count; start += PIECE) {
    double radii[PIECE], angles[PIECE], *out = (double *)chunk->out + start;
    int64_t count = wick_min(chunk->count - start, PIECE);
    for (int64_t i = 0; i < count; i++) {
      uint64_t bits = wick_random_bits(call, first + start + i);
      radii[i] = 1 - wick_random_fraction(bits);
      angles[i] = 2 * WICK_PI * wick_random_fraction(wick_mix(bits));
      chunk->failed |= !(deviations[start + i] >= 0);
    }
    wick_log_doubles(call, count, radii, radii);
    wick_cos_doubles(call, count, angles, angles);
    for (int64_t i = 0; i < count; i++)
      out[i] =
          means[start + i] + deviations[start + i] * (sqrt(-2 * variance * radii[i]) * angles[i]);
  }
}

static void log_normal_f64(wick_chunk *chunk) {
  const double *deviations = chunk->in[1];
  double *out = chunk->out;
  normal_f64(chunk);
  for (int64_t i = 0; i < chunk->count; i++) {
    chunk->failed |= deviations[i] == 0;
    out[i] = exp(out[i]);
  }
}

static double next_fraction(uint64_t *bits) {
  return wick_random_fraction(*bits = wick_mix(*bits + 1));
}

// For a low rate, the arrivals in one unit of time. Otherwise Hormann's transformed rejection,
// whose constants these are.
static double poisson(double rate, uint64_t bits) {
  if (rate < 10) {
    int arrivals = 0;
    while ((rate += log(next_fraction(&bits))) > 0) arrivals++;
    return arrivals;
  }
  double b = 0.931 + 2.53 * sqrt(rate), a = 0.02483 * b - 0.059;
  while (true) {
    double u = next_fraction(&bits) - 0.5, v = next_fraction(&bits), margin = 0.5 - fabs(u);
    double k = floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    double hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (k >= 0 && log(hat) <= k * log(rate) - rate - wick_lgamma(k + 1)) return k;
  }
}

DISTRIBUTION(poisson_f64, double, b >= 0 && isfinite(b), poisson(b, bits))
DISTRIBUTION(uniform_f64, double, a <= b && isfinite(b - a),
             within(chunk->call, a + u * (b - a), a, b))
DISTRIBUTION(cauchy_f64, double, b > 0, a + b * tan(WICK_PI * (u - 0.5)))
DISTRIBUTION(exponential_f64, double, b > 0, -log1p(-u) / b)
DISTRIBUTION(geometric_f64, double, b > 0 && b < 1, floor(log1p(-u) / log1p(-b)) + 1)
DISTRIBUTION(bernoulli_f64, double, b >= 0 && b <= 1, u < b)
DISTRIBUTION(integers_i64, int64_t, a < b, (uint64_t)a + bits % ((uint64_t)b - (uint64_t)a))

static void read_parameters(const wick_call *call, wick_tensor parameters[2]) {
  static const wick_operand defaults[] = {{.kind = WICK_INT, .integer = 0},
                                          {.kind = WICK_INT, .integer = 1}};
  const char *signature = call->step->op->signature;
  for (int i = 0; i < 2; i++) parameters[i] = wick_as_tensor(&defaults[i]);
  for (int i = call->step->args.count - 1, slot = 1; i >= 0; i--) {
    if (signature[i] == 'A' || signature[i] == 'F' || signature[i] == 'I')
      parameters[slot--] = wick_as_tensor(wick_arg(call, i));
  }
}

static wick_status random_shape(const wick_call *call) {
  const wick_op *op = call->step->op;
  wick_tensor *out = wick_out(call, 0), parameters[2];
  out->rank = 0;
  for (int i = 0; i < call->step->args.count; i++) {
    const wick_tensor *t = wick_arg_tensor_or_null(call, i);
    if (op->signature[i] == 'L') WICK_TRY(wick_read_sizes(call, i, out));
    if (t && op->signature[i] == 'A') WICK_TRY(wick_require_dtype(call, t->dtype, WICK_FLOATS));
    if (t && i > 0 && op->signature[0] == 'T') WICK_TRY(wick_require_expands(call, t, out, "p"));
    if (t) WICK_TRY(wick_broadcast(call, out, t));
  }
  wick_tensor_lay_out(out, NULL);  // so that a draw's index is its element's
  WICK_TRY(wick_require_dtype(call, out->dtype, op->map.dtypes));
  if (!op->map.loops.i64) return WICK_OK;
  read_parameters(call, parameters);
  const wick_dtype_traits *traits = &wick_dtypes[out->dtype];
  double low = wick_load_real(&parameters[0], 0), high = wick_load_real(&parameters[1], 0);
  WICK_REQUIRE(
      call, low >= (traits->is_unsigned ? 0 : -traits->largest - 1) && high - 1 <= traits->largest,
      "the range from %g to %g does not fit in %s", low, high, traits->name);
  return WICK_OK;
}

static wick_status random_run(const wick_call *call) {
  const wick_map *map = &call->step->op->map;
  const wick_tensor *out = wick_out(call, 0);
  wick_tensor parameters[2];
  read_parameters(call, parameters);
  for (int i = 0; i <= wick_dtype_is_complex(out->dtype); i++) {
    wick_tensor part = wick_complex_part(out, i);
    wick_status status =
        wick_map_tensors(call, map, map->loops.i64 ? WICK_INT64 : WICK_FLOAT64, &part, parameters);
    if (status != WICK_OK && parameters[1].rank == 0)
      wick_error_prefix(call->error, "a parameter is %g", wick_load_real(&parameters[1], 0));
    WICK_TRY(status);
    wick_random_advance(call);
  }
  return WICK_OK;
}

#define RANDOM(name, letters, distribution, ...)          \
  const wick_op wick_op_##name = {.names = {__VA_ARGS__}, \
                                  .signature = (letters), \
                                  .is_random = true,      \
                                  .shape = random_shape,  \
                                  .run = random_run,      \
                                  .map = {.inputs = 2, .passes = 100, distribution}}

#define UNIFORM                                     \
  .dtypes = WICK_INEXACT, .loops.f64 = uniform_f64, \
  .failure = "the range must be finite, and may not end before it starts"
RANDOM(rand, "L", UNIFORM, "aten::rand.out");
RANDOM(rand_like, "Ti", UNIFORM, "aten::rand_like.out");
RANDOM(uniform, "TFFi", UNIFORM, "aten::uniform.out");

#define NORMAL                                     \
  .dtypes = WICK_INEXACT, .loops.f64 = normal_f64, \
  .failure = "the standard deviation may not be negative"
RANDOM(randn, "L", NORMAL, "aten::randn.out");
RANDOM(randn_like, "Ti", NORMAL, "aten::randn_like.out");
RANDOM(normal, "FFLi", NORMAL, "aten::normal.float_float_out");
RANDOM(normal_each, "AAi", NORMAL, "aten::normal.Tensor_Tensor_out",
       "aten::normal.Tensor_float_out", "aten::normal.float_Tensor_out");

#define INTEGERS                                                        \
  .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED, .loops.i64 = integers_i64, \
  .failure = "the range must end after it starts"
RANDOM(randint, "IL", INTEGERS, "aten::randint.out");
RANDOM(randint_low, "IIL", INTEGERS, "aten::randint.low_out");
RANDOM(randint_like, "TIi", INTEGERS, "aten::randint_like.out");
RANDOM(randint_like_low, "TIIi", INTEGERS, "aten::randint_like.low_dtype_out");

#define SCALED(name) \
  .dtypes = WICK_FLOATS, .loops.f64 = name##_f64, .failure = "the scale or rate must be positive"
RANDOM(log_normal, "TFFi", SCALED(log_normal), "aten::log_normal.out");
RANDOM(cauchy, "TFFi", SCALED(cauchy), "aten::cauchy.out");
RANDOM(exponential, "TFi", SCALED(exponential), "aten::exponential.out");

#define ARRIVALS                                   \
  .dtypes = WICK_FLOATS, .loops.f64 = poisson_f64, \
  .failure = "a rate must be finite and not negative"
RANDOM(poisson, "Ai", ARRIVALS, "aten::poisson.out");

#define TRIALS(name, allowed) \
  .dtypes = (allowed), .loops.f64 = name##_f64, .failure = "p must lie between 0 and 1"
RANDOM(geometric, "TFi", TRIALS(geometric, WICK_NUMBERS), "aten::geometric.out");
RANDOM(bernoulli, "TAi", TRIALS(bernoulli, WICK_REALS), "aten::bernoulli.Tensor_out",
       "aten::bernoulli.float_out");
