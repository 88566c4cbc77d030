#pragma once

#include <c10/util/BFloat16.h>

namespace executorch::runtime::etensor {
using c10::BFloat16;
}

namespace torch::executor {
using c10::BFloat16;
}
