// A team for each row along one dimension of an input and a result: see kernels/rows.c.
#include "team.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const uint TO = 0;
layout(constant_id = 2) const uint FROM = 0;

PARAMETERS {
  ivec4 sizes[2], from_strides[2], to_strides[2];
  int rows, terms, team, spacing, from, to, from_step, to_step, weight, bias;
  float epsilon;
} p;

OUTPUT(0, y)
INPUT(1, x)

// A team past the last row has a length of 0, and still meets the barriers.
int lane, row_length, from, to;

void find_row() {
  int row = team_row(group_index(), p.team, p.spacing);
  position at = position_of(min(row, p.rows - 1), RANK, p.sizes);
  lane = team_lane(p.team, p.spacing);
  row_length = row < p.rows ? p.terms : 0;
  from = p.from + offset_at(at, p.from_strides);
  to = p.to + offset_at(at, p.to_strides);
}
