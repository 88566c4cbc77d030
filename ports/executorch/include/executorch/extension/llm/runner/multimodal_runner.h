#pragma once

#include <executorch/extension/llm/runner/llm_runner_helper.h>
#include <wick_executorch/runner.h>

namespace executorch::extension::llm {

// create_multimodal_runner makes one.
class MultimodalRunner : public wick::et::Runner {
 public:
  using Runner::generate;
  using Runner::Runner;

  virtual Error generate(const Inputs &inputs, const GenerationConfig &config,
                         TokenCallback on_token = {}, StatsCallback on_stats = {}) {
    return answer(inputs, config, on_token, on_stats);
  }

 private:
  bool marks_each_prompt() const override { return false; }
};

}  // namespace executorch::extension::llm
