#include <executorch/extension/llm/runner/multimodal_runner.h>
#include <executorch/extension/llm/runner/text_llm_runner.h>
#include <pytorch/tokenizers/tiktoken.h>

namespace executorch::extension::llm {

using runtime::Error;
using runtime::Result;
using tokenizers::Tokenizer;

std::unique_ptr<Tokenizer> load_tokenizer(const std::string &path,
                                          std::unique_ptr<std::vector<std::string>> special_tokens,
                                          const std::optional<std::string> &pattern,
                                          size_t bos_token_index, size_t eos_token_index) {
  auto tokenizer = std::make_unique<tokenizers::Tiktoken>(std::move(special_tokens),
                                                          bos_token_index, eos_token_index);
  if (tokenizer->load(path) != tokenizers::Error::Ok) return nullptr;
  if (!pattern || !tokenizer->is_tiktoken()) return tokenizer;
  ET_LOG(Error,
         "a tiktoken file has Llama 3's pattern; for another, use the model's tokenizer.json");
  return nullptr;
}

// The integers that a constant method gives. There are none if the model lacks it.
static Result<std::vector<int64_t>> constants(Module &module, const std::string &name) {
  ET_ASSIGN_OR_RETURN(names, module.method_names());
  std::vector<int64_t> integers;
  if (names.count(name) == 0) return integers;
  const bool was_loaded = module.is_method_loaded(name);
  ET_ASSIGN_OR_RETURN(outputs, module.execute(name));
  for (const runtime::EValue &output : outputs) {
    if (output.isInt() || output.isBool()) integers.push_back(output.toScalar().to<int64_t>());
  }
  if (!was_loaded) module.unload_method(name);
  return integers;
}

Result<std::unordered_map<std::string, int64_t>> get_llm_metadata(Tokenizer *tokenizer,
                                                                  Module *module) {
  std::unordered_map<std::string, int64_t> metadata = {
      {kUseKVCache, 1}, {kUseSDPAWithKVCache, 0}, {kEnableDynamicShape, 0}};
  for (const char *name :
       {kUseKVCache, kUseSDPAWithKVCache, kEnableDynamicShape, kMaxSeqLen, kMaxContextLen}) {
    ET_ASSIGN_OR_RETURN(values, constants(*module, name));
    if (!values.empty()) metadata[name] = values[0];
  }
  ET_CHECK_OR_RETURN_ERROR(metadata.count(kMaxSeqLen), InvalidArgument, "the model has no %s",
                           kMaxSeqLen);
  metadata.emplace(kMaxContextLen, metadata.at(kMaxSeqLen));
  metadata[kBosId] = static_cast<int64_t>(tokenizer->bos_tok());
  metadata[kVocabSize] = tokenizer->vocab_size();
  return metadata;
}

std::unordered_set<uint64_t> get_eos_ids(Tokenizer *tokenizer, Module *module) {
  const auto ids = constants(*module, kEosIds);
  if (!ids.ok() || ids->empty()) return {tokenizer->eos_tok()};
  return {ids->begin(), ids->end()};
}

template <typename Runner>
static std::unique_ptr<Runner> create(Module &&module, std::unique_ptr<Tokenizer> tokenizer,
                                      float temperature, const std::string &method) {
  if (!tokenizer || !tokenizer->is_loaded()) {
    ET_LOG(Error, "the tokenizer is null, or not loaded");
    return nullptr;
  }
  const long start = time_in_ms();
  if (module.load() != Error::Ok) return nullptr;
  auto end_tokens = get_eos_ids(tokenizer.get(), &module);
  return std::make_unique<Runner>(
      typename Runner::Parts{module.program(), std::move(tokenizer), std::move(end_tokens),
                             method == kForwardMethod ? "" : method, temperature, start});
}

std::unique_ptr<TextLLMRunner> create_text_llm_runner(
    const std::string &model_path, std::unique_ptr<Tokenizer> tokenizer,
    std::vector<std::string> data_files, float temperature, std::unique_ptr<runtime::EventTracer>,
    const std::string &method_name, Module::LoadMode load_mode) {
  return create<TextLLMRunner>(Module(model_path, std::move(data_files), load_mode),
                               std::move(tokenizer), temperature, method_name);
}

std::unique_ptr<TextLLMRunner> create_text_llm_runner(
    const std::string &model_path, std::unique_ptr<Tokenizer> tokenizer,
    const std::optional<const std::string> &data_path, float temperature,
    const std::string &method_name, Module::LoadMode load_mode) {
  return create<TextLLMRunner>(Module(model_path, data_path.value_or(""), load_mode),
                               std::move(tokenizer), temperature, method_name);
}

std::unique_ptr<MultimodalRunner> create_multimodal_runner(
    const std::string &model_path, std::unique_ptr<Tokenizer> tokenizer,
    const std::optional<const std::string> &data_path, Module::LoadMode load_mode) {
  return create<MultimodalRunner>(Module(model_path, data_path.value_or(""), load_mode),
                                  std::move(tokenizer), -1, kForwardMethod);
}

}  // namespace executorch::extension::llm
