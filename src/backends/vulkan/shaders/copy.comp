// Copies, casts or fills a tensor of any strides.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "long.glsl"
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const uint TO = 0;
layout(constant_id = 2) const uint FROM = 0;
const uint FILLS = 255;

PARAMETERS {
  ivec4 sizes[2], to_strides[2], from_strides[2];
  int count, to, from;
  int element_low, element_high;
} p;

OUTPUT(0, y)
INPUT(1, x)

void main() {
  int index = element_index();
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  int to = p.to + offset_at(at, p.to_strides), from = p.from + offset_at(at, p.from_strides);
  if (FROM == FILLS) {
    y_store_long(TO, to, ivec2(p.element_low, p.element_high));
  } else if (TO == FLOAT64 || FROM == FLOAT64) {
    y_store(TO, to, x_float(FROM, from));
  } else if (is_float(FROM) && !is_float(TO) && TO != BOOL) {
    y_store_long(TO, to, float_to_long(x_float(FROM, from)));
  } else if (is_float(FROM)) {
    y_store(TO, to, x_float(FROM, from));
  } else if (is_float(TO)) {
    y_store(TO, to, long_to_float(x_long(FROM, from)));
  } else {
    y_store_long(TO, to, x_long(FROM, from));
  }
}
