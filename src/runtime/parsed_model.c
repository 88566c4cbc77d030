#include "runtime/parsed_model.h"

#include "import/check.h"
#include "import/delegates.h"

static wick_status require_fit(bool fits, wick_error *error) {
  return fits ? WICK_OK : WICK_FAIL_DAMAGED(error, "its weights lie over its tables");
}

wick_status wick_parse_model(const wick_model *model, wick_arena *arena, wick_pte *pte,
                             wick_error *error) {
  WICK_TRY(wick_import_read_file(model->files[0].bytes, arena, pte, error));
  bool fits = pte->method_count == model->method_count;
  for (size_t i = 0; fits && i < pte->method_count; i++)
    fits = pte->methods[i].instruction_count == model->methods[i].instruction_count;
  return require_fit(fits, error);
}

static bool variable_fits(const wick_flow *flow, int32_t value, const wick_variable *variable) {
  const wick_pte_tensor *declared = wick_flow_tensor(flow, value);
  if (!variable->is_state) return !flow->values[value].is_state;
  return declared && wick_same_shape(&declared->tensor, variable->first.tensor);
}

wick_status wick_parse_method(const wick_model *model, size_t method, wick_arena *arena,
                              wick_parsed_method *out, wick_error *error) {
  const wick_compiled_method *compiled = &model->methods[method];
  out->import = (wick_import){.pte = &out->pte, .ops = model->ops};
  WICK_TRY(wick_parse_model(model, arena, &out->pte, error));
  WICK_TRY(wick_import_check(&out->import, &out->pte.methods[method], NULL, arena, error));
  WICK_TRY(wick_flow_find(&out->import, &out->pte.methods[method], arena, &out->flow, error));
  bool fits = out->flow.variable_count == compiled->variable_count;
  for (int32_t i = 0; fits && i < compiled->variable_count; i++)
    fits = variable_fits(&out->flow, out->flow.variable_values[i], &compiled->variables[i]);
  return require_fit(fits, error);
}
