#include "devtools/tools.h"
#include "ops/ops.h"

void wick_tools_operators(wick_operator_report *report, void *context) {
  for (const wick_op *const *op = wick_all_ops; *op; op++) {
    for (size_t i = 0; i < WICK_COUNT((*op)->names) && (*op)->names[i]; i++)
      report(context, (*op)->names[i], (*op)->signature, 1 + (size_t)(*op)->extra_outputs);
  }
}
