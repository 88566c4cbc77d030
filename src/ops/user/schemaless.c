#include "ops/user/schemaless.h"

#include "ops/core/copy.h"
#include "ops/user/user.h"

static void lay_out_packed(wick_tensor *t, int64_t packed) {
  int order[WICK_MAX_RANK];
  for (int d = 0; d < WICK_MAX_RANK; d++) order[d] = (int)((uint64_t)packed >> 4 * d & 15);
  wick_tensor_lay_out(t, order);
}

void wick_schemaless_resize(const wick_call *call, int output, const int64_t *sizes) {
  wick_tensor *out = wick_out(call, output);
  out->rank = (int)wick_output_note(call, output, WICK_NOTE_RANK);
  for (int d = 0; d < out->rank; d++)
    out->sizes[d] = sizes ? sizes[d] : wick_output_note(call, output, WICK_NOTE_BOUNDS + d);
  lay_out_packed(out, wick_output_note(call, output, WICK_NOTE_ORDER));
}

static wick_status shape_at_bounds(const wick_call *call) {
  for (int i = 0; i < wick_result_count(call->step); i++) wick_schemaless_resize(call, i, NULL);
  return WICK_OK;
}

// A dynamic output ends its block, so no step of this plan sees it shrink.
static wick_status run_from_bounds(const wick_call *call) {
  shape_at_bounds(call);
  return wick_user_run(call, (const wick_user_op *)call->step->op);
}

const wick_op wick_schemaless_template = {.signature = "",
                                          .is_users = true,
                                          .lacks_schema = true,
                                          .is_random = true,
                                          .late_scalars = UINT32_MAX,
                                          .shape = shape_at_bounds,
                                          .run = run_from_bounds};

static wick_status private_shape(const wick_call *call) {
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  lay_out_packed(wick_out(call, 0), wick_arg_int(call, 1));
  return WICK_OK;
}

static wick_status private_run(const wick_call *call) {
  wick_copy_target(call);
  return WICK_OK;
}

const wick_op wick_op_private = {.names = {"wick::private"},
                                 .signature = "TIt",
                                 .is_random = true,
                                 .overwrites = 1,
                                 .updates_part = true,
                                 .shape = private_shape,
                                 .run = private_run};
