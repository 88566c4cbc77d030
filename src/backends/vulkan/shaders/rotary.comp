// y = x * cos + cat(-x[cut:], x[:cut]) * sin along the last dimension, which is adjacent in x.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const uint Y_DTYPE = FLOAT32;
layout(constant_id = 2) const uint X_DTYPE = FLOAT32;
layout(constant_id = 3) const uint COS_DTYPE = FLOAT32;
layout(constant_id = 4) const uint SIN_DTYPE = FLOAT32;

PARAMETERS {
  ivec4 sizes[2], y_strides[2], x_strides[2], cos_strides[2], sin_strides[2], column_strides[2];
  int y, x, cosines, sines, count, cut, negated;
} p;

OUTPUT(0, y)
INPUT(1, x)
INPUT(2, cosines)
INPUT(3, sines)

void main() {
  int index = element_index();
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  int own = p.x + offset_at(at, p.x_strides);
  bool is_negated = offset_at(at, p.column_strides) < p.negated;
  float other = x_float(X_DTYPE, own + (is_negated ? p.cut : -p.negated));
  float cosine = cosines_float(COS_DTYPE, p.cosines + offset_at(at, p.cos_strides));
  float sine = sines_float(SIN_DTYPE, p.sines + offset_at(at, p.sin_strides));
  precise float turned = x_float(X_DTYPE, own) * cosine + (is_negated ? -other : other) * sine;
  y_store(Y_DTYPE, p.y + offset_at(at, p.y_strides), turned);
}
