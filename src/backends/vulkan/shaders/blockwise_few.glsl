// A blockwise layer on few rows. A team of invocations shares out the runs of four columns.
#include "blockwise.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 4) const int TEAM = 16;  // a power of two

shared vec4 parts[64];

vec4 multiply_run(int row, int offset, int panel, int run) {
  ivec2 span = span_of(run);
  vec4 scales = panel_scales(panel, run), zeros = panel_zeros(panel, run);
  sum4 sums = sum4(0);
  ivec4 weight_sums = ivec4(0);
  uvec4 columns[4];
  [[unroll]] for (int i = 0; i < 8; i++) {
    quad given = input_quad(row, span, i, offset);
    [[unroll]] for (int c = 0; c < 4; c++) {
      if (i * BITS % 32 == 0) columns[c] = weight_part(panel, run, i * BITS / 32, c);
      quad weights = weight_quad(columns[c], i, scales[c], zeros[c]);
      sums[c] += quad_dot(given, weights);
      weight_sums[c] += quad_sum(weights);
    }
  }
  return finish_run(sums, offset, weight_sums, scales);
}

void main() {
  // Neighbouring workgroups have the same weights, and so find them in the cache.
  int self = int(gl_LocalInvocationID.x), member = self % TEAM, row = group_index() % p.rows;
  int panel = (group_index() / p.rows * 64 + self) / TEAM, offset = row_offset(row);
  vec4 sums = vec4(0);
  if (4 * panel < p.e.columns) {
    for (int run = member; run < p.runs; run += TEAM) sums += multiply_run(row, offset, panel, run);
  }
  parts[self] = sums;
  [[unroll]] for (int reach = TEAM / 2; reach > 0; reach /= 2) {
    barrier();
    if (member < reach) parts[self] += parts[self + reach];
  }
  if (member == 0) finish(p.e, row, 4 * panel, parts[self] * row_scale(row));
}
