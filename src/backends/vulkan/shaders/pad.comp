// Copies a tensor that is shifted along each dimension, and continued past its ends.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const uint BITS = 0;  // an integer dtype of the elements' size
layout(constant_id = 2) const uint MODE = 0;
const uint CONSTANT = 0, REFLECT = 1, REPLICATE = 2, CIRCULAR = 3;  // as wick_pad_mode

PARAMETERS {
  ivec4 sizes[2], to_strides[2], from_sizes[2], from_strides[2], shifts[2];
  int count, to, from;
  int element_low, element_high;
} p;

OUTPUT(0, y)
INPUT(1, x)

// A circular shift is not positive, so no coordinate is negative there.
ivec4 source_of(ivec4 at, ivec4 sizes) {
  ivec4 last = sizes - 1;
  if (MODE == CIRCULAR) return at % sizes;
  return clamp(MODE == REFLECT ? last - abs(last - abs(at)) : at, ivec4(0), last);
}

void main() {
  int index = element_index();
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  position moved = position(at.inner - p.shifts[0], RANK > 4 ? at.outer - p.shifts[1] : ivec4(0));
  position source = position(source_of(moved.inner, p.from_sizes[0]),
                             RANK > 4 ? source_of(moved.outer, p.from_sizes[1]) : ivec4(0));
  bool is_outside = source.inner != moved.inner || source.outer != moved.outer;
  y_store_long(BITS, p.to + offset_at(at, p.to_strides),
               MODE == CONSTANT && is_outside
                   ? ivec2(p.element_low, p.element_high)
                   : x_long(BITS, p.from + offset_at(source, p.from_strides)));
}
