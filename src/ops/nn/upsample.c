// The upsample operators take (input, size, [align_corners,] factors...). The `vec` forms take
// either the size or a list of factors. In the others, a factor only decides where pixels are read.
#include "ops/nn/resize.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"

enum { INPUT, SIZE, ALIGNS_CORNERS };

typedef struct upsampler {
  const wick_op *op;
  wick_resize_filter filter;
  int axes;
} upsampler;

// Each row has the op, its overload, its signature, its filter and the count of its axes.
#define ATEN_UPSAMPLERS(X)                                                                   \
  X(upsample_nearest2d, "upsample_nearest2d.vec_out", "Tld", WICK_NEAREST, 2)                \
  X(upsample_bilinear2d, "upsample_bilinear2d.vec_out", "TlBd", WICK_LINEAR, 2)              \
  X(resize_nearest1d, "upsample_nearest1d.out", "TLf", WICK_NEAREST, 1)                      \
  X(resize_nearest2d, "upsample_nearest2d.out", "TLff", WICK_NEAREST, 2)                     \
  X(resize_nearest3d, "upsample_nearest3d.out", "TLfff", WICK_NEAREST, 3)                    \
  X(resize_nearest_exact1d, "_upsample_nearest_exact1d.out", "TLf", WICK_NEAREST_EXACT, 1)   \
  X(resize_nearest_exact2d, "_upsample_nearest_exact2d.out", "TLff", WICK_NEAREST_EXACT, 2)  \
  X(resize_nearest_exact3d, "_upsample_nearest_exact3d.out", "TLfff", WICK_NEAREST_EXACT, 3) \
  X(resize_linear1d, "upsample_linear1d.out", "TLBf", WICK_LINEAR, 1)                        \
  X(resize_linear2d, "upsample_bilinear2d.out", "TLBff", WICK_LINEAR, 2)                     \
  X(resize_linear3d, "upsample_trilinear3d.out", "TLBfff", WICK_LINEAR, 3)                   \
  X(resize_cubic2d, "upsample_bicubic2d.out", "TLBff", WICK_CUBIC, 2)                        \
  X(resize_smooth_linear2d, "_upsample_bilinear2d_aa.out", "TLBff", WICK_SMOOTH_LINEAR, 2)   \
  X(resize_smooth_cubic2d, "_upsample_bicubic2d_aa.out", "TLBff", WICK_SMOOTH_CUBIC, 2)      \
  X(resize_smooth_lanczos2d, "_upsample_lanczos2d_aa.out", "TLBff", WICK_SMOOTH_LANCZOS, 2)

#define UPSAMPLER(op, name, arguments, filter, axes) {&wick_op_##op, filter, axes},
static const upsampler upsamplers[] = {{&wick_op_q8_upsample_nearest, WICK_NEAREST, 2},
                                       {&wick_op_q8_upsample_bilinear, WICK_LINEAR, 2},
                                       ATEN_UPSAMPLERS(UPSAMPLER)};

static const upsampler *upsampler_of(const wick_call *call) {
  const upsampler *kind = upsamplers;
  while (kind->op != call->step->op) kind++;
  return kind;
}

// A quantized tensor is resized by the rules for the floats that it stands for.
static wick_dtype meant_dtype(const wick_call *call) {
  const wick_op *op = call->step->op;
  bool reads_q8 = op == &wick_op_q8_upsample_nearest || op == &wick_op_q8_upsample_bilinear;
  return reads_q8 ? WICK_FLOAT32 : wick_arg_tensor(call, INPUT)->dtype;
}

static int first_factor(const upsampler *kind) {
  return ALIGNS_CORNERS + (kind->filter >= WICK_LINEAR);
}

// 0 if there is none.
static double factor_of(const wick_call *call, const upsampler *kind, int axis) {
  int arg = first_factor(kind);
  if (kind->op->signature[arg] == 'f') return wick_arg_real_or(call, arg + axis, 0);
  return wick_arg_given(call, arg) ? wick_operand_real(wick_arg_item(call, arg, axis)) : 0;
}

static wick_status upsample_shape(const wick_call *call) {
  const upsampler *kind = upsampler_of(call);
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  wick_tensor *out = wick_out(call, 0);
  wick_dtype dtype = meant_dtype(call);
  bool takes_bytes = kind->filter < WICK_LINEAR || kind->axes == 2;
  WICK_TRY(wick_require_dtype(call, dtype,
                              WICK_FLOATS | (takes_bytes ? WICK_DTYPE_BIT(WICK_UINT8) : 0)));
  WICK_TRY(wick_require_rank(call, input, "the input", kind->axes + 2, kind->axes + 2));
  int factors = first_factor(kind);
  bool has_size = wick_arg_given(call, SIZE);
  WICK_REQUIRE(call,
               kind->op->signature[factors] == 'f' || has_size != wick_arg_given(call, factors),
               "it needs either sizes or scale factors");
  int given = wick_arg_length(call, has_size ? SIZE : factors);
  WICK_REQUIRE(call, given == kind->axes, "it needs %d sizes or scale factors, but has %d",
               kind->axes, given);
  *out = *input;
  for (int d = 2; d < input->rank; d++) {
    double size = has_size ? (double)wick_arg_int_at(call, SIZE, d - 2)
                           : floor((double)input->sizes[d] * factor_of(call, kind, d - 2));
    WICK_REQUIRE(call, input->sizes[d] > 0 && size >= 1 && size <= WICK_MAX_SIZE,
                 "dimension %d of %s cannot be resized to %g", d, wick_shape(input).text, size);
    out->sizes[d] = (int64_t)size;
  }
  if (!wick_tensor_fits(out)) return WICK_OK;  // the caller reports it
  wick_tensor_lay_out(out, NULL);
  if (input->strides[1] == 1 && input->sizes[1] > 1) wick_tensor_set_channels_last(out);
  return WICK_OK;
}

