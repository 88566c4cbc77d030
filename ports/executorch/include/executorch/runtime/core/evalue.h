#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/result.h>
#include <executorch/runtime/core/tag.h>

namespace executorch::runtime {

struct EValue;

// A list whose elements are read from other EValues, into an array that the caller provides.
template <typename T>
class BoxedEvalueList {
 public:
  BoxedEvalueList() = default;
  BoxedEvalueList(EValue **sources, T *elements, int size)
      : sources_(sources), elements_(elements), size_(static_cast<size_t>(size)) {
    ET_CHECK(sources != nullptr && elements != nullptr && size >= 0);
  }

  Result<ArrayRef<T>> tryGet() const;
  ArrayRef<T> get() const { return tryGet().get(); }

 private:
  EValue **sources_ = nullptr;
  T *elements_ = nullptr;
  size_t size_ = 0;
};

// An input, an output or a kernel's argument. It owns nothing that it points to.
struct EValue {
 private:
  using Tensor = aten::Tensor;
  using OptionalTensor = std::optional<Tensor>;

 public:
  EValue() = default;
  EValue(int64_t value) : tag(Tag::Int) { payload.copyable_union.as_int = value; }
  EValue(double value) : tag(Tag::Double) { payload.copyable_union.as_double = value; }
  EValue(bool value) : tag(Tag::Bool) { payload.copyable_union.as_bool = value; }
  EValue(aten::Scalar value)
      : EValue(value.isFloatingPoint() ? EValue(value.to<double>())
               : value.isBoolean()     ? EValue(value.to<bool>())
                                       : EValue(value.to<int64_t>())) {}
  EValue(Tensor value) : payload(value), tag(Tag::Tensor) {}
  EValue(ArrayRef<char> *text) : EValue(Tag::String, text) {}
  EValue(ArrayRef<bool> *list) : EValue(Tag::ListBool, list) {}
  EValue(ArrayRef<double> *list) : EValue(Tag::ListDouble, list) {}
  EValue(BoxedEvalueList<int64_t> *list) : EValue(Tag::ListInt, list) {}
  EValue(BoxedEvalueList<Tensor> *list) : EValue(Tag::ListTensor, list) {}
  EValue(BoxedEvalueList<OptionalTensor> *list) : EValue(Tag::ListOptionalTensor, list) {}

  // From a smart pointer, such as a TensorPtr.
  template <typename Pointer,
            typename =
                std::enable_if_t<std::is_convertible_v<decltype(*std::declval<Pointer>()), EValue>>>
  EValue(Pointer &&pointer) {
    ET_CHECK_MSG(pointer != nullptr, "an EValue cannot be made of a null pointer");
    *this = EValue(*pointer);
  }
  template <typename T>
  explicit EValue(T *) = delete;  // which would become a bool

  bool isNone() const { return tag == Tag::None; }
  bool isTensor() const { return tag == Tag::Tensor; }
  bool isInt() const { return tag == Tag::Int; }
  bool isDouble() const { return tag == Tag::Double; }
  bool isBool() const { return tag == Tag::Bool; }
  bool isScalar() const { return isInt() || isDouble() || isBool(); }
  bool isString() const { return tag == Tag::String; }
  bool isIntList() const { return tag == Tag::ListInt; }
  bool isBoolList() const { return tag == Tag::ListBool; }
  bool isDoubleList() const { return tag == Tag::ListDouble; }
  bool isTensorList() const { return tag == Tag::ListTensor; }
  bool isListOptionalTensor() const { return tag == Tag::ListOptionalTensor; }

