#pragma once

#include <executorch/extension/llm/runner/irunner.h>
#include <pytorch/tokenizers/tokenizer.h>

#include <atomic>

struct wick_llm;

namespace wick::et {

// What TextLLMRunner and MultimodalRunner have in common. Each call continues one conversation,
// until `reset`.
class Runner : public executorch::extension::llm::IRunner {
 protected:
  using Error = executorch::runtime::Error;
  using Config = executorch::extension::llm::GenerationConfig;
  using Stats = executorch::extension::llm::Stats;
  using Inputs = std::vector<executorch::extension::llm::MultimodalInput>;
  using TokenCallback = std::function<void(const std::string &)>;
  using StatsCallback = std::function<void(const Stats &)>;
  using Token = executorch::runtime::Result<uint64_t>;

 public:
  struct Parts {
    std::shared_ptr<executorch::runtime::Program> program;
    std::unique_ptr<tokenizers::Tokenizer> tokenizer;
    std::unordered_set<uint64_t> end_tokens;
    std::string method;      // "" for the usual ones
    float temperature = -1;  // which leaves it to each call
    long load_start_ms = 0;
  };

  explicit Runner(Parts parts) : parts_(std::move(parts)) {}
  ~Runner() override;

  bool is_loaded() const override { return llm_ != nullptr; }
  Error load() override;
  // As in ExecuTorch, the text and a report also go to stdout. An empty prompt follows a `prefill`.
  Error generate(const std::string &prompt, const Config &config, TokenCallback on_token = {},
                 StatsCallback on_stats = {}) override;
  Token prefill(const Inputs &inputs, int32_t num_bos = 0, int32_t num_eos = 0) override;
  Token prefill(const std::string &prompt, int32_t num_bos = 0, int32_t num_eos = 0);
  // Any thread may call this.
  void stop() override { stops_ = true; }
  void reset() override;

 protected:
  Error answer(const Inputs &inputs, const Config &config, const TokenCallback &on_token,
               const StatsCallback &on_stats);
  virtual bool marks_each_prompt() const {
    return true;
  }  // or only the first, with num_bos and num_eos

 private:
  size_t length() const;
  Error add(const Inputs &inputs, int32_t num_bos, int32_t num_eos);
  Error add_part(const executorch::extension::llm::MultimodalInput &part, int32_t num_bos,
                 int32_t num_eos);
  Error draw(size_t most, float temperature,
             const std::function<executorch::runtime::Result<bool>(uint64_t)> &goes_on);

  Parts parts_;
  wick_llm *llm_ = nullptr;
  Stats stats_;
  bool is_prefilled_ = false;
  std::atomic<bool> stops_{false};
};

}  // namespace wick::et
