// Making complex numbers, and taking them apart.
#include <math.h>

#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/core/view.h"
#include "ops/map/complex_math.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

enum { COMPONENTS = WICK_FLOATS & ~WICK_DTYPE_BIT(WICK_BFLOAT16) };
enum { PARTS_AT_ONCE = WICK_DEVICE ? 1 : 256 };

static wick_status pair_shape(const wick_call *call) {
  WICK_TRY(wick_require_same_dtype(call, wick_arg_tensor(call, 0), wick_arg_tensor(call, 1),
                                   "the second part"));
  WICK_TRY(wick_map_shape(call));
  wick_out(call, 0)->dtype = wick_dtype_complex(wick_out(call, 0)->dtype);
  return WICK_OK;
}

static wick_status complex_run(const wick_call *call) {
  for (int i = 0; i < 2; i++) {
    wick_tensor part = wick_complex_part(wick_out(call, 0), i);
    wick_copy(call->cpu, &part, wick_arg_tensor(call, i));
  }
  return WICK_OK;
}

static wick_status polar_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0),
                    parts[] = {*wick_arg_tensor(call, 0), *wick_arg_tensor(call, 1)};
  return wick_map_tensors(call, &call->step->op->map, out->dtype, out, parts);
}

static void polar_c128(wick_chunk *chunk) {
  const wick_complex *lengths = chunk->in[0], *angles = chunk->in[1];
  wick_complex *out = chunk->out;
  for (int64_t at = 0; at < chunk->count; at += PARTS_AT_ONCE) {
    double cosines[PARTS_AT_ONCE], sines[PARTS_AT_ONCE];
    int64_t count = wick_min(chunk->count - at, PARTS_AT_ONCE);
    for (int64_t i = 0; i < count; i++) sines[i] = angles[at + i].re;
    wick_cos_doubles(chunk->call, count, sines, cosines);
    wick_sin_doubles(chunk->call, count, sines, sines);
    for (int64_t i = 0; i < count; i++)
      out[at + i] = wick_complex_scale(wick_complex_of(cosines[i], sines[i]), lengths[at + i].re);
  }
}

#define PAIR(name, loop)                \
  const wick_op wick_op_##name = {      \
      .names = {"aten::" #name ".out"}, \
      .signature = "TT",                \
      .shape = pair_shape,              \
      .run = name##_run,                \
      .map = {.inputs = 2, .dtypes = COMPONENTS, .loops.c128 = (loop)}}

PAIR(complex, NULL);
PAIR(polar, polar_c128);

WICK_LOOP(angle_f64, double, isnan(a) ? a : a < 0 ? WICK_PI : 0)
WICK_LOOP_TO(angle_c128, wick_complex, double, atan2(a.im, a.re))

#if !WICK_DEVICE
static void angle_c64(wick_chunk *chunk) {
  const float *z = chunk->in[0];
  for (int64_t at = 0; at < chunk->count; at += PARTS_AT_ONCE) {
    float re[PARTS_AT_ONCE], im[PARTS_AT_ONCE];
    wick_chunk parts = {.call = chunk->call,
                        .count = wick_min(chunk->count - at, PARTS_AT_ONCE),
                        .in = {im, re, im},
                        .out = (float *)chunk->out + at};
    for (int64_t i = 0; i < parts.count; i++) re[i] = z[2 * (at + i)], im[i] = z[2 * (at + i) + 1];
    wick_op_atan2.map.loops.f32(&parts);
  }
}

WICK_VECTORIZED(conj_c64, WICK_C64_LOOP_BODY(wick_complex_conj(a)))
#endif

WICK_MAP_OP(angle, "T", .dtypes = WICK_INEXACT, .to_float = true, .to_real = true,
            .loops = {.f64 = angle_f64, .c128 = angle_c128, WICK_NARROW(.c64 = angle_c64)});

WICK_LOOP(conj_f32, float, a)
WICK_LOOP(conj_f64, double, a)
WICK_LOOP(conj_i64, int64_t, a)
WICK_COMPLEX_LOOP(conj_c128, wick_complex_conj(a))

WICK_NAMED_MAP_OP(
    conj, ("aten::_conj_physical.out", "aten::conj_physical.out", "aten::_conj_copy.out"), "T",
    .dtypes = WICK_REALS | WICK_COMPLEXES,
    .loops = {.f32 = conj_f32, conj_f64, conj_i64, conj_c128, WICK_NARROW(.c64 = conj_c64)});

// The parts of each element along a new last dimension.
static wick_tensor as_real(const wick_tensor *t) {
  wick_tensor parts = wick_complex_part(t, 0);
  wick_tensor_insert_dim(&parts, parts.rank, 2, 1);
  return parts;
}

static wick_status as_real_view(const wick_call *call, wick_view *view) {
  WICK_TRY(wick_require_dtype(call, view->tensor.dtype, WICK_COMPLEXES));
  WICK_TRY(wick_require_rank(call, &view->tensor, "the input", 0, WICK_MAX_RANK - 1));
  view->tensor = as_real(&view->tensor);
  return WICK_OK;
}

const wick_op wick_op_view_as_real = {
    .names = {"aten::view_as_real_copy.out"}, .signature = "T", WICK_VIEW(as_real_view)};

static wick_status as_complex_view(const wick_call *call, wick_view *view) {
  wick_tensor *t = &view->tensor;
  WICK_TRY(wick_require_dtype(call, t->dtype, COMPONENTS));
  WICK_REQUIRE(call, t->rank > 0 && wick_size(t, -1) == 2,
               "the input has shape %s, but its last size must be 2", wick_shape(t).text);
  view->needs_copy = t->strides[--t->rank] != 1;
  t->dtype = wick_dtype_complex(t->dtype);
  for (int d = 0; d < t->rank; d++) {
    view->needs_copy |= t->sizes[d] > 1 && t->strides[d] % 2 != 0;
    t->strides[d] /= 2;
  }
  return WICK_OK;
}

static wick_status as_complex_run(const wick_call *call) {
  wick_tensor parts = as_real(wick_out(call, 0));
  wick_copy(call->cpu, &parts, wick_arg_tensor(call, 0));
  return WICK_OK;
}

const wick_op wick_op_view_as_complex = {.names = {"aten::view_as_complex_copy.out"},
                                         .signature = "T",
                                         .view = as_complex_view,
                                         .shape = wick_view_shape,
                                         .run = as_complex_run};
