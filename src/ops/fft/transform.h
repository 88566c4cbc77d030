// The Fourier transform of any length, in n log n: by its factors if they are small, and otherwise
// by Bluestein's method, as a convolution of a length that has small ones.
#ifndef WICK_OPS_FFT_TRANSFORM_H
#define WICK_OPS_FFT_TRANSFORM_H

#include "kernels/vector/fft.h"

typedef struct wick_transform {
  int64_t length, padded;  // the planes hold `padded` entries
  const wick_fft_kernels *kernels;
  int64_t item_size;
  const wick_complex *roots, *chirp, *filter;
} wick_transform;

int64_t wick_transform_padded(int64_t length);
int64_t wick_transform_table_bytes(int64_t length);

// Fills `tables`. `room` is for four planes of `padded` doubles, and is free again afterwards.
wick_transform wick_transform_prepare(int64_t length, wick_dtype real, wick_isa isa, void *tables,
                                      void *room);

// The forward transform of each column, or with `data`'s planes swapped the backward one. The
// result is left in one of the two pairs of planes, which is returned.
wick_planes wick_transform_run(const wick_transform *transform, int64_t width, wick_planes data,
                               wick_planes spare);

static inline wick_planes wick_planes_swapped(wick_planes planes) {
  return (wick_planes){planes.im, planes.re};
}

#endif
