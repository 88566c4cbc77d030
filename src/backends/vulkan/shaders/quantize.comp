// Quantizes to 8 bits or dequantizes, with scales and zero points that broadcast.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "quantization.glsl"
#include "walk.glsl"

layout(constant_id = 10) const int RANK = 1;
layout(constant_id = 11) const uint Y_DTYPE = INT8;
layout(constant_id = 12) const bool CHECKS = false;

PARAMETERS {
  limits l;
  ivec4 sizes[2], y_strides[2], x_strides[2], scale_strides[2], zero_strides[2];
  int y, x, scales, zeros, count;
} p;

OUTPUT(0, y)
INPUT(1, x)
INPUT(2, scales)
INPUT(3, zeros)
FLAG(4)

void main() {
  int index = element_index();
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  int to = p.y + offset_at(at, p.y_strides);
  float given = x_float(X_DTYPE, p.x + offset_at(at, p.x_strides));
  float scale = scales_float(SCALE_DTYPE, p.scales + offset_at(at, p.scale_strides));
  ivec2 zero = zeros_long(ZERO_DTYPE, p.zeros + offset_at(at, p.zero_strides));
  if (CHECKS && are_refused(p.l, scale, zero)) {
    failed = 1;
  } else if (is_float(Y_DTYPE)) {
    precise float real = (given - zero.x) * scale;
    y_store(Y_DTYPE, to, real);
  } else {
    float q = quantize(p.l, given, scale, inverse_of(scale), zero.x);
    y_store_bits(Y_DTYPE, to, is_nan(q) ? 0 : uint(int(q)));
  }
}
