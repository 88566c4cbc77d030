// Training on the device: a method's weights, SGD, and .ptd files. wick.h has the rules for errors
// and threads.
//
// A method that was exported with its backward graph gives its results, then a gradient for each
// parameter. Run it with wick_session_run, and hand those outputs to wick_sgd_step.
#ifndef WICK_TRAIN_H
#define WICK_TRAIN_H

#include "wick/wick.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wick_named_tensor {
  const char *name;
  wick_value value;
} wick_named_tensor;

// How many parameters `method` trains, which is 0 if it has no backward graph. The gradient of
// parameter i is output `*result_count + i`. `result_count` may be NULL.
WICK_API size_t wick_model_parameter_count(const wick_model *model, const char *method,
                                           size_t *result_count);

// Gives those `count` parameters. Their elements are the session's own, and what is written to them
// between runs counts from the next run on, until wick_session_reset. All else lives as long as the
// model. A method whose weights are built into a back end's blob is WICK_UNSUPPORTED.
WICK_API wick_status wick_session_parameters(wick_session *session, const char *method,
                                             wick_named_tensor *parameters, size_t count,
                                             wick_error *error);

// As wick_model_load, but constants that have a name stay readable even once they are packed.
WICK_API wick_status wick_model_load_with_attributes(const wick_source *source,
                                                     const wick_options *options,
                                                     wick_model **model, wick_error *error);

// The name and the elements last until the session is closed, and the rest until this returns.
// State may be written between runs. A constant may not, and is as aligned as its file.
typedef void wick_attribute_report(void *context, const wick_named_tensor *attribute, int is_state);

// Reports the tensor of that name, or with NULL each tensor that the file names in `method`: those
// in .ptd files, and buffers exported with emit_mutable_buffer_names=True. Constants need
// wick_model_load_with_attributes.
WICK_API wick_status wick_session_attributes(wick_session *session, const char *method,
                                             const char *name, wick_attribute_report *report,
                                             void *context, wick_error *error);

// The arguments of torch.optim.SGD. The numbers are finite, and only `dampening` may be negative.
typedef struct wick_sgd_options {
  size_t size;
  double learning_rate, momentum, dampening, weight_decay;
  int64_t nesterov;
} wick_sgd_options;

// One group of parameters, and their momentum. It belongs to one thread at a time.
typedef struct wick_sgd wick_sgd;

// The parameters are float32, float64, float16 or bfloat16, and have distinct names. Their elements
// must last until the close. Of `options` only the memory counts. On failure `*sgd` is NULL.
WICK_API wick_status wick_sgd_open(const wick_named_tensor *parameters, size_t count,
                                   const wick_options *options, wick_sgd **sgd, wick_error *error);

// Moves each parameter by the gradient of its name, which has its dtype and shape and is only read.
// A parameter without a gradient and a gradient without a parameter are passed over. The options
// may change from step to step. A step that fails has changed nothing.
WICK_API wick_status wick_sgd_step(wick_sgd *sgd, const wick_sgd_options *options,
                                   const wick_named_tensor *gradients, size_t count,
                                   wick_error *error);

// NULL is ignored.
WICK_API void wick_sgd_close(wick_sgd *sgd);

// Takes a file's next bytes. Returning nonzero ends the writing with WICK_IO_ERROR.
typedef int wick_byte_writer(void *context, const void *bytes, size_t count);

// Writes tensors of distinct names as a .ptd file, once all are checked. A dense tensor keeps its
// layout, and any other becomes row-major. Each begins at a multiple of 16 bytes and of
// `alignment`, which is 0 or a power of two up to 65536. It takes memory from the system.
WICK_API wick_status wick_ptd_write(const wick_named_tensor *tensors, size_t count,
                                    size_t alignment, wick_byte_writer *write, void *context,
                                    wick_error *error);

#ifdef __cplusplus
}
#endif

#endif
