// The three transforms behind torch.fft: (input, dims, normalization, option). They go one
// dimension at a time, and the last of `dims` is the one along which a real tensor's spectrum is
// halved.
#include <math.h>

#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/fft/axis.h"
#include "ops/ops.h"

// The option is `onesided` from real, the last length to real, and otherwise `forward`.
enum { INPUT, DIMS, NORMALIZATION, OPTION };
enum { UNSCALED, BY_ROOT_OF_COUNT, BY_COUNT };

static bool from_real(const wick_call *call) { return call->step->op == &wick_op_fft_r2c; }
static bool to_real(const wick_call *call) { return call->step->op == &wick_op_fft_c2r; }

static int dim_at(const wick_call *call, int item) {
  return wick_wrap_dim(wick_arg_int_at(call, DIMS, item), wick_arg_tensor(call, INPUT)->rank);
}

static wick_status fft_shape(const wick_call *call) {
  enum {
    REAL = WICK_DTYPE_BIT(WICK_FLOAT32) | WICK_DTYPE_BIT(WICK_FLOAT64),
    COMPLEX = WICK_DTYPE_BIT(WICK_COMPLEX64) | WICK_DTYPE_BIT(WICK_COMPLEX128)
  };
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, INPUT);
  int count = wick_arg_length(call, DIMS);
  int64_t normalization = wick_arg_int(call, NORMALIZATION), option = wick_arg_int(call, OPTION);
  uint32_t dims = 0;
  WICK_TRY(wick_require_dtype(call, out->dtype, from_real(call) ? REAL : COMPLEX));
  WICK_TRY(wick_require_rank(call, out, "the input", count > 0, WICK_MAX_RANK));
  WICK_TRY(wick_check_dims(call, DIMS, out->rank, &dims));
  WICK_REQUIRE(call, normalization >= UNSCALED && normalization <= BY_COUNT,
               "the normalization is %" PRId64 ", but must be 0, 1 or 2", normalization);
  for (int i = 0; i < count; i++) {
    WICK_REQUIRE(call, out->sizes[dim_at(call, i)] > 0,
                 "dimension %d of %s has no entries to transform", dim_at(call, i),
                 wick_shape(out).text);
  }
  if (!from_real(call) && !to_real(call)) return WICK_OK;
  WICK_REQUIRE(call, count > 0, "it needs a dimension to transform");
  int64_t *size = &out->sizes[dim_at(call, count - 1)];
  WICK_REQUIRE(call, from_real(call) || (option > 0 && option / 2 < *size),
               "a spectrum of %" PRId64 " entries cannot give a signal of %" PRId64, *size, option);
  *size = to_real(call) ? option : option ? *size / 2 + 1 : *size;
  out->dtype = to_real(call) ? wick_dtypes[out->dtype].component : wick_dtype_complex(out->dtype);
  return WICK_OK;
}

// Where the spectrum lies between dimensions: in the output, or if that is real at the start of
// the scratch area, of which this returns how much it takes.
static int64_t place_spectrum(const wick_call *call, wick_tensor *spectrum) {
  *spectrum = *wick_out(call, 0);
  int count = wick_arg_length(call, DIMS);
  if (!to_real(call) || count == 1) return 0;
  *spectrum = *wick_arg_tensor(call, INPUT);
  spectrum->data = call->scratch;
  wick_tensor_make_dense(spectrum);
  return wick_round_up(wick_tensor_bytes(spectrum), WICK_ALIGNMENT);
}

static wick_fft_axis axis_of_stage(const wick_call *call, int stage, const wick_tensor *spectrum) {
  int last = wick_arg_length(call, DIMS) - 1;
  wick_fft_axis axis = {
      .from = stage == 0 ? wick_arg_tensor(call, INPUT) : spectrum,
      .to = stage == last ? wick_out(call, 0) : spectrum,
      .dim = dim_at(call, to_real(call) ? stage : last - stage),
      .is_forward = from_real(call) || (!to_real(call) && wick_arg_int(call, OPTION))};
  axis.length = (to_real(call) ? axis.to : axis.from)->sizes[axis.dim];
  axis.scale = pow((double)axis.length, wick_arg_real(call, NORMALIZATION) / -2);
  return axis;
}

static int64_t fft_scratch(const wick_call *call) {
  wick_tensor spectrum;
  int64_t spectrum_bytes = place_spectrum(call, &spectrum), most = 0;
  for (int stage = 0; stage < wick_arg_length(call, DIMS); stage++) {
    wick_fft_axis axis = axis_of_stage(call, stage, &spectrum);
    most = wick_max(most, wick_fft_axis_scratch(call, &axis));
  }
  return spectrum_bytes + most;
}

static wick_status fft_run(const wick_call *call) {
  wick_tensor spectrum;
  int64_t spectrum_bytes = place_spectrum(call, &spectrum);
  if (wick_arg_length(call, DIMS) == 0)
    wick_copy(call->cpu, &spectrum, wick_arg_tensor(call, INPUT));
  for (int stage = 0; stage < wick_arg_length(call, DIMS); stage++) {
    wick_fft_axis axis = axis_of_stage(call, stage, &spectrum);
    wick_fft_axis_run(call, &axis, (char *)call->scratch + spectrum_bytes);
  }
  return WICK_OK;
}

#define FFT(name, letters)                                           \
  const wick_op wick_op_##name = {.names = {"aten::_" #name ".out"}, \
                                  .signature = (letters),            \
                                  .shape = fft_shape,                \
                                  .scratch_size = fft_scratch,       \
                                  .run = fft_run}

FFT(fft_c2c, "TLIB");
FFT(fft_c2r, "TLII");
FFT(fft_r2c, "TLIB");
