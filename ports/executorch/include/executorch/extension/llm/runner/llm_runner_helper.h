// What gives a pointer here logs the cause of a failure, and gives null.
#pragma once

#include <executorch/extension/llm/runner/constants.h>
#include <executorch/extension/module/module.h>
#include <pytorch/tokenizers/tokenizer.h>

namespace executorch::extension::llm {

class TextLLMRunner;
class MultimodalRunner;

// All but the path are for tiktoken files, which are refused with a `pattern`.
std::unique_ptr<tokenizers::Tokenizer> load_tokenizer(
    const std::string &path, std::unique_ptr<std::vector<std::string>> special_tokens = nullptr,
    const std::optional<std::string> &pattern = std::nullopt, size_t bos_token_index = 0,
    size_t eos_token_index = 1);

runtime::Result<std::unordered_map<std::string, int64_t>> get_llm_metadata(
    tokenizers::Tokenizer *tokenizer, Module *module);

// The model's, or else the tokenizer's.
std::unordered_set<uint64_t> get_eos_ids(tokenizers::Tokenizer *tokenizer, Module *module);

std::unique_ptr<TextLLMRunner> create_text_llm_runner(
    const std::string &model_path, std::unique_ptr<tokenizers::Tokenizer> tokenizer,
    std::vector<std::string> data_files = {}, float temperature = -1,
    std::unique_ptr<runtime::EventTracer> = nullptr,
    const std::string &method_name = kForwardMethod,
    Module::LoadMode load_mode = Module::LoadMode::MmapUseMlockIgnoreErrors);

std::unique_ptr<TextLLMRunner> create_text_llm_runner(
    const std::string &model_path, std::unique_ptr<tokenizers::Tokenizer> tokenizer,
    const std::optional<const std::string> &data_path, float temperature = -1,
    const std::string &method_name = kForwardMethod,
    Module::LoadMode load_mode = Module::LoadMode::MmapUseMlockIgnoreErrors);

std::unique_ptr<MultimodalRunner> create_multimodal_runner(
    const std::string &model_path, std::unique_ptr<tokenizers::Tokenizer> tokenizer,
    const std::optional<const std::string> &data_path = std::nullopt,
    Module::LoadMode load_mode = Module::LoadMode::File);

}  // namespace executorch::extension::llm
