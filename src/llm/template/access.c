// The parts of a value: its items, slices and attributes.
#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/render.h"
#include "llm/template/text.h"

#define MAX_RANGE 100000  // as in Jinja's sandbox

int64_t wick_py_index(renderer *r, value v, int64_t otherwise) {
  if (is_integer(v)) return v.integer;
  if (v.kind != V_ABSENT) wick_render_reject(r, "a count or an index", v);
  return otherwise;
}

int64_t wick_py_length(renderer *r, value v) {
  if (v.kind == V_UNDEFINED) return 0;
  if (v.kind == V_STRING) return (int64_t)wick_str_length(r, v);
  if (v.kind == V_DICT) return (int64_t)dict_size(v.owner);
  if (v.kind == V_LOOP) return wick_py_index(r, wick_loop_attribute(r, v, literal("length")), 0);
  if (v.kind < V_LIST || v.kind > V_RANGE) wick_render_reject(r, "length", v);
  return r->status ? 0 : v.size;
}

value wick_py_iterate(renderer *r, value v) {
  value list = EMPTY(V_LIST);
  if (r->status) return list;
  if (v.kind >= V_LIST && v.kind <= V_RANGE) return v;
  if (v.kind == V_DICT) return wick_dict_view(r, v.owner, V_KEYS);
  if (v.kind == V_GENERATOR) {
    for (value each; (each = wick_py_next(r, v)).kind != V_ABSENT;) wick_list_push(r, &list, each);
  } else if (v.kind == V_STRING) {
    v.is_markup = false;
    for (size_t at = 0, end = 0; at < v.size && !r->status; at = end) {
      end = at + character_at(v, at).size;
      wick_list_push(r, &list, substring(v, at, end));
    }
  } else if (v.kind != V_UNDEFINED) {
    wick_render_reject(r, "iteration", v);
  }
  return list;
}

value wick_py_list(renderer *r, value v) {
  value items = wick_py_iterate(r, v), list = EMPTY(V_LIST);
  if (r->status) return list;
  if (items.kind != V_RANGE) {
    items.kind = V_LIST;
    return items;
  }
  for (size_t i = 0; i < items.size; i++) wick_list_push(r, &list, item_at(items, i));
  return list;
}

value wick_py_generator(renderer *r, value list) {
  return wick_list_of(r, V_GENERATOR, 2, (value[]){list, integer(0)});
}

value wick_py_next(renderer *r, value generator) {
  value *fields = fields_of(generator);
  if (!spend(r, 1) || fields[1].integer == fields[0].size) return EMPTY(V_ABSENT);
  return item_at(fields[0], (size_t)fields[1].integer++);
}

static uint64_t count_steps(int64_t start, int64_t stop, int64_t step) {
  if (step > 0) return start < stop ? ((uint64_t)stop - start - 1) / step + 1 : 0;
  return start > stop ? ((uint64_t)start - stop - 1) / (0 - (uint64_t)step) + 1 : 0;
}

value wick_py_range(renderer *r, int64_t start, int64_t stop, int64_t step) {
  if (!step) return FAIL(r, "a range's step is zero");
  uint64_t count = count_steps(start, stop, step);
  if (count > MAX_RANGE) return REFUSE(r, "a range is longer than the limit of %d", MAX_RANGE);
  value range =
      wick_list_of(r, V_RANGE, 3, (value[]){integer(start), integer(stop), integer(step)});
  if (!r->status) range.size = (uint32_t)count;
  return range;
}

static value missing(value holder, value name) {
  if (name.kind != V_STRING) return UNDEFINED;
  name = undefined_name(name);
  name.holder = holder.kind;
  return name;
}

static value own_attribute(renderer *r, value v, value name) {
  if (v.kind == V_NAMESPACE) return wick_render_hold(r, wick_dict_get(r, v.owner, name));
  value found = v.kind == V_LOOP ? wick_loop_attribute(r, v, name) : EMPTY(V_ABSENT);
  const builtin *method = found.kind == V_ABSENT ? wick_method_find(v, name) : NULL;
  if (!method) return found;
  return method->variant == MUTATES ? missing(v, name) : wick_builtin_bind(r, method, v);
}