void wick_resize_read_axes(const wick_call *call, wick_resize_axis axes[3]) {
  const upsampler *kind = upsampler_of(call);
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_dtype dtype = meant_dtype(call);
  bool is_byte = dtype == WICK_UINT8, is_nearest = kind->filter < WICK_LINEAR;
  bool is_small_image = kind->axes == 2 && out->sizes[2] + out->sizes[3] <= 128;
  for (int i = 0; i < 3 - kind->axes; i++)
    axes[i] = (wick_resize_axis){.filter = WICK_LINEAR, .from = 1, .to = 1, .precision = dtype};
  for (int i = 0; i < kind->axes; i++) {
    wick_resize_axis *axis = &axes[3 - kind->axes + i];
    *axis = (wick_resize_axis){.filter = kind->filter,
                               .from = input->sizes[2 + i],
                               .to = out->sizes[2 + i],
                               .aligns_corners = !is_nearest && wick_arg_int(call, ALIGNS_CORNERS),
                               .precision = is_byte && !is_nearest ? WICK_FLOAT64 : dtype};
    // Some of PyTorch's kernels ignore a factor that leaves the size as it is, or doubles it.
    bool ignores_factor =
        kind->filter == WICK_NEAREST
            ? is_small_image && (axis->to == axis->from || axis->to == 2 * axis->from)
            : axis->to == axis->from && !is_nearest && (kind->filter != WICK_CUBIC || is_byte);
    double factor = ignores_factor ? 0 : factor_of(call, kind, i);
    double step =
        factor > 0 ? fmin(1 / factor, WICK_MAX_SIZE) : (double)axis->from / (double)axis->to;
    if (axis->aligns_corners)
      step = axis->to > 1 ? (double)(axis->from - 1) / (double)(axis->to - 1) : 0;
    axis->step = wick_in_precision(axis->precision, step);
  }
}

static int64_t upsample_scratch(const wick_call *call) {
  wick_resize_axis axes[3] = {0};
  wick_resize_read_axes(call, axes);
  if (axes[2].filter < WICK_LINEAR) return wick_resize_nearest_scratch(call);
  for (int i = 0; i < 3; i++) axes[i].may_shrink = wick_sizes_may_shrink(call);
  return meant_dtype(call) == WICK_FLOAT64
             ? wick_resize_axes_scratch(call, axes + (5 - wick_out(call, 0)->rank))
             : wick_resize_lines_scratch(call, axes);
}

static wick_status upsample_run(const wick_call *call) {
  wick_resize_axis axes[3] = {0};
  wick_resize_read_axes(call, axes);
  if (axes[2].filter < WICK_LINEAR) {
    wick_resize_nearest(call, axes);
  } else if (meant_dtype(call) == WICK_FLOAT64) {
    wick_resize_axes(call, axes + (5 - wick_out(call, 0)->rank));
  } else {
    wick_resize_lines(call, axes);
  }
  return WICK_OK;
}

// Planes are made from a channels-last input only if that is much the smaller, since it is then
// read an element at a time.
static bool upsample_writes_part(const wick_call *call, const wick_tensor *part) {
  int64_t channels = wick_resize_channels(part);
  bool grows = wick_numel(part) >= 4 * wick_numel(wick_arg_tensor(call, INPUT));
  if (channels == 1 && wick_stride(part, -1) != 1) return false;
  return channels == wick_resize_channels(wick_out(call, 0)) || (channels == 1 && grows);
}

#define UPSAMPLE .shape = upsample_shape, .scratch_size = upsample_scratch, .run = upsample_run
#define UPSAMPLE_OP(op, name, arguments, filter, axes)               \
  const wick_op wick_op_##op = {.names = {"aten::" name},            \
                                .signature = (arguments),            \
                                .writes_part = upsample_writes_part, \
                                UPSAMPLE};
ATEN_UPSAMPLERS(UPSAMPLE_OP)

const wick_op wick_op_q8_upsample_nearest = {
    .names = {"wick::q8_upsample_nearest"}, .signature = "Tld", .layouts = "L", UPSAMPLE};
const wick_op wick_op_q8_upsample_bilinear = {.names = {"wick::q8_upsample_bilinear"},
                                              .signature = "TlBd",
                                              .attribute_size = sizeof(wick_q8_attributes),
                                              .layouts = "L",
                                              UPSAMPLE};
