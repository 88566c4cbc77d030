#include "backends/vulkan/session.h"

#include "ops/core/call.h"

wick_status wick_vk_session_open(wick_gpu_model *model, char *state, int64_t state_bytes,
                                 wick_gpu_session **session, wick_error *error) {
  wick_vk_device *device = &model->gpu->device;
  WICK_TRY(wick_vk_require_usable(device, error));
  wick_gpu_session *self = malloc(sizeof *self);
  WICK_CHECK(error, self, WICK_OUT_OF_MEMORY, "out of memory");
  *self = (wick_gpu_session){.model = model,
                             .device = device,
                             .encoder = {.model = model,
                                         .device = &device->adapter.info,
                                         .state = &self->state,
                                         .schedule = &self->schedule}};
  if (!wick_vk_state_init(&self->state, device, &self->spaces[WICK_VK_STATE], state, state_bytes)) {
    wick_vk_session_close(self);
    return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  }
  *session = self;
  return WICK_OK;
}

static void free_plan(wick_vk_plan *self, wick_vk_device *device) {
  wick_vk_recording_free(&self->recording, device);
  free((void *)self->kernels);
  free(self->owners);
  free(self->decides_shapes);
  free(self);
}

void wick_vk_session_close(wick_gpu_session *self) {
  if (wick_vk_is_inherited(self->device)) return;
  for (wick_vk_plan *plan = self->plans, *next = NULL; plan; plan = next) {
    next = plan->next;
    free_plan(plan, self->device);
  }
  wick_vk_state_free(&self->state);
  for (int i = 0; i < WICK_VK_WEIGHTS; i++) wick_vk_buffer_free(self->device, &self->spaces[i]);
  free(self->schedule.commands.at);
  free(self->schedule.actions.at);
  free(self->schedule.parameters.at);
  free(self->encoder.candidates.at);
  free(self->encoder.uses.at);
  free(self->encoder.dispatches.at);
  free(self);
}

static void mark(const wick_program *program, wick_id id, bool *marks) {
  const wick_operand *operand = &program->operands[id];
  if (id < program->value_count) marks[id] = true;
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++)
    mark(program, operand->items.at[i], marks);
}

// A shape rule reads elements only of inputs, and of views of them.
static void find_deciding(const wick_program *program, bool *decides) {
  for (int32_t index = program->step_count; index-- > 0;) {
    const wick_step *step = &program->steps[index];
    if (step->op->view && decides[step->outs.at[0]]) mark(program, step->args.at[0], decides);
    for (int i = 0; i < step->args.count; i++) {
      if (wick_arg_is_in(step->op->shape_reads, i)) mark(program, step->args.at[i], decides);
    }
  }
}

static wick_vk_plan *new_plan(wick_gpu_session *session, const wick_plan *plan) {
  const wick_program *program = plan->program;
  wick_vk_plan *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->plan = plan;
  self->program = program;
  self->kernels = (const wick_vk_kernel **)calloc((size_t)program->step_count + 1, sizeof(void *));
  self->owners = calloc((size_t)program->operand_count + 1, sizeof *self->owners);
  self->decides_shapes = calloc((size_t)program->value_count + 1, sizeof(bool));
  if (!self->kernels || !self->owners || !self->decides_shapes) {
    free_plan(self, session->device);
    return NULL;
  }
  for (int32_t i = 0; i < program->step_count; i++)
    self->kernels[i] = wick_vk_find_kernel(program->steps[i].op);
  find_deciding(program, self->decides_shapes);
  return self;
}

// Moves it to the front. NULL if memory runs out.
static wick_vk_plan *find_plan(wick_gpu_session *self, const wick_plan *plan) {
  wick_vk_plan **at = &self->plans;
  while (*at && ((*at)->plan != plan || (*at)->program != plan->program)) at = &(*at)->next;
  wick_vk_plan *found = *at ? *at : new_plan(self, plan);
  if (!found) return NULL;
  *at = found->next;
  found->next = self->plans;
  return self->plans = found;
}

