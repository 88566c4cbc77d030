// Calls of a user's operator that has no schema. The instruction itself tells the arguments from
// the outputs, since its last slot, for what is returned, names the outputs again.
#ifndef WICK_IMPORT_EXECUTORCH_SCHEMALESS_H
#define WICK_IMPORT_EXECUTORCH_SCHEMALESS_H

#include "import/executorch/values.h"
#include "wick/op.h"

typedef struct wick_site {
  const wick_op *op;  // the first of its name
  wick_pte_indices args, outputs;
  bool has_output_list;
  int32_t alias;  // for an operator such as add_: another name for its first argument; or -1
} wick_site;

// False if the instruction has the form of no such call.
bool wick_site_read(const wick_flow *flow, const wick_pte_instruction *instruction,
                    wick_site *site);

// An argument's items if it is a list of values, and otherwise the argument itself.
wick_pte_indices wick_site_values(const wick_flow *flow, const wick_site *site, size_t arg);

// Whether the call may change `value`, one of those, for later instructions.
bool wick_site_writes(const wick_flow *flow, const wick_site *site, size_t arg, int32_t value);

// Gives WICK_DECLINED, and leaves nothing in the graph that is read, if no operator takes the call.
wick_status wick_import_schemaless(wick_importer *self, const wick_pte_instruction *instruction);

#endif
