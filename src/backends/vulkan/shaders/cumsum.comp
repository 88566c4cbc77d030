// Running sums along a row. Each invocation sums a stretch, and then goes over it again from the
// sum of the earlier stretches.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "long.glsl"
#include "walk.glsl"
#include "rows.glsl"

// A sum is an int64, or a float and what rounding has taken from it. Eager sums in float64.
shared ivec2 stretches[gl_WorkGroupSize.x];

ivec2 add(ivec2 a, ivec2 b) {
  if (!is_float(TO)) return long_add(a, b);
  vec2 u = intBitsToFloat(a), v = intBitsToFloat(b);
  precise float sum = u.x + v.x, part = sum - u.x;
  precise float lost = (u.x - (sum - part)) + (v.x - part) + (u.y + v.y);
  return floatBitsToInt(vec2(sum, is_nan(lost) || is_infinite(lost) ? 0 : lost));
}

ivec2 term(int i) {
  int at = from + i * p.from_step;
  return is_float(TO) ? ivec2(floatBitsToInt(x_float(FROM, at)), 0) : x_long(FROM, at);
}

void main() {
  find_row();
  int stretch = (row_length + p.team - 1) / p.team, self = int(gl_LocalInvocationID.x);
  int start = lane * stretch, end = min(start + stretch, row_length);
  ivec2 sum = ivec2(0);
  for (int i = start; i < end; i++) sum = add(sum, term(i));
  stretches[self] = sum;
  barrier();
  sum = ivec2(0);
  for (int back = lane; back > 0; back--) sum = add(sum, stretches[self - back * p.spacing]);
  for (int i = start; i < end; i++) {
    sum = add(sum, term(i));
    if (is_float(TO)) {
      y_store(TO, to + i * p.to_step, intBitsToFloat(sum.x) + intBitsToFloat(sum.y));
    } else {
      y_store_long(TO, to + i * p.to_step, sum);
    }
  }
}
