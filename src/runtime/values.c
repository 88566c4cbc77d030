#include "runtime/values.h"

#include <math.h>
#include <string.h>

#include "import/import.h"

wick_value *wick_values_describe(const wick_pte_method *method, wick_pte_indices indices,
                                 wick_arena *arena) {
  wick_value *values = WICK_NEW(arena, wick_value, indices.count);
  for (size_t i = 0; values && i < indices.count; i++) {
    const wick_pte_value *declared = &method->values[indices.at[i]];
    wick_operand operand = wick_import_scalar(declared);
    if (declared->kind == WICK_PTE_TENSOR) {
      operand = (wick_operand){.kind = WICK_TENSOR, .tensor = WICK_NEW(arena, wick_tensor, 1)};
      if (!operand.tensor) return NULL;
      *operand.tensor = declared->tensor->tensor;
      operand.tensor->data = NULL;
    }
    values[i] = wick_value_of(&operand);
  }
  return values;
}

static const char *kind_name(wick_kind kind) {
  static const char *const names[] = {"a tensor",  "an integer", "a float",
                                      "a boolean", "a string",   "None"};
  return kind >= 0 && kind <= WICK_KIND_NONE ? names[kind] : "of an unknown kind";
}

#define REQUIRE(condition, format, ...)                                                    \
  WICK_CHECK(error, condition, WICK_BAD_ARGUMENT, "%s %zu " format, role.role, role.index, \
             __VA_ARGS__)

// The exporter builds a scalar input's value into the graph, so no other value would be honoured.
static wick_status check_scalar(const wick_value *given, const wick_value *wanted,
                                wick_value_role role, wick_error *error) {
  if (wanted->kind == WICK_KIND_DOUBLE) {
    REQUIRE(given->real == wanted->real || (isnan(given->real) && isnan(wanted->real)),
            "is %.17g, but %.100s was exported for %.17g", given->real, role.method, wanted->real);
  } else if (wanted->kind == WICK_KIND_STRING) {
    REQUIRE(given->string && strcmp(given->string, wanted->string) == 0,
            "is not \"%.200s\", which %.100s was exported for", wanted->string, role.method);
  } else if (wanted->kind != WICK_KIND_NONE) {
    int64_t value = wanted->kind == WICK_KIND_BOOL ? given->integer != 0 : given->integer;
    REQUIRE(value == wanted->integer, "is %" PRId64 ", but %.100s was exported for %" PRId64, value,
            role.method, wanted->integer);
  }
  return WICK_OK;
}

static void read_shape(const wick_value *value, wick_tensor *tensor) {
  tensor->rank = (int)value->rank;
  for (size_t d = 0; d < value->rank; d++) tensor->sizes[d] = value->sizes[d];
}

// A stride that is never stepped may be anything, and is replaced. False if offsets could overflow.
static bool read_strides(const wick_value *value, wick_tensor *tensor) {
  wick_tensor_lay_out(tensor, NULL);
  if (!value->strides || wick_numel(tensor) == 0) return true;
  int64_t reach = 0;
  for (int d = 0; d < tensor->rank; d++) {
    if (tensor->sizes[d] == 1) continue;
    int64_t stride = tensor->strides[d] = wick_clamp(value->strides[d], -WICK_HUGE, WICK_HUGE);
    reach = wick_size_add(reach, wick_size_mul(wick_max(stride, -stride), tensor->sizes[d] - 1));
  }
  return wick_size_mul(reach, wick_item_size(tensor)) < WICK_HUGE;
}

wick_status wick_value_check(const wick_value *given, const wick_value *wanted,
                             wick_value_role role, wick_tensor *tensor, wick_error *error) {
  REQUIRE(given->kind == wanted->kind, "is %s, but %.100s needs %s", kind_name(given->kind),
          role.method, kind_name(wanted->kind));
  if (given->kind != WICK_KIND_TENSOR)
    return role.is_dynamic ? WICK_OK : check_scalar(given, wanted, role, error);
  const char *dtype = wick_dtype_name(given->dtype);
  REQUIRE(given->dtype == wanted->dtype, "has dtype %s, but %.100s needs %s",
          dtype ? dtype : "unknown", role.method, wick_dtype_name(wanted->dtype));
  REQUIRE(given->rank <= WICK_MAX_RANK, "has rank %zu, above the limit of %d", given->rank,
          WICK_MAX_RANK);
  REQUIRE(given->sizes || given->rank == 0, "has rank %zu but no sizes", given->rank);
  read_shape(given, tensor);
  bool fits = given->rank == wanted->rank;
  for (size_t d = 0; fits && d < given->rank; d++) {
    fits = given->sizes[d] == wanted->sizes[d] ||
           (role.is_dynamic && given->sizes[d] >= 0 && given->sizes[d] < wanted->sizes[d]);
  }
  if (!fits) {
    wick_tensor bound;
    read_shape(wanted, &bound);
    REQUIRE(false, "has shape %s, but %.100s needs %s%s", wick_shape(tensor).text, role.method,
            role.is_dynamic ? "at most " : "", wick_shape(&bound).text);
  }
  tensor->data = given->data;
  tensor->dtype = given->dtype;
  REQUIRE(read_strides(given, tensor), "has strides that reach past any address for shape %s",
          wick_shape(tensor).text);
  size_t alignment = wick_dtypes[wick_dtypes[given->dtype].component].size;
  REQUIRE(given->data || wick_numel(tensor) == 0, "has shape %s but no data",
          wick_shape(tensor).text);
  REQUIRE((uintptr_t)given->data % alignment == 0, "is not aligned to %zu bytes", alignment);
  return WICK_OK;
}

wick_status wick_value_check_buffer(const wick_value *given, const wick_value *wanted,
                                    wick_value_role role, wick_tensor *tensor, wick_error *error) {
  WICK_TRY(wick_value_check(given, wanted, role, tensor, error));
  for (int d = 0; d < tensor->rank; d++) {
    WICK_CHECK(error, tensor->strides[d] != 0, WICK_BAD_ARGUMENT, "%s %zu has a stride of 0",
               role.role, role.index);
  }
  return WICK_OK;
}
