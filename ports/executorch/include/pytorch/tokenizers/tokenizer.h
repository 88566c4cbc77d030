#pragma once

#include <pytorch/tokenizers/result.h>

#include <memory>
#include <string>
#include <vector>

struct wick_tokenizer;

namespace tokenizers {

// An app may derive its own, and give that to a runner.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  virtual Error load(const std::string &path) = 0;
  virtual bool is_loaded() const { return initialized_; }

  // Names of control tokens in `text` become those tokens. `bos` and `eos` say how many of these go
  // around it.
  virtual Result<std::vector<uint64_t>> encode(const std::string &text, int8_t bos = 0,
                                               int8_t eos = 0) const = 0;
  // A token's bytes, which may be a part of a character.
  virtual Result<std::string> decode(uint64_t previous, uint64_t token,
                                     bool skip_special_tokens = false) const = 0;
  virtual Result<std::string> id_to_piece(uint64_t token) const = 0;
  virtual Result<uint64_t> piece_to_id(const std::string &piece) const = 0;

  int32_t vocab_size() const { return vocab_size_; }
  uint64_t bos_tok() const { return bos_tok_; }
  uint64_t eos_tok() const { return eos_tok_; }

  // Wick's own. Null for an app's tokenizer.
  virtual const wick_tokenizer *handle() const { return nullptr; }

 protected:
  bool initialized_ = false;
  int32_t vocab_size_ = 0;
  uint64_t bos_tok_ = 0, eos_tok_ = 0;
};

// Reads any file that wick_tokenizer_load does.
class FileTokenizer : public Tokenizer {
 public:
  Error load(const std::string &path) override;
  Result<std::vector<uint64_t>> encode(const std::string &text, int8_t bos = 0,
                                       int8_t eos = 0) const override;
  Result<std::string> decode(uint64_t previous, uint64_t token,
                             bool skip_special_tokens = false) const override;
  Result<std::string> id_to_piece(uint64_t token) const override;
  Result<uint64_t> piece_to_id(const std::string &piece) const override;
  const wick_tokenizer *handle() const override { return handle_.get(); }

 private:
  std::shared_ptr<wick_tokenizer> handle_;
};

}  // namespace tokenizers
