#pragma once

#include <pytorch/tokenizers/tokenizer.h>

namespace tokenizers {

constexpr int32_t kSpecialTokensSize = 256;
constexpr size_t kBOSTokenIndex = 0, kEOSTokenIndex = 1;

// A tiktoken file has Llama 3's control tokens. A text that spells one of `special_tokens` is
// refused if that is not among them, or has another place.
class Tiktoken : public FileTokenizer {
 public:
  using Names = std::vector<std::string>;

  Tiktoken() = default;
  Tiktoken(std::unique_ptr<Names> special_tokens, size_t bos_index, size_t eos_index)
      : Tiktoken(special_tokens ? *special_tokens : Names(), bos_index, eos_index) {}
  Tiktoken(Names special_tokens, size_t bos_index, size_t eos_index)
      : names_(std::move(special_tokens)), bos_index_(bos_index), eos_index_(eos_index) {}

  Error load(const std::string &path) override;
  Result<std::vector<uint64_t>> encode(const std::string &text, int8_t bos = 0,
                                       int8_t eos = 0) const override;
  // False if the file turned out to be of another kind, to which the constructor's arguments do not
  // apply.
  bool is_tiktoken() const;

 private:
  Names names_, unknown_names_;
  size_t bos_index_ = kBOSTokenIndex, eos_index_ = kEOSTokenIndex;
};

}  // namespace tokenizers
