// Adds the sums of each part of a product's depth, which are `a`, in order, and finishes them.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "product.glsl"
#include "walk.glsl"

void main() {
  int index = element_index();
  int column = 4 * take(index, p.columns + 3 >> 2), row = take(index, p.rows);
  if (index >= p.products) return;
  begin_product(index);
  vec4 sums = a_vec4(FLOAT32, part_index(0, row, column));
  for (int part = 1; part < p.splits; part++)
    sums += a_vec4(FLOAT32, part_index(part, row, column));
  store(row, column, sums);
}
