// The blobs of VulkanBackend: a list of values, and a chain of calls of ATen's operators and of
// that back end's own (import/vulkan). Their layouts and memory plan are for a GPU, and are
// ignored.
#ifndef WICK_FORMATS_VULKAN_H
#define WICK_FORMATS_VULKAN_H

#include "formats/inliner.h"

wick_blob_inliner wick_vulkan_inline;

#endif
