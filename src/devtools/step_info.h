// What the tools that report steps share.
#ifndef WICK_DEVTOOLS_STEP_INFO_H
#define WICK_DEVTOOLS_STEP_INFO_H

#include "devtools/tools.h"
#include "ops/core/value.h"

// All but the costs.
static inline wick_step_info wick_step_describe(const wick_call *call) {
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

#endif
