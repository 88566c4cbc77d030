#pragma once

#include <executorch/extension/llm/runner/util.h>

#include <sstream>
#include <string>

namespace executorch::extension::llm {

// Moments are those of time_in_ms. A runner counts its sampling as execution.
struct Stats {
  static constexpr long SCALING_FACTOR_UNITS_PER_SECOND = 1000;

  void on_sampling_begin() { sampling_start_ms_ = time_in_ms(); }
  void on_sampling_end() { aggregate_sampling_time_ms += time_in_ms() - sampling_start_ms_; }
  void on_model_execution_begin() { model_execution_start_ms = time_in_ms(); }
  void on_model_execution_end() {
    model_execution_end_ms = time_in_ms();
    aggregate_model_execution_time_ms += model_execution_end_ms - model_execution_start_ms;
  }
  void reset(bool with_load = false) {
    const Stats old = std::exchange(*this, Stats());
    if (!with_load)
      model_load_start_ms = old.model_load_start_ms, model_load_end_ms = old.model_load_end_ms;
  }

  long model_load_start_ms = 0, model_load_end_ms = 0;
  long inference_start_ms = 0, token_encode_end_ms = 0, prompt_eval_end_ms = 0, first_token_ms = 0,
       inference_end_ms = 0;
  long model_execution_start_ms = 0, model_execution_end_ms = 0;
  long aggregate_sampling_time_ms = 0, aggregate_model_execution_time_ms = 0;
  int64_t num_prompt_tokens = 0;
  int64_t num_generated_tokens = 0;  // after the first, as ExecuTorch counts

 private:
  long sampling_start_ms_ = 0;
};

std::string stats_to_json_string(const Stats &stats);

// Writes that JSON to stdout, and logs the rates.
void print_report(const Stats &stats);

}  // namespace executorch::extension::llm

namespace executorch::llm {
using extension::llm::print_report;
using extension::llm::Stats;
}  // namespace executorch::llm
