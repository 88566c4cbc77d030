// Element-wise programs of floats, in which a boolean is 0 or 1.
#include "tensor.glsl"
#include "formulas.glsl"
#include "libm.glsl"
#include "long.glsl"
#include "unary.glsl"

#define value float
const float ONE = 1;
#include "map.glsl"

float operate(uint operation, uint operand, bool clamps, vec2 bounds, float a, float b, float c) {
  precise float result = 0;  // each operator rounds by itself, as in eager
  uint next = 0;
#define OPERATION(name, expression)                                   \
  if (is_used(next) && operation == next) result = float(expression); \
  next++;
#define FORMULA(name) OPERATION(name, FORMULA_##name)
#define COMPARISON(name, of_nan) OPERATION(name, is_nan(a) || is_nan(b) ? of_nan : FORMULA_##name)
#include "float_operations.def"
#if LIBM
#include "libm_operations.def"
#endif
  if (is_used(UNARY) && operation == UNARY)
    result = unary(operand, clamps ? clamp_or_nan(a, bounds.x, bounds.y) : a, 0);
  return result;
}

float cast_to(uint dtype, float x) { return round_to(dtype, x); }

#define READER(i, binding, N)                                                                 \
  INPUT(binding, N)                                                                           \
  vec4 N##_read(uint constant, position at) {                                                 \
    uint dtype = constant & 255, kind = constant >> 8;                                        \
    if (kind <= NUMBER) return vec4(intBitsToFloat(p.starts[i].x));                           \
    int first = p.starts[i].x + offset_at(at, p.strides[i]), step = p.strides[i][0].x;        \
    if (kind == POSITION) return vec4(first + ivec4(0, 1, 2, 3) * step);                      \
    if (kind == VECTOR) return N##_vec4(dtype, first);                                        \
    vec4 lanes = vec4(0);                                                                     \
    [[unroll]] for (int lane = 0; lane < (kind == STRIDED ? WIDTH : 1); lane++) {             \
      int index = first + lane * step;                                                        \
      lanes[lane] = dtype == INT32 || dtype == INT64 ? long_to_float(N##_long(dtype, index))  \
                                                     : N##_float(dtype, index);               \
    }                                                                                         \
    return kind == STRIDED ? lanes : lanes.xxxx;                                              \
  }
READER(0, 1, x0) READER(1, 2, x1) READER(2, 3, x2) READER(3, 4, x3)
READER(4, 5, x4) READER(5, 6, x5) READER(6, 7, x6) READER(7, 8, x7)

void main() {
  int index = element_index() * WIDTH;
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  vec4 a = x0_read(C6, at), b = x1_read(C7, at), c = x2_read(C8, at), d = x3_read(C9, at);
  vec4 e = x4_read(C10, at), f = x5_read(C11, at), g = x6_read(C12, at), h = x7_read(C13, at);
  vec4 results = vec4(0);
  [[unroll]] for (int i = 0; i < WIDTH; i++)
    results[i] = evaluate(float[](a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i]));
  int to = p.result + offset_at(at, p.result_strides);
  if (WIDTH == 1) {
    y_store(RESULT, to, results.x);
  } else if (RESULT == BOOL) {
    y_words[to >> 2] = bits_of(BOOL, results.x) | bits_of(BOOL, results.y) << 8 |
                       bits_of(BOOL, results.z) << 16 | bits_of(BOOL, results.w) << 24;
  } else {
    y_store_vec4(RESULT, to, results);
  }
}
