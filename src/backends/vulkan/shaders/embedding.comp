// Rows of a quantized table: see ops/quantized/embedding.c.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const int PER_BYTE = 1;
layout(constant_id = 2) const uint Y_DTYPE = FLOAT32;
layout(constant_id = 3) const uint TABLE_DTYPE = INT8;
layout(constant_id = 4) const uint INDEX_DTYPE = INT64;
layout(constant_id = 5) const uint SCALE_DTYPE = FLOAT32;
layout(constant_id = 6) const uint ZERO_DTYPE = FLOAT32;

PARAMETERS {
  ivec4 sizes[2], strides[2];  // of the indices
  int y, table, indices, scales, zeros;
  int count, rows, row_bytes, columns, groups, zero_count, starts_low;
} p;

OUTPUT(0, y)
INPUT(1, table)
INPUT(2, indices)
INPUT(3, scales)
INPUT(4, zeros)
FLAG(5)

void main() {
  int element = element_index();
  if (element >= p.count) return;
  int column = element % p.columns;
  position at = position_of(element / p.columns, RANK, p.sizes);
  ivec2 row = indices_long(INDEX_DTYPE, p.indices + offset_at(at, p.strides));
  if (row.y != 0 || uint(row.x) >= p.rows) {
    failed = 1;
    return;
  }
  uint bits = table_bits(TABLE_DTYPE, p.table + row.x * p.row_bytes + column / PER_BYTE);
  int shift = column % 2 == p.starts_low ? 4 : 0;
  int stored = PER_BYTE == 1   ? int_of(TABLE_DTYPE, bits)
               : PER_BYTE == 2 ? int(bitfieldExtract(bits, shift, 4)) - 8
                               : int(bitfieldExtract(bits, column % 4 * 2, 2)) - 2;
  int group = row.x * p.groups + column / (p.columns / p.groups);
  float zero =
      p.zero_count == 0 ? 0 : zeros_float(ZERO_DTYPE, p.zeros + min(group, p.zero_count - 1));
  precise float value = (stored - zero) * scales_float(SCALE_DTYPE, p.scales + group);
  y_store(Y_DTYPE, p.y + element, value);
}
