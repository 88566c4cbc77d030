// Merges the spans of attention_few.comp, which are bound in place of the queries.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "attention.glsl"

void main() {
  int row = int(gl_WorkGroupID.x), column = int(gl_LocalInvocationID.x) * 4;
  if (column >= p.width) return;
  float largest = -INFINITY, total = 0;
  for (int span = 0; span < p.spans; span++)
    largest = max_or_nan(largest, q_float(FLOAT32, part_at(row, span)));
  vec4 sums = vec4(0);
  for (int span = 0; span < p.spans; span++) {
    vec4 head = q_vec4(FLOAT32, part_at(row, span));
    float factor = weight_of(head.x, largest);
    total += head.y * factor;
    sums += rescaled(q_vec4(FLOAT32, part_at(row, span) + 4 + column), factor);
  }
  find_head(row / p.queries);
  store_result(row % p.queries, column, sums, total);
}
