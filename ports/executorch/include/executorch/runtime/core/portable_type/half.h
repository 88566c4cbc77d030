#pragma once

#include <c10/util/Half.h>

namespace executorch::runtime::etensor {
using c10::Half;
}

namespace torch::executor {
using c10::Half;
}
