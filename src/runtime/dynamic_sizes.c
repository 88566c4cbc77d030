// wick_session_dynamic_sizes. A file marks only whole tensors as dynamic, so this finds the sizes
// that may shrink by trying smaller ones on the shape rules of the method's first block.
#include "runtime/session.h"

// A model may take only multiples of its stride, so several lengths are tried.
typedef enum shortening { BY_HALF, BY_ONE, BY_POWER_OF_TWO, SHORTENING_COUNT } shortening;

// The sizes with the same bound that shrink along with one: a mask's, or a square's other side.
typedef enum company {
  ALONE,
  SAME_FROM_END,
  SAME_FROM_START,
  ALL_IN_OTHER_SHAPES,  // a square mask, beside inputs whose width happens to be the same bound
  ALL,
  COMPANY_COUNT
} company;

// Sizes that are left after so many plans count as dynamic, so that the cost stays linear.
enum { MOST_TRIALS = 1024 };

typedef struct prober {
  const wick_compiled_method *method;
  wick_plan plan;
  uint32_t *inputs, *outputs;  // the axes found so far
  uint32_t *shrunk;            // for each input: those of the present trial
  int trials;
} prober;

// A size of 1 would pass wherever it is broadcast.
static int64_t shorten(int64_t bound, shortening way) {
  int64_t length = way == BY_HALF ? bound / 2 : way == BY_ONE ? bound - 1 : bound & (bound - 1);
  return wick_max(length > 0 ? length : bound / 2, bound > 2 ? 2 : 1);
}

static uint32_t axes_above(const wick_value *bound, int64_t size) {
  uint32_t axes = 0;
  for (size_t d = 0; d < bound->rank; d++) axes |= (uint32_t)(bound->sizes[d] > size) << d;
  return axes;
}

static void choose_sizes(const prober *self, size_t input, size_t axis, company with) {
  const wick_method *info = &self->method->info;
  const wick_value *lead = &info->inputs[input];
  for (size_t i = 0; i < info->input_count; i++) {
    const wick_value *other = &info->inputs[i];
    bool is_alike = other->rank == lead->rank;
    for (size_t d = 0; is_alike && d < lead->rank; d++)
      is_alike = other->sizes[d] == lead->sizes[d];
    bool all_follow = with == ALL || (with == ALL_IN_OTHER_SHAPES && !is_alike);
    self->shrunk[i] = 0;
    for (size_t d = 0; info->dynamic_inputs[i] && d < other->rank; d++) {
      bool follows = with == SAME_FROM_END ? other->rank - d == lead->rank - axis
                     : all_follow          ? true
                                           : d == axis && (with != ALONE || i == input);
      self->shrunk[i] |= (uint32_t)(follows && other->sizes[d] == lead->sizes[axis]) << d;
    }
  }
}

static wick_status try_sizes(prober *self, shortening way, wick_error *error) {
  const wick_method *info = &self->method->info;
  const wick_ids *reads = &self->method->blocks[0].links.reads;
  for (int32_t i = 0; i < reads->count; i++) {
    size_t index = (size_t)reads->at[i];
    const wick_operand *input = wick_plan_input(&self->plan, (size_t)i);
    if (input->kind != WICK_TENSOR || index >= info->input_count) continue;
    wick_tensor *tensor = input->tensor;
    for (int d = 0; d < tensor->rank; d++) {
      int64_t bound = info->inputs[index].sizes[d];
      tensor->sizes[d] = self->shrunk[index] >> d & 1 ? shorten(bound, way) : bound;
    }
    wick_tensor_lay_out(tensor, self->method->variables[index].port.order);
  }
  self->trials++;
  return wick_plan_shape(&self->plan, error);
}

static bool plan_gives_outputs(const prober *self) {
  return self->method->block_count == 1 && !self->plan.program->defers;
}

static void note_shrunk(const prober *self) {
  const wick_method *info = &self->method->info;
  const wick_id *ids = self->plan.program->outputs.at + self->method->blocks[0].links.writes.count;
  for (size_t i = 0; i < info->input_count; i++) self->inputs[i] |= self->shrunk[i];
  for (size_t i = 0; plan_gives_outputs(self) && i < info->output_count; i++) {
    const wick_tensor *tensor = wick_operand_tensor(self->plan.operands[ids[i]]);
    for (int d = 0; tensor && d < tensor->rank && (size_t)d < info->outputs[i].rank; d++)
      self->outputs[i] |= (uint32_t)(tensor->sizes[d] != info->outputs[i].sizes[d]) << d;
  }
}

static wick_status probe_size(prober *self, size_t input, size_t axis, wick_error *error) {
  if (self->trials > MOST_TRIALS) self->inputs[input] |= 1U << axis;
  for (company with = ALONE; with < COMPANY_COUNT && !(self->inputs[input] >> axis & 1); with++) {
    choose_sizes(self, input, axis, with);
    for (shortening way = BY_HALF; way < SHORTENING_COUNT; way++) {
      wick_status status = try_sizes(self, way, error);
      if (status == WICK_OUT_OF_MEMORY || status == WICK_CANCELLED) return status;
      if (status == WICK_OK) note_shrunk(self);
    }
  }
  return WICK_OK;
}

static wick_status probe(prober *self, wick_error *error) {
  const wick_method *info = &self->method->info;
  for (size_t i = 0; i < info->input_count; i++) {
    uint32_t open = info->dynamic_inputs[i] ? axes_above(&info->inputs[i], 1) : 0;
    for (size_t d = 0; d < info->inputs[i].rank; d++) {
      if (open >> d & 1) WICK_TRY(probe_size(self, i, d, error));
    }
    if (!self->inputs[i]) self->inputs[i] = open;  // bound to others in a way that was not tried
  }
  for (size_t i = 0; i < info->output_count; i++) {
    if (info->dynamic_outputs[i] && !self->outputs[i])
      self->outputs[i] = axes_above(&info->outputs[i], 0);
  }
  return WICK_OK;
}

wick_status wick_session_dynamic_sizes(wick_session *session, const char *method, uint32_t *inputs,
                                       uint32_t *outputs, wick_error *error) {
  wick_session_method *found = NULL;
  WICK_TRY(wick_session_find(session, method, &found, error));
  const wick_method *info = &found->method->info;
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_region spare = wick_empty_region(arena.memory);
  prober self = {.method = found->method,
                 .inputs = WICK_NEW(&arena, uint32_t, info->input_count),
                 .outputs = WICK_NEW(&arena, uint32_t, info->output_count),
                 .shrunk = WICK_NEW(&arena, uint32_t, info->input_count)};
  bool has_room =
      self.inputs && self.outputs && self.shrunk &&
      wick_plan_init(&self.plan, &found->method->blocks[0].program, &session->cpu, &arena);
  self.plan.spare = &spare;
  self.plan.at_bounds = true;
  wick_status status = has_room ? probe(&self, error) : wick_memory_failure(arena.memory, error);
  for (size_t i = 0; has_room && inputs && i < info->input_count; i++) inputs[i] = self.inputs[i];
  for (size_t i = 0; has_room && outputs && i < info->output_count; i++)
    outputs[i] = self.outputs[i];
  wick_region_free(&spare);
  wick_arena_free(&arena);
  return status;
}
