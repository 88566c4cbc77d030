#include "ops/core/view.h"

#include "ops/core/copy.h"

wick_status wick_view_shape(const wick_call *call) {
  wick_view view = {.tensor = *wick_arg_tensor(call, 0)};
  WICK_TRY(call->step->op->view(call, &view));
  *wick_out(call, 0) = view.tensor;
  return WICK_OK;
}

wick_tensor wick_view_target(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor out = *wick_out(call, 0);
  if (wick_same_shape(&out, input)) return out;
  out = (wick_tensor){.data = out.data, .dtype = out.dtype};
  for (int d = 0; d < input->rank; d++) out.sizes[out.rank++] = input->sizes[d];
  wick_tensor_lay_out(&out, NULL);
  return out;
}

wick_status wick_view_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor out = wick_view_target(call);
  if (!WICK_DEVICE && out.data == input->data) return WICK_OK;  // its writer has put it there
  wick_copy(call->cpu, &out, input);
  return WICK_OK;
}
