// A call as a user's operator sees it.
#include <stdarg.h>
#include <stdio.h>

#include "ops/core/value.h"
#include "ops/user/schemaless.h"
#include "ops/user/user.h"

typedef struct user_call {
  wick_operator_call shown;  // first, since that is what the operator holds
  const wick_call *call;
  bool is_running, shows_strides;
  uint32_t shape_reads;
  bool has_message;
  uint64_t unset_outputs, settable_outputs;  // a bit for each
} user_call;

static const wick_value no_value = {.kind = WICK_KIND_NONE};

static wick_value show(const user_call *self, const wick_operand *operand) {
  wick_value value = wick_value_of(operand);
  if (!self->is_running) value.data = NULL;
  if (!self->shows_strides) value.strides = NULL;
  return value;
}

static bool lacks_schema(const user_call *self) { return self->call->step->op->lacks_schema; }

static wick_value show_ordered(const user_call *self, const wick_operand *operand, int64_t order) {
  wick_value value = show(self, operand);
  value.integer = order;
  return value;
}

static wick_value show_list(const user_call *self, int arg) {
  static const char types[][10] = {"int[]", "float[]", "bool[]", "Tensor[]", "Tensor?[]"};
  const wick_call *call = self->call;
  return (wick_value){
      .kind = WICK_KIND_LIST,
      .string = lacks_schema(self) ? types[wick_note(call, wick_note(call, 1 + arg))] : NULL,
      .integer = wick_arg_length(call, arg)};
}

static wick_value show_arg(const user_call *self, const wick_operand *operand, int arg, int item) {
  if (operand->kind != WICK_TENSOR) return show(self, operand);
  if (lacks_schema(self)) {
    int64_t note = wick_note(self->call, 1 + arg);
    bool is_item = wick_arg(self->call, arg)->kind == WICK_LIST;
    return show_ordered(self, operand, is_item ? wick_note(self->call, note + 1 + item) : note);
  }
  const wick_operand *copy = wick_user_out(self->call, wick_user_spare(self->call, arg) + item);
  return show(self, copy->mark ? copy : operand);
}

static wick_value get_arg(const wick_operator_call *shown, size_t index) {
  const user_call *self = (const user_call *)shown;
  if (index >= shown->arg_count) return no_value;
  const wick_operand *arg = wick_arg(self->call, (int)index);
  if (arg->kind == WICK_LIST) return show_list(self, (int)index);
  if (index < 32 && (self->shape_reads >> index & 1)) return wick_value_of(arg);
  return show_arg(self, arg, (int)index, 0);
}

static wick_value get_item(const wick_operator_call *shown, size_t index, size_t item) {
  const user_call *self = (const user_call *)shown;
  wick_value list = get_arg(shown, index);
  if (list.kind != WICK_KIND_LIST || item >= (size_t)list.integer) return no_value;
  return show_arg(self, wick_arg_item(self->call, (int)index, (int)item), (int)index, (int)item);
}

static wick_value get_output(const wick_operator_call *shown, size_t index) {
  const user_call *self = (const user_call *)shown;
  if (index >= shown->output_count) return no_value;
  const wick_operand *out = wick_user_out(self->call, (int)index);
  return lacks_schema(self)
             ? show_ordered(self, out, wick_output_note(self->call, (int)index, WICK_NOTE_ORDER))
             : show(self, out);
}

WICK_PRINTF(2, 3)
static wick_status set_error(const wick_operator_call *shown, const char *format, ...) {
  user_call *self = (user_call *)shown;
  wick_error *error = self->call->error;
  self->has_message = format != NULL;
  if (!error || !format) return WICK_BAD_ARGUMENT;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  wick_text_sanitize(error->message);
  return WICK_BAD_ARGUMENT;
}

static wick_status resize_output(const user_call *self, int index, const wick_tensor *wanted) {
  const wick_call *call = self->call;
  wick_tensor bound = *wick_out(call, index);
  bool varies = wick_output_note(call, index, WICK_NOTE_IS_DYNAMIC);
  bool fits = wanted->dtype == bound.dtype && wanted->rank == bound.rank;
  for (int d = 0; d < bound.rank; d++) {
    bound.sizes[d] = wick_output_note(call, index, WICK_NOTE_BOUNDS + d);
    fits &= varies ? wanted->sizes[d] <= bound.sizes[d] : wanted->sizes[d] == bound.sizes[d];
  }
  if (!fits)
    return set_error(&self->shown, "output %d is %s %s, but was exported as %s %s%s", index,
                     wick_dtype_name(wanted->dtype), wick_shape(wanted).text,
                     wick_dtype_name(bound.dtype), varies ? "at most " : "",
                     wick_shape(&bound).text);
  wick_schemaless_resize(call, index, wanted->sizes);
  return WICK_OK;
}

