// Truth, comparison and sorting.
#include "llm/template/operators.h"

#include <math.h>

#include "llm/template/text.h"

const char *wick_operation_name(operation op) {
  static const char *const names[] = {"+",  "-",  "*", "/",  "//", "%",  "**", "~",
                                      "==", "!=", "<", "<=", ">",  ">=", "in", "not in"};
  return names[op];
}

bool wick_py_truth(value v) {
  if (v.kind <= V_NONE) return false;
  if (is_number(v)) return real_of(v) != 0;
  if (v.kind == V_DICT) return dict_size(v.owner);
  return v.kind > V_RANGE || v.size;
}

value wick_py_mismatch(renderer *r, operation op, value a, value b) {
  if (a.kind == V_UNDEFINED || b.kind == V_UNDEFINED)
    return wick_render_reject(r, wick_operation_name(op), a.kind == V_UNDEFINED ? a : b);
  return FAIL(r, "%s cannot take %s and %s", wick_operation_name(op), wick_kind_name(a.kind),
              wick_kind_name(b.kind));
}

static bool contains(renderer *r, value whole, value part) {
  if (whole.kind == V_DICT) return wick_dict_get(r, whole.owner, part).kind != V_ABSENT;
  if (whole.kind == V_STRING) {
    if (part.kind != V_STRING) wick_py_mismatch(r, OP_IN, part, whole);
    return !r->status && wick_str_find(r, whole, part, false) != SIZE_MAX;
  }
  if (whole.kind == V_GENERATOR) {
    for (value each; (each = wick_py_next(r, whole)).kind != V_ABSENT;)
      if (wick_py_equal(r, each, part)) return true;
    return false;
  }
  value list = wick_py_iterate(r, whole);
  return wick_list_find(r, list, part) != SIZE_MAX;
}

// Below, at or above zero, or NaN if they have no order.
static double order(renderer *r, operation op, value a, value b) {
  while (is_array(a) && a.kind == b.kind && !r->status) {
    size_t i = wick_list_common_start(r, a, b);
    if (i == a.size || i == b.size) return (double)a.size - b.size;
    a = a.items[i];
    b = b.items[i];
  }
  if (is_integer(a) && is_integer(b)) return (a.integer > b.integer) - (a.integer < b.integer);
  if (is_number(a) && is_number(b)) return real_of(a) == real_of(b) ? 0 : real_of(a) - real_of(b);
  if (a.kind != V_STRING || b.kind != V_STRING) wick_py_mismatch(r, op, a, b);
  size_t size = (size_t)wick_min(a.size, b.size);
  if (!spend(r, 1 + size / BYTES_PER_STEP)) return NAN;
  int sign = memcmp(a.text, b.text, size);
  return sign ? sign : (double)a.size - b.size;
}

bool wick_py_compare(renderer *r, operation op, value a, value b) {
  switch (op) {
    case OP_EQUAL: return wick_py_equal(r, a, b);
    case OP_UNEQUAL: return !wick_py_equal(r, a, b);
    case OP_LESS: return order(r, op, a, b) < 0;
    case OP_AT_MOST: return order(r, op, a, b) <= 0;
    case OP_GREATER: return order(r, op, a, b) > 0;
    case OP_AT_LEAST: return order(r, op, a, b) >= 0;
    default: return contains(r, b, a) == (op == OP_IN);
  }
}

value wick_py_sorted(renderer *r, value items, value keys, bool is_reversed) {
  size_t count = items.size;
  object *scratch = wick_object_new(r, (2 * count + 1) * sizeof(uint32_t));
  if (!scratch) return EMPTY_STRING;
  uint32_t *from = (uint32_t *)scratch->items, *to = from + count;
  for (uint32_t i = 0; i < count; i++) from[i] = i;
  for (size_t width = 1; width < count && spend(r, count); width *= 2) {
    for (size_t begin = 0; begin < count; begin += 2 * width) {
      size_t middle = begin + width < count ? begin + width : count, a = begin, b = middle;
      size_t end = middle + width < count ? middle + width : count;
      for (size_t i = begin; i < end; i++) {
        bool takes_b =
            a == middle || (b < end && wick_py_compare(r, is_reversed ? OP_GREATER : OP_LESS,
                                                       keys.items[from[b]], keys.items[from[a]]));
        to[i] = from[takes_b ? b++ : a++];
      }
    }
    uint32_t *merged = to;
    to = from;
    from = merged;
  }
  value sorted = EMPTY(V_LIST);
  for (size_t i = 0; i < count; i++) wick_list_push(r, &sorted, items.items[from[i]]);
  return sorted;
}
