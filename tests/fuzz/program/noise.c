#include "program/noise.h"

#include <math.h>
#include <string.h>

#include "base/table.h"
#include "harness.h"
#include "ops/rules.h"

#define LARGEST_TAME 1e6
#define SMALLEST_TAME 1e-12
#define LARGEST_TAME_HALF 200  // whose square a half still holds

static void note_magnitude(noise *self, double x, wick_dtype dtype) {
  double most = dtype == WICK_FLOAT16 ? LARGEST_TAME_HALF : LARGEST_TAME;
  self->has_met_extremes |= !(fabs(x) <= most) || (x != 0 && fabs(x) < SMALLEST_TAME);
}

static double largest_magnitude(noise *self, const wick_tensor *t) {
  double largest = 0;
  for (int64_t i = 0; i < wick_numel(t); i++) {
    double x = wick_load_real(t, wick_offset_of(t, i));
    if (isnan(x)) self->has_met_extremes = true;
    largest = fmax(largest, fabs(x));
  }
  note_magnitude(self, largest, t->dtype);
  return largest;
}

// By `step` at most.
static double moved(noise *self, double x, double step) {
  if (self->kind == NOISE_RANDOM)
    return x + ((double)(wick_mix(++self->draws) >> 11) * 0x1p-52 - 1) * step;
  return isnormal(step) ? x - remainder(x, exp2(logb(step))) : x;
}

static void add_to_part(noise *self, const wick_tensor *t, double hidden) {
  double step = fmax(largest_magnitude(self, t), hidden) * (wick_item_size(t) < 4 ? 2e-2 : 2e-5);
  for (int64_t i = 0; i < wick_numel(t) && self->kind != NOISE_NONE; i++) {
    int64_t at = wick_offset_of(t, i);
    wick_store_real(t, at, moved(self, wick_load_real(t, at), step));
  }
}

void noise_add(noise *self, const wick_tensor *t, double hidden) {
  if (wick_dtype_category(t->dtype) < WICK_CATEGORY_FLOAT) return;
  for (int i = 0; i <= wick_dtype_is_complex(t->dtype); i++) {
    wick_tensor part = wick_complex_part(t, i);
    add_to_part(self, &part, hidden);
  }
}

static void note_arguments(noise *self, const wick_call *call, wick_ids ids, uint32_t unread) {
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *arg = call->operands[ids.at[i]];
    if (i < 32 && unread >> i & 1) continue;
    if (arg->kind == WICK_LIST) note_arguments(self, call, arg->items, 0);
    if (arg->kind == WICK_DOUBLE && !isinf(arg->real))
      note_magnitude(self, arg->real, WICK_FLOAT32);
    if (arg->kind == WICK_TENSOR && wick_dtype_is_float(arg->tensor->dtype))
      largest_magnitude(self, arg->tensor);
  }
}

// A lowbit layer rounds its sums before it takes the zero point off, so its error follows the
// levels times their scale, however near they lie to that zero point.
static double hidden_magnitude(noise *self, const wick_call *call) {
  if (!strstr(call->step->op->names[0], "::dequantize")) return 0;
  int scale_arg = wick_arg(call, 1)->kind == WICK_LIST ? 2 : 1;
  wick_tensor scales = wick_as_tensor(wick_arg(call, scale_arg));
  return largest_magnitude(&(noise){0}, wick_arg_tensor(call, 0)) *
         largest_magnitude(self, &scales);
}

void noise_after_step(const wick_call *call, void *self) {
  note_arguments(self, call, call->step->args, call->step->op->shape_only);
  for (int i = 0; i < call->step->outs.count; i++) {
    const wick_tensor *out = wick_operand_tensor(call->operands[call->step->outs.at[i]]);
    if (out) noise_add(self, out, hidden_magnitude(self, call));
  }
}

static void add_pair(distance *self, double x, double y) {
  if (isfinite(x)) self->scale = fmax(self->scale, fabs(x));
  if (x == y || (isnan(x) && isnan(y))) return;
  self->largest = isfinite(x) && isfinite(y) ? fmax(self->largest, fabs(x - y)) : INFINITY;
}

distance distance_between(const wick_value *a, const wick_value *b) {
  distance found = {0, 0};
  if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank ||
      (a->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) != 0))
    return (distance){INFINITY, 0};
  if (a->kind != WICK_KIND_TENSOR) {
    add_pair(&found, a->kind == WICK_KIND_DOUBLE ? a->real : (double)a->integer,
             b->kind == WICK_KIND_DOUBLE ? b->real : (double)b->integer);
    return found;
  }
  size_t bytes = fuzz_element_count(a) * wick_dtype_size(a->dtype);
  if (bytes == 0 || memcmp(a->data, b->data, bytes) == 0) return found;
  wick_tensor x = {.data = a->data, .dtype = wick_dtypes[a->dtype].component}, y = x;
  y.data = b->data;
  for (int64_t i = 0; i < (int64_t)bytes / wick_item_size(&x); i++)
    add_pair(&found, wick_load_real(&x, i), wick_load_real(&y, i));
  return found;
}