  // Each accessor comes as toX, which checks, and as tryToX, which gives InvalidType.
#define WICK_ACCESSORS(Name, Type, holds, ...)                               \
  Result<Type> tryTo##Name() const {                                         \
    if (!(holds)) return Error::InvalidType;                                 \
    return __VA_ARGS__;                                                      \
  }                                                                          \
  Type to##Name() const {                                                    \
    ET_CHECK_MSG(holds, "the EValue is %s, not " #Name, tag_to_string(tag)); \
    return tryTo##Name().get();                                              \
  }                                                                          \
  Result<Type> read(Type *) const { return tryTo##Name(); }
  WICK_ACCESSORS(Int, int64_t, isInt(), payload.copyable_union.as_int)
  WICK_ACCESSORS(Double, double, isDouble(), payload.copyable_union.as_double)
  WICK_ACCESSORS(Bool, bool, isBool(), payload.copyable_union.as_bool)
  WICK_ACCESSORS(Scalar, aten::Scalar, isScalar(),
                 isInt()    ? aten::Scalar(toInt())
                 : isBool() ? aten::Scalar(toBool())
                            : aten::Scalar(toDouble()))
  WICK_ACCESSORS(String, std::string_view, isString(),
                 std::string_view(target<ArrayRef<char>>().data(), target<ArrayRef<char>>().size()))
  WICK_ACCESSORS(BoolList, ArrayRef<bool>, isBoolList(), target<ArrayRef<bool>>())
  WICK_ACCESSORS(DoubleList, ArrayRef<double>, isDoubleList(), target<ArrayRef<double>>())
  WICK_ACCESSORS(IntList, ArrayRef<int64_t>, isIntList(),
                 target<BoxedEvalueList<int64_t>>().tryGet())
  WICK_ACCESSORS(TensorList, ArrayRef<Tensor>, isTensorList(),
                 target<BoxedEvalueList<Tensor>>().tryGet())
  WICK_ACCESSORS(ListOptionalTensor, ArrayRef<OptionalTensor>, isListOptionalTensor(),
                 target<BoxedEvalueList<OptionalTensor>>().tryGet())
  WICK_ACCESSORS(ScalarType, aten::ScalarType, isInt(), static_cast<aten::ScalarType>(toInt()))
  WICK_ACCESSORS(MemoryFormat, aten::MemoryFormat, isInt(),
                 static_cast<aten::MemoryFormat>(toInt()))
  WICK_ACCESSORS(Layout, aten::Layout, isInt(), static_cast<aten::Layout>(toInt()))
  WICK_ACCESSORS(Device, aten::Device, isInt(), aten::Device(aten::DeviceType::CPU, -1))
#undef WICK_ACCESSORS

  const Tensor &toTensor() const & {
    ET_CHECK_MSG(isTensor(), "the EValue is %s, not Tensor", tag_to_string(tag));
    return payload.as_tensor;
  }
  Tensor &toTensor() & { return const_cast<Tensor &>(std::as_const(*this).toTensor()); }
  Tensor toTensor() && { return toTensor(); }
  Result<Tensor> tryToTensor() const {
    if (!isTensor()) return Error::InvalidType;
    return payload.as_tensor;
  }

  template <typename T>
  Result<T> tryTo() const {
    return read(static_cast<T *>(nullptr));
  }
  template <typename T>
  Result<std::optional<T>> tryToOptional() const {
    if (isNone()) return std::optional<T>();
    Result<T> value = tryTo<T>();
    if (!value.ok()) return value.error();
    return std::optional<T>(*value);
  }
  template <typename T>
  std::optional<T> toOptional() const {
    return to<std::optional<T>>();
  }

  // A Tensor is given by reference.
  template <typename T>
  std::conditional_t<std::is_same_v<T, Tensor>, const T &, T> to() const & {
    if constexpr (std::is_same_v<T, Tensor>) {
      return toTensor();
    } else {
      Result<T> value = tryTo<T>();
      ET_CHECK_MSG(value.ok(), "the EValue is %s, and another type is needed", tag_to_string(tag));
      return *value;
    }
  }
  template <typename T>
  std::conditional_t<std::is_same_v<T, Tensor>, T &, T> to() & {
    if constexpr (std::is_same_v<T, Tensor>) {
      return toTensor();
    } else {
      return std::as_const(*this).template to<T>();
    }
  }
  template <typename T>
  T to() && {
    return to<T>();
  }

  union Payload {
    Payload() : copyable_union{} {}
    explicit Payload(Tensor tensor) : as_tensor(tensor) {}
    union {
      int64_t as_int;
      double as_double;
      bool as_bool;
      const void *as_pointer;
    } copyable_union;
    Tensor as_tensor;
  } payload;
  Tag tag = Tag::None;

 private:
  EValue(Tag kind, const void *pointer) : tag(kind) {
    ET_CHECK_MSG(pointer != nullptr, "an EValue cannot be made of a null pointer");
    payload.copyable_union.as_pointer = pointer;
  }
  template <typename T>
  const T &target() const {
    return *static_cast<const T *>(payload.copyable_union.as_pointer);
  }
  Result<Tensor> read(Tensor *) const { return tryToTensor(); }
  template <typename T>
  Result<std::optional<T>> read(std::optional<T> *) const {
    return tryToOptional<T>();
  }
};

template <typename T>
Result<ArrayRef<T>> BoxedEvalueList<T>::tryGet() const {
  for (size_t i = 0; i < size_; i++) {
    // A null entry stands for None.
    Result<T> element = (sources_[i] ? *sources_[i] : EValue()).template tryTo<T>();
    if (!element.ok()) return sources_[i] ? element.error() : Error::InvalidState;
    new (&elements_[i]) T(*element);
  }
  return ArrayRef<T>(elements_, size_);
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::BoxedEvalueList;
using ::executorch::runtime::EValue;
}  // namespace torch::executor
