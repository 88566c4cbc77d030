#pragma once

#include <executorch/extension/llm/runner/audio.h>
#include <executorch/extension/llm/runner/image.h>

#include <string>

namespace executorch::extension::llm {

// One part of a prompt.
class MultimodalInput {
  using Tokens = std::vector<uint64_t>;

 public:
  enum class Type { TEXT, TOKENS, IMAGE, AUDIO };

  static constexpr const char *TypeName(Type type) {
    constexpr const char *names[] = {"text", "tokens", "image", "audio"};
    return names[static_cast<int>(type)];
  }
  static std::string TypeToString(Type type) { return TypeName(type); }
  Type get_type() const { return static_cast<Type>(data_.index()); }
  const char *type_name() const { return TypeName(get_type()); }

#define WICK_PART(name, T)                                            \
  explicit MultimodalInput(T part) : data_(std::move(part)) {}        \
  bool is_##name() const { return std::holds_alternative<T>(data_); } \
  const T &get_##name() const & { return std::get<T>(data_); }        \
  T &get_##name() & { return std::get<T>(data_); }                    \
  T &&get_##name() && { return std::get<T>(std::move(data_)); }       \
  const T *try_get_##name() const { return std::get_if<T>(&data_); }  \
  T *try_get_##name() { return std::get_if<T>(&data_); }
  WICK_PART(text, std::string)
  WICK_PART(tokens, Tokens)
  WICK_PART(image, Image)
  WICK_PART(audio, Audio)
#undef WICK_PART

 private:
  std::variant<std::string, Tokens, Image, Audio> data_;
};

inline MultimodalInput make_text_input(std::string text) {
  return MultimodalInput(std::move(text));
}
inline MultimodalInput make_token_input(std::vector<uint64_t> tokens) {
  return MultimodalInput(std::move(tokens));
}
inline MultimodalInput make_image_input(Image image) { return MultimodalInput(std::move(image)); }
inline MultimodalInput make_audio_input(Audio audio) { return MultimodalInput(std::move(audio)); }

}  // namespace executorch::extension::llm
