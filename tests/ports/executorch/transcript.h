// Prints a line for each result, so that two builds of one app can be compared.
#pragma once

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

#include <iostream>
#include <numeric>

using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::runtime::Error;
using executorch::runtime::EValue;
using executorch::runtime::Result;
using namespace executorch::extension;

template <typename T>
void put(const T &number) {
  std::cout << ' ' << +number;
}

inline void put(const std::string &text) { std::cout << ' ' << text; }

inline void put(Error error) { put(std::string(executorch::runtime::to_string(error))); }

template <typename Items>
void put_all(const Items &items) {
  std::cout << " [";
  for (const auto &item : items) put(item);
  std::cout << " ]";
}

// Its first and last elements in memory.
inline void put(const Tensor &tensor) {
  put(std::string(executorch::runtime::toString(tensor.scalar_type())));
  put_all(tensor.sizes());
  const TensorPtr copy = clone_tensor_ptr(tensor, ScalarType::Double);
  const auto *data = copy->const_data_ptr<double>();
  if (!data) return put(std::string("null"));
  for (ssize_t i = 0; i < tensor.numel(); i++) {
    if (i < 11 || i + 1 == tensor.numel()) put(data[i]);
  }
}

inline void put(const TensorPtr &tensor) {
  put(*tensor);
  put_all(tensor->strides());
  put_all(tensor->dim_order());
}

inline void put(const EValue &value) {
  if (value.isTensor()) put(value.toTensor());
  if (value.isInt()) put(value.toInt());
  if (value.isDouble()) put(value.toDouble());
  if (value.isBool()) put(value.toBool());
  if (value.isString()) put(std::string(value.toString()));
}

inline void put(const std::vector<EValue> &values) {
  for (const EValue &value : values) put(value);
}

template <typename T>
void put(const Result<T> &result) {
  if (!result.ok()) return put(result.error());
  put(*result);
}

template <typename... Values>
void show(const char *label, const Values &...values) {
  std::cout.precision(10);
  std::cout << label << ':';
  (put(values), ...);
  std::cout << '\n';
}

inline TensorPtr counting(std::vector<int32_t> sizes) {
  TensorPtr tensor = empty(std::move(sizes));
  auto *data = tensor->mutable_data_ptr<float>();
  std::iota(data, data + tensor->numel(), 0.0F);
  return tensor;
}
