#include "kernels/stack.h"

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

namespace wick::et {

using namespace executorch::runtime;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;

void *CallMemory::allocate(size_t size, size_t alignment) {
  if (!isPowerOf2(alignment) || size > PTRDIFF_MAX - alignment || alignment > PTRDIFF_MAX)
    return nullptr;
  if (size + alignment <= free_size()) return MemoryAllocator::allocate(size, alignment);
  uint8_t *block = more_.emplace_back(new (std::nothrow) uint8_t[size + alignment]).get();
  return block ? alignPointer(block, alignment) : nullptr;
}

Stack::Stack(const wick_operator_call *call, CallMemory &memory)
    : call_(call),
      memory_(memory),
      slots_(memory.reserve<EValue *>(call->arg_count + call->output_count + 2)),
      outputs_(memory.reserve<TensorImpl *>(call->output_count)) {
  for (size_t i = 0; i < call->arg_count; i++) {
    const wick_value arg = call->arg(call, i);
    slots_[size_++] = arg.kind == WICK_KIND_LIST ? box_list(i, arg) : box(arg, false);
  }
  const size_t count = call->output_count;
  EValue **outputs = memory.reserve<EValue *>(count);
  for (size_t i = 0; i < count; i++) {
    outputs[i] = box(call->output(call, i), true);
    outputs_[i] = outputs[i]->toTensor().unsafeGetTensorImpl();
    if (!call->has_output_list) slots_[size_++] = outputs[i];
  }
  EValue *returned =
      count == 1 && !call->has_output_list ? outputs[0] : box_items<Tensor>(outputs, count);
  if (call->has_output_list) slots_[size_++] = returned;
  slots_[size_++] = returned;
}

EValue *Stack::box(const wick_value &value, bool is_output) {
  switch (value.kind) {
    case WICK_KIND_INT: return memory_.make<EValue>(value.integer);
    case WICK_KIND_BOOL: return memory_.make<EValue>(value.integer != 0);
    case WICK_KIND_DOUBLE: return memory_.make<EValue>(value.real);
    case WICK_KIND_STRING:
      return memory_.make<EValue>(
          memory_.make<ArrayRef<char>>(value.string, std::strlen(value.string)));
    case WICK_KIND_TENSOR: break;
    default: return memory_.make<EValue>();
  }
  int32_t *sizes = memory_.reserve<int32_t>(2 * value.rank), *strides = sizes + value.rank;
  uint8_t *dim_order = memory_.reserve<uint8_t>(value.rank);
  for (size_t d = 0; d < value.rank; d++) {
    ET_CHECK_MSG(value.sizes[d] < 2 || value.strides[d] <= INT32_MAX,
                 "a stride needs more than 32 bits");
    sizes[d] = static_cast<int32_t>(value.sizes[d]);
    dim_order[d] = static_cast<uint64_t>(value.integer) >> 4 * d & 15;
  }
  dim_order_to_stride_nocheck(sizes, dim_order, value.rank, strides);
  return memory_.make<EValue>(Tensor(memory_.make<TensorImpl>(
      static_cast<ScalarType>(value.dtype), static_cast<ssize_t>(value.rank), sizes, value.data,
      dim_order, strides,
      is_output ? TensorShapeDynamism::DYNAMIC_BOUND : TensorShapeDynamism::STATIC)));
}

template <typename T>
EValue *Stack::box_items(EValue **items, size_t count) {
  return memory_.make<EValue>(
      memory_.make<BoxedEvalueList<T>>(items, memory_.reserve<T>(count), static_cast<int>(count)));
}

EValue *Stack::box_list(size_t arg, const wick_value &list) {
  const std::string_view type = list.string;
  const auto count = static_cast<size_t>(list.integer);
  if (type == "float[]") {
    double *items = memory_.reserve<double>(count);
    for (size_t i = 0; i < count; i++) items[i] = call_->item(call_, arg, i).real;
    return memory_.make<EValue>(memory_.make<ArrayRef<double>>(items, count));
  }
  if (type == "bool[]") {
    bool *items = memory_.reserve<bool>(count);
    for (size_t i = 0; i < count; i++) items[i] = call_->item(call_, arg, i).integer != 0;
    return memory_.make<EValue>(memory_.make<ArrayRef<bool>>(items, count));
  }
  EValue **items = memory_.reserve<EValue *>(count);
  for (size_t i = 0; i < count; i++) items[i] = box(call_->item(call_, arg, i), false);
  if (type == "int[]") return box_items<int64_t>(items, count);
  return type == "Tensor[]" ? box_items<Tensor>(items, count)
                            : box_items<std::optional<Tensor>>(items, count);
}

Span<const TensorMeta> Stack::tensors() const {
  TensorMeta *found = memory_.reserve<TensorMeta>(size_);
  size_t count = 0;
  for (const EValue *slot : slots()) {
    if (!slot->isTensor()) continue;
    const ArrayRef<uint8_t> order = slot->toTensor().dim_order();
    new (&found[count++]) TensorMeta(slot->toTensor().scalar_type(),
                                     {const_cast<uint8_t *>(order.data()), order.size()});
  }
  return {found, count};
}

wick_status Stack::report_outputs() const {
  for (size_t i = 0; i < call_->output_count; i++) {
    const TensorImpl &made = *outputs_[i];
    wick_value output = call_->output(call_, i);
    int64_t sizes[kTensorDimensionLimit];
    std::copy(made.sizes().begin(), made.sizes().end(), sizes);
    if (!std::equal(sizes, sizes + output.rank, output.sizes)) {
      output.sizes = sizes;
      if (const wick_status status = call_->set_output(call_, i, &output)) return status;
    }
    // A kernel may have pointed it at other memory, such as its input's.
    if (made.data() == output.data || made.nbytes() == 0) continue;
    if (!made.data()) return call_->set_error(call_, "the kernel left output %zu with no data", i);
    std::memmove(output.data, made.data(), made.nbytes());
  }
  return WICK_OK;
}

}  // namespace wick::et
