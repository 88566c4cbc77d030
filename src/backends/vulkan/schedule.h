// One run of a plan, written out: the commands for the device, and what the host does around them.
// It is written again for each run, which is quick. Commands are recorded only if they differ from
// the last run's, and a position or a size that changes is a parameter, not a command.
#ifndef WICK_BACKENDS_VULKAN_SCHEDULE_H
#define WICK_BACKENDS_VULKAN_SCHEDULE_H

#include "backends/vulkan/model.h"

typedef enum wick_vk_command_kind {
  WICK_VK_DISPATCH,
  WICK_VK_COPY,       // to the first range, from the second
  WICK_VK_TIMESTAMP,  // when all before it is done
  WICK_VK_END,        // of a command buffer
} wick_vk_command_kind;

// It has no padding. A range of no bytes is unused.
typedef struct wick_vk_command {
  wick_vk_range ranges[WICK_VK_BINDINGS], parameters;
  wick_vk_pipeline_key pipeline;
  uint32_t kind, groups[3];
  uint32_t written;  // a bit for each range
  uint32_t unused[sizeof(void *) == 4 ? 2 : 1];
} wick_vk_command;

typedef WICK_VK_LIST(wick_vk_command) wick_vk_commands;

typedef enum wick_vk_action_kind {
  WICK_VK_RUN_ON_HOST,      // `step`
  WICK_VK_STAGE,            // from `data`, to `offset` among the uploads
  WICK_VK_UNSTAGE,          // to `data`, from `offset` among the downloads
  WICK_VK_STATE_TO_DEVICE,  // the `bytes` at `offset`
  WICK_VK_STATE_TO_HOST,
  WICK_VK_SUBMIT,      // the next command buffer
  WICK_VK_CLEAR_FLAG,  // at `offset` among the downloads
  WICK_VK_CHECK_FLAG,  // fails `step` with `message` if a shader has set it
  WICK_VK_REPORT,      // the time of `step`, from timestamp number `offset` to the next
  WICK_VK_SHOW,        // gives `step` to the hook, whose call does the `bytes` actions that follow
} wick_vk_action_kind;

typedef struct wick_vk_action {
  wick_vk_action_kind kind;
  int32_t step;
  bool writes;  // the state
  void *data;
  int64_t offset, bytes;
  const char *message;
} wick_vk_action;

typedef WICK_VK_LIST(wick_vk_action) wick_vk_actions;

typedef struct wick_vk_schedule {
  wick_vk_commands commands;
  wick_vk_actions actions;
  WICK_VK_LIST(uint8_t) parameters;
  int64_t bytes[WICK_VK_WEIGHTS];  // that each of the session's buffers must have
  uint32_t timestamps;
} wick_vk_schedule;

#endif
