#include "formats/vulkan_calls.h"

#include <stdio.h>
#include <string.h>

#define DECOMPOSED "quantized_decomposed."
#define CAST "aten::_to_copy.out", "0On"

// A NULL name follows from the target.
static const struct irregular_call {
  const char *target, *name, *arguments;
  wick_vulkan_quirk quirk;
} irregular_calls[] = {
    {"aten._to_copy.default", CAST, 0},
    {"aten.arange.start_step", NULL, "012", 0},
    {"aten.clone.default", CAST, 0},
    {"aten.embedding.default", .quirk = WICK_VULKAN_LOOKS_UP},
    {"aten.full.default", NULL, "01", 0},
    {"aten.full_like.default", NULL, "01n", 0},
    {"aten.max_pool2d.default", "aten::max_pool2d_with_indices.out", NULL,
     WICK_VULKAN_DROPS_INDICES},
    {"aten.mean.dim", NULL, "012c", 0},
    {"aten.ones.default", NULL, "0", 0},
    {"aten.ones_like.default", "aten::full_like.out", "0In", 0},
    {"aten.permute.default", .name = "aten::permute_copy.out"},
    {"aten.scalar_tensor.default", NULL, "0", 0},
    {"aten.split_with_sizes_copy.default", .quirk = WICK_VULKAN_LISTS_RESULTS},
    {"aten.sum.dim_IntList", NULL, "012r", 0},
    {"aten.zeros.default", NULL, "0", 0},
    {"aten.zeros_like.default", "aten::full_like.out", "0On", 0},
    {"dim_order_ops._clone_dim_order.default", CAST, 0},
    {"dim_order_ops._to_dim_order_copy.default", CAST, 0},
    {"adamw_step.default", "et_vk::adamw_step.out", NULL, WICK_VULKAN_WRITES_BACK},
    {"et_vk.adamw_step.default", .quirk = WICK_VULKAN_WRITES_BACK},
    {"et_vk.embedding_q4gsw.default", NULL, "01234", 0},
    {"et_vk.linear_q8ta_q8csw.default", .quirk = WICK_VULKAN_GIVES_FLOATS},
    {"et_vk.prepack.default", .quirk = WICK_VULKAN_RENAMES},
    {"et_vk.select_as_symint.default", "aten::select_copy.int_out", "012", WICK_VULKAN_GIVES_ITEM},
    {"sdpa_with_kv_cache.default", "llama::sdpa_with_kv_cache.out", NULL,
     WICK_VULKAN_UPDATES_CACHES},
    {"sym_size.int", .name = "aten::sym_size.int"},
    {"update_cache.default", "llama::update_cache.out", NULL, WICK_VULKAN_UPDATES_CACHE},
    {DECOMPOSED "choose_qparams.tensor", NULL, "0123q", WICK_VULKAN_CHOOSES_SCALES},
    {DECOMPOSED "choose_qparams_per_token_asymmetric.default", NULL, "0O",
     WICK_VULKAN_CHOOSES_SCALES},
    {DECOMPOSED "dequantize_per_channel.default", NULL, "012345sr", 0},
    {DECOMPOSED "dequantize_per_tensor.default", NULL, "01234sr", 0},
    {DECOMPOSED "dequantize_per_tensor.tensor", NULL, "01234sr", 0},
    {DECOMPOSED "dequantize_per_token.default", NULL, "01234sr", 0},
    {DECOMPOSED "embedding_4bit.dtype", NULL, "012345r", 0},
    {DECOMPOSED "quantize_per_channel.default", NULL, "012345r", 0},
    {DECOMPOSED "quantize_per_tensor.default", NULL, "01234r", 0},
    {DECOMPOSED "quantize_per_tensor.tensor", NULL, "01234r", 0},
    {DECOMPOSED "quantize_per_token.default", NULL, "01234r", 0},
    {"torchao.choose_qparams_affine.default", NULL, "012q456rz9", 0},
    {"torchao.dequantize_affine.default", NULL, "0123s56r", 0},
    {"torchao.quantize_affine.default", NULL, "0123r56", 0},
};

wick_vulkan_call wick_vulkan_call_of(const char *target) {
  wick_vulkan_call call = {.name = wick_native_operator(target, WICK_NATIVE_COMPUTES),
                           .quantizes = strstr(target, "quantize") || strstr(target, "_q4gsw") ||
                                        strstr(target, "q8ta")};
  if (!strchr(target, '.'))  // Python's arithmetic on sizes
    snprintf(call.name.text, sizeof call.name.text, "executorch_prim::%.60s.Scalar", target);
  for (size_t i = 0; i < WICK_COUNT(irregular_calls); i++) {
    const struct irregular_call *row = &irregular_calls[i];
    if (strcmp(row->target, target) != 0) continue;
    if (row->name) snprintf(call.name.text, sizeof call.name.text, "%s", row->name);
    call.arguments = row->arguments;
    call.quirk = row->quirk;
  }
  return call;
}
