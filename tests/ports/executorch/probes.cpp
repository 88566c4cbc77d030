// Kernels that build against ExecuTorch too. probe_models.py says what they compute.
#include <executorch/extension/kernel_util/make_boxed_from_unboxed_functor.h>
#include <executorch/runtime/kernel/kernel_includes.h>

#include <stdexcept>
#include <vector>

// NOLINTBEGIN(cert-err58-cpp): kernels are registered by static objects.
namespace torch::executor::native {
namespace {

Tensor &scale(RuntimeContext &context, const Tensor &x, const Scalar &by, Tensor &out) {
  ET_KERNEL_CHECK(context, resize_tensor(out, x.sizes()) == Error::Ok, InvalidArgument, out);
  ET_KERNEL_CHECK(context, tensors_have_same_dim_order(x, out), InvalidArgument, out);
  const double factor =
      by.isFloatingPoint() ? by.to<double>() : static_cast<double>(by.to<int64_t>());
  ET_SWITCH_REALHBF16_TYPES(x.scalar_type(), context, "scale.out", T, [&] {
    for (const auto i : c10::irange(x.numel()))
      out.mutable_data_ptr<T>()[i] =
          static_cast<T>(static_cast<double>(x.const_data_ptr<T>()[i]) * factor);
  });
  return out;
}

Tensor &positives(RuntimeContext &context, const Tensor &x, Tensor &out) {
  const float *first = x.const_data_ptr<float>();
  Result<void *> room = context.allocate_temp(x.nbytes() + 100000, 256);
  ET_CHECK(room.ok() && reinterpret_cast<uintptr_t>(*room) % 256 == 0);
  auto *kept = static_cast<float *>(*room);
  const int64_t count =
      std::copy_if(first, first + x.numel(), kept, [](float v) { return v > 0; }) - kept;
  ET_KERNEL_CHECK(context, resize_tensor(out, IntArrayRef(count)) == Error::Ok, InvalidArgument,
                  out);
  std::copy_n(kept, count, out.mutable_data_ptr<float>());
  return out;
}

double first_of(const optional<Tensor> &t) { return t ? t->const_data_ptr<float>()[0] : -1; }

// Lists the numbers in its arguments, with -1 for None.
Tensor &describe(RuntimeContext & /*context*/, const optional<Tensor> &maybe, TensorList tensors,
                 ArrayRef<optional<Tensor>> maybes, int64_t whole, optional<int64_t> maybe_whole,
                 double real, optional<double> maybe_real, bool flag, IntArrayRef wholes,
                 exec_aten::OptionalArrayRef<int64_t> maybe_wholes, ArrayRef<double> reals,
                 ArrayRef<bool> flags, string_view text, optional<string_view> maybe_text,
                 optional<ScalarType> dtype, Tensor &out) {
  std::vector<double> numbers = {first_of(maybe)};
  const auto add = [&](const auto &items) {
    for (const auto item : items) numbers.push_back(static_cast<double>(item));
  };
  for (const Tensor &t : tensors) numbers.push_back(first_of(t));
  for (const optional<Tensor> &t : maybes) numbers.push_back(first_of(t));
  add(std::array<int64_t, 2>{whole, maybe_whole.value_or(-1)});
  add(std::array<double, 3>{real, maybe_real.value_or(-1), flag ? 1.0 : 0.0});
  const int64_t none = -1;
  add(wholes), add(maybe_wholes.value_or(none)), add(reals), add(flags);
  add(text), add(maybe_text.value_or("?"));
  numbers.push_back(dtype ? static_cast<double>(elementSize(*dtype)) : -1);
  numbers.resize(out.numel());
  std::copy(numbers.begin(), numbers.end(), out.mutable_data_ptr<double>());
  return out;
}

// Both ways to declare an argument that is written.
Tensor &gather_up(RuntimeContext & /*context*/, Tensor &total, const Tensor &peak, const Tensor &x,
                  Tensor &out) {
  ET_CHECK_SAME_SHAPE_AND_DTYPE3(total, peak, x);
  for (const auto i : c10::irange(x.numel())) {
    const float value = x.const_data_ptr<float>()[i];
    out.mutable_data_ptr<float>()[i] = total.mutable_data_ptr<float>()[i] += value;
    peak.mutable_data_ptr<float>()[i] = std::max(peak.const_data_ptr<float>()[i], value);
  }
  return out;
}

// Counts the calls of the whole process.
Tensor &ticket(RuntimeContext & /*context*/, const Tensor & /*x*/, Tensor &out) {
  static int64_t count = 0;
  *out.mutable_data_ptr<int64_t>() = ++count;
  return out;
}

Tensor &misbehave(RuntimeContext &context, const Tensor &how, Tensor &out) {
  const int64_t way = *how.const_data_ptr<int64_t>();
  ET_KERNEL_CHECK(context, way != 1, InvalidArgument, out);
  ET_KERNEL_CHECK_MSG(context, way != 2, NotSupported, out, "way %d is\nshut", 2);
  ET_CHECK_MSG(way != 3, "way %d is fatal", 3);
  if (way == 4) throw std::runtime_error("way 4 throws");
  if (way == 5) throw way;  // NOLINT(misc-throw-by-value-catch-by-reference)
  if (way == 6) ET_SWITCH_FLOAT_TYPES(how.scalar_type(), context, "misbehave.out", T, [] {});
  if (way == 7) resize(out, 3);
  if (way == 8) resize(out, 1);
  if (way == 9) ET_CHECK_SAME_SHAPE2(how, out);
  if (way == 10 && !context.allocate_temp(SIZE_MAX - 3).ok())
    context.fail(Error::MemoryAllocationFailed);
  std::fill_n(out.mutable_data_ptr<int64_t>(), out.numel(), way);
  return out;
}

}  // namespace

EXECUTORCH_LIBRARY(probe, "scale.out", scale);
EXECUTORCH_LIBRARY(probe, "positives.out", positives);
EXECUTORCH_LIBRARY(probe, "describe.out", describe);
EXECUTORCH_LIBRARY(probe, "gather_up.out", gather_up);
EXECUTORCH_LIBRARY(probe, "ticket.out", ticket);
EXECUTORCH_LIBRARY(probe, "misbehave.out", misbehave);

}  // namespace torch::executor::native
// NOLINTEND(cert-err58-cpp)
