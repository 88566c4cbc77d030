#pragma once

#include <executorch/extension/tensor/tensor.h>

#include <variant>

namespace wick::et {

// What Image and Audio have in common: bytes or floats, of three sizes.
class EncoderInput {
  using Bytes = std::vector<uint8_t>;
  using Floats = std::vector<float>;

 public:
  bool is_uint8() const { return std::holds_alternative<Bytes>(data_); }
  bool is_float() const { return !is_uint8(); }
  const Bytes &get_uint8_data() const { return std::get<Bytes>(data_); }
  Bytes &get_uint8_data() { return std::get<Bytes>(data_); }
  const Floats &get_float_data() const { return std::get<Floats>(data_); }
  Floats &get_float_data() { return std::get<Floats>(data_); }

  // A view.
  executorch::runtime::Result<executorch::extension::TensorPtr> toTensor(
      bool with_batch = false) const {
    ET_ASSIGN_OR_RETURN(needed, executorch::aten::safe_numel(sizes_.data(), 3));
    const size_t count = is_uint8() ? get_uint8_data().size() : get_float_data().size();
    ET_CHECK_OR_RETURN_ERROR(count == static_cast<size_t>(needed), InvalidArgument,
                             "the sizes need %zd elements, but there are %zu", needed, count);
    std::vector<int32_t> sizes(with_batch, 1);
    for (const int32_t size : sizes_) sizes.push_back(size);
    using executorch::extension::from_blob;
    return is_uint8() ? from_blob(const_cast<uint8_t *>(get_uint8_data().data()), sizes)
                      : from_blob(const_cast<float *>(get_float_data().data()), sizes);
  }

 protected:
  EncoderInput() = default;
  EncoderInput(std::variant<Bytes, Floats> data, std::array<int32_t, 3> sizes)
      : data_(std::move(data)), sizes_(sizes) {}

  std::variant<Bytes, Floats> data_;
  std::array<int32_t, 3> sizes_ = {};
};

}  // namespace wick::et
