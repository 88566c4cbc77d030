// One token of the gated delta rule, on a state S with a row for each element of a key:
//   S = diag(decay) S;  S += k (beta (v - k S));  out = q S.
#ifndef WICK_KERNELS_ATTENTION_DELTA_RULE_H
#define WICK_KERNELS_ATTENTION_DELTA_RULE_H

#include "base/cpu.h"

typedef struct wick_delta_step {
  float *state;
  int64_t rows, columns;
  const float *k, *v, *decay;
  int64_t decay_stride;  // 0 if all rows decay alike
  float beta;
  const float *q;  // several, which share the state
  float *out;
  int64_t queries, q_stride, out_stride;
} wick_delta_step;

typedef void wick_f32_delta_rule_fn(const wick_delta_step *step);
extern wick_f32_delta_rule_fn *const wick_f32_delta_rule[WICK_ISA_COUNT];

#endif
