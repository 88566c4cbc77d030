// The checks and rules that many shape rules share, as PyTorch has them.
#ifndef WICK_OPS_CORE_RULES_H
#define WICK_OPS_CORE_RULES_H

#include "base/convert.h"
#include "ops/core/op.h"

// Sets of dtypes.
#define WICK_DTYPE_BIT(dtype) (1u << (dtype))
enum {
  WICK_BOOLS = WICK_DTYPE_BIT(WICK_BOOL),
  WICK_INTEGERS = WICK_DTYPE_BIT(WICK_UINT8) | WICK_DTYPE_BIT(WICK_INT8) |
                  WICK_DTYPE_BIT(WICK_INT16) | WICK_DTYPE_BIT(WICK_INT32) |
                  WICK_DTYPE_BIT(WICK_INT64),
  WICK_WIDE_UNSIGNED =
      WICK_DTYPE_BIT(WICK_UINT16) | WICK_DTYPE_BIT(WICK_UINT32) | WICK_DTYPE_BIT(WICK_UINT64),
  WICK_FLOATS = WICK_DTYPE_BIT(WICK_FLOAT16) | WICK_DTYPE_BIT(WICK_BFLOAT16) |
                WICK_DTYPE_BIT(WICK_FLOAT32) | WICK_DTYPE_BIT(WICK_FLOAT64),
  WICK_FLOAT8S = WICK_DTYPE_BIT(WICK_FLOAT8_E5M2) | WICK_DTYPE_BIT(WICK_FLOAT8_E4M3FN) |
                 WICK_DTYPE_BIT(WICK_FLOAT8_E5M2FNUZ) | WICK_DTYPE_BIT(WICK_FLOAT8_E4M3FNUZ),
  WICK_COMPLEXES = WICK_DTYPE_BIT(WICK_COMPLEX32) | WICK_DTYPE_BIT(WICK_COMPLEX64) |
                   WICK_DTYPE_BIT(WICK_COMPLEX128),
  WICK_INDICES = WICK_DTYPE_BIT(WICK_INT32) | WICK_DTYPE_BIT(WICK_INT64),
  WICK_NUMBERS = WICK_INTEGERS | WICK_FLOATS,
  WICK_REALS = WICK_BOOLS | WICK_NUMBERS,
  WICK_INEXACT = WICK_FLOATS | WICK_COMPLEXES,
  WICK_ANY_DTYPE = WICK_REALS | WICK_WIDE_UNSIGNED | WICK_FLOAT8S | WICK_COMPLEXES,
};

wick_status wick_require_dtype(const wick_call *call, wick_dtype dtype, uint32_t allowed);

// `other` may be NULL. `what` names it in the message.
wick_status wick_require_same_dtype(const wick_call *call, const wick_tensor *input,
                                    const wick_tensor *other, const char *what);

wick_status wick_require_rank(const wick_call *call, const wick_tensor *t, const char *what,
                              int lowest, int highest);

// Checks a dimension that may count from the end. A 0-dim tensor takes 0 and -1.
wick_status wick_check_dim(const wick_call *call, int64_t dim, int rank, int *wrapped);

// The same in `run`, once the shape rule has checked it.
static inline int wick_wrap_dim(int64_t dim, int rank) {
  return (int)(dim < 0 ? dim + wick_max(rank, 1) : dim);
}

// A bit for each dimension that an argument names: an integer, a list without repeats, or None.
wick_status wick_check_dims(const wick_call *call, int arg, int rank, uint32_t *dims);

// Reads a list of integers into a tensor's rank and sizes, which are not checked.
wick_status wick_read_sizes(const wick_call *call, int arg, wick_tensor *t);

// Reads an optional ScalarType argument. `*dtype` is left as it is for None.
wick_status wick_read_dtype(const wick_call *call, int arg, wick_dtype *dtype);

// Widens the rank and sizes of `shape` to broadcast with `t`.
wick_status wick_broadcast(const wick_call *call, wick_tensor *shape, const wick_tensor *t);

// Checks that `t` expands to the shape of `target`.
wick_status wick_require_expands(const wick_call *call, const wick_tensor *t,
                                 const wick_tensor *target, const char *what);

// torch.result_type of some of the call's operands, of which any may be None.
wick_status wick_result_type(const wick_call *call, wick_ids operands, wick_dtype *dtype);

// The call as one of `op` on `args`, to use that op's rules or loops. Its step is kept in `room`.
wick_call wick_call_as(const wick_call *call, const wick_op *op, wick_ids args, wick_step *room);

// A scalar operand as a 0-dim tensor of int64 or float64, or a tensor operand as it is.
wick_tensor wick_as_tensor(const wick_operand *operand);

// Casts a scalar argument. As in PyTorch, a value that the dtype cannot hold is an error.
wick_status wick_cast_scalar(const wick_call *call, int arg, wick_dtype dtype,
                             wick_element *element);

// The real parts (0) or the imaginary parts (1) of a tensor, as a view. A real tensor is its part
// 0.
wick_tensor wick_complex_part(const wick_tensor *t, int index);

// One element of any dtype.
double wick_load_real(const wick_tensor *t, int64_t offset);
void wick_store_real(const wick_tensor *t, int64_t offset, double value);

// The nearest value that a float type holds.
float wick_round_to(wick_dtype dtype, float x);

// Element `index`, in row-major order, of a tensor argument that may be None.
double wick_arg_element_or(const wick_call *call, int arg, int64_t index, double absent);

#endif
