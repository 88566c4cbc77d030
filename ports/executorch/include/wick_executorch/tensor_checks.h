// The macros with which kernels check their arguments.
#pragma once

#include <executorch/runtime/core/error.h>
#include <executorch/runtime/platform/assert.h>

#include <algorithm>

// These fail the context and return. `result` may be empty.
#define ET_KERNEL_CHECK(context, condition, error, result) \
  do {                                                     \
    if (!(condition)) {                                    \
      ET_LOG(Error, "Check failed (%s)", #condition);      \
      (context).fail(::executorch::runtime::Error::error); \
      return result;                                       \
    }                                                      \
  } while (false)

#define ET_KERNEL_CHECK_MSG(context, condition, error, result, format, ...)   \
  do {                                                                        \
    if (!(condition)) {                                                       \
      ET_LOG(Error, "Check failed (%s): " format, #condition, ##__VA_ARGS__); \
      (context).fail(::executorch::runtime::Error::error);                    \
      return result;                                                          \
    }                                                                         \
  } while (false)

#define ET_LOG_AND_RETURN_IF_FALSE(condition) ET_CHECK_OR_RETURN_FALSE(condition, "")
#define ET_LOG_MSG_AND_RETURN_IF_FALSE ET_CHECK_OR_RETURN_FALSE

#define ET_MIN2(a, b) (std::min(a, b))
#define ET_MIN3(a, b, c) (std::min({a, b, c}))
#define ET_NORMALIZE_IX(index, count) ((index) < 0 ? (index) + (count) : (index))

// These are ET_CHECKs of tensor_util.h's predicates, which log what differs.
#define WICK_CHECK_THAT(predicate, ...) ET_CHECK(::executorch::runtime::predicate(__VA_ARGS__))
#define ET_CHECK_VALID_IX(index, count) WICK_CHECK_THAT(dim_is_valid, index, count)
#define ET_CHECK_VALID_DIM(dim, rank) WICK_CHECK_THAT(dim_is_valid, dim, rank)
#define ET_CHECK_NON_ZERO_DIM_SIZE(dim, t) WICK_CHECK_THAT(tensor_has_non_empty_dim, t, dim);
#define ET_CHECK_SAME_SHAPE2(a, b) WICK_CHECK_THAT(tensors_have_same_shape, a, b)
#define ET_CHECK_SAME_SHAPE3(a, b, c) WICK_CHECK_THAT(tensors_have_same_shape, a, b, c)
#define ET_CHECK_SAME_DTYPE2(a, b) WICK_CHECK_THAT(tensors_have_same_dtype, a, b)
#define ET_CHECK_SAME_DTYPE3(a, b, c) WICK_CHECK_THAT(tensors_have_same_dtype, a, b, c)
#define ET_CHECK_SAME_SHAPE_AND_DTYPE2(a, b) \
  WICK_CHECK_THAT(tensors_have_same_shape_and_dtype, a, b)
#define ET_CHECK_SAME_SHAPE_AND_DTYPE3(a, b, c) \
  WICK_CHECK_THAT(tensors_have_same_shape_and_dtype, a, b, c)
#define ET_CHECK_SAME_STRIDES2(a, b) WICK_CHECK_THAT(tensors_have_same_strides, a, b)
#define ET_CHECK_SAME_STRIDES3(a, b, c) WICK_CHECK_THAT(tensors_have_same_strides, a, b, c)
#define ET_CHECK_CONTIGUOUS(t) WICK_CHECK_THAT(tensor_is_contiguous, t)
#define ET_CHECK_DEFAULT_OR_CHANNELSLAST_DIMORDER(t) \
  WICK_CHECK_THAT(tensor_is_default_or_channels_last_dim_order, t)
#define ET_EXTRACT_SCALAR_TENSOR(t, number) WICK_CHECK_THAT(extract_scalar_tensor, t, &(number));
