#pragma once

#include <wick_executorch/encoder_input.h>

namespace executorch::extension::llm {

// A spectrogram, prepared as the encoder takes it.
class Audio final : public wick::et::EncoderInput {
 public:
  Audio() = default;
  Audio(std::vector<uint8_t> data, int32_t batch_size, int32_t n_bins, int32_t n_frames)
      : EncoderInput(std::move(data), {batch_size, n_bins, n_frames}) {}
  Audio(std::vector<float> data, int32_t batch_size, int32_t n_bins, int32_t n_frames)
      : EncoderInput(std::move(data), {batch_size, n_bins, n_frames}) {}

  int32_t get_batch_size() const { return sizes_[0]; }
  int32_t get_n_bins() const { return sizes_[1]; }
  int32_t get_n_frames() const { return sizes_[2]; }
};

}  // namespace executorch::extension::llm

namespace torch::executor {
using ::executorch::extension::llm::Audio;
}
