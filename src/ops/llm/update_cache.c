// Writing new positions into a cache of shape [batch, positions, heads, size]. The output is the
// new cache.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { VALUE, CACHE, START, INDICES };

static wick_status update_shape(const wick_call *call) {
  const wick_tensor *value = wick_arg_tensor(call, VALUE), *cache = wick_arg_tensor(call, CACHE);
  const wick_tensor *indices = wick_arg_tensor_or_null(call, INDICES);
  WICK_TRY(wick_require_rank(call, value, "the value", 4, 4));
  WICK_TRY(wick_require_same_dtype(call, value, cache, "the cache"));
  wick_tensor whole = *value;
  whole.sizes[1] = cache->sizes[1];
  WICK_REQUIRE(
      call, wick_same_shape(&whole, cache),
      "a value of shape %s does not fit a cache of shape %s, where only dimension 1 may differ",
      wick_shape(value).text, wick_shape(cache).text);
  WICK_REQUIRE(call, cache->sizes[1] > 0, "the cache has no positions");
  *wick_out(call, 0) = *cache;
  if (!indices) return WICK_OK;
  whole = *value;
  whole.rank = 2;
  WICK_REQUIRE(call, indices->dtype == WICK_INT64 && wick_same_shape(indices, &whole),
               "the indices are %s %s, but must be int64 %s", wick_dtype_name(indices->dtype),
               wick_shape(indices).text, wick_shape(&whole).text);
  return WICK_OK;
}

static wick_status update_run(const wick_call *call) {
  const wick_tensor *value = wick_arg_tensor(call, VALUE), *out = wick_out(call, 0);
  int64_t start = wick_arg_int(call, START), count = value->sizes[1];
  WICK_REQUIRE(call, start >= 0 && start <= out->sizes[1] - count,
               "cannot write %" PRId64 " position%s from %" PRId64 " on: the cache holds %" PRId64,
               count, count == 1 ? "" : "s", start, out->sizes[1]);
  wick_copy_target(call);
  wick_tensor part = wick_narrow(out, 1, start, count);
  wick_copy(call->cpu, &part, value);
  return WICK_OK;
}

static int64_t index_at(const wick_tensor *indices, int64_t batch, int64_t i) {
  return ((const int64_t *)indices->data)[batch * indices->strides[0] + i * indices->strides[1]];
}

// All indices are checked first, so that a bad one leaves the cache as it was.
static wick_status update_at_indices_run(const wick_call *call) {
  const wick_tensor *indices = wick_arg_tensor(call, INDICES), *out = wick_out(call, 0);
  int64_t length = indices->sizes[1];
  for (int64_t i = 0; i < wick_numel(indices); i++) {
    int64_t index = index_at(indices, i / length, i % length);
    WICK_REQUIRE(call, index >= 0 && index < out->sizes[1],
                 "index %" PRId64 " is out of range: the cache holds %" PRId64 " positions", index,
                 out->sizes[1]);
  }
  wick_copy_target(call);
  for (int64_t batch = 0; batch < out->sizes[0]; batch++) {
    wick_tensor cache = wick_narrow(out, 0, batch, 1),
                value = wick_narrow(wick_arg_tensor(call, VALUE), 0, batch, 1);
    for (int64_t i = 0, count = 0; i < length; i += count) {  // a run of neighbours at a time
      int64_t first = index_at(indices, batch, i);
      count = 1;
      while (i + count < length && index_at(indices, batch, i + count) == first + count) count++;
      wick_tensor to = wick_narrow(&cache, 1, first, count),
                  from = wick_narrow(&value, 1, i, count);
      wick_copy(call->cpu, &to, &from);
    }
  }
  return WICK_OK;
}

#define UPDATE                                                               \
  .overwrites = 1 << CACHE, .updates_part = true, .writes_args = 1 << CACHE, \
  .late_scalars = 1 << START, .shape = update_shape

const wick_op wick_op_update_cache = {
    .names = {"llama::update_cache.out"}, .signature = "TTI", UPDATE, .run = update_run};
const wick_op wick_op_update_cache_with_indices = {
    .names = {"llama::update_cache_with_indices.out"},
    .signature = "TTIT",
    UPDATE,
    .run = update_at_indices_run};
