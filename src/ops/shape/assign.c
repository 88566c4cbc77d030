// What assignment to a tensor, or to a slice of one, becomes: (target, source, ...) gives a new
// tensor like the target.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "ops/shape/views.h"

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

static bool is_strided(const wick_call *call) { return call->step->op->reads_storage; }

// After the first, the arguments are those of slice, select, diagonal or as_strided.
wick_status wick_scattered_part(const wick_call *call, wick_view *part) {
  const wick_step *step = call->step;
  const wick_op *op = step->op == &wick_op_slice_scatter    ? &wick_op_slice
                      : step->op == &wick_op_select_scatter ? &wick_op_select
                      : is_strided(call)                    ? &wick_op_as_strided
                                                            : &wick_op_diagonal;
  wick_ids args = {step->args.at + 1, step->args.count - 1};
  wick_call slicing = wick_call_as(call, op, args, &(wick_step){0});
  const wick_tensor *out = wick_out(call, 0);
  *part = (wick_view){.tensor = is_strided(call) ? wick_as_row(out) : *out};
  return op->view(&slicing, part);
}

static wick_status scatter_shape(const wick_call *call) {
  const wick_tensor *source = wick_arg_tensor(call, 1);
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  if (is_strided(call)) wick_tensor_lay_out(wick_out(call, 0), NULL);
  wick_view part;
  WICK_TRY(wick_scattered_part(call, &part));
  WICK_REQUIRE(call, wick_same_shape(source, &part.tensor),
               "the source has shape %s, but the slice has %s", wick_shape(source).text,
               wick_shape(&part.tensor).text);
  return WICK_OK;
}

static wick_status scatter_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_view part;
  WICK_TRY(wick_scattered_part(call, &part));
  wick_copy_target(call);
  if (wick_numel(&part.tensor) == 0) return WICK_OK;
  part.tensor.data = wick_at(out, part.offset);
  // A strided view may overlap itself, so one thread writes it.
  wick_cpu_context alone = {.isa = call->cpu->isa, .threads.hook.workers = 1};
  wick_copy(is_strided(call) ? &alone : call->cpu, &part.tensor, wick_arg_tensor(call, 1));
  return WICK_OK;
}

#define SCATTER .overwrites = 1, .updates_part = true, .shape = scatter_shape, .run = scatter_run

const wick_op wick_op_slice_scatter = {
    .names = {"aten::slice_scatter.out"}, .signature = "TTIiiI", SCATTER};
const wick_op wick_op_select_scatter = {
    .names = {"aten::select_scatter.out"}, .signature = "TTII", SCATTER};
const wick_op wick_op_diagonal_scatter = {
    .names = {"aten::diagonal_scatter.out"}, .signature = "TTIII", SCATTER};
const wick_op wick_op_as_strided_scatter = {.names = {"aten::as_strided_scatter.out"},
                                            .signature = "TTLLi",
                                            .reads_storage = true,
                                            SCATTER};
