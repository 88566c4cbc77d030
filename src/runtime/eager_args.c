// The caller's values, as values.
#include "ops/cadence/cadence.h"
#include "ops/core/copy.h"
#include "runtime/eager.h"
#include "runtime/values.h"

#define REQUIRE(condition, format, ...)                                                      \
  WICK_CHECK(self->graph.error, condition, WICK_BAD_ARGUMENT, "argument %zu " format, index, \
             __VA_ARGS__)

// Cadence's operators read their scales and weights while they are taken apart.
static bool is_constant(const wick_eager *self, size_t index) {
  return index > 0 && wick_as_cadence_op(self->op);
}

static wick_status check_tensor(wick_eager *self, wick_value value, size_t index,
                                wick_tensor *tensor) {
  REQUIRE(wick_dtype_name(value.dtype), "has the unknown dtype %d", (int)value.dtype);
  if (value.sizes && value.rank <= WICK_MAX_RANK) {
    for (size_t d = 0; d < value.rank; d++) tensor->sizes[tensor->rank++] = value.sizes[d];
    REQUIRE(wick_tensor_fits(tensor),
            "has shape %s, but sizes lie from 0 to 2^31 - 1, and their product up to 2^40",
            wick_shape(tensor).text);
  }
  bool is_read = self->runs || self->op->shape_reads || is_constant(self, index);
  if (!is_read) value.data = tensor;  // any aligned address passes
  wick_value_role role = {"argument", self->graph.name, index, false};
  WICK_TRY(wick_value_check(&value, &value, role, tensor, self->graph.error));
  if (!is_read) tensor->data = NULL;
  return WICK_OK;
}

// Operators take any strides but negative ones.
static wick_ir_value *tensor_value(wick_graph *graph, const wick_tensor *given) {
  bool is_reversed = false;
  for (int d = 0; d < given->rank; d++) is_reversed |= given->strides[d] < 0;
  if (!is_reversed) return wick_graph_tensor(graph, given);
  wick_tensor dense = *given;
  wick_tensor_lay_out(&dense, NULL);
  if (!given->data) return wick_graph_tensor(graph, &dense);
  wick_ir_value *copy = wick_graph_constant(graph, &dense);
  if (copy) wick_copy(graph->cpu, wick_ir_tensor(copy), given);
  return copy;
}

static wick_status read_item(wick_eager *self, const wick_value *value, size_t index,
                             wick_ir_value **ir_value) {
  wick_tensor tensor = {0};
  wick_operand scalar = {.kind = WICK_NONE};
  switch (value->kind) {
    case WICK_KIND_TENSOR:
      WICK_TRY(check_tensor(self, *value, index, &tensor));
      *ir_value = tensor_value(&self->graph, &tensor);
      if (*ir_value) (*ir_value)->is_constant |= is_constant(self, index);
      return self->graph.status;
    case WICK_KIND_INT: scalar = (wick_operand){.kind = WICK_INT, .integer = value->integer}; break;
    case WICK_KIND_BOOL:
      scalar = (wick_operand){.kind = WICK_BOOLEAN, .integer = value->integer != 0};
      break;
    case WICK_KIND_DOUBLE: scalar = (wick_operand){.kind = WICK_DOUBLE, .real = value->real}; break;
    case WICK_KIND_STRING:
      REQUIRE(value->string, "is a string that is %s", "NULL");
      scalar = (wick_operand){.kind = WICK_STRING, .string = value->string};
      break;
    default:
      REQUIRE(value->kind == WICK_KIND_NONE, "has %s",
              value->kind == WICK_KIND_LIST ? "a list inside a list" : "an unknown kind");
  }
  *ir_value = wick_graph_literal(&self->graph, scalar);
  return self->graph.status;
}

static wick_status read_list(wick_eager *self, const wick_value *list, size_t index,
                             wick_ir_value **value) {
  REQUIRE(list->integer >= 0 && list->integer < INT32_MAX, "is a list of %" PRId64 " items",
          list->integer);
  size_t count = (size_t)list->integer;
  REQUIRE(list->data || count == 0, "is a list of %zu items with no data", count);
  wick_ir_value **items = wick_graph_new(&self->graph, count, sizeof(wick_ir_value *));
  for (size_t i = 0; items && i < count; i++)
    WICK_TRY(read_item(self, (const wick_value *)list->data + i, index, &items[i]));
  *value = wick_graph_list(&self->graph, items, count);
  return self->graph.status;
}

wick_status wick_eager_read_args(wick_eager *self, wick_ir_value **values) {
  self->graph.is_eager = !is_constant(self, 1);
  for (size_t i = 0; i < self->arg_count; i++) {
    const wick_value *arg = &self->args[i];
    WICK_TRY((arg->kind == WICK_KIND_LIST ? read_list : read_item)(self, arg, i, &values[i]));
  }
  return WICK_OK;
}
