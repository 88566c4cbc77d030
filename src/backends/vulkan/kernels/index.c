// Gathers, scatters and the writes into caches. Masks, and scatters that add, are left to the CPU.
//
// As on the CPU, the last of equal indices wins, and a scatter with an index out of range writes
// nothing. So where there are several positions, each first claims its target with its turn.
#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/core/copy.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_index_shader;

enum { MOST_INDICES = 4 };
enum { PLAIN, INDEXED, CLAIM, TURN, INDEX, TENSORS = INDEX + MOST_INDICES };
enum { TO_BINDING, FROM_BINDING, FLAG_BINDING, CLAIMS_BINDING, INDEX_BINDING };
enum { WIDE_CONSTANT = 4 };

typedef enum phase { GATHERS, SCATTERS, CLEARS_CLAIMS, CLAIMS, SCATTERS_CLAIMED } phase;

typedef struct index_parameters {
  wick_vk_axes sizes, strides[TENSORS];
  int32_t indices[MOST_INDICES], limits[MOST_INDICES], steps[MOST_INDICES],
      claim_steps[MOST_INDICES];
  int32_t count, plain, indexed, wraps;
} index_parameters;

typedef struct pairing {
  const wick_tensor *whole;  // what is indexed
  // All have the plain one's shape. The indexed one has strides of 0 where indices choose.
  wick_tensor tensors[TENSORS];
  int count;  // of the indices
  index_parameters parameters;
  wick_vk_range claims;
} pairing;

static bool add_index(pairing *self, const wick_tensor *index, int dim) {
  if (self->count == MOST_INDICES || self->whole->sizes[dim] > INT32_MAX) return false;
  self->parameters.limits[self->count] = (int32_t)self->whole->sizes[dim];
  self->parameters.steps[self->count] = (int32_t)self->whole->strides[dim];
  self->tensors[INDEX + self->count++] = wick_tensor_expand(index, &self->tensors[PLAIN]);
  return true;
}

static bool emit(wick_vk_encoder *encoder, pairing *self, const wick_tensor *tensors, phase phase) {
  index_parameters *p = &self->parameters;
  wick_dtype dtype = wick_vk_bits_dtype(self->whole);
  int rank = wick_vk_walk(tensors, INDEX + self->count, &p->sizes, p->strides);
  if (rank == 0 || dtype < 0) return false;
  p->count = (int32_t)wick_numel(tensors);
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_index_shader,
                   {(uint32_t)rank, phase, (uint32_t)dtype, (uint32_t)self->count}}};
  if (phase == GATHERS) {
    p->plain = wick_vk_write(encoder, &dispatch, TO_BINDING, &tensors[PLAIN]);
    p->indexed = wick_vk_read(encoder, &dispatch, FROM_BINDING, self->whole);
  } else if (phase == CLEARS_CLAIMS || phase == CLAIMS) {
    wick_vk_bind(encoder, &dispatch, TO_BINDING, self->claims, true);
  } else {
    p->indexed = wick_vk_write(encoder, &dispatch, TO_BINDING, self->whole);
    p->plain = wick_vk_read(encoder, &dispatch, FROM_BINDING, &tensors[PLAIN]);
  }
  if (phase == SCATTERS_CLAIMED)
    wick_vk_bind(encoder, &dispatch, CLAIMS_BINDING, self->claims, false);
  wick_vk_bind_flag(encoder, &dispatch, FLAG_BINDING, "an index is out of range");
  for (int i = 0; i < self->count; i++) {
    const wick_tensor *index = &tensors[INDEX + i];
    p->indices[i] = wick_vk_read(encoder, &dispatch, INDEX_BINDING + i, index);
    dispatch.pipeline.constants[WIDE_CONSTANT] |= (uint32_t)(index->dtype == WICK_INT64) << i;
  }
  return wick_vk_emit(encoder, &dispatch, p, sizeof *p, wick_vk_groups(p->count, WICK_VK_GROUP), 1,
                      1);
}

static bool gather(wick_vk_encoder *encoder, pairing *self) {
  return emit(encoder, self, self->tensors, GATHERS);
}

static bool indices_vary(const pairing *self, int dim) {
  bool varies = false;
  for (int i = 0; i < self->count; i++) varies |= self->tensors[INDEX + i].strides[dim] != 0;
  return varies;
}

static bool scatter(wick_vk_encoder *encoder, const wick_call *call, pairing *self) {
  wick_tensor *all = self->tensors, positions[TENSORS];
  if (wick_numel(all) == 0 ||
      !wick_vk_copy(encoder, self->whole, wick_arg_tensor(call, wick_updated_arg(call->step->op))))
    return false;
  int64_t turns = 1, claims = 1;
  for (int i = 0; i < self->count; i++) {
    self->parameters.claim_steps[i] = (int32_t)claims;
    claims *= self->parameters.limits[i];
  }
  positions[PLAIN] = all[PLAIN];
  for (int d = all->rank - 1; d >= 0; d--) {
    bool moves = all[INDEXED].strides[d] != 0;
    if (moves && !indices_vary(self, d)) {
      positions[PLAIN].sizes[d] = 1;
    } else {
      int64_t *counted = moves ? &claims : &turns;
      all[moves ? CLAIM : TURN].strides[d] = *counted;
      *counted *= all->sizes[d];
    }
  }
  if (wick_numel(positions) == 1) return emit(encoder, self, all, SCATTERS);
  for (int t = INDEXED; t < INDEX + self->count; t++) {
    positions[t] = all[t];
    for (int d = 0; d < all->rank; d++) positions[t].sizes[d] = positions[PLAIN].sizes[d];
  }
  self->claims = wick_vk_scratch(encoder, (1 + claims) * (int64_t)sizeof(uint32_t));
  return emit(encoder, self, positions, CLEARS_CLAIMS) && emit(encoder, self, positions, CLAIMS) &&
         emit(encoder, self, all, SCATTERS_CLAIMED);
}

