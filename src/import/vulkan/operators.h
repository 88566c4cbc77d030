// VulkanBackend's own operators. Each is expanded into the ATen calls that the exporter fused, so
// that the transforms find in them what they find in any other file.
#ifndef WICK_IMPORT_VULKAN_OPERATORS_H
#define WICK_IMPORT_VULKAN_OPERATORS_H

#include "ir/graph.h"

// They have only names and signatures, and never become nodes. NULL ends the list.
extern const wick_op *const wick_vulkan_ops[];

bool wick_is_vulkan_op(const wick_op *op);

bool wick_expand_vulkan(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                        const wick_dtype *dtypes, wick_ir_value **outs);

#endif
