#include <stdio.h>
#include <string.h>

#include "formats/native.h"

// The overloads whose twin with an `out` argument is named neither `out`, for `default`, nor with
// `_out` appended.
static const char *const irregular[][2] = {
    {"add.Tensor", "out"},
    {"any.default", "all_out"},
    {"any.dim", "out"},
    {"arange.start_step", "start_out"},
    {"choose_qparams.tensor", "Tensor_out"},
    {"copysign.Tensor", "out"},
    {"dequantize_per_tensor.tensor", "Tensor_out"},
    {"div.Tensor", "out"},
    {"div.Tensor_mode", "out_mode"},
    {"empty.memory_format", "out"},
    {"kthvalue.default", "values"},
    {"ldexp.Tensor", "out"},
    {"max.default", "unary_out"},
    {"max.dim", "dim_max"},
    {"mean.default", "dtype_out"},
    {"mean.dim", "out"},
    {"median.dim", "dim_values"},
    {"min.default", "unary_out"},
    {"min.dim", "dim_min"},
    {"mode.default", "values"},
    {"mul.Tensor", "out"},
    {"nanmedian.dim", "dim_values"},
    {"prod.dim_int", "int_out"},
    {"quantize_per_tensor.tensor", "Tensor_out"},
    {"sort.default", "values"},
    {"sort.stable", "values_stable"},
    {"sub.Tensor", "out"},
    {"sum.dim_IntList", "IntList_out"},
    {"topk.default", "values"},
    {"var.dim", "out"},
};

static bool skip_prefix(const char **text, const char *prefix) {
  bool is_there = strncmp(*text, prefix, strlen(prefix)) == 0;
  if (is_there) *text += strlen(prefix);
  return is_there;
}

wick_native_name wick_native_operator(const char *target, wick_native_form form) {
  wick_native_name out;
  if (skip_prefix(&target, "_operator.")) {
    snprintf(out.text, sizeof out.text, "executorch_prim::%.60s.Scalar", target);
    return out;
  }
  skip_prefix(&target, "torch.ops.");
  const char *name = strchr(target, '.'), *overload = name ? strchr(++name, '.') : NULL;
  if (!overload || strlen(target) > 100) {
    snprintf(out.text, sizeof out.text, "%.100s", target);
    return out;
  }
  int name_length = (int)(overload++ - name);
  if (form == WICK_NATIVE_OVERWRITES && name_length > 0) name_length--;  // the trailing underscore
  const char *stem = strcmp(overload, "default") == 0 ? "" : overload;
  const char *ending = form == WICK_NATIVE_GIVES_SCALAR ? "" : *stem ? "_out" : "out";
  for (size_t i = 0; i < WICK_COUNT(irregular); i++) {
    if (strcmp(name, irregular[i][0]) != 0) continue;
    stem = irregular[i][1];
    ending = "";
  }
  int length = snprintf(out.text, sizeof out.text, "%.*s::%.*s%s%s%s%s", (int)(name - target - 1),
                        target, name_length, name, form == WICK_NATIVE_VIEWS ? "_copy" : "",
                        *stem || *ending ? "." : "", stem, ending);
  if (length < 0) out.text[0] = '\0';
  return out;
}
