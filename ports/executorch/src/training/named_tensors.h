// A map of ExecuTorch's tensors as wick/train.h takes them.
#pragma once

#include <wick/train.h>

#include <vector>

#include "values.h"

namespace wick::et {

class NamedTensors {
 public:
  template <typename Map>
  Error view(const Map &tensors) {
    names_.resize(tensors.size());
    views_.resize(tensors.size());
    tensors_.resize(tensors.size());
    size_t i = 0;
    for (const auto &[name, tensor] : tensors) {
      ET_CHECK_OR_RETURN_ERROR(name.find('\0') == name.npos, InvalidArgument,
                               "the name of tensor %zu holds a NUL", i);
      tensors_[i].name = names_[i].assign(name).c_str();
      ET_CHECK_OK_OR_RETURN_ERROR(views_[i].view(EValue(tensor), &tensors_[i].value));
      i++;
    }
    return Error::Ok;
  }

  const wick_named_tensor *data() const { return tensors_.data(); }
  size_t size() const { return tensors_.size(); }

 private:
  std::vector<std::string> names_;
  std::vector<WickValue> views_;
  std::vector<wick_named_tensor> tensors_;
};

}  // namespace wick::et
