// What Python's operators do with values.
#ifndef WICK_LLM_TEMPLATE_OPERATORS_H
#define WICK_LLM_TEMPLATE_OPERATORS_H

#include "llm/template/value.h"

typedef enum operation {
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_FLOOR_DIVIDE,
  OP_MODULO,
  OP_POWER,
  OP_CONCATENATE,
  OP_EQUAL,
  OP_UNEQUAL,
  OP_LESS,
  OP_AT_MOST,
  OP_GREATER,
  OP_AT_LEAST,
  OP_IN,
  OP_NOT_IN,
  OP_COUNT,
} operation;

const char *wick_operation_name(operation op);

bool wick_py_truth(value v);

// `op` is from OP_EQUAL on for the first, and below it for the second.
bool wick_py_compare(renderer *r, operation op, value a, value b);
value wick_py_calculate(renderer *r, operation op, value a, value b);

// Fails because `op` cannot take these two.
value wick_py_mismatch(renderer *r, operation op, value a, value b);

// Sorts `items` by `keys`, both lists of one size. Equal ones keep their order.
value wick_py_sorted(renderer *r, value items, value keys, bool is_reversed);

// Fails unless `v` is an integer. One that is absent gives `otherwise`.
int64_t wick_py_index(renderer *r, value v, int64_t otherwise);
int64_t wick_py_length(renderer *r, value v);

// What a loop would see, for item_at. It uses a generator up.
value wick_py_iterate(renderer *r, value v);
value wick_py_list(renderer *r, value v);
value wick_py_generator(renderer *r, value list);
value wick_py_next(renderer *r, value generator);  // V_ABSENT at its end
value wick_py_range(renderer *r, int64_t start, int64_t stop, int64_t step);

// Jinja's `v.name` looks for an attribute first and `v[key]` for an item. Each tries the other too.
value wick_py_attribute(renderer *r, value v, value name);
value wick_py_item(renderer *r, value v, value key);
value wick_py_slice(renderer *r, value v, value start, value stop, value step);

#endif
