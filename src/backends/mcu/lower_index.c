// Reading and writing at indices that a run computes, along one dimension.
#include "backends/mcu/lower.h"

// The loops go over the dimensions of `whole`, with `rank` of the index's in place of `dim`.
typedef struct picking {
  wick_tensor whole, index;
  const char *check, *jump;
} picking;

static picking describe(embed_lowering *self, const wick_tensor *whole, int dim,
                        const wick_tensor *index, bool wraps) {
  picking how = {*whole, *index, NULL, NULL};
  wick_tensor_remove_dim(&how.whole, dim);
  for (int d = 0; d < index->rank; d++)
    wick_tensor_insert_dim(&how.whole, dim + d, index->sizes[d], 0);
  for (int d = dim + 1; d < whole->rank; d++)
    wick_tensor_insert_dim(&how.index, how.index.rank, 1, 0);
  int64_t size = whole->sizes[dim];
  how.check = embed_format(self->arena,
                           "if ($1 < %" PRId64 " || $1 >= %" PRId64
                           ") return 1;\n"
                           "int32_t at = (int32_t)$1 + ($1 < 0 ? %" PRId64 " : 0);",
                           wraps ? -size : 0, size, size);
  how.jump = embed_format(self->arena, "at * %" PRId64, whole->strides[dim]);
  return how;
}

static bool read_slices(embed_lowering *self, int dim, embed_tensor index, bool wraps) {
  const wick_op *op = self->call->step->op;
  embed_tensor source = embed_arg(self, 0), out = embed_result(self, 0, false);
  if (source.tensor.rank == 0) return false;
  if (op == &wick_op_index_select && index.tensor.rank == 0)
    wick_tensor_insert_dim(&index.tensor, 0, 1, 0);
  bool is_gather = op == &wick_op_gather;
  picking how =
      describe(self, &source.tensor, dim, is_gather ? &(wick_tensor){0} : &index.tensor, wraps);
  if (is_gather) {
    how.whole = source.tensor;
    how.whole.strides[dim] = 0;
  } else {
    index.tensor = how.index;
  }
  embed_add_loop(self, &(embed_loop){.shape = out.tensor,
                                     .out = out,
                                     .in = {source, index},
                                     .count = 2,
                                     .walks = {NULL, &how.whole},
                                     .body = embed_format(self->arena, "%s\n$y = x0[@0 + %s];",
                                                          how.check, how.jump),
                                     .can_fail = true});
  return true;
}

static bool write_slices(embed_lowering *self, int dim, embed_tensor index) {
  enum { VALUES = 2, ACCUMULATE };
  embed_tensor target = embed_arg(self, 0), out = embed_result(self, 0, false);
  bool adds = wick_arg_int(self->call, ACCUMULATE);
  if ((adds && out.tensor.dtype != WICK_FLOAT32) ||
      out.tensor.rank + index.tensor.rank > WICK_MAX_RANK)
    return false;
  embed_copy(self, &out, &target);
  picking how = describe(self, &out.tensor, dim, &index.tensor, true);
  index.tensor = how.index;
  embed_add_loop(self, &(embed_loop){.shape = how.whole,
                                     .out = out,
                                     .in = {embed_arg(self, VALUES), index},
                                     .count = 2,
                                     .walks = {&how.whole},
                                     .body = embed_format(self->arena, "%s\ny[@y + %s] %s $0;",
                                                          how.check, how.jump, adds ? "+=" : "="),
                                     .can_fail = true});
  return true;
}

// The dimension of a list's one tensor of indices, or -1.
static int find_lone_index(const wick_call *call) {
  int dim = -1;
  for (int i = 0; i < wick_arg_length(call, 1); i++) {
    const wick_tensor *index = wick_operand_tensor(wick_arg_item(call, 1, i));
    if (index && (dim >= 0 || wick_is_mask(index))) return -1;
    if (index) dim = i;
  }
  return dim;
}

bool embed_lower_index(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  if (op == &wick_op_embedding) return read_slices(self, 0, embed_arg(self, 1), false);
  if (op == &wick_op_index_select || op == &wick_op_gather) {
    int dim = wick_wrap_dim(wick_arg_int(call, 1), wick_arg_tensor(call, 0)->rank);
    return read_slices(self, dim, embed_arg(self, 2), false);
  }
  int dim = op == &wick_op_index || op == &wick_op_index_put ? find_lone_index(call) : -1;
  if (dim < 0) return false;
  embed_tensor index = embed_tensor_of(self, wick_arg_item(call, 1, dim));
  return op == &wick_op_index ? read_slices(self, dim, index, true)
                              : write_slices(self, dim, index);
}
