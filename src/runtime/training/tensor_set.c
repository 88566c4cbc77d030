#include "runtime/training/tensor_set.h"

#include <string.h>

#include "base/error.h"
#include "runtime/values.h"

int32_t wick_tensor_set_find(const wick_tensor_set *set, const char *name, uint64_t *key) {
  for (*key = wick_hash_text(name);; ++*key) {
    int32_t index = wick_table_get(&set->by_name, *key);
    if (index < 0 || strcmp(set->names[index], name) == 0) return index;
  }
}

static bool has_sound_shape(const wick_value *value, wick_tensor *tensor) {
  if (value->kind != WICK_KIND_TENSOR || !wick_dtype_size(value->dtype) ||
      value->rank > WICK_MAX_RANK || (value->rank && !value->sizes))
    return false;
  for (; tensor->rank < (int)value->rank; tensor->rank++)
    tensor->sizes[tensor->rank] = value->sizes[tensor->rank];
  return wick_tensor_fits(tensor);
}

wick_status wick_tensor_set_read(const wick_named_tensor *given, size_t count, wick_arena *arena,
                                 wick_tensor_set *set, wick_error *error) {
  set->count = count;
  set->names = WICK_NEW(arena, char *, count);
  set->tensors = WICK_NEW(arena, wick_tensor, count);
  if (!set->names || !set->tensors || !wick_table_init(&set->by_name, arena, count))
    return wick_memory_failure(arena->memory, error);
  for (size_t i = 0; i < count; i++) {
    const char *name = given ? given[i].name : NULL;
    uint64_t key = 0;
    WICK_CHECK(error, name && wick_tensor_set_find(set, name, &key) < 0, WICK_BAD_ARGUMENT,
               "tensor %zu needs a name of its own", i);
    const wick_value *value = &given[i].value;
    WICK_CHECK(error, has_sound_shape(value, &set->tensors[i]), WICK_BAD_ARGUMENT,
               "\"%.200s\" is no tensor of a dtype and shape that Wick has", name);
    WICK_TRY(wick_value_check(value, value, (wick_value_role){"tensor", name, i, false},
                              &set->tensors[i], error));
    size_t bytes = strlen(name) + 1;
    set->names[i] = WICK_NEW(arena, char, bytes);
    if (!set->names[i]) return wick_memory_failure(arena->memory, error);
    memcpy(set->names[i], name, bytes);
    wick_table_set(&set->by_name, key, (int32_t)i);
  }
  return WICK_OK;
}
