#include "allocate.h"
#include "commands/command.h"
#include "host/queries.h"
#include "report/describe.h"
#include "report/json.h"
#include "report/messages.h"
#include "wick/vulkan.h"

enum { MOST_DEVICES = 64 };

typedef struct device_list {
  const char *cpu;
  wick_vulkan_info gpus[MOST_DEVICES];
  size_t count;
  wick_error absence;  // why there are none, if Vulkan says
} device_list;

static const struct {
  uint32_t bit;
  const char *name;
} features[] = {{WICK_VULKAN_SUBGROUPS_AND_HALVES, "subgroups and 16-bit storage"},
                {WICK_VULKAN_INTEGER_DOTS, "integer dot products"},
                {WICK_VULKAN_COOPERATIVE_MATRICES, "cooperative matrices"}};

static void find_devices(device_list *self) {
  for (size_t i = 0; wick_cpu_choice(i); i++) self->cpu = wick_cpu_choice(i);
  self->absence = (wick_error){WICK_GPU_ERROR, "Vulkan has no device"};
#ifdef WICK_HAS_VULKAN
  wick_vulkan_list(self->gpus, MOST_DEVICES, &self->count, &self->absence);
  if (self->count > MOST_DEVICES) self->count = MOST_DEVICES;
#else
  self->absence = (wick_error){WICK_UNSUPPORTED, WICK_HOST_WITHOUT_VULKAN};
#endif
}

static bool print_as_text(const device_list *self) {
  size_t threads = wick_default_threads();
  print_line("cpu       %s, %zu thread%s", self->cpu, threads, plural(threads));
  for (const wick_vulkan_info *gpu = self->gpus; gpu < self->gpus + self->count; gpu++) {
    print_line("vulkan:%-2zu %s: %s, Vulkan %u.%u, %s", gpu->index, gpu->name, gpu->type,
               (unsigned)gpu->api_major, (unsigned)gpu->api_minor,
               describe_bytes(gpu->memory_bytes).text);
    if (gpu->obstacle) {
      print_line("          cannot be used: it lacks %s", gpu->obstacle);
      continue;
    }
    print_line("          tensors of up to %s", describe_bytes(gpu->largest_tensor_bytes).text);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
      if (gpu->features & features[i].bit) print_line("          %s", features[i].name);
    }
  }
  if (self->count == 0) print_line("no GPU: %s", self->absence.message);
  return true;
}

#ifdef WICK_HAS_JSON
static bool print_as_json(const device_list *self) {
  json_t *gpus = json_array();
  for (const wick_vulkan_info *gpu = self->gpus; gpu < self->gpus + self->count; gpu++) {
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(features); i++) {
      if (gpu->features & features[i].bit)
        json_array_append_new(names, json_string(features[i].name));
    }
    json_array_append_new(
        gpus,
        json_pack("{so so ss so sI sI sI so ss?}", "device", json_sprintf("vulkan:%zu", gpu->index),
                  "name", sanitized_json_string(gpu->name), "type", gpu->type, "api",
                  json_sprintf("%u.%u", (unsigned)gpu->api_major, (unsigned)gpu->api_minor),
                  "memory_bytes", (json_int_t)gpu->memory_bytes, "largest_tensor_bytes",
                  (json_int_t)gpu->largest_tensor_bytes, "subgroup_size",
                  (json_int_t)gpu->subgroup_size, "features", names, "lacks", gpu->obstacle));
  }
  return print_json(json_pack("{s{ss sI} so so}", "cpu", "isa", self->cpu, "threads",
                              (json_int_t)wick_default_threads(), "gpus", gpus, "no_gpu",
                              text_as_json(self->count ? NULL : self->absence.message)));
}
#endif

static bool list_devices(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  device_list self = {0};
  find_devices(&self);
#ifdef WICK_HAS_JSON
  if (given->wants_json) return print_as_json(&self);
#endif
  return print_as_text(&self);
}

const command devices_command = {
    .name = "devices",
    .operands = "[FLAG...]",
    .summary = "List the CPU and the GPUs that a model can run on",
    .details = "Each line begins with what to give as --device.",
    .example = "wick devices --json",
    .flag_groups = DEVICES_FLAGS,
    .run = list_devices,
};
