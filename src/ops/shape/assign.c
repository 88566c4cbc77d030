// What assignment to a tensor, or to a slice of one, becomes: (target, source, ...) gives a new
// tensor like the target.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status copy_shape(const wick_call *call) {
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  return wick_require_expands(call, wick_arg_tensor(call, 1), wick_out(call, 0), "the source");
}

static wick_status copy_run(const wick_call *call) {
  wick_copy(call->cpu, wick_out(call, 0), wick_arg_tensor(call, 1));
  return WICK_OK;
}

const wick_op wick_op_copy = {.names = {"aten::copy.out", "aten::copy_"},
                              .signature = "TTB",
                              .shape_only = 1,
                              .shape = copy_shape,
                              .run = copy_run};

// The part of the output to assign. After the first, the arguments are those of slice, select or
// diagonal.
static wick_status find_part(const wick_call *call, wick_view *part) {
  wick_step step = *call->step;
  step.args = (wick_ids){step.args.at + 1, step.args.count - 1};
  step.op = step.op == &wick_op_slice_scatter    ? &wick_op_slice
            : step.op == &wick_op_select_scatter ? &wick_op_select
                                                 : &wick_op_diagonal;
  wick_call slicing = *call;
  slicing.step = &step;
  *part = (wick_view){.tensor = *wick_out(call, 0)};
  return step.op->view(&slicing, part);
}

static wick_status scatter_shape(const wick_call *call) {
  const wick_tensor *source = wick_arg_tensor(call, 1);
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  wick_view part;
  WICK_TRY(find_part(call, &part));
  WICK_REQUIRE(call, wick_same_shape(source, &part.tensor),
               "the source has shape %s, but the slice has %s", wick_shape(source).text,
               wick_shape(&part.tensor).text);
  return WICK_OK;
}

static wick_status scatter_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_view part;
  WICK_TRY(find_part(call, &part));
  wick_copy_target(call);
  if (wick_numel(&part.tensor) == 0) return WICK_OK;
  part.tensor.data = wick_at(out, part.offset);
  wick_copy(call->cpu, &part.tensor, wick_arg_tensor(call, 1));
  return WICK_OK;
}

#define SCATTER .overwrites = 1, .updates_part = true, .shape = scatter_shape, .run = scatter_run

const wick_op wick_op_slice_scatter = {
    .names = {"aten::slice_scatter.out"}, .signature = "TTIiiI", SCATTER};
const wick_op wick_op_select_scatter = {
    .names = {"aten::select_scatter.out"}, .signature = "TTII", SCATTER};
const wick_op wick_op_diagonal_scatter = {
    .names = {"aten::diagonal_scatter.out"}, .signature = "TTIII", SCATTER};
