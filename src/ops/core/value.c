#include "ops/core/value.h"

wick_value wick_value_of(const wick_operand *operand) {
  const wick_tensor *t = wick_operand_tensor(operand);
  switch (operand->kind) {
    case WICK_TENSOR:
      return (wick_value){.dtype = t->dtype,
                          .rank = (size_t)t->rank,
                          .sizes = t->sizes,
                          .strides = t->strides,
                          .data = t->data};
    case WICK_INT: return (wick_value){.kind = WICK_KIND_INT, .integer = operand->integer};
    case WICK_BOOLEAN: return (wick_value){.kind = WICK_KIND_BOOL, .integer = operand->integer};
    case WICK_DOUBLE: return (wick_value){.kind = WICK_KIND_DOUBLE, .real = operand->real};
    case WICK_STRING: return (wick_value){.kind = WICK_KIND_STRING, .string = operand->string};
    default: return (wick_value){.kind = WICK_KIND_NONE};
  }
}

wick_operand wick_scalar_of(const wick_value *value) {
  switch (value->kind) {
    case WICK_KIND_INT: return (wick_operand){.kind = WICK_INT, .integer = value->integer};
    case WICK_KIND_BOOL:
      return (wick_operand){.kind = WICK_BOOLEAN, .integer = value->integer != 0};
    case WICK_KIND_DOUBLE: return (wick_operand){.kind = WICK_DOUBLE, .real = value->real};
    case WICK_KIND_STRING: return (wick_operand){.kind = WICK_STRING, .string = value->string};
    default: return (wick_operand){.kind = WICK_NONE};
  }
}