static wick_status set_output(const wick_operator_call *shown, size_t index,
                              const wick_value *like) {
  user_call *self = (user_call *)shown;
  if (index >= shown->output_count ||
      !(lacks_schema(self) ? self->is_running : self->settable_outputs >> index & 1))
    return set_error(shown, "output %zu is not one that it may set here", index);
  if (!like || like->kind != WICK_KIND_TENSOR || !wick_dtype_name(like->dtype) ||
      like->rank > WICK_MAX_RANK || (like->rank > 0 && !like->sizes))
    return set_error(shown, "output %zu needs a known dtype and up to %d sizes", index,
                     WICK_MAX_RANK);
  wick_tensor out = {.dtype = like->dtype, .rank = (int)like->rank};
  for (size_t d = 0; d < like->rank; d++) {
    out.sizes[d] = like->sizes[d];
    if (like->strides) out.strides[d] = wick_clamp(like->strides[d], 0, WICK_HUGE);
  }
  if (!wick_tensor_fits(&out))
    return set_error(shown, "output %zu cannot have shape %s", index, wick_shape(&out).text);
  if (lacks_schema(self)) return resize_output(self, (int)index, &out);
  wick_tensor_make_dense(&out);
  *wick_out(self->call, (int)index) = out;
  self->unset_outputs &= ~((uint64_t)1 << index);
  return WICK_OK;
}

typedef struct user_job {
  wick_task *task;
  void *job;
} user_job;

static void run_tasks(const void *job, int64_t begin, int64_t end, size_t worker) {
  const user_job *self = job;
  for (int64_t i = begin; i < end; i++) self->task(self->job, (size_t)i, worker);
}

static void run_parallel(const wick_operator_call *shown, wick_task *task, void *job,
                         size_t task_count) {
  enum { TASK_CYCLES = 1 << 20 };  // the operator has found each worth a thread
  wick_parallel(&((const user_call *)shown)->call->cpu->threads, (int64_t)task_count, TASK_CYCLES,
                run_tasks, &(user_job){task, job});
}

static user_call begin(const wick_call *call, const wick_user_op *user) {
  bool has_notes = call->step->op->lacks_schema;
  return (user_call){.shown = {.size = sizeof(wick_operator_call),
                               .context = user->given.context,
                               .arg_count = (size_t)call->step->args.count - has_notes,
                               .output_count = (size_t)wick_result_count(call->step),
                               .arg = get_arg,
                               .item = get_item,
                               .output = get_output,
                               .set_output = set_output,
                               .set_error = set_error,
                               .parallel = run_parallel,
                               .has_output_list = has_notes && wick_note(call, 0)},
                     .call = call,
                     .shows_strides = user->given.flags & (WICK_ANY_STRIDES | WICK_NO_SCHEMA)};
}

// Gives every failure a message, and a status that Wick's own caller knows.
static wick_status finish(user_call *self, wick_status status) {
  if (status == WICK_OK) return status;
  if (!self->has_message) set_error(&self->shown, "it failed with status %d", (int)status);
  if (status < WICK_OK || status > WICK_IO_ERROR) status = WICK_BAD_ARGUMENT;
  if (self->call->error) self->call->error->status = status;
  return status;
}

wick_status wick_user_shape(const wick_call *call, const wick_user_op *user) {
  if (!user->given.shape) return WICK_OK;
  user_call self = begin(call, user);
  if (user->own_signature)
    self.unset_outputs = self.settable_outputs = ((uint64_t)1 << self.shown.output_count) - 1;
  if (user->given.flags & WICK_SHAPE_READS_DATA) self.shape_reads = call->step->op->shape_reads;
  wick_status status = user->given.shape(&self.shown);
  if (status == WICK_DECLINED) return status;
  for (size_t i = 0; status == WICK_OK && self.unset_outputs && i < self.shown.output_count; i++) {
    if (!(self.unset_outputs >> i & 1)) continue;
    status = self.has_message
                 ? WICK_BAD_ARGUMENT
                 : set_error(&self.shown, "its shape function did not set output %zu", i);
  }
  return finish(&self, status);
}

int64_t wick_user_scratch_size(const wick_call *call, const wick_user_op *user) {
  user_call self = begin(call, user);
  uint64_t bytes = user->given.scratch_size ? user->given.scratch_size(&self.shown) : 0;
  return bytes < (uint64_t)WICK_HUGE ? (int64_t)bytes : WICK_HUGE;
}

wick_status wick_user_run(const wick_call *call, const wick_user_op *user) {
  user_call self = begin(call, user);
  self.is_running = true;
  self.shown.scratch = call->scratch;
  wick_status status = user->given.run(&self.shown);
  if (status == WICK_DECLINED)
    set_error(&self.shown, "its run declined, which only its shape may do");
  return finish(&self, status);
}
