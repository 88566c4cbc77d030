// Reads the call of an operator with no schema. The instruction itself tells the arguments from the
// outputs, since its last slot, for what is returned, names the outputs again.
#include "import/executorch/flow.h"

#include <string.h>

#include "ops/user/user.h"

static bool ends_with(wick_pte_indices all, wick_pte_indices end) {
  return all.count >= end.count && (end.count == 0 || memcmp(all.at + all.count - end.count, end.at,
                                                             end.count * sizeof *end.at) == 0);
}

bool wick_site_read(const wick_flow *flow, const wick_pte_instruction *instruction,
                    wick_site *site) {
  wick_pte_indices slots = instruction->args;
  *site = (wick_site){.op = flow->ops[instruction->target].op, .alias = -1};
  if (slots.count-- < 2) return false;
  const wick_pte_value *last = &flow->method->values[slots.at[slots.count - 1]],
                       *returned = &flow->method->values[slots.at[slots.count]];
  bool returns_list = returned->kind == WICK_PTE_TENSOR_LIST;
  site->outputs = returns_list ? returned->items : (wick_pte_indices){slots.at + slots.count, 1};
  for (size_t i = 0; i < site->outputs.count; i++) {
    if (site->outputs.at[i] < 0 || !wick_flow_tensor(flow, site->outputs.at[i])) return false;
  }
  if (ends_with(slots, site->outputs)) {
    slots.count -= site->outputs.count;
  } else if (returns_list) {
    site->has_output_list = true;
    if (last->kind != WICK_PTE_TENSOR_LIST || last->items.count != site->outputs.count)
      return false;
    slots.count--;
  } else {
    const char *name = site->op->names[0];
    if (name[strcspn(name + 1, ".")] != '_' || !wick_flow_tensor(flow, slots.at[0])) return false;
    site->alias = site->outputs.at[--site->outputs.count];
  }
  site->args = slots;
  return slots.count <= WICK_MAX_ARGS;
}

wick_pte_indices wick_site_values(const wick_flow *flow, const wick_site *site, size_t arg) {
  const wick_pte_value *value = &flow->method->values[site->args.at[arg]];
  return wick_pte_has_items(value) ? value->items : (wick_pte_indices){site->args.at + arg, 1};
}

// By any operator of the name, since it is not yet known which takes the call.
bool wick_site_declares_write(const wick_site *site, size_t arg, size_t by_flags) {
  for (const wick_user_op *user = (const wick_user_op *)site->op; user; user = user->next) {
    size_t written = user->given.written_args | (site->alias >= 0);
    if (user->given.flags & by_flags || (arg < 8 * sizeof written && written >> arg & 1))
      return true;
  }
  return false;
}

bool wick_site_writes(const wick_flow *flow, const wick_site *site, size_t arg, int32_t value) {
  const wick_pte_tensor *declared = value < 0 ? NULL : wick_flow_tensor(flow, value);
  if (!declared || wick_numel(&declared->tensor) == 0) return false;
  const wick_flow_value *base = &flow->values[flow->values[value].base];
  bool is_constant = !declared->is_planned && (declared->tensor.data || declared->external_name);
  return base->is_state || (!is_constant && !base->piece_count &&
                            wick_site_declares_write(site, arg, WICK_MAY_WRITE_ARGS));
}
