// Sums and maxima over a workgroup of one dimension, whose size is a power of two and is declared
// before this file is included. All invocations must call them, and each gets the result. Each
// holds a barrier, and adds in an order that is the same in every run.
#ifndef GROUP_GLSL
#define GROUP_GLSL

shared uint group_parts[gl_WorkGroupSize.x];

// Unsigned numbers in the floats' order, with NaN above all.
uint ordered_bits(float x) {
  uint bits = floatBitsToUint(x);
  return is_nan(x) ? 0xFFFFFFFFu : bits ^ (uint(int(bits) >> 31) | 0x80000000u);
}

float ordered_float(uint key) {
  return uintBitsToFloat(key ^ (uint(int(~key) >> 31) | 0x80000000u));
}

uint group_combine(bool adds, uint a, uint b) {
  return adds ? floatBitsToUint(uintBitsToFloat(a) + uintBitsToFloat(b)) : max(a, b);
}

// The sum of floats, or the largest of unsigned numbers, over each `team` of invocations that are
// `spacing` apart. Both are powers of two, and the same for all.
uint team_fold(bool adds, uint bits, uint team, uint spacing) {
  if (team == 1) return bits;
  uint self = gl_LocalInvocationID.x, lanes = (team - 1) * spacing;
#if FULL
  if (team == gl_WorkGroupSize.x) {
    bits = adds ? floatBitsToUint(subgroupAdd(uintBitsToFloat(bits))) : subgroupMax(bits);
    barrier();
    if (subgroupElect()) group_parts[gl_SubgroupID] = bits;
    barrier();
    bits = group_parts[0];
    for (uint i = 1; i < gl_NumSubgroups; i++) bits = group_combine(adds, bits, group_parts[i]);
    return bits;
  }
#endif
  barrier();
  group_parts[self] = bits;
  for (uint reach = team * spacing / 2; reach >= spacing; reach /= 2) {
    barrier();
    if ((self & lanes) < reach)
      group_parts[self] = group_combine(adds, group_parts[self], group_parts[self + reach]);
  }
  barrier();
  return group_parts[self & ~lanes];
}

float team_sum(float x, uint team, uint spacing) {
  return uintBitsToFloat(team_fold(true, floatBitsToUint(x), team, spacing));
}

// NaN if any is.
float team_max(float x, uint team, uint spacing) {
  return ordered_float(team_fold(false, ordered_bits(x), team, spacing));
}

float team_sum(float x, uint team) { return team_sum(x, team, 1); }
float team_max(float x, uint team) { return team_max(x, team, 1); }
float group_sum(float x) { return team_sum(x, gl_WorkGroupSize.x); }
float group_max(float x) { return team_max(x, gl_WorkGroupSize.x); }

#endif