static value own_item(renderer *r, value v, value key) {
  if (v.kind == V_DICT && key.kind != V_LIST && key.kind != V_DICT)
    return wick_dict_get(r, v.owner, key);
  if (is_integer(key) && v.kind == V_STRING) {
    size_t at = wick_str_offset(r, v, key.integer);
    if (at < v.size) return substring(v, at, at + character_at(v, at).size);
  } else if (is_integer(key) && (is_array(v) || v.kind == V_RANGE)) {
    int64_t i = key.integer < 0 ? key.integer + v.size : key.integer;
    if (i >= 0 && i < v.size) return item_at(v, (size_t)i);
  }
  return EMPTY(V_ABSENT);
}

value wick_py_attribute(renderer *r, value v, value name) {
  if (v.kind == V_UNDEFINED) return wick_render_reject(r, "an attribute", v);
  value found = own_attribute(r, v, name);
  return given_or(found.kind == V_ABSENT ? own_item(r, v, name) : found, missing(v, name));
}

value wick_py_item(renderer *r, value v, value key) {
  if (v.kind == V_UNDEFINED) return wick_render_reject(r, "a subscript", v);
  value found = own_item(r, v, key);
  if (found.kind == V_ABSENT && key.kind == V_STRING) found = own_attribute(r, v, key);
  return given_or(found, missing(v, key));
}

static int64_t bound(renderer *r, value v, int64_t otherwise) {
  return is_given(v) ? wick_clamp(wick_py_index(r, v, 0), -INT32_MAX, INT32_MAX) : otherwise;
}

static value slice_list(renderer *r, value list, int64_t start, int64_t stop, int64_t step) {
  int64_t size = list.size, low = step < 0 ? -1 : 0;
  start = wick_clamp(start < 0 ? start + size : start, low, size + low);
  stop = wick_clamp(stop < 0 ? stop + size : stop, low, size + low);
  uint32_t count = (uint32_t)count_steps(start, stop, step);
  if (list.kind == V_RANGE) {
    value scale = fields_of(list)[2];
    return wick_py_range(
        r, item_at(list, (size_t)start).integer, item_at(list, (size_t)stop).integer,
        wick_py_index(r, wick_py_calculate(r, OP_MULTIPLY, scale, integer(step)), 1));
  }
  if (step == 1 && count) {
    list.items += start;
    list.size = count;
    return list;
  }
  value part = EMPTY(list.kind);
  for (int64_t i = 0; i < count; i++) wick_list_push(r, &part, list.items[start + i * step]);
  return part;
}

static size_t clamped_offset(renderer *r, value s, int64_t index) {
  size_t at = wick_str_offset(r, s, index);
  return at != SIZE_MAX ? at : index < 0 ? 0 : s.size;
}

value wick_py_slice(renderer *r, value v, value start, value stop, value step) {
  int64_t stride = bound(r, step, 1), far = stride < 0 ? -INT32_MAX : INT32_MAX;
  int64_t first = bound(r, start, stride < 0 ? -1 : 0), last = bound(r, stop, far);
  if (!stride) return FAIL(r, "a slice's step is zero");
  if (is_array(v) || v.kind == V_RANGE) return slice_list(r, v, first, last, stride);
  if (v.kind != V_STRING) return wick_render_reject(r, "a slice", v);
  if (stride == 1) {
    size_t begin = clamped_offset(r, v, first), end = clamped_offset(r, v, last);
    return substring(v, begin, end < begin ? begin : end);
  }
  value part =
      wick_py_join(r, EMPTY_STRING, slice_list(r, wick_py_list(r, v), first, last, stride));
  part.is_markup = v.is_markup;
  return part;
}
