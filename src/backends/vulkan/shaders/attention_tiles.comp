// Attention for a tile of queries to a workgroup. It meets 32 keys at a time, and keeps a running
// softmax. Each of 16 teams has ROWS queries, 16 apart, and each of a team's 8 lanes has four keys,
// 8 apart, and four of every 32 columns of the result.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "attention.glsl"

layout(constant_id = 9) const int PIECES = 2;  // of 32 columns
layout(constant_id = 10) const int ROWS = 4;   // at most 4

// A row is 8 quads, and a ninth keeps neighbouring rows in other banks.
shared vec4 left[64][9];   // queries, and then weights
shared vec4 right[32][9];  // keys, and then values
shared vec4 exchanged[16][8];
shared uint needed;  // a bit for each key that may weigh anything

int team, lane, first_query;
vec4 largest, totals;  // for each row; the totals are of this lane's keys
vec4 scores[4], sums[4][4];

bvec4 is_blind;  // for each row: its mask hides every key, and so leaves them all to count

void find_blind_rows() {
  vec4 seen = vec4(0);
  for (int key = lane; key < p.keys && seen != vec4(1); key += 8) {
    [[unroll]] for (int r = 0; r < 4; r++) {
      int query = min(first_query + 16 * r, p.queries - 1);
      if (r >= ROWS || !hides(operand(0, query, key))) seen[r] = 1;
    }
  }
  exchanged[team][lane] = seen;
  barrier();
  for (int i = 0; i < 8; i++) seen += exchanged[team][i];
  is_blind = equal(seen, vec4(0));
}

// Holds a barrier. Any masks are left in `scores`.
uint find_needed_keys(int first, int end) {
  uint present = 0xFFFFFFFFu >> max(first + 32 - end, 0), own = 0;
  if (!SKIPS) return present;
  barrier();
  if (gl_LocalInvocationID.x == 0) needed = 0;
  [[unroll]] for (int r = 0; r < ROWS; r++) {
    [[unroll]] for (int j = 0; j < 4; j++) {
      int query = first_query + 16 * r, key = first + lane + 8 * j;
      float mask = query < p.queries && key < end ? operand(0, query, key) : -INFINITY;
      if (!hides(mask) || (mask != -INFINITY && is_blind[r])) own |= 1u << lane + 8 * j;
      scores[r][j] = mask;
    }
  }
  barrier();
  if (own != 0) atomicOr(needed, own);
  barrier();
  return needed;
}

float plus_mask(float product, float mask) {
  precise float score = product * p.scale + mask;
  return hides(mask) ? mask : score;
}

void score_keys(int first, int end) {
  vec4 products[4] = {vec4(0), vec4(0), vec4(0), vec4(0)};
  for (int at = 0; at < p.depth; at += 32) {
    barrier();
    [[unroll]] for (int r = 0; r < ROWS; r++) {
      int query = min(first_query + 16 * r, p.queries - 1);
      left[team + 16 * r][lane] = query_four(query, at + 4 * lane);
    }
    [[unroll]] for (int j = 0; j < 2; j++)
      right[team + 16 * j][lane] = key_four(min(first + team + 16 * j, end - 1), at + 4 * lane);
    barrier();
    for (int i = 0; i < 8; i++) {
      mat4 keys =
          mat4(right[lane][i], right[lane + 8][i], right[lane + 16][i], right[lane + 24][i]);
      [[unroll]] for (int r = 0; r < ROWS; r++) products[r] += left[team + 16 * r][i] * keys;
    }
  }
  [[unroll]] for (int r = 0; r < ROWS; r++) {
    int query = min(first_query + 16 * r, p.queries - 1), seen = keys_seen_by(query);
    [[unroll]] for (int j = 0; j < 4; j++) {
      int key = first + lane + 8 * j;
      float score = SKIPS ? plus_mask(products[r][j], scores[r][j])
                          : score_of(products[r][j], query, min(key, seen - 1));
      scores[r][j] = key < seen ? score : -INFINITY;
    }
  }
}

// Whichever of a NaN and a number `max` takes, the NaN reaches the total through its weight.
void weigh_keys() {
  vec4 before = largest;
  [[unroll]] for (int r = 0; r < ROWS; r++)
    largest[r] = max(max(max(scores[r].x, scores[r].y), max(scores[r].z, scores[r].w)), before[r]);
  exchanged[team][lane] = largest;
  barrier();
  largest = exchanged[team][0];
  for (int i = 1; i < 8; i++) largest = max(largest, exchanged[team][i]);
  [[unroll]] for (int r = 0; r < ROWS; r++) {
    vec4 weights;
    [[unroll]] for (int j = 0; j < 4; j++) weights[j] = weight_of(scores[r][j], largest[r]);
    float factor = weight_of(before[r], largest[r]);
    totals[r] = totals[r] * factor + (weights.x + weights.y + (weights.z + weights.w));
    [[unroll]] for (int n = 0; n < PIECES; n++) sums[r][n] = rescaled(sums[r][n], factor);
    left[team + 16 * r][lane] = weights;
  }
}

void add_values(int first, uint keys, int column) {
  [[unroll]] for (int n = 0; n < PIECES; n++) {
    [[unroll]] for (int j = 0; j < 2; j++) {
      int key = team + 16 * j;
      bool is_needed = (keys >> key & 1) != 0;
      right[key][lane] = is_needed ? value_four(first + key, column + 32 * n) : vec4(0);
    }
    barrier();
    for (int i = 0; i < 8; i++) {
      mat4 values =
          mat4(right[i][lane], right[i + 8][lane], right[i + 16][lane], right[i + 24][lane]);
      [[unroll]] for (int r = 0; r < ROWS; r++) sums[r][n] += values * left[team + 16 * r][i];
    }
    barrier();
  }
}

void main() {
  int height = 16 * ROWS, tiles = (p.queries + height - 1) / height;
  int pieces = (p.width + 32 * PIECES - 1) / (32 * PIECES), index = group_index();
  if (index >= p.heads * tiles * pieces) return;
  int tile = tiles - 1 - index / (p.heads * pieces);  // under a causal mask later ones cost more
  int end = keys_seen_by(min((tile + 1) * height, p.queries) - 1);
  team = int(gl_LocalInvocationID.x) / 8, lane = int(gl_LocalInvocationID.x) % 8;
  first_query = tile * height + team;
  int column = index % pieces * 32 * PIECES + 4 * lane;
  find_head(index / pieces % p.heads);
  if (SKIPS) find_blind_rows();

  largest = vec4(-INFINITY), totals = vec4(0);
  [[unroll]] for (int r = 0; r < ROWS; r++) {
    scores[r] = vec4(0);
    [[unroll]] for (int n = 0; n < PIECES; n++) sums[r][n] = vec4(0);
  }
  for (int first = 0; first < end; first += 32) {
    uint keys = find_needed_keys(first, end);
    if (keys == 0) continue;
    score_keys(first, end);
    weigh_keys();
    add_values(first, keys, column);
  }

  exchanged[team][lane] = totals;
  barrier();
  totals = vec4(0);
  for (int i = 0; i < 8; i++) totals += exchanged[team][i];
  // One copy of the stores compiles much sooner, and selecting keeps the sums in registers.
  [[dont_unroll]] for (int i = 0; i < ROWS * PIECES; i++) {
    vec4 four = sums[0][0];
    [[unroll]] for (int j = 1; j < ROWS * PIECES; j++)
      four = mix(four, sums[j % ROWS][j / ROWS], bvec4(i == j));
    store_result(first_query + 16 * (i % ROWS), column + 32 * (i / ROWS), four, totals[i % ROWS]);
  }
}
