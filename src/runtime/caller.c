// The handle through which operators are called by name.
#include <string.h>

#include "base/table.h"
#include "ops/ops.h"
#include "runtime/eager.h"
#include "runtime/op_lists.h"
#include "runtime/options.h"
#include "wick/op.h"

struct wick_caller {
  wick_arena *arena;  // holds this struct too
  wick_cpu_context cpu;
  const wick_op *const *ops;

  // Calls take these in turn, one at each end of a fixed buffer, so that a call can read the
  // outputs of the one before.
  wick_arena turns[2];
  int last_turn;
  const wick_value *outputs;
  size_t output_count;
};

wick_status wick_caller_open(const wick_options *options, wick_caller **caller, wick_error *error) {
  wick_options checked;
  wick_arena *arena = NULL;
  WICK_CHECK(error, caller, WICK_BAD_ARGUMENT, "the place for the caller is NULL");
  *caller = NULL;
  WICK_TRY(wick_options_read(options, &checked, error));
  WICK_TRY(wick_arena_open(&checked, &arena, error));
  wick_caller *self = WICK_NEW(arena, wick_caller, 1);  // the first block has room for it
  *self = (wick_caller){.arena = arena,
                        .turns = {{.memory = arena->memory}, wick_temporary_arena(arena->memory)}};
  wick_status status = wick_isa_choose(checked.cpu, &self->cpu.isa, &self->cpu.dot, error);
  if (status == WICK_OK) status = wick_op_lists_read(checked.op_lists, arena, &self->ops, error);
  if (status == WICK_OK) status = wick_threads_open(&self->cpu.threads, &checked, arena, error);
  if (status != WICK_OK) wick_caller_close(self);
  *caller = status == WICK_OK ? self : NULL;
  return status;
}

void wick_caller_close(wick_caller *caller) {
  if (!caller) return;
  wick_threads_close(&caller->cpu.threads);
  wick_arena_free(&caller->turns[caller->last_turn]);
  wick_arena_free(caller->arena);
}

void wick_caller_seed(wick_caller *caller, uint64_t seed) {
  if (caller) caller->cpu.random_state = wick_mix(seed);
}

static wick_status find_op(const wick_caller *self, const char *name, wick_eager *eager,
                           wick_error *error) {
  WICK_CHECK(error, name, WICK_BAD_ARGUMENT, "the operator's name is NULL");
  eager->op = wick_op_find(self->ops, name, &eager->graph.name);
  WICK_CHECK(error, eager->op, WICK_UNSUPPORTED,
             "Wick has no operator \"%.200s\"; names are as in a file, such as aten::add.out",
             name);
  WICK_CHECK(error, !eager->op->lacks_schema, WICK_UNSUPPORTED,
             "%s: it has no schema, so only a model can call it", name);
  size_t wanted = strlen(eager->op->signature), count = eager->args ? eager->arg_count : 0;
  WICK_CHECK(error, count == wanted && count == eager->arg_count, WICK_BAD_ARGUMENT,
             "%s: it has %zu arguments, but takes %zu", name, count, wanted);
  WICK_CHECK(error, eager->buffers || eager->buffer_count == 0, WICK_BAD_ARGUMENT,
             "buffers is NULL, but buffer_count is not 0");
  for (size_t i = 0; i < eager->buffer_count; i++) {
    const wick_value *buffer = &eager->buffers[i];
    WICK_CHECK(error, buffer->kind != WICK_KIND_TENSOR || wick_dtype_name(buffer->dtype),
               WICK_BAD_ARGUMENT, "%s: output buffer %zu has the unknown dtype %d", name, i,
               (int)buffer->dtype);
  }
  return WICK_OK;
}

static wick_status call(wick_caller *self, const char *name, wick_eager *eager, wick_error *error) {
  WICK_CHECK(error, self, WICK_BAD_ARGUMENT, "the caller is NULL");
  eager->graph = (wick_graph){.arena = &self->turns[!self->last_turn],
                              .cpu = &self->cpu,
                              .error = error,
                              .instruction = -1};
  wick_status status = find_op(self, name, eager, error);
  if (status == WICK_OK) {
    wick_threads_begin(&self->cpu.threads);
    status = wick_eager_call(eager);
    wick_threads_end(&self->cpu.threads);
  }
  wick_arena_free(&self->turns[self->last_turn]);
  self->last_turn = !self->last_turn;
  if (status != WICK_OK) wick_arena_free(&self->turns[self->last_turn]);
  self->outputs = eager->outputs;
  self->output_count = status == WICK_OK ? eager->output_count : 0;
  return status;
}

wick_status wick_caller_run(wick_caller *caller, const char *name, const wick_value *args,
                            size_t arg_count, const wick_value *buffers, size_t buffer_count,
                            wick_error *error) {
  wick_eager eager = {.runs = true,
                      .args = args,
                      .arg_count = arg_count,
                      .buffers = buffers,
                      .buffer_count = buffer_count};
  return call(caller, name, &eager, error);
}

wick_status wick_caller_shape(wick_caller *caller, const char *name, const wick_value *args,
                              size_t arg_count, const wick_value *buffers, size_t buffer_count,
                              wick_error *error) {
  wick_eager eager = {
      .args = args, .arg_count = arg_count, .buffers = buffers, .buffer_count = buffer_count};
  return call(caller, name, &eager, error);
}

const wick_value *wick_caller_output(const wick_caller *caller, size_t index) {
  return caller && index < caller->output_count ? &caller->outputs[index] : NULL;
}
