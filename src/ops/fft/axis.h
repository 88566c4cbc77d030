// The Fourier transform along one dimension of a tensor, a batch of rows at a time on each thread.
#ifndef WICK_OPS_FFT_AXIS_H
#define WICK_OPS_FFT_AXIS_H

#include "ops/core/op.h"

typedef struct wick_fft_axis {
  // They differ in size only along `dim`, may be the same tensor, and are not both real. A real
  // `to` takes a Hermitian `from`, of which it reads the first half. A shorter `to` gets the first
  // entries.
  const wick_tensor *from, *to;
  int dim;
  int64_t length;
  bool is_forward;
  double scale;
} wick_fft_axis;

int64_t wick_fft_axis_scratch(const wick_call *call, const wick_fft_axis *axis);
void wick_fft_axis_run(const wick_call *call, const wick_fft_axis *axis, char *scratch);

#endif
