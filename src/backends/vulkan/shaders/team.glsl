// An invocation's place among the teams of kernels/team.h. Include it after walk.glsl.
int team_lane(int team, int spacing) { return int(gl_LocalInvocationID.x) / spacing & team - 1; }

// The row of its team in workgroup number `group`, which may be past the end.
int team_row(int group, int team, int spacing) {
  int self = int(gl_LocalInvocationID.x);
  return group * (int(gl_WorkGroupSize.x) / team) + (spacing > 1 ? self & spacing - 1 : self / team);
}
