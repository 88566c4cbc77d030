// A step on the host runs as soon as it is reached, even before earlier commands are submitted.
// Only one that needs their results, or state, makes the host wait.
#include "backends/vulkan/scheduler.h"

typedef struct scheduler {
  wick_vk_encoder *encoder;
  wick_vk_schedule *schedule;
  wick_vk_watching watching;
  wick_vk_actions afterwards;  // for when the open command buffer has run
  int64_t uploads;             // the bytes that it reads
  bool is_open;
} scheduler;

static void act(scheduler *self, wick_vk_actions *list, wick_vk_action action) {
  wick_vk_note_memory(self->encoder, WICK_VK_APPEND(*list, action));
}

static void add_command(scheduler *self, const wick_vk_command *command) {
  wick_vk_note_memory(self->encoder, WICK_VK_APPEND(self->schedule->commands, *command));
  self->is_open = command->kind != WICK_VK_END;
}

static wick_vk_range stage(scheduler *self, wick_vk_space space, int64_t bytes) {
  int64_t *used = space == WICK_VK_UPLOADS ? &self->uploads : &self->encoder->downloads;
  wick_vk_range range = {.space = space, .offset = *used, .bytes = bytes};
  *used += wick_round_up(bytes, WICK_VK_ALIGNMENT);
  self->schedule->bytes[space] = wick_max(self->schedule->bytes[space], *used);
  return range;
}

static void add_copy(scheduler *self, wick_vk_range to, wick_vk_range from) {
  add_command(self, &(wick_vk_command){.kind = WICK_VK_COPY, .ranges = {to, from}, .written = 1});
}

static void submit(scheduler *self) {
  if (!self->is_open) return;
  add_command(self, &(wick_vk_command){.kind = WICK_VK_END});
  act(self, &self->schedule->actions, (wick_vk_action){.kind = WICK_VK_SUBMIT});
  for (size_t i = 0; i < self->afterwards.count; i++)
    act(self, &self->schedule->actions, self->afterwards.at[i]);
  self->afterwards.count = 0;
  self->uploads = self->encoder->downloads = 0;
}

static bool is_constant(const scheduler *self, wick_id id) {
  return id >= self->encoder->plan->program->value_count;
}

static bool is_state(const scheduler *self, wick_id id) {
  return wick_vk_state_holds(self->encoder->state, self->encoder->owners[id].host);
}

static void move_state(scheduler *self, wick_vk_action_kind kind, wick_vk_use use) {
  const wick_vk_owner *owner = &self->encoder->owners[use.owner];
  act(self, &self->schedule->actions,
      (wick_vk_action){.kind = kind,
                       .writes = use.writes,
                       .offset = owner->host - self->encoder->state->host,
                       .bytes = owner->bytes});
}

// A write may be to a part, as of a concatenation, so it too needs what is there.
static void bring_to_device(scheduler *self, wick_vk_use use) {
  wick_vk_owner *owner = &self->encoder->owners[use.owner];
  if (is_constant(self, use.owner)) return;
  if (is_state(self, use.owner)) {
    move_state(self, WICK_VK_STATE_TO_DEVICE, use);
  } else if (owner->on_host && !owner->on_device) {
    wick_vk_range staged = stage(self, WICK_VK_UPLOADS, owner->bytes);
    act(self, &self->schedule->actions,
        (wick_vk_action){.kind = WICK_VK_STAGE,
                         .data = owner->host,
                         .offset = staged.offset,
                         .bytes = owner->bytes});
    add_copy(self, owner->range, staged);
  }
  owner->on_device = true;
  owner->on_host &= !use.writes;
}

// Returns whether the host must wait for the open commands.
static bool ask_back(scheduler *self, wick_id id) {
  wick_vk_owner *owner = &self->encoder->owners[id];
  if (is_constant(self, id)) return false;
  if (is_state(self, id)) return true;
  if (owner->on_host || !owner->on_device) return false;
  wick_vk_range staged = stage(self, WICK_VK_DOWNLOADS, owner->bytes);
  add_copy(self, staged, owner->range);
  act(self, &self->afterwards,
      (wick_vk_action){.kind = WICK_VK_UNSTAGE,
                       .data = owner->host,
                       .offset = staged.offset,
                       .bytes = owner->bytes});
  return owner->on_host = true;
}

// For the owners of the present step's tensors, or with `only_outputs` of those that it writes.
static void bring_to_host(scheduler *self, bool only_outputs) {
  const wick_vk_encoder *encoder = self->encoder;
  const wick_vk_use *first = encoder->candidates.at, *end = first + encoder->candidates.count;
  bool waits = only_outputs;
  for (const wick_vk_use *use = first; use < end; use++) {
    if (use->writes || !only_outputs) waits |= ask_back(self, use->owner);
  }
  if (waits) submit(self);
  for (const wick_vk_use *use = first; use < end; use++) {
    if (!is_state(self, use->owner) || (only_outputs && !use->writes)) continue;
    move_state(self, WICK_VK_STATE_TO_HOST,
               (wick_vk_use){use->owner, use->writes && !only_outputs});
  }
}

static void run_on_host(scheduler *self, int32_t step) {
  wick_vk_encoder *encoder = self->encoder;
  bring_to_host(self, false);
  act(self, &self->schedule->actions, (wick_vk_action){.kind = WICK_VK_RUN_ON_HOST, .step = step});
  for (size_t i = 0; i < encoder->candidates.count; i++) {
    if (!encoder->candidates.at[i].writes) continue;
    wick_vk_owner *owner = &encoder->owners[encoder->candidates.at[i].owner];
    owner->on_host = owner->is_from_host_step = true;
    owner->on_device = false;
  }
}

