// Stockham's form of the FFT, whose inner loop is over adjacent elements with one twiddle factor.
#define vc PER_ISA(wick_vc)
typedef struct vc {
  vf re, im;
} vc;

WICK_INLINE vc PER_ISA(vc_load)(wick_planes from, int64_t at, int64_t count) {
  const REAL *re = (REAL *)from.re + at, *im = (REAL *)from.im + at;
  if (LANES == 1 || count >= LANES) return (vc){vf_load(re), vf_load(im)};
  return (vc){vf_load_part(re, count), vf_load_part(im, count)};
}

WICK_INLINE void PER_ISA(vc_store)(wick_planes to, int64_t at, vc z, int64_t count) {
  REAL *re = (REAL *)to.re + at, *im = (REAL *)to.im + at;
  if (LANES == 1 || count >= LANES) {
    vf_store(re, z.re);
    vf_store(im, z.im);
  } else {
    vf_store_part(re, z.re, count);
    vf_store_part(im, z.im, count);
  }
}

WICK_INLINE vc PER_ISA(vc_times)(vc z, REAL re, REAL im) {
  return (vc){vf_fma(z.re, vf_set(re), vf_mul(z.im, vf_set(-im))),
              vf_fma(z.im, vf_set(re), vf_mul(z.re, vf_set(im)))};
}

// z times a real number, plus `sum`.
WICK_INLINE vc PER_ISA(vc_fma)(vc z, REAL factor, vc sum) {
  return (vc){vf_fma(z.re, vf_set(factor), sum.re), vf_fma(z.im, vf_set(factor), sum.im)};
}

// Gives a + b and a - b; turned, a - ib and a + ib.
WICK_INLINE void PER_ISA(vc_cross)(vc a, vc b, vc *sum, vc *difference) {
  *sum = (vc){vf_add(a.re, b.re), vf_add(a.im, b.im)};
  *difference = (vc){vf_sub(a.re, b.re), vf_sub(a.im, b.im)};
}
WICK_INLINE void PER_ISA(vc_cross_turned)(vc a, vc b, vc *first, vc *second) {
  *first = (vc){vf_add(a.re, b.im), vf_sub(a.im, b.re)};
  *second = (vc){vf_sub(a.re, b.im), vf_add(a.im, b.re)};
}

// The transform y of x, for a radix of 2, 4 or an odd number, whose angles have these cosines and
// sines. It overwrites x.
WICK_INLINE void PER_ISA(fft_butterfly)(int radix, const REAL *cosines, const REAL *sines, vc *x,
                                        vc *y) {
  if (radix == 2) {
    PER_ISA(vc_cross)(x[0], x[1], &y[0], &y[1]);
  } else if (radix == 4) {
    PER_ISA(vc_cross)(x[0], x[2], &x[0], &x[2]);
    PER_ISA(vc_cross)(x[1], x[3], &x[1], &x[3]);
    PER_ISA(vc_cross)(x[0], x[1], &y[0], &y[2]);
    PER_ISA(vc_cross_turned)(x[2], x[3], &y[1], &y[3]);
  } else {
    y[0] = x[0];
    for (int j = 1; j <= radix / 2; j++) {
      PER_ISA(vc_cross)(x[j], x[radix - j], &x[j], &x[radix - j]);
      y[0] = PER_ISA(vc_fma)(x[j], 1, y[0]);
    }
    for (int k = 1; k <= radix / 2; k++) {
      vc even = x[0], odd = {vf_set(0), vf_set(0)};
      for (int j = 1, angle = k; j <= radix / 2; j++, angle += angle + k < radix ? k : k - radix) {
        even = PER_ISA(vc_fma)(x[j], cosines[angle], even);
        odd = PER_ISA(vc_fma)(x[radix - j], sines[angle], odd);
      }
      PER_ISA(vc_cross_turned)(even, odd, &y[k], &y[radix - k]);
    }
  }
}

// Turns `width` transforms of radix * groups entries into radix * width of `groups` entries.
// Their root of unity is roots[step].
WICK_INLINE void PER_ISA(fft_pass)(int radix, int64_t groups, int64_t width,
                                   const wick_complex *roots, int64_t step, wick_planes from,
                                   wick_planes to) {
  enum { MOST = WICK_FFT_LARGEST_RADIX };
  REAL cosines[MOST], sines[MOST], twiddle_re[MOST], twiddle_im[MOST];
  for (int k = 0; k < radix; k++) {
    cosines[k] = (REAL)roots[k * groups * step].re;
    sines[k] = (REAL)-roots[k * groups * step].im;
  }
  for (int64_t group = 0; group < groups; group++) {
    for (int k = 1; k < radix; k++) {
      twiddle_re[k] = (REAL)roots[k * group * step].re;
      twiddle_im[k] = (REAL)roots[k * group * step].im;
    }
    for (int64_t i = 0; i < width; i += LANES) {
      vc x[MOST], y[MOST];
      for (int j = 0; j < radix; j++)
        x[j] = PER_ISA(vc_load)(from, (group + j * groups) * width + i, width - i);
      PER_ISA(fft_butterfly)(radix, cosines, sines, x, y);
      for (int k = 0; k < radix; k++) {
        vc z = k && group ? PER_ISA(vc_times)(y[k], twiddle_re[k], twiddle_im[k]) : y[k];
        PER_ISA(vc_store)(to, (group * radix + k) * width + i, z, width - i);
      }
    }
  }
}

static void PER_ISA(fft_transform)(int64_t length, int64_t width, const wick_complex *roots,
                                   wick_planes *data, wick_planes *spare) {
  for (int64_t step = 1; length > 1;) {
    int radix = length % 4 == 0 ? 4 : 2;
    while (length % radix != 0) radix++;
    length /= radix;
    wick_planes from = *data, to = *spare;
    switch (radix) {
      case 2: PER_ISA(fft_pass)(2, length, width * step, roots, step, from, to); break;
      case 3: PER_ISA(fft_pass)(3, length, width * step, roots, step, from, to); break;
      case 4: PER_ISA(fft_pass)(4, length, width * step, roots, step, from, to); break;
      case 5: PER_ISA(fft_pass)(5, length, width * step, roots, step, from, to); break;
      default: PER_ISA(fft_pass)(radix | 1, length, width * step, roots, step, from, to);
    }
    step *= radix;
    *data = to;
    *spare = from;
  }
}

static void PER_ISA(fft_multiply)(int64_t length, int64_t width, const wick_complex *factors,
                                  wick_planes data) {
  for (int64_t k = 0; k < length; k++) {
    for (int64_t i = 0; i < width; i += LANES) {
      vc z = PER_ISA(vc_load)(data, k * width + i, width - i);
      z = PER_ISA(vc_times)(z, (REAL)factors[k].re, (REAL)factors[k].im);
      PER_ISA(vc_store)(data, k * width + i, z, width - i);
    }
  }
}

static const wick_fft_kernels PER_ISA(wick_fft)[] = {
    {PER_ISA(fft_transform), PER_ISA(fft_multiply)}};
#undef vc
