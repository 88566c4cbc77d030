// Fourier transforms of several rows side by side.
#ifndef WICK_KERNELS_VECTOR_FFT_H
#define WICK_KERNELS_VECTOR_FFT_H

#include "base/cpu.h"
#include "base/dtype.h"

#define WICK_FFT_LARGEST_RADIX 31

// The real and the imaginary parts, each dense [length, width], with a column for each transform.
typedef struct wick_planes {
  void *re, *im;
} wick_planes;

typedef struct wick_fft_kernels {
  // The forward transform. `length` has no prime factor above the largest radix, and roots[k] is
  // exp(-2 pi i k / length). It uses both pairs of planes, and swaps them so that `data` has the
  // result.
  void (*transform)(int64_t length, int64_t width, const wick_complex *roots, wick_planes *data,
                    wick_planes *spare);

  // Multiplies entry k of each column by factors[k].
  void (*multiply)(int64_t length, int64_t width, const wick_complex *factors, wick_planes data);
} wick_fft_kernels;

extern const wick_fft_kernels *const wick_f32_fft[WICK_ISA_COUNT];
extern const wick_fft_kernels *const wick_f64_fft;

#endif
