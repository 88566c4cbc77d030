// The stack machine of kernels/map.h, whose program is in its constants, so that a driver compiles
// it to straight code. The shader that includes this has defined `value` and ONE, and then defines
// the two functions that are declared here.
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const int WIDTH = 1;  // the elements of an invocation
layout(constant_id = 2) const uint RESULT = 0;
layout(constant_id = 3) const int LENGTH = 1;
layout(constant_id = 4) const uint USED_LOW = 0;  // a bit for each operation
layout(constant_id = 5) const uint USED_HIGH = 0;
#define CONSTANT(id) layout(constant_id = id) const uint C##id = 0;
#define CONSTANTS(a, b, c, d) CONSTANT(a) CONSTANT(b) CONSTANT(c) CONSTANT(d)
CONSTANTS(6, 7, 8, 9) CONSTANTS(10, 11, 12, 13)
CONSTANTS(14, 15, 16, 17) CONSTANTS(18, 19, 20, 21) CONSTANTS(22, 23, 24, 25)
CONSTANTS(26, 27, 28, 29) CONSTANTS(30, 31, 32, 33) CONSTANTS(34, 35, 36, 37)
CONSTANTS(38, 39, 40, 41) CONSTANTS(42, 43, 44, 45)

// An input's constant has its dtype in the low byte, and then how it is read.
const uint ABSENT = 0, NUMBER = 1, POSITION = 2, STRIDED = 3, REPEATED = 4, VECTOR = 5;
const uint PUSH = 62, UNARY = 63, NO_CAST = 255;

PARAMETERS {
  ivec4 sizes[2], result_strides[2], strides[8][2];
  ivec4 starts[8];  // an offset or a number
  vec4 bounds[16];  // two for each instruction
  int count, result;
} p;

OUTPUT(0, y)

// Dropping the operations that are not in use makes the loop below quick to unroll.
bool is_used(uint operation) {
  return ((operation < 32 ? USED_LOW : USED_HIGH) >> (operation & 31) & 1) != 0;
}

// `operand` is a wick_unary, and `bounds` is used only if `clamps`.
value operate(uint operation, uint operand, bool clamps, vec2 bounds, value a, value b, value c);
value cast_to(uint dtype, value x);

value evaluate(value inputs[8]) {
  const uint program[] = {C14, C15, C16, C17, C18, C19, C20, C21, C22, C23, C24,
                          C25, C26, C27, C28, C29, C30, C31, C32, C33, C34, C35,
                          C36, C37, C38, C39, C40, C41, C42, C43, C44, C45};
  value s0 = ONE, s1 = ONE, s2 = ONE, s3 = ONE, s4 = ONE, s5 = ONE;  // the stack, from its top
  [[unroll]] for (int i = 0; i < LENGTH; i++) {
    uint word = program[i], operation = word & 255, operand = word >> 8 & 255;
    uint count = word >> 16 & 3, dtype = word >> 24;
    if (operation == PUSH) {
      s5 = s4, s4 = s3, s3 = s2, s2 = s1, s1 = s0, s0 = inputs[operand];
    } else {
      value a = s0, b = ONE, c = ONE;
      if (count > 1) b = a, a = s1, s1 = s2, s2 = s3, s3 = s4, s4 = s5;
      if (count > 2) c = b, b = a, a = s1, s1 = s2, s2 = s3, s3 = s4;
      vec2 bounds = (i & 1) == 0 ? p.bounds[i >> 1].xy : p.bounds[i >> 1].zw;
      s0 = operate(operation, operand, (word >> 18 & 1) != 0, bounds, a, b, c);
    }
    if (dtype != NO_CAST) s0 = cast_to(dtype, s0);
  }
  return s0;
}
