// Softmax and the norms of a row. An invocation writes only elements that it alone reads after the
// first barrier, so the result may lie over the input.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "math.glsl"
#include "walk.glsl"
#include "group.glsl"
#include "rows.glsl"

layout(constant_id = 3) const uint JOB = 0;
layout(constant_id = 4) const int WIDTH = 1;
layout(constant_id = 5) const uint WEIGHT = 0;
layout(constant_id = 6) const uint BIAS = 0;
const uint SOFTMAX = 0, LOG_SOFTMAX = 1, LAYER_NORM = 2, RMS_NORM = 3, ABSENT = 255;

INPUT(2, weight)
INPUT(3, bias)

#define READ(N, dtype, at) (WIDTH == 4 ? N##_vec4(dtype, at) : vec4(N##_float(dtype, at)))
#define EACH(i) for (int i = lane * WIDTH; i < row_length; i += p.team * WIDTH)

vec4 load(int i) { return READ(x, FROM, from + i * p.from_step); }

void store(int i, vec4 y) {
  if (WIDTH == 4) {
    y_store_vec4(TO, to + i, y);
  } else {
    y_store(TO, to + i * p.to_step, y.x);
  }
}

float total(vec4 x) {
  return team_sum(WIDTH == 4 ? (x.x + x.y) + (x.z + x.w) : x.x, p.team, p.spacing);
}

vec4 exponentials(vec4 x) {
  [[unroll]] for (int i = 0; i < WIDTH; i++) x[i] = exponential(x[i]);
  return x;
}

void softmax() {
  uint key = 0;
  EACH(i) {
    vec4 x = load(i);
    [[unroll]] for (int j = 0; j < WIDTH; j++) key = max(key, ordered_bits(x[j]));
  }
  float largest = ordered_float(team_fold(false, key, p.team, p.spacing));
  vec4 sums = vec4(0);
  EACH(i) sums += exponentials(load(i) - largest);
  float sum = total(sums), by = JOB == SOFTMAX ? divide(1, sum) : logarithm(sum);
  EACH(i) {
    precise vec4 x = load(i) - largest, y = JOB == SOFTMAX ? exponentials(x) * by : x - by;
    store(i, y);
  }
}

// As on the CPU, the mean is estimated around the first element, and then corrected. So equal
// values give exact zeros, and a large mean costs no precision.
void normalize_row() {
  float count = float(p.terms), mean = 0, correction = 0;
  vec4 sums = vec4(0), squares = vec4(0);
  if (JOB == LAYER_NORM) {
    float first = x_float(FROM, from), origin = is_finite(first) ? first : 0;
    EACH(i) {
      precise vec4 distance = load(i) - origin;
      sums += distance;
    }
    mean = origin + divide(total(sums), count);
    sums = vec4(0);
  }
  EACH(i) {
    precise vec4 distance = load(i) - mean;
    sums += distance;
    squares += distance * distance;
  }
  if (JOB == LAYER_NORM) correction = total(sums) / count;
  float variance = max_or_nan(divide(total(squares), count) - correction * correction, 0);
  float scale = divide(1, square_root(variance + p.epsilon));
  mean += correction;
  EACH(i) {
    precise vec4 distance = load(i) - mean;
    vec4 y = distance * scale;
    if (WEIGHT != ABSENT) y *= READ(weight, WEIGHT, p.weight + i);
    if (BIAS != ABSENT) y += READ(bias, BIAS, p.bias + i);
    store(i, y);
  }
}

void main() {
  find_row();
  if (JOB <= LOG_SOFTMAX) {
    softmax();
  } else {
    normalize_row();
  }
}
