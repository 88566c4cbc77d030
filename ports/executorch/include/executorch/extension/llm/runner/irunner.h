#pragma once

#include <executorch/extension/llm/runner/multimodal_input.h>
#include <executorch/extension/llm/runner/stats.h>

namespace executorch::extension::llm {

struct GenerationConfig {
  bool echo = true;  // the prompt goes to the callback first
  bool ignore_eos = false;
  int32_t max_new_tokens = -1;
  bool warming = false;  // nothing goes to stdout
  int32_t seq_len = -1;  // the most tokens of prompts and answers together
  float temperature = 0.8F;
  int32_t num_bos = 0, num_eos = 0;

  int32_t resolve_max_new_tokens(int64_t context, int64_t occupied) const {
    int64_t room = (seq_len == -1 ? context : std::min<int64_t>(seq_len, context)) - occupied;
    if (max_new_tokens != -1) room = std::min<int64_t>(room, max_new_tokens);
    return static_cast<int32_t>(std::clamp<int64_t>(room, 0, INT32_MAX));
  }
};

class IRunner {
 public:
  virtual ~IRunner() = default;

  virtual bool is_loaded() const = 0;
  virtual runtime::Error load() = 0;
  virtual runtime::Error generate(const std::string &prompt, const GenerationConfig &config,
                                  std::function<void(const std::string &)> token_callback,
                                  std::function<void(const Stats &)> stats_callback) = 0;
  // Adds to the conversation, and gives the likeliest next token.
  virtual runtime::Result<uint64_t> prefill(const std::vector<MultimodalInput> & /*inputs*/,
                                            int32_t /*num_bos*/ = 0, int32_t /*num_eos*/ = 0) {
    return runtime::Error::NotSupported;
  }
  virtual void stop() = 0;
  virtual void reset() = 0;
};

}  // namespace executorch::extension::llm
