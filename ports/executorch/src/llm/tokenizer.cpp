#include <pytorch/tokenizers/tiktoken.h>
#include <wick/llm.h>

#include <algorithm>
#include <string_view>

namespace tokenizers {

static Error fail(Error code, const char *message) {
  ET_LOG(Error, "%s", message);
  return code;
}

static Error not_loaded() { return fail(Error::Uninitialized, "the tokenizer is not loaded"); }

static int32_t find(const wick_tokenizer *tokenizer, std::string_view name) {
  return wick_tokenizer_find(tokenizer, {name.data(), name.size()});
}

Error FileTokenizer::load(const std::string &path) {
  const wick_source source = {path.c_str(), nullptr, 0};
  wick_tokenizer *loaded = nullptr;
  wick_error error;
  if (wick_tokenizer_load(&source, &loaded, &error) != WICK_OK)
    return fail(Error::LoadFailure, error.message);
  handle_.reset(loaded, wick_tokenizer_close);
  vocab_size_ = static_cast<int32_t>(wick_tokenizer_size(loaded));
  const int32_t bos = wick_tokenizer_bos(loaded), eos = wick_tokenizer_eos(loaded);
  bos_tok_ = std::max(bos < 0 ? eos : bos, 0);
  eos_tok_ = std::max(eos < 0 ? bos : eos, 0);
  initialized_ = true;
  return Error::Ok;
}

Result<std::vector<uint64_t>> FileTokenizer::encode(const std::string &text, int8_t bos,
                                                    int8_t eos) const {
  if (!handle_) return not_loaded();
  wick_encode_options options = {};
  options.size = sizeof options;
  options.flags = WICK_ENCODE_NO_SPECIAL_TOKENS | WICK_ENCODE_CONTROL_TOKENS;
  options.truncation = WICK_TRUNCATE_NEVER;
  options.padding = WICK_PAD_NEVER;
  const wick_text given = {text.data(), text.size()};
  wick_encoding *encoding = nullptr;
  wick_error error;
  if (wick_tokenizer_encode(handle(), &given, nullptr, 1, &options, &encoding, &error) != WICK_OK)
    return fail(Error::EncodeFailure, error.message);
  const std::unique_ptr<wick_encoding, void (*)(wick_encoding *)> owner(encoding,
                                                                        wick_encoding_free);
  std::vector<uint64_t> tokens(std::max<int>(bos, 0), bos_tok_);
  tokens.insert(tokens.end(), encoding->ids, encoding->ids + encoding->length);
  tokens.insert(tokens.end(), std::max<int>(eos, 0), eos_tok_);
  return tokens;
}

Result<std::string> FileTokenizer::decode(uint64_t /*previous*/, uint64_t token,
                                          bool skip_special_tokens) const {
  if (!handle_) return not_loaded();
  if (token >= static_cast<uint64_t>(vocab_size_))
    return fail(Error::DecodeFailure, "the token lies outside the vocabulary");
  const auto id = static_cast<int32_t>(token);
  const wick_text bytes = wick_tokenizer_bytes(handle(), id);
  std::string piece(bytes.data, bytes.data + bytes.size);
  // A control token is the only kind that is not blank, and yet adds nothing to a text.
  wick_text text = {};
  if (skip_special_tokens && piece.find_first_not_of(' ') != std::string::npos &&
      wick_tokenizer_decode(handle(), &id, 1, 0, &text, nullptr) == WICK_OK) {
    if (text.size == 0) piece.clear();
    wick_text_free(text);
  }
  return piece;
}

Result<std::string> FileTokenizer::id_to_piece(uint64_t token) const {
  if (!handle_) return not_loaded();
  const wick_text name =
      wick_tokenizer_name(handle(), token > INT32_MAX ? -1 : static_cast<int32_t>(token));
  if (!name.data) return Error::OutOfRange;
  return std::string(name.data, name.size);
}

Result<uint64_t> FileTokenizer::piece_to_id(const std::string &piece) const {
  if (!handle_) return not_loaded();
  const int32_t id = find(handle(), piece);
  if (id < 0) return Error::OutOfRange;
  return static_cast<uint64_t>(id);
}

constexpr std::string_view kFirstControlToken = "<|begin_of_text|>";

bool Tiktoken::is_tiktoken() const {
  if (!handle() || find(handle(), kFirstControlToken) < 0) return false;
  const std::string_view path = wick_tokenizer_file(handle(), 0, nullptr);
  return path.substr(std::min(path.rfind('.'), path.size())) != ".json";
}

Error Tiktoken::load(const std::string &path) {
  unknown_names_.clear();
  const Error error = FileTokenizer::load(path);
  if (error != Error::Ok || !is_tiktoken()) return error;
  const int32_t first = find(handle(), kFirstControlToken);
  bos_tok_ = first + bos_index_;
  eos_tok_ = first + eos_index_;
  for (size_t i = 0; i < names_.size(); i++) {
    if (find(handle(), names_[i]) != first + static_cast<int32_t>(i))
      unknown_names_.push_back(names_[i]);
  }
  return Error::Ok;
}

Result<std::vector<uint64_t>> Tiktoken::encode(const std::string &text, int8_t bos,
                                               int8_t eos) const {
  for (const std::string &name : unknown_names_) {
    if (text.find(name) == std::string::npos) continue;
    ET_LOG(Error, "%s is not Llama 3's token at that place; use the model's tokenizer.json",
           name.c_str());
    return Error::EncodeFailure;
  }
  return FileTokenizer::encode(text, bos, eos);
}

}  // namespace tokenizers
