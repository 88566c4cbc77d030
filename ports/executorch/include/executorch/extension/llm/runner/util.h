#pragma once

#include <executorch/extension/llm/runner/constants.h>
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <pytorch/tokenizers/error.h>

#define ET_CHECK_TK_OK_OR_RETURN_ERROR(error, ...)                                 \
  ET_CHECK_OK_OR_RETURN_ERROR((error) == ::tokenizers::Error::Ok                   \
                                  ? ::executorch::runtime::Error::Ok               \
                                  : ::executorch::runtime::Error::InvalidArgument, \
                              __VA_ARGS__)

#define ET_ASSIGN_OR_RETURN_TOKENIZER(name, result)                                   \
  auto wick_result_##name = (result);                                                 \
  ET_CHECK_TK_OK_OR_RETURN_ERROR(wick_result_##name.error(), "the tokenizer failed"); \
  auto name = std::move(*wick_result_##name)

#define ET_UNWRAP_TOKENIZER(result)                        \
  ({                                                       \
    ET_ASSIGN_OR_RETURN_TOKENIZER(wick_unwrapped, result); \
    std::move(wick_unwrapped);                             \
  })

namespace executorch::extension::llm {

// Writes to stdout, with control characters other than line breaks and tabs left out.
void safe_printf(const char *piece);

// Since 1970.
long time_in_ms();

// The most that the process has had resident.
size_t get_rss_bytes();

inline runtime::Result<TensorPtr> convert_to_bfloat16(const TensorPtr &tensor) {
  ET_CHECK_OR_RETURN_ERROR(tensor->scalar_type() == aten::ScalarType::Float, InvalidArgument,
                           "the tensor is %s, not Float", runtime::toString(tensor->scalar_type()));
  return clone_tensor_ptr(tensor, aten::ScalarType::BFloat16);
}

}  // namespace executorch::extension::llm

namespace torch::executor::util {
using ::executorch::extension::llm::get_rss_bytes;
using ::executorch::extension::llm::safe_printf;
using ::executorch::extension::llm::time_in_ms;
}  // namespace torch::executor::util
