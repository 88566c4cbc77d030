#pragma once

#include <wick_executorch/encoder_input.h>

namespace executorch::extension::llm {

// Channel by channel, and prepared as the encoder takes it.
class Image : public wick::et::EncoderInput {
 public:
  Image() = default;
  Image(std::vector<uint8_t> data, int32_t width, int32_t height, int32_t channels)
      : EncoderInput(std::move(data), {channels, height, width}) {}
  Image(std::vector<float> data, int32_t width, int32_t height, int32_t channels)
      : EncoderInput(std::move(data), {channels, height, width}) {}

  int32_t channels() const { return sizes_[0]; }
  int32_t height() const { return sizes_[1]; }
  int32_t width() const { return sizes_[2]; }
};

}  // namespace executorch::extension::llm

namespace torch::executor {
using ::executorch::extension::llm::Image;
}
