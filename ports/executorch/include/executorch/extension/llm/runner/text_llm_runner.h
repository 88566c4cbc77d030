#pragma once

#include <executorch/extension/llm/runner/llm_runner_helper.h>
#include <wick_executorch/runner.h>

namespace executorch::extension::llm {

// create_text_llm_runner makes one.
class TextLLMRunner : public wick::et::Runner {
 public:
  using Runner::prefill;
  using Runner::Runner;

  Token prefill(const std::string &prompt, const GenerationConfig &config) {
    return prefill(prompt, config.num_bos, config.num_eos);
  }

  Error warmup(const std::string &prompt, int32_t max_new_tokens) {
    GenerationConfig config;
    config.max_new_tokens = max_new_tokens;
    config.warming = true;
    const Error error = generate(prompt, config);
    reset();
    return error;
  }
};

}  // namespace executorch::extension::llm
