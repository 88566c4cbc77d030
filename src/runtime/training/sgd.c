// torch.optim.SGD. Each chunk of a parameter takes all of its passes while it is in the cache.
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "kernels/vector/axpby.h"
#include "ops/core/value.h"
#include "ops/core/walk.h"
#include "runtime/options.h"
#include "runtime/training/tensor_set.h"
#include "runtime/values.h"

typedef struct parameter_state {
  wick_tensor gradient;  // of this step
  wick_tensor momentum;  // dense, in the type that is computed in
  bool has_gradient, has_momentum;
} parameter_state;

struct wick_sgd {
  wick_arena *arena;  // holds this struct too
  wick_tensor_set parameters;
  parameter_state *states;
};

static wick_status read_parameters(wick_sgd *self, const wick_named_tensor *parameters,
                                   size_t count, wick_error *error) {
  WICK_TRY(wick_tensor_set_read(parameters, count, self->arena, &self->parameters, error));
  self->states = WICK_NEW(self->arena, parameter_state, count);
  if (!self->states) return wick_memory_failure(self->arena->memory, error);
  for (size_t i = 0; i < count; i++) {
    const wick_value *value = &parameters[i].value;
    wick_tensor *momentum = &self->states[i].momentum;
    WICK_CHECK(error, wick_dtype_is_float(value->dtype), WICK_BAD_ARGUMENT,
               "\"%.200s\" is %s, but SGD needs floats", parameters[i].name,
               wick_dtype_name(value->dtype));
    WICK_TRY(wick_value_check_buffer(value, value, (wick_value_role){"tensor", "", i, false},
                                     momentum, error));
    wick_tensor_make_dense(momentum);
    momentum->dtype = wick_dtype_compute(value->dtype);
    momentum->data = NULL;
  }
  return WICK_OK;
}

wick_status wick_sgd_open(const wick_named_tensor *parameters, size_t count,
                          const wick_options *options, wick_sgd **sgd, wick_error *error) {
  wick_options checked;
  wick_arena *arena = NULL;
  WICK_CHECK(error, sgd, WICK_BAD_ARGUMENT, "the place for the optimizer is NULL");
  *sgd = NULL;
  WICK_TRY(wick_options_read(options, &checked, error));
  WICK_TRY(wick_arena_open(&checked, &arena, error));
  wick_sgd *self = WICK_NEW(arena, wick_sgd, 1);  // the first block has room for it
  self->arena = arena;
  wick_status status = read_parameters(self, parameters, count, error);
  if (status == WICK_OK) {
    *sgd = self;
  } else {
    wick_arena_free(arena);
  }
  return status;
}

void wick_sgd_close(wick_sgd *sgd) {
  if (sgd) wick_arena_free(sgd->arena);
}

static wick_status read_gradient(wick_sgd *self, const wick_named_tensor *gradient, size_t index,
                                 bool needs_momentum, wick_error *error) {
  uint64_t key = 0;
  int32_t found = wick_tensor_set_find(&self->parameters, gradient->name, &key);
  if (found < 0) return WICK_OK;
  parameter_state *state = &self->states[found];
  WICK_CHECK(error, !state->has_gradient, WICK_BAD_ARGUMENT, "tensor %zu needs a name of its own",
             index);
  wick_value wanted = wick_value_of(
      &(wick_operand){.kind = WICK_TENSOR, .tensor = &self->parameters.tensors[found]});
  WICK_TRY(wick_value_check(&gradient->value, &wanted,
                            (wick_value_role){"gradient", gradient->name, index, false},
                            &state->gradient, error));
  state->has_gradient = wick_numel(&state->gradient) > 0;
  if (!needs_momentum || state->momentum.data) return WICK_OK;
  state->momentum.data = wick_arena_data(self->arena, wick_tensor_bytes(&state->momentum));
  return state->momentum.data ? WICK_OK : wick_memory_failure(self->arena->memory, error);
}

static void update(const wick_sgd_options *options, const wick_tensor *parameter,
                   parameter_state *state) {
  wick_dtype type = state->momentum.dtype;
  wick_axpby_fn *axpby = type == WICK_FLOAT64 ? wick_f64_axpby : wick_f32_axpby;
  int64_t item = wick_item_size(&state->momentum);
  bool has_momentum = options->momentum != 0;
  const wick_tensor *tensors[] = {parameter, &state->gradient, &state->momentum};
  wick_walk walk;
  wick_walk_init(&walk, tensors, 2 + has_momentum);
  wick_walk_set_block(&walk, WICK_CHUNK_BYTES / item);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(block, &walk, 0, blocks) {
    wick_buffer rooms[2];
    void *data[2];
    wick_patch patch;
    for (int i = 1; i >= 0; i--) {
      patch = wick_walk_patch(&walk, &block, i);
      data[i] = (void *)wick_patch_load(WICK_ISA_SCALAR, &patch, type, type, &rooms[i]);
    }
    void *weights = data[0], *step = data[1];
    int64_t count = block.rows * block.columns;
    if (options->weight_decay != 0) {
      axpby(count, 1, step, options->weight_decay, weights, &rooms[1]);
      step = &rooms[1];
    }
    if (has_momentum) {
      void *momentum = block.data[2];
      if (state->has_momentum) {
        axpby(count, options->momentum, momentum, 1 - options->dampening, step, momentum);
      } else {
        memcpy(momentum, step, (size_t)(count * item));
      }
      if (options->nesterov) axpby(count, 1, step, options->momentum, momentum, &rooms[1]);
      step = options->nesterov ? &rooms[1] : momentum;
    }
    axpby(count, 1, weights, -options->learning_rate, step, weights);
    wick_patch loaded = wick_dense_patch(weights, type, &patch);
    if (weights == rooms) wick_patch_convert(WICK_ISA_SCALAR, &patch, &loaded);
  }
  state->has_momentum |= has_momentum;
}

wick_status wick_sgd_step(wick_sgd *sgd, const wick_sgd_options *options,
                          const wick_named_tensor *gradients, size_t count, wick_error *error) {
  WICK_CHECK(error, sgd && options, WICK_BAD_ARGUMENT, "the optimizer or its options are NULL");
  WICK_TRY(wick_check_size(options, options->size, sizeof *options, "wick_sgd_options", error));
  double rate = options->learning_rate, momentum = options->momentum, decay = options->weight_decay;
  WICK_CHECK(error,
             rate >= 0 && momentum >= 0 && decay >= 0 &&
                 isfinite(rate + momentum + decay + options->dampening),
             WICK_BAD_ARGUMENT,
             "SGD needs a finite learning rate, momentum and weight decay of at least 0 and a "
             "finite dampening, but got %g, %g, %g and %g",
             rate, momentum, decay, options->dampening);
  wick_status status = WICK_OK;
  for (size_t i = 0; status == WICK_OK && i < count; i++) {
    status = gradients && gradients[i].name
                 ? read_gradient(sgd, &gradients[i], i, momentum != 0, error)
                 : WICK_FAIL(error, WICK_BAD_ARGUMENT, "tensor %zu needs a name of its own", i);
  }
  for (size_t i = 0; i < sgd->parameters.count; i++) {
    parameter_state *state = &sgd->states[i];
    if (status == WICK_OK && state->has_gradient)
      update(options, &sgd->parameters.tensors[i], state);
    state->has_gradient = false;
  }
  return status;
}
