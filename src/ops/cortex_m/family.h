// What the cortex_m operators share. Each has a reader, which checks a call and states it as a
// layer of kernels/micro, and runs on that layer's portable kernel with its constants unpacked.
#ifndef WICK_OPS_CORTEX_M_FAMILY_H
#define WICK_OPS_CORTEX_M_FAMILY_H

#include "kernels/micro/layers.h"
#include "kernels/micro_pack/micro_pack.h"
#include "ops/nn/window.h"
#include "ops/ops.h"

typedef struct wick_cortex_m_layer {
  wick_micro_spec spec;  // it points into the call's constant arguments
  int other;             // the argument that is the band's `other`, or 0; `input` is the first
} wick_cortex_m_layer;

// States a call as such a layer.
// False for other operators, and for those that only move or compare elements. The call's shape
// rule has passed. Element-wise operands may broadcast, and a batch_matmul is a linear layer for
// each matrix of the batch. The _nhwc operators differ only in the order of their sizes.
bool wick_cortex_m_describe(const wick_call *call, wick_cortex_m_layer *layer);

// It is given a zeroed layer, and sets `out` as a shape rule does.
typedef wick_status wick_cortex_m_reader(const wick_call *call, wick_cortex_m_layer *layer,
                                         wick_tensor *out);

wick_cortex_m_reader wick_cortex_m_read_conv, wick_cortex_m_read_depthwise,
    wick_cortex_m_read_transposed_conv, wick_cortex_m_read_linear, wick_cortex_m_read_batch_matmul,
    wick_cortex_m_read_avg_pool, wick_cortex_m_read_max_pool, wick_cortex_m_read_softmax,
    wick_cortex_m_read_add, wick_cortex_m_read_mul, wick_cortex_m_read_div,
    wick_cortex_m_read_activation, wick_cortex_m_read_quantize, wick_cortex_m_read_dequantize;

// Runs a layer whose rows are those of images or of matrices.
wick_status wick_cortex_m_run_rows(const wick_call *call, wick_cortex_m_reader *read,
                                   wick_micro_fn *kernel);

// Runs an element-wise layer. Operands that are not laid out as the output is go through scratch.
wick_status wick_cortex_m_run_elements(const wick_call *call, wick_cortex_m_reader *read,
                                       wick_micro_fn *kernel);
int64_t wick_cortex_m_elements_scratch(const wick_call *call);

// As wick_copy within one dtype, but small enough for a firmware that loads files itself.
void wick_cortex_m_copy(const wick_tensor *to, const wick_tensor *from);

// The remaining arguments are fields of the wick_op.
#define CORTEX_M_OP(name, overload, read, runner, kernel, ...)                      \
  static wick_status cortex_##name##_shape(const wick_call *call) {                 \
    wick_cortex_m_layer layer = {.other = 0};                                       \
    return wick_cortex_m_read_##read(call, &layer, wick_out(call, 0));              \
  }                                                                                 \
  static wick_status cortex_##name##_run(const wick_call *call) {                   \
    return wick_cortex_m_run_##runner(call, wick_cortex_m_read_##read, kernel);     \
  }                                                                                 \
  const wick_op wick_op_cortex_m_##name = {.names = {"cortex_m::" overload ".out"}, \
                                           .shape = cortex_##name##_shape,          \
                                           .run = cortex_##name##_run,              \
                                           __VA_ARGS__}

// `what` names an argument in messages.

wick_status wick_cortex_m_int(const wick_call *call, int arg, const char *what, int32_t lowest,
                              int32_t highest, int32_t *value);

// An int8 zero point. With a `sign` of -1 the argument is an offset, which is its negative.
wick_status wick_cortex_m_zero(const wick_call *call, int arg, const char *what, int sign,
                               int32_t *zero);

wick_status wick_cortex_m_range(const wick_call *call, int min_arg, int max_arg,
                                wick_micro_spec *spec);

wick_status wick_cortex_m_check_factor(const wick_call *call, int64_t multiplier, int64_t shift);

// The shift follows the multiplier.
wick_status wick_cortex_m_factor(const wick_call *call, int arg, wick_fixed_factor *factor);

// Requires an int8 tensor of a rank from `lowest` to `highest`.
wick_status wick_cortex_m_int8(const wick_call *call, int arg, const char *what, int lowest,
                               int highest);

// An int32 for each of `count` channels. None gives NULL.
wick_status wick_cortex_m_channels(const wick_call *call, int arg, const char *what, int64_t count,
                                   const int32_t **values);

// A size as a field of wick_micro_window.
wick_status wick_cortex_m_size(const wick_call *call, int64_t size, const char *what,
                               uint16_t *field);

// The window of a layer that maps each row of `inputs` elements to a row of `outputs`.
wick_status wick_cortex_m_row_window(const wick_call *call, int64_t rows, int64_t inputs,
                                     int64_t outputs, wick_micro_window *window);

// The first argument with its sizes in the order NCHW, also for an _nhwc operator.
wick_status wick_cortex_m_image(const wick_call *call, wick_tensor *image);

// Sets the layer's window, with one group, and `out`, which comes as the result in the order NCHW.
wick_status wick_cortex_m_image_window(const wick_call *call, const wick_window *window,
                                       int64_t in_channels, wick_cortex_m_layer *layer,
                                       wick_tensor *out);

#endif
