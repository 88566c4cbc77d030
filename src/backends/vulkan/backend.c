// The public functions of an open GPU, and its row for the runtime.
#include <stdlib.h>

#include "backends/vulkan/lowering.h"
#include "backends/vulkan/run.h"
#include "runtime/options.h"

static wick_status fill_gpu(wick_vk_gpu *self, const wick_vulkan_options *options,
                            wick_error *error) {
  self->users = 1;
  self->backend = (wick_backend){wick_cpu_backend.lacks, wick_vk_lowering()};
  self->base = (wick_gpu){.backend = &self->backend,
                          .open_model = wick_vk_model_open,
                          .finish_model = wick_vk_model_finish,
                          .close_model = wick_vk_model_close,
                          .open_session = wick_vk_session_open,
                          .close_session = wick_vk_session_close,
                          .run = wick_vk_run,
                          .decides_shapes = wick_vk_decides_shapes,
                          .claim = wick_vk_claim,
                          .drop_state = wick_vk_drop_state};
  WICK_TRY(wick_vk_device_open(&self->device, options, error));
  WICK_CHECK(error, self->backend.lowering, WICK_OUT_OF_MEMORY, "out of memory");
  wick_bytes cache = {options->pipeline_cache, options->pipeline_cache_bytes};
  return wick_vk_pipelines_open(&self->pipelines, &self->device, cache, error);
}

wick_status wick_vulkan_open(const wick_vulkan_options *options, wick_gpu **gpu,
                             wick_error *error) {
  WICK_CHECK(error, gpu, WICK_BAD_ARGUMENT, "the place for the GPU is NULL");
  *gpu = NULL;
  if (options)
    WICK_TRY(
        wick_check_size(options, options->size, sizeof *options, "wick_vulkan_options", error));
  wick_vk_gpu *self = calloc(1, sizeof *self);
  WICK_CHECK(error, self, WICK_OUT_OF_MEMORY, "out of memory");
  wick_status status = fill_gpu(self, options ? options : &(wick_vulkan_options){0}, error);
  if (status == WICK_OK) *gpu = &self->base;
  if (status != WICK_OK) wick_vk_gpu_release(self);
  return status;
}

void wick_vulkan_close(wick_gpu *gpu) {
  if (gpu) wick_vk_gpu_release((wick_vk_gpu *)gpu);
}

wick_status wick_vulkan_check(wick_gpu *gpu, wick_error *error) {
  WICK_CHECK(error, gpu, WICK_BAD_ARGUMENT, "the GPU is NULL");
  return wick_vk_require_usable(&((wick_vk_gpu *)gpu)->device, error);
}

const wick_vulkan_info *wick_vulkan_about(const wick_gpu *gpu) {
  return gpu ? &((const wick_vk_gpu *)gpu)->device.adapter.info : NULL;
}

wick_status wick_vulkan_pipeline_cache(wick_gpu *gpu, void **bytes, size_t *count,
                                       wick_error *error) {
  WICK_CHECK(error, gpu && bytes && count, WICK_BAD_ARGUMENT,
             "the GPU, or the place for the cache or its size, is NULL");
  wick_vk_gpu *self = (wick_vk_gpu *)gpu;
  *bytes = NULL;
  WICK_TRY(wick_vk_require_usable(&self->device, error));
  return wick_vk_pipelines_save(&self->pipelines, bytes, count, error);
}
