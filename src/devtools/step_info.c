#include "devtools/step_info.h"

#include "ops/core/value.h"

wick_step_info wick_step_describe(const wick_call *call) {
  const wick_step *step = call->step;
  return (wick_step_info){
      .op = step->op->names[0],
      .exported = step->name,
      .fused = step->fused,
      .fused_count = (size_t)step->fused_count,
      .instruction = step->instruction,
      .input = wick_value_of(step->args.count ? wick_arg(call, 0) : &(wick_operand){0}),
      .output = wick_value_of(call->operands[step->outs.at[0]])};
}
