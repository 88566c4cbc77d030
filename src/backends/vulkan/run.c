#include "backends/vulkan/run.h"

#include <string.h>

#include "ops/core/call.h"

typedef struct runner {
  wick_gpu_session *session;
  const wick_plan *plan;
  const wick_step_hook *hook;
  wick_vk_recording *recording;
  size_t submitted;
  bool is_shown;  // so the hook's call names the step in an error
} runner;

// What a hook gets in place of a step on the device.
typedef struct stand_in {
  wick_step step;  // first, since that is what the call points to
  wick_op op;
  runner *runner;
  const wick_vk_action *actions;
  int64_t count;
} stand_in;

static wick_status perform_all(runner *self, const wick_vk_action *actions, int64_t count,
                               wick_error *error);

static wick_status run_stand_in(const wick_call *call) {
  const stand_in *self = (const stand_in *)call->step;
  self->runner->is_shown = true;
  wick_status status = perform_all(self->runner, self->actions, self->count, call->error);
  self->runner->is_shown = false;
  return status;
}

static wick_status show(runner *self, const wick_vk_action *action, wick_call call) {
  stand_in shown = {*call.step, *call.step->op, self, action + 1, action->bytes};
  shown.op.run = run_stand_in;
  shown.step.op = &shown.op;
  shown.step.is_on_gpu = true;
  call.step = &shown.step;
  return self->hook->run_step(self->hook->context, self->plan, action->step, &call);
}

static wick_status report(const runner *self, const wick_vk_action *action, wick_call call) {
  const wick_vk_device *device = self->session->device;
  uint64_t ticks[2] = {0};
  WICK_TRY(wick_vk_check(
      device->vk->GetQueryPoolResults(
          device->handle, self->recording->timestamps, (uint32_t)action->offset, 2, sizeof ticks,
          ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
      "read its timestamps", call.error));
  uint64_t passed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - device->adapter.timestamp_bits);
  wick_step step = *call.step;
  step.is_on_gpu = true;
  call.step = &step;
  self->hook->report_step(self->hook->context, self->plan, action->step, &call,
                          (double)passed * device->adapter.limits.timestampPeriod);
  return WICK_OK;
}

static wick_status check_flag(const runner *self, const wick_vk_action *action, wick_call call) {
  uint32_t flag = 0;
  memcpy(&flag, self->session->spaces[WICK_VK_DOWNLOADS].mapped + action->offset, sizeof flag);
  if (!flag) return WICK_OK;
  wick_status status = WICK_FAIL(call.error, WICK_BAD_ARGUMENT, "%s", action->message);
  return self->is_shown ? status : wick_call_blame(&call, status);
}

static wick_status submit(runner *self, wick_error *error) {
  if (wick_cancel_poll(self->plan->cpu->threads.cancel)) return WICK_FAIL_CANCELLED(error);
  return wick_vk_submit(self->session->device, &self->recording->pool,
                        self->recording->buffers.at[self->submitted++], error);
}

static wick_status perform(runner *self, const wick_vk_action *action, wick_error *error) {
  wick_gpu_session *session = self->session;
  const wick_step_hook *hook = self->hook;
  char *uploads = session->spaces[WICK_VK_UPLOADS].mapped;
  char *downloads = session->spaces[WICK_VK_DOWNLOADS].mapped;
  wick_call call = wick_plan_call(self->plan, action->step, error);
  size_t bytes = (size_t)action->bytes;
  switch (action->kind) {
    case WICK_VK_RUN_ON_HOST:
      return hook ? hook->run_step(hook->context, self->plan, action->step, &call)
                  : wick_call_run(&call);
    case WICK_VK_STAGE: memcpy(uploads + action->offset, action->data, bytes); break;
    case WICK_VK_UNSTAGE: memcpy(action->data, downloads + action->offset, bytes); break;
    case WICK_VK_STATE_TO_DEVICE:
      return wick_vk_state_to_device(&session->state, action->offset, action->bytes, action->writes,
                                     error);
    case WICK_VK_STATE_TO_HOST:
      return wick_vk_state_to_host(&session->state, action->offset, action->bytes, action->writes,
                                   error);
    case WICK_VK_SUBMIT: return submit(self, error);
    case WICK_VK_CLEAR_FLAG: memset(downloads + action->offset, 0, sizeof(uint32_t)); break;
    case WICK_VK_CHECK_FLAG: return check_flag(self, action, call);
    case WICK_VK_REPORT: return report(self, action, call);
    case WICK_VK_SHOW: return show(self, action, call);
  }
  return WICK_OK;
}

static wick_status perform_all(runner *self, const wick_vk_action *actions, int64_t count,
                               wick_error *error) {
  for (int64_t i = 0; i < count; i++) {
    WICK_TRY(perform(self, &actions[i], error));
    if (actions[i].kind == WICK_VK_SHOW) i += actions[i].bytes;
  }
  return WICK_OK;
}

wick_status wick_vk_run(wick_gpu_session *session, const wick_plan *plan,
                        const wick_step_hook *hook, wick_error *error) {
  bool is_timed = hook && hook->report_step && session->device->adapter.timestamp_bits > 0;
  wick_vk_watching watching = is_timed ? WICK_VK_TIMED
                              : hook   ? WICK_VK_STEPWISE
                                       : WICK_VK_UNWATCHED;
  runner self = {.session = session, .plan = plan, .hook = hook};
  if (hook && hook->begin_block) WICK_TRY(hook->begin_block(hook->context, plan, error));
  WICK_TRY(wick_vk_session_schedule(session, plan, watching, error));
  WICK_TRY(wick_vk_session_record(session, &self.recording, error));
  const wick_vk_schedule *schedule = &session->schedule;
  if (schedule->parameters.count > 0)
    memcpy(session->spaces[WICK_VK_HOST_PARAMETERS].mapped, schedule->parameters.at,
           schedule->parameters.count);
  return perform_all(&self, schedule->actions.at, (int64_t)schedule->actions.count, error);
}
