// The part of app.cpp that runs the kernels of probes.cpp.
#include "transcript.h"

void kernels(const char *file) {
  Module module(file);
  for (const int rows : {3, 9, 1}) {
    show("kernel in a branch", module.execute("in_branch", counting({rows})));
    show("kernel's arguments", module.execute("described", {counting({rows}), ones({3})}));
  }
  for (const float first : {-1.0F, 8.0F}) {
    const TensorPtr x = make_tensor_ptr({first, 2.0F, -3.0F, 4.0F, 0.0F, -6.0F, 7.0F, -8.0F});
    show("kernel's own sizes", module.execute("data_dependent", x));
  }
  show("kernel's dtypes",
       module.execute("dtypes", {full({3}, 2, ScalarType::Short), full({3}, 3, ScalarType::Half),
                                 full({3}, 5, ScalarType::BFloat16)}));
  for (int run = 0; run < 3; run++) show("kernel's cache", module.execute("cache", counting({3})));
  show("kernel's writes", module.execute("written_values", {counting({3}), ones({3})}));
  for (int run = 0; run < 2; run++) show("kernel's runs", module.execute("tickets", counting({3})));
  for (const int64_t way : {0, 1, 2, 6})
    show("kernel's checks", module.execute("misbehave", make_tensor_ptr({way})));
}
