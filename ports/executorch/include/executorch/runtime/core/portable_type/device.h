#pragma once

#include <cstdint>

namespace executorch::runtime::etensor {

// Wick's tensors are all in main memory.
enum class DeviceType : int8_t { CPU };
using DeviceIndex = int8_t;

struct Device final {
  using Type = DeviceType;

  constexpr Device(DeviceType, DeviceIndex index = 0) : index_(index) {}
  constexpr DeviceType type() const { return DeviceType::CPU; }
  constexpr bool is_cpu() const { return true; }
  constexpr DeviceIndex index() const { return index_; }
  constexpr bool operator==(Device other) const { return index_ == other.index_; }
  constexpr bool operator!=(Device other) const { return index_ != other.index_; }

 private:
  DeviceIndex index_;
};

}  // namespace executorch::runtime::etensor

namespace torch::executor {
using ::executorch::runtime::etensor::Device;
using ::executorch::runtime::etensor::DeviceType;
}  // namespace torch::executor