static void add_timestamp(scheduler *self) {
  add_command(self, &(wick_vk_command){.kind = WICK_VK_TIMESTAMP});
  self->schedule->timestamps++;
}

static void run_on_device(scheduler *self, int32_t step) {
  const wick_vk_encoder *encoder = self->encoder;
  wick_vk_actions *actions = &self->schedule->actions;
  size_t shown = actions->count;
  if (self->watching == WICK_VK_STEPWISE)
    act(self, actions, (wick_vk_action){.kind = WICK_VK_SHOW, .step = step});
  if (encoder->failure) {
    int64_t flag = stage(self, WICK_VK_DOWNLOADS, 4).offset;
    act(self, actions, (wick_vk_action){.kind = WICK_VK_CLEAR_FLAG, .offset = flag});
    act(self, &self->afterwards,
        (wick_vk_action){WICK_VK_CHECK_FLAG, step, .offset = flag, .message = encoder->failure});
  }
  for (size_t i = 0; i < encoder->uses.count; i++) bring_to_device(self, encoder->uses.at[i]);
  if (self->watching == WICK_VK_TIMED) {
    act(self, &self->afterwards,
        (wick_vk_action){WICK_VK_REPORT, step, .offset = self->schedule->timestamps});
    add_timestamp(self);
  }
  for (size_t i = 0; i < encoder->dispatches.count; i++)
    add_command(self, &encoder->dispatches.at[i]);
  if (self->watching == WICK_VK_TIMED) add_timestamp(self);
  if (self->watching != WICK_VK_STEPWISE) return;
  bring_to_host(self, true);
  if (encoder->status == WICK_OK) actions->at[shown].bytes = (int64_t)(actions->count - shown - 1);
}

// A light step on what the host has just computed stays there, so that a stretch of such steps
// crosses once, at its end.
static bool continues_on_host(const scheduler *self) {
  const wick_vk_encoder *encoder = self->encoder;
  bool follows = false;
  for (size_t i = 0; i < encoder->candidates.count; i++) {
    wick_id id = encoder->candidates.at[i].owner;
    const wick_vk_owner *owner = &encoder->owners[id];
    if (is_constant(self, id)) continue;
    if (is_state(self, id) || (owner->on_device && !owner->on_host)) return false;
    follows |= owner->is_from_host_step && !encoder->candidates.at[i].writes;
  }
  return follows;
}

static void place_step(scheduler *self, int32_t step, const wick_vk_kernel *kernel) {
  wick_vk_encoder *encoder = self->encoder;
  wick_call call = wick_plan_call(encoder->plan, step, NULL);
  size_t parameters = self->schedule->parameters.count;
  wick_vk_begin_step(encoder, call.step);
  if (kernel && (kernel->is_heavy || !continues_on_host(self)) && kernel->encode(encoder, &call) &&
      !encoder->is_declined) {
    run_on_device(self, step);
  } else {
    self->schedule->parameters.count = parameters;
    run_on_host(self, step);
  }
}

// What lasts beyond the run: its outputs, and the results of hoisted steps. State that was updated
// in place stays where it is.
static void bring_results(scheduler *self) {
  const wick_plan *plan = self->encoder->plan;
  const wick_program *program = plan->program;
  for (int32_t i = 0; i < program->outputs.count; i++) {
    if (plan->operands[program->outputs.at[i]]->kind == WICK_TENSOR)
      ask_back(self, wick_plan_place(plan, program->outputs.at[i]).owner);
  }
  for (wick_id id = program->inputs.count; id < program->value_count; id++) {
    if (plan->borrowed[id]) ask_back(self, id);
  }
  submit(self);
  for (int32_t i = 0; i < program->outputs.count; i++) {
    wick_id owner = wick_plan_place(plan, program->outputs.at[i]).owner;
    if (owner >= program->inputs.count || !plan->borrowed[owner] ||
        (program->roles[owner].is_state && program->roles[owner].update == i))
      continue;
    wick_vk_find_owner(self->encoder, owner);
    if (is_state(self, owner)) move_state(self, WICK_VK_STATE_TO_HOST, (wick_vk_use){owner, false});
  }
}

wick_status wick_vk_schedule_run(wick_vk_encoder *encoder, const wick_vk_kernel *const *kernels,
                                 wick_vk_watching watching) {
  const wick_plan *plan = encoder->plan;
  const wick_program *program = plan->program;
  wick_vk_schedule *schedule = encoder->schedule;
  scheduler self = {.encoder = encoder, .schedule = schedule, .watching = watching};
  schedule->commands.count = schedule->actions.count = schedule->parameters.count = 0;
  schedule->timestamps = 0;
  for (int i = 0; i < WICK_VK_WEIGHTS; i++) schedule->bytes[i] = 0;
  encoder->status = WICK_OK;
  encoder->downloads = 0;
  for (wick_id id = 0; id < program->value_count; id++) {
    bool is_there = id < program->inputs.count || (plan->skipped && plan->borrowed[id]);
    encoder->owners[id] = (wick_vk_owner){.on_host = is_there};
  }
  for (int32_t i = 0; encoder->status == WICK_OK && i < plan->active_count; i++) {
    int32_t step = plan->active[i];
    if (!plan->skipped || !plan->skipped[step]) place_step(&self, step, kernels[step]);
  }
  bring_results(&self);
  free(self.afterwards.at);
  schedule->bytes[WICK_VK_PARAMETERS] = schedule->bytes[WICK_VK_HOST_PARAMETERS] =
      (int64_t)schedule->parameters.count;
  return encoder->status;
}
