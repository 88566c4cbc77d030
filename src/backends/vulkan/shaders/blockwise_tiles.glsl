// A blockwise layer on a tile of 64 rows and 64 columns, a run at a time. An invocation has four
// rows, 16 apart, and the four columns of a panel.
#include "blockwise.glsl"

layout(local_size_x = 256) in;

// By quad, so that neighbouring invocations read neighbouring words.
shared quad inputs[8][64];
shared quad columns[8][4][16];

void load_run(int first_row, int first_panel, int run) {
  int self = int(gl_LocalInvocationID.x), own = self / 4, first = self % 4 * 2;
  int row = min(first_row + own, p.rows - 1), offset = row_offset(row);
  int panel = min(first_panel + own / 4, (p.e.columns - 1) / 4), column = own % 4;
  float scale = panel_scales(panel, run)[column], zero = panel_zeros(panel, run)[column];
  uvec4 part = weight_part(panel, run, first * BITS / 32, column);
  [[unroll]] for (int i = 0; i < 2; i++) {
    inputs[first + i][own] = input_quad(row, span_of(run), first + i, offset);
    columns[first + i][column][own / 4] = weight_quad(part, first + i, scale, zero);
  }
}

void main() {
  int tall = (p.rows + 63) / 64, across = int(gl_LocalInvocationID.x) % 16;
  int down = int(gl_LocalInvocationID.x) / 16;
  int first_row = group_index() % tall * 64, first_panel = group_index() / tall * 16;
  if (4 * first_panel >= p.e.columns) return;
  int panel = min(first_panel + across, (p.e.columns - 1) / 4), offsets[4];
  vec4 totals[4];
  [[unroll]] for (int r = 0; r < 4; r++) {
    offsets[r] = row_offset(min(first_row + down + 16 * r, p.rows - 1));
    totals[r] = vec4(0);
  }
  for (int run = 0; run < p.runs; run++) {
    barrier();
    load_run(first_row, first_panel, run);
    barrier();
    sum4 sums[4] = {sum4(0), sum4(0), sum4(0), sum4(0)};
    ivec4 weight_sums = ivec4(0);
    for (int i = 0; i < 8; i++) {
      [[unroll]] for (int c = 0; c < 4; c++) {
        quad weights = columns[i][c][across];
        weight_sums[c] += quad_sum(weights);
        [[unroll]] for (int r = 0; r < 4; r++)
          sums[r][c] += quad_dot(inputs[i][down + 16 * r], weights);
      }
    }
    vec4 scales = panel_scales(panel, run);
    [[unroll]] for (int r = 0; r < 4; r++)
      totals[r] += finish_run(sums[r], offsets[r], weight_sums, scales);
  }
  [[unroll]] for (int r = 0; r < 4; r++) {
    int row = first_row + down + 16 * r;
    if (row < p.rows) finish(p.e, row, 4 * (first_panel + across), totals[r] * row_scale(row));
  }
}
