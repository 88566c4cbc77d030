// Pairs each element of a plain tensor with the one of another that up to four indices name, and
// gathers or scatters it: see kernels/index.c.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const uint PHASE = 0;
layout(constant_id = 2) const uint DTYPE = INT32;
layout(constant_id = 3) const int INDICES = 1;
layout(constant_id = 4) const uint WIDE_INDICES = 0;  // a bit for each that is int64

const uint GATHERS = 0, SCATTERS = 1, CLEARS_CLAIMS = 2, CLAIMS = 3, SCATTERS_CLAIMED = 4;

PARAMETERS {
  ivec4 sizes[2], plain_strides[2], indexed_strides[2], claim_strides[2], turn_strides[2];
  ivec4 index_strides[4][2];
  ivec4 indices, limits, steps, claim_steps;  // the steps are for each unit of an index
  int count, plain, indexed, wraps;
} p;

OUTPUT(0, y)  // in the phases that write claims, those
INPUT(1, x)
FLAG(2)
INPUT(3, claims)  // whether any index is out of range, and then each target's last turn
INPUT(4, first)
INPUT(5, second)
INPUT(6, third)
INPUT(7, fourth)

ivec2 read_index(int i, int at) {
  uint dtype = (WIDE_INDICES >> i & 1) != 0 ? INT64 : INT32;
  return i == 0   ? first_long(dtype, at)
         : i == 1 ? second_long(dtype, at)
         : i == 2 ? third_long(dtype, at)
                  : fourth_long(dtype, at);
}

void main() {
  int element = element_index();
  if (element >= p.count) return;
  position at = position_of(element, RANK, p.sizes);
  int plain = p.plain + offset_at(at, p.plain_strides), turn = offset_at(at, p.turn_strides);
  int indexed = p.indexed + offset_at(at, p.indexed_strides);
  int claim = 1 + offset_at(at, p.claim_strides);
  if (PHASE == CLEARS_CLAIMS && element == 0) y_words[0] = 0;
  [[unroll]] for (int i = 0; i < INDICES; i++) {
    ivec2 halves = read_index(i, p.indices[i] + offset_at(at, p.index_strides[i]));
    int index = halves.x < 0 ? halves.x + p.wraps * p.limits[i] : halves.x;
    if (halves.y != halves.x >> 31 || index < 0 || index >= p.limits[i]) {
      failed = 1;
      if (PHASE == CLAIMS) y_words[0] = 1;
      return;
    }
    indexed += index * p.steps[i];
    claim += index * p.claim_steps[i];
  }
  if (PHASE == GATHERS) {
    y_store_long(DTYPE, plain, x_long(DTYPE, indexed));
  } else if (PHASE == CLEARS_CLAIMS) {
    y_words[claim] = 0;
  } else if (PHASE == CLAIMS) {
    atomicMax(y_words[claim], uint(turn));
  } else if (PHASE == SCATTERS || (claims_words[0] == 0 && claims_words[claim] == turn)) {
    y_store_long(DTYPE, indexed, x_long(DTYPE, plain));
  }
}
