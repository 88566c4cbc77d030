#include "kernels/registry.h"

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/bridge.h"

using namespace executorch::runtime;

namespace wick::et {
namespace {

// The registry at one moment. Models point into it.
struct Snapshot {
  std::vector<Kernel> kernels;
  std::map<std::string_view, Overloads> by_name;
  std::deque<wick_operator> operators;
  std::vector<const wick_operator *> list;
  const wick_operator *const *lists[2] = {};
};

struct Registry {
  std::mutex mutex;
  std::vector<Kernel> kernels;
  std::vector<std::unique_ptr<Snapshot>> snapshots;
};

// It is never destroyed, since static constructors and destructors may use it.
Registry &registry() {
  static Registry *const only = new Registry;
  return *only;
}

const Snapshot &snapshot() {
  Registry &all = registry();
  const std::lock_guard<std::mutex> lock(all.mutex);
  if (!all.snapshots.empty() && all.snapshots.back()->kernels.size() == all.kernels.size())
    return *all.snapshots.back();
  auto made = std::make_unique<Snapshot>();
  made->kernels = all.kernels;
  for (const Kernel &kernel : all.kernels) made->by_name[kernel.name_].push_back(kernel);
  for (auto &named : made->by_name)
    made->list.push_back(&made->operators.emplace_back(as_operator(named.second)));
  made->list.push_back(nullptr);
  made->lists[0] = made->list.data();
  return *all.snapshots.emplace_back(std::move(made));
}

std::string key_of(Span<const TensorMeta> tensors) {
  std::string key = "v1/";
  for (const TensorMeta &tensor : tensors) {
    key +=
        (&tensor == tensors.begin() ? "" : "|") + std::to_string(static_cast<int>(tensor.dtype_));
    key += ';';
    for (size_t d = 0; d < tensor.dim_order_.size(); d++)
      key += (d ? "," : "") + std::to_string(tensor.dim_order_[d]);
  }
  return key;
}

const Kernel *find_kernel(const char *name, Span<const TensorMeta> tensors) {
  const auto &by_name = snapshot().by_name;
  const auto found = by_name.find(name ? name : "");
  return found == by_name.end() ? nullptr : choose_kernel(found->second, tensors);
}

}  // namespace

const Kernel *choose_kernel(const Overloads &kernels, Span<const TensorMeta> tensors) {
  const std::string key = key_of(tensors);
  const Kernel *fallback = nullptr;
  for (const Kernel &kernel : kernels) {
    if (kernel.kernel_key_ == key.c_str()) return &kernel;
    if (kernel.kernel_key_.is_fallback()) fallback = &kernel;
  }
  return fallback;
}

const wick_operator *const *const *kernel_lists() { return snapshot().lists; }

}  // namespace wick::et

namespace executorch::runtime {

Error register_kernels(Span<const Kernel> kernels) {
  wick::et::Registry &all = wick::et::registry();
  Error result = Error::Ok;
  for (const Kernel &kernel : kernels) {
    ET_CHECK_OR_RETURN_ERROR(kernel.name_ && kernel.op_, InvalidArgument,
                             "a kernel needs a name and a function");
    std::unique_lock<std::mutex> lock(all.mutex);
    const auto is_same = [&](const Kernel &other) {
      return std::strcmp(other.name_, kernel.name_) == 0 && other.kernel_key_ == kernel.kernel_key_;
    };
    if (std::none_of(all.kernels.begin(), all.kernels.end(), is_same)) {
      all.kernels.push_back(kernel);
      continue;
    }
    lock.unlock();
    ET_LOG(Error, "%s has a kernel already, which it keeps", kernel.name_);
    result = Error::RegistrationAlreadyRegistered;
  }
  return result;
}

Span<const Kernel> get_registered_kernels() {
  const std::vector<Kernel> &kernels = wick::et::snapshot().kernels;
  return {kernels.data(), kernels.size()};
}

bool registry_has_op_function(const char *name, Span<const TensorMeta> tensors) {
  return wick::et::find_kernel(name, tensors) != nullptr;
}

Result<OpFunction> get_op_function_from_registry(const char *name, Span<const TensorMeta> tensors) {
  const Kernel *kernel = wick::et::find_kernel(name, tensors);
  ET_CHECK_OR_RETURN_ERROR(kernel, OperatorMissing, "%s has no kernel for %s", name ? name : "",
                           wick::et::key_of(tensors).c_str());
  return kernel->op_;
}

}  // namespace executorch::runtime

// Makes any shared library with a kernel a library of operators. An app may have its own.
ET_WEAK const wick_operator *const *wick_operators() {
  try {
    return wick::et::kernel_lists()[0];
  } catch (const std::exception &) {
    return nullptr;
  }
}