bool wick_vk_decides_shapes(wick_gpu_session *self, const wick_plan *plan, int32_t input) {
  const wick_vk_plan *found = wick_vk_is_inherited(self->device) ? NULL : find_plan(self, plan);
  return !found || found->decides_shapes[plan->program->inputs.at[input]];
}

static wick_status check_claims(const wick_gpu_session *self, wick_error *error) {
  if (self->failed_claim.status != WICK_OK && error) *error = self->failed_claim;
  return self->failed_claim.status;
}

wick_status wick_vk_session_schedule(wick_gpu_session *self, const wick_plan *plan,
                                     wick_vk_watching watching, wick_error *error) {
  WICK_TRY(wick_vk_require_usable(self->device, error));
  WICK_TRY(check_claims(self, error));
  wick_vk_plan *found = find_plan(self, plan);
  WICK_CHECK(error, found, WICK_OUT_OF_MEMORY, "out of memory");
  self->encoder.plan = plan;
  self->encoder.owners = found->owners;
  self->encoder.error = error;
  return wick_vk_schedule_run(&self->encoder, found->kernels, watching);
}

// What a large run has taken goes back, as on the host, but later: it costs new recordings.
static bool should_shrink(wick_gpu_session *self) {
  enum { PATIENCE = 256, RELEASED_BYTES = 64 << 20 };
  int64_t held = 0, needed = 0;
  for (int i = 0; i < WICK_VK_WEIGHTS; i++) {
    held += i == WICK_VK_STATE ? 0 : self->spaces[i].bytes;
    needed += i == WICK_VK_STATE ? 0 : self->schedule.bytes[i];
  }
  bool is_small = needed <= held / 4 && held - needed >= RELEASED_BYTES;
  self->small_runs = is_small ? self->small_runs + 1 : 0;
  return self->small_runs > PATIENCE;
}

static wick_status fit_spaces(wick_gpu_session *self, wick_error *error) {
  bool shrinks = should_shrink(self);
  for (int i = 0; i < WICK_VK_WEIGHTS; i++) {
    int64_t needed = self->schedule.bytes[i];
    if (needed <= self->spaces[i].bytes && (!shrinks || i == WICK_VK_STATE)) continue;
    for (wick_vk_plan *plan = self->plans; plan; plan = plan->next)
      wick_vk_recording_free(&plan->recording, self->device);
    wick_vk_memory_kind kind = i == WICK_VK_DOWNLOADS         ? WICK_VK_HOST_READS
                               : i >= WICK_VK_HOST_PARAMETERS ? WICK_VK_HOST_WRITES
                                                              : WICK_VK_ON_DEVICE;
    WICK_TRY(wick_vk_buffer_resize(self->device, &self->spaces[i], kind, needed, error));
  }
  return WICK_OK;
}

wick_status wick_vk_session_record(wick_gpu_session *self, wick_vk_recording **recording,
                                   wick_error *error) {
  *recording = &self->plans->recording;
  WICK_TRY(fit_spaces(self, error));
  if (wick_vk_recording_matches(*recording, &self->schedule)) return WICK_OK;
  self->times_recorded++;
  return wick_vk_record(*recording, self->model->gpu, &self->schedule, self->spaces,
                        &self->plans->plan->cpu->threads, error);
}

wick_status wick_vk_claim(wick_gpu_session *self, const void *data, int64_t bytes,
                          wick_error *error) {
  if (bytes <= 0 || !wick_vk_state_holds(&self->state, data)) return WICK_OK;
  if (self->failed_claim.status == WICK_OK)
    wick_vk_state_to_host(&self->state, (const char *)data - self->state.host, bytes, true,
                          &self->failed_claim);
  return check_claims(self, error);
}

void wick_vk_drop_state(wick_gpu_session *self) {
  wick_vk_state_drop(&self->state);
  self->failed_claim.status = WICK_OK;
}
