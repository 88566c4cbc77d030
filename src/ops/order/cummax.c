// cummax and cummin (input, dim): the extreme so far and its index. NaN beats every number, and of
// equal elements the last wins.
#include <math.h>

#include "ops/ops.h"
#include "ops/order/lines.h"

static wick_status cummax_shape(const wick_call *call) {
  return wick_lines_shape(call, WICK_REALS, 1);
}

static void follow_extreme(const wick_line *line) {
  const wick_tensor *elements = &line->elements;
  int64_t flip = line->call->step->op == &wick_op_cummin ? -1 : 0;
  bool has_nans = wick_dtype_is_float(elements->dtype);
  int64_t best = INT64_MIN, index = 0, keys[WICK_KEYS_AT_ONCE];
  for (int64_t start = 0; start < line->length; start += WICK_KEYS_AT_ONCE) {
    int64_t count = wick_min(line->length - start, WICK_KEYS_AT_ONCE);
    wick_keys_from(elements, start, elements->dtype, count, keys);
    wick_ranked leaders[WICK_KEYS_AT_ONCE];
    for (int64_t i = 0; i < count; i++) {
      int64_t key = has_nans && keys[i] == INT64_MAX ? INT64_MAX : keys[i] ^ flip;
      leaders[i].index = index = wick_max(index, (start + i) & -(int64_t)(key >= best));
      best = wick_max(best, key);
    }
    wick_line_give(line, start, leaders, count);
  }
}

WICK_INLINE float float_at(bool is_half, const wick_tensor *t, int64_t at) {
  return is_half ? wick_half_decode(t->dtype, ((const uint16_t *)t->data)[at])
                 : ((const float *)t->data)[at];
}

WICK_INLINE void follow_leaders(bool is_half, const wick_line *line) {
  const wick_tensor *x = &line->elements;
  size_t size = is_half ? 2 : 4;
  char *values = (char *)line->values;
  float sign = line->call->step->op == &wick_op_cummin ? -1 : 1;
  int64_t stride = line->elements.strides[0], step = line->out_stride, *indices = line->indices;
  for (int64_t i = 0, length = line->length; i < length;) {  // a turn for each new leader
    int64_t index = i;
    float bar = sign * float_at(is_half, x, i * stride);
    uint32_t best = 0;
    memcpy(&best, (const char *)x->data + i * stride * (int64_t)size, size);
    do {
      memcpy(values + i * step * (int64_t)size, &best, size);
      indices[i * step] = index;
    } while (++i < length && !isnan(float_at(is_half, x, i * stride)) &&
             !(sign * float_at(is_half, x, i * stride) >= bar));
  }
}

static void follow_floats(const wick_line *line) {
  if (line->elements.dtype == WICK_FLOAT32) follow_leaders(false, line);
  if (line->elements.dtype != WICK_FLOAT32) follow_leaders(true, line);
}

static wick_status cummax_run(const wick_call *call) {
  return wick_lines_run(
      call, wick_lines_dim(call, 1), 0,
      wick_out(call, 0)->dtype == WICK_FLOAT32 || wick_is_half(wick_out(call, 0)->dtype)
          ? follow_floats
          : follow_extreme);
}

#define EXTREME_SO_FAR \
  .signature = "TI", .extra_outputs = 1, .shape = cummax_shape, .run = cummax_run

const wick_op wick_op_cummax = {.names = {"aten::cummax.out"}, EXTREME_SO_FAR};
const wick_op wick_op_cummin = {.names = {"aten::cummin.out"}, EXTREME_SO_FAR};
