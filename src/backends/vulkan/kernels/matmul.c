// Products of matrices that may change from run to run, which are read where they lie.
#include "ops/nn/matmul.h"

#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/product.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/ops.h"

enum { Y, A, B, ADDEND, MATRICES };

static int32_t stride_of(const wick_tensor *matrices, int dim) {
  return (int32_t)(wick_size(matrices, dim) > 1 ? wick_stride(matrices, dim) : 0);
}

static bool set_batch(wick_vk_product_parameters *p, const wick_tensor matrices[MATRICES]) {
  wick_tensor batches[MATRICES];
  for (int i = 0; i < MATRICES; i++) {
    batches[i] = matrices[i];
    batches[i].rank -= 2;
  }
  wick_vk_axes sizes, strides[MATRICES];
  int rank = wick_vk_walk(batches, MATRICES, &sizes, strides);
  if (rank == 0 || rank > WICK_VK_BATCH_RANK) return false;
  for (int d = 0; d < WICK_VK_BATCH_RANK; d++) {
    p->batch[d] = d < rank ? sizes.at[d] : 1;
    p->y_batch[d] = strides[Y].at[d];
    p->a_batch[d] = strides[A].at[d];
    p->b_batch[d] = strides[B].at[d];
    p->residual_batch[d] = strides[ADDEND].at[d];
  }
  return true;
}

// Products that share `b`, and whose rows follow each other, are one taller product.
static void join_rows(wick_tensor m[MATRICES]) {
  while (m[Y].rank > 2 && stride_of(&m[B], -3) == 0) {
    int64_t count = wick_size(&m[Y], -3), rows = wick_size(&m[Y], -2);
    for (int i = 0; i < MATRICES; i++) {
      if (i != B && count > 1 && rows > 1 &&
          wick_stride(&m[i], -3) != rows * wick_stride(&m[i], -2))
        return;
    }
    for (int i = 0; i < MATRICES; i++) {
      wick_tensor_remove_dim(&m[i], m[i].rank - (i != B && rows == 1 ? 2 : 3));
      if (i != B) m[i].sizes[m[i].rank - 2] = count * rows;
    }
  }
}

static wick_tensor with_batch_of(const wick_tensor *matrices, wick_tensor like) {
  for (int d = 1; d <= 2; d++) like.sizes[like.rank - d] = wick_size(matrices, -d);
  return wick_tensor_expand(matrices, &like);
}

// Puts back the dimension that a vector operand has taken from the result.
static wick_tensor as_matrices(wick_tensor t, const wick_matmul *given) {
  if (given->lacks_columns) wick_tensor_insert_dim(&t, t.rank, 1, 0);
  if (given->lacks_rows) wick_tensor_insert_dim(&t, t.rank - 1, 1, 0);
  return t;
}

static bool encode(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_matmul given = wick_matmul_of(call);
  if (!wick_vk_is_float(out->dtype)) return false;
  if (wick_numel(out) == 0) return true;
  bool adds = given.addend && given.beta != 0;
  wick_tensor y = as_matrices(*out, &given);
  wick_tensor m[MATRICES] = {y, with_batch_of(&given.a, y), with_batch_of(&given.b, y),
                             adds ? as_matrices(wick_tensor_expand(given.addend, out), &given) : y};
  join_rows(m);
  int32_t b_column = stride_of(&m[B], -1);
  wick_vk_product product = {.parameters = {.a_row = stride_of(&m[A], -2),
                                            .a_channel = stride_of(&m[A], -1),
                                            .b_depth = stride_of(&m[B], -2),
                                            .b_column = b_column,
                                            .b_panel = (int32_t)((int64_t)b_column * WICK_VK_PANEL),
                                            .rows = (int32_t)wick_size(&m[Y], -2),
                                            .channels = (int32_t)wick_size(&m[A], -1),
                                            .columns = (int32_t)wick_size(&m[Y], -1)},
                             .a = &m[A],
                             .b = &m[B],
                             .b_dtype = m[B].dtype,
                             .result = {.y = out,
                                        .residual = adds ? given.addend : NULL,
                                        .y_row = stride_of(&m[Y], -2),
                                        .residual_row = stride_of(&m[ADDEND], -2),
                                        .residual_column = stride_of(&m[ADDEND], -1),
                                        .min = -INFINITY,
                                        .max = INFINITY,
                                        .scale = (float)given.alpha,
                                        .residual_scale = (float)given.beta}};
  return set_batch(&product.parameters, m) && wick_vk_multiply(encoder, &product);
}

#define PRODUCT(name) \
  { .op = &wick_op_##name, .encode = encode, .is_heavy = true }

const wick_vk_kernel wick_vk_matmul_kernels[] = {
    PRODUCT(mm),    PRODUCT(bmm),   PRODUCT(matmul),  PRODUCT(linear),
    PRODUCT(addmm), PRODUCT(addmv), PRODUCT(baddbmm), {0}};
