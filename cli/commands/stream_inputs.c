#include "commands/stream_inputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/protected_files.h"
#include "report/describe.h"
#include "report/messages.h"

// Operands that say what an input is, where its shape does not.
#define FED_PREFIX "output:"
#define FIXED_PREFIX "fixed:"

typedef struct binder {
  const wick_method *method;
  const char **operands;  // for each input, or NULL
  stream_inputs *out;
} binder;

static bool has_prefix(const char *text, const char *prefix) {
  return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_tensor(const wick_value *value) { return value->kind == WICK_KIND_TENSOR; }

static bool is_alike(const wick_value *a, const wick_value *b) {
  return is_tensor(a) && is_tensor(b) && a->dtype == b->dtype && a->rank == b->rank &&
         (a->rank == 0 || memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0);
}

static bool is_like_an_output(const wick_method *method, size_t input) {
  for (size_t i = 0; i < method->output_count; i++) {
    if (is_alike(&method->inputs[input], &method->outputs[i])) return true;
  }
  return false;
}

static bool is_one_number(const wick_value *tensor) {
  for (size_t d = 0; d < tensor->rank; d++) {
    if (tensor->sizes[d] != 1) return false;
  }
  return true;
}

static bool is_number(const char *text, double *number) {
  char *end = NULL;
  *number = strtod(text, &end);
  return end != text && !*end;
}

// The higher, the likelier an input is to take the frames.
static int frame_rank(const binder *self, size_t input, bool is_only_operand) {
  const wick_value *wanted = &self->method->inputs[input];
  const char *operand = self->operands[input];
  double number = 0;
  if (!is_tensor(wanted) || has_prefix(operand, FED_PREFIX) || has_prefix(operand, FIXED_PREFIX) ||
      (operand && is_one_number(wanted) && is_number(operand, &number)))
    return 0;
  const char *suffix = operand ? strrchr(operand, '.') : NULL;
  if (operand && !(suffix && strcmp(suffix, ".npy") == 0)) return 4;
  if (is_one_number(wanted)) return 1;
  return is_only_operand && !is_like_an_output(self->method, input) ? 3 : 2;
}

static bool is_taken(const binder *self, size_t output) {
  for (size_t i = 0; i < self->method->input_count; i++) {
    if (self->out->fed_by[i] == output) return true;
  }
  return false;
}

static bool pair_as_told(binder *self) {
  const wick_method *method = self->method;
  for (size_t i = 0; i < method->input_count; i++) {
    const char *operand = self->operands[i];
    if (!has_prefix(operand, FED_PREFIX)) continue;
    const char *digits = operand + strlen(FED_PREFIX);
    char *end = NULL;
    size_t output = (size_t)strtoul(digits, &end, 10);
    REQUIRE(
        isdigit((unsigned char)*digits) && (!*end || *end == ':') && output < method->output_count,
        "input %zu is %s, but %s has %zu output%s, counted from 0", i, operand, method->name,
        method->output_count, plural(method->output_count));
    const wick_value *from = &method->outputs[output], *to = &method->inputs[i];
    REQUIRE(is_tensor(from) && is_tensor(to) && from->dtype == to->dtype && from->rank == to->rank,
            "output %zu is %s, so it cannot feed input %zu, which is %s", output,
            describe_value(from).text, i, describe_value(to).text);
    self->out->fed_by[i] = output;
    self->operands[i] = *end ? end + 1 : NULL;
  }
  return true;
}

// From the end, since state follows the answer. For that reason, too, an input that was given a
// value is not fed by output 0.
static void pair_by_shape(binder *self) {
  const wick_method *method = self->method;
  size_t *fed_by = self->out->fed_by;
  for (size_t i = method->input_count; i-- > 0;) {
    if (i == self->out->frame_input || fed_by[i] != NO_OUTPUT ||
        has_prefix(self->operands[i], FIXED_PREFIX))
      continue;
    size_t first = self->operands[i] ? 1 : 0;
    for (size_t j = method->output_count; fed_by[i] == NO_OUTPUT && j-- > first;) {
      if (is_alike(&method->inputs[i], &method->outputs[j]) && !is_taken(self, j)) fed_by[i] = j;
    }
  }
}

// The operands after the recording go to the tensors that are left, or to the scalars too.
static bool share_operands(binder *self, const arguments *given) {
  const wick_method *method = self->method;
  size_t left = 0, tensors = 0, next = 1;
  for (size_t i = 0; i < method->input_count; i++) {
    bool is_left = i != self->out->frame_input && self->out->fed_by[i] == NO_OUTPUT;
    left += is_left;
    tensors += is_left && is_tensor(&method->inputs[i]);
  }
  bool has_scalars = given->input_count - 1 == left;
  for (size_t i = 0; i < method->input_count; i++) {
    if (i == self->out->frame_input || self->out->fed_by[i] != NO_OUTPUT ||
        !(has_scalars || is_tensor(&method->inputs[i])))
      continue;
    REQUIRE(next < given->input_count,
            "input %zu is %s, like no output, so it is not state; give its value after the "
            "recording",
            i, describe_value(&method->inputs[i]).text);
    self->operands[i] = given->inputs[next++];
  }
  REQUIRE(next == given->input_count,
          "%s needs the recording and %zu more value%s, or one for each of its %zu inputs, but got "
          "%zu in all",
          method->name, tensors, plural(tensors), method->input_count, given->input_count);
  return true;
}

static void warn_of_unfed_state(const binder *self) {
  const wick_method *method = self->method;
  for (size_t i = 0; method->output_count > 0 && !is_taken(self, 0) && i < method->input_count;
       i++) {
    const char *operand = self->operands[i];
    double number = 0;
    if (operand && self->out->fed_by[i] == NO_OUTPUT && i != self->out->frame_input &&
        is_alike(&method->inputs[i], method->outputs) && !has_prefix(operand, FIXED_PREFIX) &&
        !is_number(operand, &number))
      report(
          "warning: input %zu is like output 0, but stays the same in each frame; write " FED_PREFIX
          "0:%s if it is state, or else " FIXED_PREFIX "%s",
          i, operand, operand);
  }
}

static bool bind_operands(binder *self, const arguments *given) {
  const wick_method *method = self->method;
  stream_inputs *out = self->out;
  bool gives_all = given->input_count == method->input_count;
  for (size_t i = 0; gives_all && i < method->input_count; i++)
    self->operands[i] = given->inputs[i];
  int best = 0;
  for (size_t i = 0; i < method->input_count; i++) {
    int rank = frame_rank(self, i, given->input_count == 1);
    if (rank > best) best = rank, out->frame_input = i;
  }
  REQUIRE(best > 0, "--stream needs a recording, and a tensor input that takes it");
  if (!pair_as_told(self)) return false;
  pair_by_shape(self);
  warn_of_unfed_state(self);
  return (gives_all || share_operands(self, given)) &&
         frames_open(given->inputs[gives_all ? out->frame_input : 0],
                     &method->inputs[out->frame_input], given->sample_rate, &out->source);
}

// A recording is a batch of one, and so must its state be. Recurrent layers have the batch second.
static void narrow_batch(const stream_inputs *self, const wick_method *method, array *zeros) {
  int64_t bound = self->source.frame.rank > 0 ? method->inputs[self->frame_input].sizes[0] : 1;
  size_t axis = zeros->rank > 2 && zeros->sizes[1] == bound ? 1 : 0;
  if (bound > 1 && self->source.frame.sizes[0] == 1 && zeros->sizes[axis] == bound)
    zeros->sizes[axis] = 1;
}

// A tensor of one element, such as a sample rate, may be given as a number.
static bool read_input(const stream_inputs *self, const arguments *given, runner *model,
                       size_t index, const char *operand) {
  const wick_value *wanted = &model->method->inputs[index];
  inputs *all = &model->inputs;
  if (has_prefix(operand, FIXED_PREFIX)) operand += strlen(FIXED_PREFIX);
  input_shape shape = input_shape_of(model->model, runner_options(given), model->method, index);
  double number = 0, stored = 0;
  if (operand && !(is_tensor(wanted) && is_one_number(wanted) && is_number(operand, &number))) {
    protected_files_add(operand);
    return inputs_read_one(all, operand, &shape, given);
  }
  all->values[index] = *wanted;
  if (!is_tensor(wanted)) return true;
  array *tensor = &all->arrays[index];
  *tensor = array_like(wanted);
  if (shape.is_dynamic) narrow_batch(self, model->method, tensor);
  all->values[index] = array_value(tensor);
  if (!operand) return true;
  wick_host_convert(tensor->data, tensor->dtype, &number, WICK_FLOAT64, 1);
  wick_host_convert(&stored, WICK_FLOAT64, tensor->data, tensor->dtype, 1);
  REQUIRE(stored == number || dtype_is_float(tensor->dtype),
          "input %zu is %s, which %s cannot hold", index, operand, wick_dtype_name(tensor->dtype));
  return true;
}

// A method that gives only its state has that as its answer.
static void mark_state(const binder *self) {
  size_t count = self->method->output_count, marked = 0;
  for (size_t i = 0; i < count; i++) marked += self->out->is_state[i] = is_taken(self, i);
  if (marked == count) memset(self->out->is_state, 0, count * sizeof(bool));
}

bool stream_inputs_open(const arguments *given, runner *model, stream_inputs *out) {
  const wick_method *method = model->method;
  *out = (stream_inputs){.fed_by = allocate_zeroed(method->input_count, sizeof(size_t)),
                         .is_state = allocate_zeroed(method->output_count, sizeof(bool))};
  REQUIRE(given->input_count > 0, "--stream needs a recording");
  if (!runner_may_make_up_inputs(given, method)) return false;
  for (size_t i = 0; i < method->input_count; i++) out->fed_by[i] = NO_OUTPUT;
  binder self = {method, (const char **)allocate_zeroed(method->input_count, sizeof(char *)), out};
  model->inputs = inputs_allocate(method->input_count);
  bool is_read = bind_operands(&self, given);
  for (size_t i = 0; is_read && i < method->input_count; i++)
    is_read = i == out->frame_input || read_input(out, given, model, i, self.operands[i]);
  if (is_read) model->inputs.values[out->frame_input] = array_value(&out->source.frame);
  mark_state(&self);
  free((void *)self.operands);
  return is_read;
}

void stream_inputs_advance(const stream_inputs *self, runner *model) {
  inputs *all = &model->inputs;
  for (size_t i = 0; i < all->count; i++) {
    if (self->fed_by[i] == NO_OUTPUT) continue;
    const wick_value *state = wick_session_output(model->session, self->fed_by[i]);
    free(all->arrays[i].data);
    all->arrays[i] = array_copy(state, state->dtype);
    all->values[i] = array_value(&all->arrays[i]);
  }
}

void stream_inputs_free(stream_inputs *self) {
  frames_close(&self->source);
  free(self->fed_by);
  free(self->is_state);
}
