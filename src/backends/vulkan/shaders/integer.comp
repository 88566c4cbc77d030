// Element-wise programs of integers and booleans, which have at most four inputs.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "long.glsl"

#define value ivec2
const ivec2 ZERO = ivec2(0), ONE = ivec2(1, 0);
#include "map.glsl"

FLAG(9)

ivec2 divisor(ivec2 x) {
  if (x != ZERO) return x;
  failed = 1;
  return ONE;
}

ivec2 operate(uint operation, uint operand, bool clamps, vec2 bounds, ivec2 a, ivec2 b, ivec2 c) {
  ivec2 result = ZERO;
  uint next = 0;
#define OPERATION(name, expression)                             \
  if (is_used(next) && operation == next) result = expression; \
  next++;
#include "integer_operations.def"
  return result;
}

ivec2 cast_to(uint dtype, ivec2 x) { return long_as(dtype, x); }

#define READER(i, binding, N)                                                  \
  INPUT(binding, N)                                                            \
  ivec2 N##_read(uint constant, position at) {                                 \
    uint dtype = constant & 255, kind = constant >> 8;                         \
    if (kind <= NUMBER) return p.starts[i].xy;                                 \
    int index = p.starts[i].x + offset_at(at, p.strides[i]);                   \
    return kind == POSITION ? long_of(index) : N##_long(dtype, index);         \
  }
READER(0, 1, x0) READER(1, 2, x1) READER(2, 3, x2) READER(3, 4, x3)

void main() {
  int index = element_index();
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  ivec2 a = x0_read(C6, at), b = x1_read(C7, at), c = x2_read(C8, at), d = x3_read(C9, at);
  ivec2 result = evaluate(ivec2[](a, b, c, d, ZERO, ZERO, ZERO, ZERO));
  int to = p.result + offset_at(at, p.result_strides);
  if (is_float(RESULT)) {
    y_store(RESULT, to, long_to_float(result));
  } else {
    y_store_long(RESULT, to, result);
  }
}