// The result's dimensions are those of `outer`, `positions` and `inner`. `plain` broadcasts to it.
static bool pair_slices(const wick_call *call, const wick_tensor *whole, wick_indexing *indexing,
                        const wick_tensor *plain, pairing *self) {
  wick_tensor *indexed = &self->tensors[INDEXED];
  if (indexing->has_mask || wick_indexing_shape(call, whole, indexing, indexed) != WICK_OK)
    return false;
  int inner = indexed->rank - indexing->inner.rank;
  for (int d = 0; d < indexing->outer.rank; d++) indexed->strides[d] = indexing->outer.strides[d];
  for (int d = inner; d < indexed->rank; d++)
    indexed->strides[d] = indexing->inner.strides[d - inner];
  self->whole = whole;
  self->tensors[PLAIN] = wick_tensor_expand(plain, indexed);
  self->parameters.wraps = indexing->wraps;
  for (int d = 0; d < whole->rank; d++) {
    if (!indexing->indices[d]) continue;
    wick_tensor index = *indexing->indices[d];
    for (int i = inner; i < indexed->rank; i++) wick_tensor_insert_dim(&index, index.rank, 1, 0);
    if (!add_index(self, &index, d)) return false;
  }
  return self->count > 0;
}

// One index for each element of `plain`, which may be larger than `index`.
static bool pair_elements(const wick_tensor *whole, int dim, const wick_tensor *index,
                          const wick_tensor *plain, pairing *self) {
  if (whole->rank == 0 || index->rank != whole->rank || plain->rank != whole->rank) return false;
  self->whole = whole;
  self->tensors[PLAIN] = *plain;
  self->tensors[INDEXED] = *whole;
  self->tensors[INDEXED].strides[dim] = 0;
  for (int d = 0; d < index->rank; d++) self->tensors[PLAIN].sizes[d] = index->sizes[d];
  return add_index(self, index, dim);
}

static bool encode_index(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *source = wick_arg_tensor(call, 0);
  wick_indexing indexing = {0};
  wick_tensor list;
  if (call->step->op == &wick_op_embedding) {
    indexing.indices[0] = wick_arg_tensor(call, 1);
  } else if (call->step->op == &wick_op_index_select) {
    list = *wick_arg_tensor(call, 2);
    if (list.rank == 0) wick_tensor_insert_dim(&list, 0, 1, 0);
    indexing.indices[wick_wrap_dim(wick_arg_int(call, 1), source->rank)] = &list;
  } else if (wick_indexing_read(call, 1, source, &indexing) != WICK_OK) {
    return false;
  }
  pairing self = {0};
  return pair_slices(call, source, &indexing, wick_out(call, 0), &self) && gather(encoder, &self);
}

static bool encode_index_put(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_indexing indexing = {0};
  pairing self = {0};
  return !wick_arg_int(call, 3) && wick_indexing_read(call, 1, out, &indexing) == WICK_OK &&
         pair_slices(call, out, &indexing, wick_arg_tensor(call, 2), &self) &&
         scatter(encoder, call, &self);
}

static bool encode_gather(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *source = wick_arg_tensor(call, 0);
  pairing self = {0};
  return pair_elements(source, wick_wrap_dim(wick_arg_int(call, 1), source->rank),
                       wick_arg_tensor(call, 2), wick_out(call, 0), &self) &&
         gather(encoder, &self);
}

static bool encode_scatter(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *source = wick_arg_tensor_or_null(call, 3);
  pairing self = {0};
  return source &&
         pair_elements(out, wick_wrap_dim(wick_arg_int(call, 1), out->rank),
                       wick_arg_tensor(call, 2), source, &self) &&
         scatter(encoder, call, &self);
}

static bool encode_update(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *value = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  int64_t start = wick_arg_int(call, 2), count = value->sizes[1];
  if (start < 0 || start > out->sizes[1] - count) return false;
  wick_tensor part = wick_narrow(out, 1, start, count);
  return wick_vk_copy(encoder, out, wick_arg_tensor(call, 1)) &&
         wick_vk_copy(encoder, &part, value);
}

static bool encode_update_at_indices(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *value = wick_arg_tensor(call, 0);
  wick_tensor index = *wick_arg_tensor(call, 3);
  for (int d = 2; d < 4; d++) wick_tensor_insert_dim(&index, d, value->sizes[d], 0);
  pairing self = {0};
  return pair_elements(wick_out(call, 0), 1, &index, value, &self) && scatter(encoder, call, &self);
}

const wick_vk_kernel wick_vk_index_kernels[] = {
    {.op = &wick_op_embedding, .encode = encode_index},
    {.op = &wick_op_index, .encode = encode_index},
    {.op = &wick_op_index_select, .encode = encode_index},
    {.op = &wick_op_index_put, .encode = encode_index_put},
    {.op = &wick_op_gather, .encode = encode_gather},
    {.op = &wick_op_scatter, .encode = encode_scatter},
    {.op = &wick_op_update_cache, .encode = encode_update},
    {.op = &wick_op_update_cache_with_indices, .encode = encode_update_at_indices},
    {0}};
