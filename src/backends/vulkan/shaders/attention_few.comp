// Attention for one query to a workgroup, whose invocations share out the keys of one span.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "attention.glsl"
#include "group.glsl"

layout(constant_id = 9) const int LANES = 16;  // a power of two, with four of the width for each
const int BLOCK = 128, SHORTEST_SPAN = 256;

shared float weights[BLOCK];
shared vec4 parts[BLOCK];

float score_key(int query, int key) {
  if (SKIPS) {
    float mask = operand(0, query, key);
    if (hides(mask)) return mask;
  }
  vec4 products = vec4(0);
  for (int i = 0; i < p.depth; i += 4) products += query_four(query, i) * key_four(key, i);
  return score_of(products.x + products.y + (products.z + products.w), query, key);
}

void main() {
  int self = int(gl_LocalInvocationID.x), row = int(gl_WorkGroupID.x), span = int(gl_WorkGroupID.y);
  int query = row % p.queries, column = self % LANES * 4, seen = keys_seen_by(query);
  int extent = max((seen + p.spans * BLOCK - 1) / (p.spans * BLOCK) * BLOCK, SHORTEST_SPAN);
  int end = min((span + 1) * extent, seen);
  find_head(row / p.queries);

  float largest = -INFINITY, total = 0;
  vec4 sums = vec4(0);
  for (int first = span * extent; first < end; first += BLOCK) {
    float score = first + self < end ? score_key(query, first + self) : -INFINITY;
    float before = largest;
    largest = max_or_nan(group_max(score), before);
    float factor = weight_of(before, largest), weight = weight_of(score, largest);
    weights[self] = weight;
    total = total * factor + weight;
    sums = rescaled(sums, factor);
    barrier();
    for (int i = self / LANES; i < min(end - first, BLOCK); i += BLOCK / LANES) {
      if (!SKIPS || weights[i] != 0) sums += weights[i] * value_four(first + i, column);
    }
  }

  parts[self] = sums;
  total = group_sum(total);
  if (self >= LANES || column >= p.width) return;
  for (int i = self + LANES; i < BLOCK; i += LANES) sums += parts[i];
  if (p.spans == 1) {
    store_result(query, column, sums, total);
    return;
  }
  if (self == 0) y_store_vec4(FLOAT32, part_at(row, span), vec4(largest, total, 0, 0));
  y_store_vec4(FLOAT32, part_at(row, span) + 4 + column, sums);
}
