// A float32 GEMM for so few columns that f32.h would leave half a vector empty, or load an element
// for each multiply-add. Here a vector holds half as many columns, each for two steps of the depth.
//
// The job is a wick_gemm over plain rows of one segment with an even depth, and has a bias but no
// partial sums. Its panel has a row for each pair of steps: the two weights of each column in turn.
#ifndef WICK_KERNELS_GEMM_SLIM_H
#define WICK_KERNELS_GEMM_SLIM_H

#include "kernels/gemm/f32.h"

#define WICK_SLIM_COLUMNS 8  // in a vector; a panel's rows are padded to whole ones

typedef struct wick_slim_kernel {
  void (*run)(const wick_gemm *gemm);
  uint32_t widths;  // bit n says that it takes panels of n vectors
} wick_slim_kernel;

extern const wick_slim_kernel *const wick_f32_slim_gemm[WICK_ISA_COUNT];

#endif
