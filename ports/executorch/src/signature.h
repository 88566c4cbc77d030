#pragma once

#include <vector>

#include "values.h"

namespace wick::et {

// A method's inputs and outputs as ExecuTorch's values, without data.
struct Signature {
  const wick_method *method;
  std::vector<HeldValue> inputs, outputs;
};

}  // namespace wick::et
