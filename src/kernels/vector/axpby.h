// out = a * x + b * y. The output may be one of the inputs. Memory bounds these, so the compiler's
// baseline vectors do.
#ifndef WICK_KERNELS_VECTOR_AXPBY_H
#define WICK_KERNELS_VECTOR_AXPBY_H

#include <stdint.h>

typedef void wick_axpby_fn(int64_t count, double a, const void *x, double b, const void *y,
                           void *out);
wick_axpby_fn wick_f32_axpby, wick_f64_axpby;

#endif
