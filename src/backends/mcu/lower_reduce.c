// Reductions, and what is made of them: softmax, norms, and products of two variables.
#include <math.h>

#include "backends/mcu/lower.h"
#include "kernels/vector/elementwise.h"
#include "ops/core/reduce.h"

// `out` has the input's rank, and a size of 1 where `dims` are.
static void fold(embed_lowering *self, const embed_tensor *out, uint32_t dims, embed_loop loop) {
  loop.shape = loop.in[0].tensor;
  loop.out = *out;
  loop.reduced = dims;
  embed_add_loop(self, &loop);
}

static int64_t count_along(const wick_tensor *t, uint32_t dims) {
  wick_tensor kept, reduced;
  wick_reduce_split(t, dims, &kept, &reduced);
  return wick_numel(&reduced);
}

static embed_tensor new_statistic(embed_lowering *self, const wick_tensor *input, uint32_t dims) {
  wick_tensor like = {.dtype = WICK_FLOAT32};
  wick_reduce_shape(input, dims, true, &like);
  return embed_new_tensor(self->firmware, &like);
}

// Makes a loop add up `count` terms in `sum`, and then do `after`. A long sum goes by parts of
// about the square root of that many, so that its error grows only as fast.
static void sum_in_loop(embed_lowering *self, int64_t count, const char *term, const char *after,
                        embed_loop *loop) {
  enum { LONGEST_PLAIN_SUM = 256 };
  if (count <= LONGEST_PLAIN_SUM) {
    loop->before = "float sum = 0;";
    loop->body = embed_format(self->arena, "sum += %s;", term);
    loop->after = after;
    return;
  }
  loop->before = "float sum = 0, part = 0;\nint32_t terms = 0;";
  loop->body =
      embed_format(self->arena, "part += %s;\nif (++terms == %d) sum += part, part = 0, terms = 0;",
                   term, (int)sqrt((double)count));
  loop->after = embed_format(self->arena, "sum += part;\n%s", after);
}

// out = `result`, an expression of `sum`, which adds up `term` along `dims`. `other` is $1, and may
// be NULL.
static void add_up(embed_lowering *self, const embed_tensor *out, uint32_t dims,
                   const embed_tensor *x, const embed_tensor *other, const char *term,
                   const char *result) {
  embed_loop loop = {.in = {*x, other ? *other : *x}, .count = other ? 2 : 1};
  sum_in_loop(self, count_along(&x->tensor, dims), term,
              embed_format(self->arena, "$y = %s;", result), &loop);
  fold(self, out, dims, loop);
}

static const char *mean_of(embed_lowering *self, double count) {
  return embed_format(self->arena, "sum / %s", embed_float(self->arena, (float)count));
}

// A first estimate is corrected by the mean distance from it, so that the mean of equal values is
// that value.
static void find_center(embed_lowering *self, const embed_tensor *mean, uint32_t dims,
                        const embed_tensor *x) {
  const char *mean_text = mean_of(self, (double)count_along(&x->tensor, dims));
  embed_tensor estimate = new_statistic(self, &x->tensor, dims);
  add_up(self, &estimate, dims, x, NULL, "$0", mean_text);
  add_up(self, mean, dims, x, &estimate, "$0 - $1",
         embed_format(self->arena, "sum == sum ? $1 + %s : $1", mean_text));
}

#define SQUARED_DISTANCE "($0 - $1) * ($0 - $1)"

static void find_extremum(embed_lowering *self, const embed_tensor *out, uint32_t dims,
                          const embed_tensor *x, bool is_largest, bool gives_index) {
  const char *type = embed_c_type(x->tensor.dtype);
  const char *wins = EMBED_FORMULA(self, is_largest ? &wick_op_argmax : &wick_op_argmin,
                                   x->tensor.dtype, "$0", "best");
  fold(self, out, dims,
       (embed_loop){.in = {*x},
                    .count = 1,
                    .before = embed_format(self->arena, "%s best = 0;\nint32_t seen = 0%s;", type,
                                           gives_index ? ", index = 0" : ""),
                    .body = embed_format(self->arena, "if (!seen || (%s)) best = $0%s;\nseen++;",
                                         wins, gives_index ? ", index = seen" : ""),
                    .after = gives_index ? "$y = index;" : "$y = best;"});
}

// An output, with the dimensions that it may have dropped.
static embed_tensor kept_result(embed_lowering *self, int index, uint32_t dims) {
  embed_tensor out = embed_result(self, index, false);
  int rank = wick_arg_tensor(self->call, 0)->rank;
  bool has_dropped = out.tensor.rank < rank;
  for (int d = 0; has_dropped && d < rank; d++) {
    if (dims >> d & 1) wick_tensor_insert_dim(&out.tensor, d, 1, 0);
  }
  return out;
}

static void lower_variance(embed_lowering *self, const embed_tensor *x, uint32_t dims) {
  const wick_call *call = self->call;
  double count = (double)count_along(&x->tensor, dims);
  embed_tensor variance = kept_result(self, 0, dims);
  embed_tensor mean = call->step->outs.count > 1 ? kept_result(self, 1, dims)
                                                 : new_statistic(self, &x->tensor, dims);
  find_center(self, &mean, dims, x);
  add_up(self, &variance, dims, x, &mean, SQUARED_DISTANCE,
         mean_of(self, fmax(count - wick_arg_real_or(call, 2, 1), 0)));
}

static void lower_total(embed_lowering *self, const embed_tensor *x, uint32_t dims) {
  const wick_op *op = self->call->step->op;
  embed_tensor out = kept_result(self, 0, dims);
  if (op == &wick_op_any || op == &wick_op_any_dims || op == &wick_op_any_all) {
    fold(self, &out, dims,
         (embed_loop){.in = {*x},
                      .count = 1,
                      .before = "uint8_t any = 0;",
                      .body = "any |= $0 != 0;",
                      .after = "$y = any;"});
  } else if (out.tensor.dtype == WICK_FLOAT32) {
    add_up(self, &out, dims, x, NULL, "(float)$0",
           op == &wick_op_sum ? "sum" : mean_of(self, (double)count_along(&x->tensor, dims)));
  } else if (x->tensor.dtype == WICK_FLOAT32 || out.tensor.dtype == WICK_BOOL) {
    embed_refuse(self, EMBED_LACKS_OPERATOR, "with a cast");
  } else {
    fold(self, &out, dims,
         (embed_loop){
             .in = {*x},
             .count = 1,
             .before = "uint64_t sum = 0;",
             .body = "sum += (uint64_t)$0;",
             .after = embed_format(self->arena, "$y = (%s)sum;", embed_c_type(out.tensor.dtype))});
  }
}

static bool lower_plain_reduction(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  bool is_any = op == &wick_op_any || op == &wick_op_any_dims || op == &wick_op_any_all;
  bool is_total = is_any || op == &wick_op_sum || op == &wick_op_mean || op == &wick_op_mean_all;
  bool is_largest = op == &wick_op_amax || op == &wick_op_max_all || op == &wick_op_max_dim ||
                    op == &wick_op_argmax;
  bool is_smallest = op == &wick_op_amin || op == &wick_op_min_all || op == &wick_op_min_dim ||
                     op == &wick_op_argmin;
  if (!is_total && !is_largest && !is_smallest && op != &wick_op_var && op != &wick_op_var_mean)
    return false;
  uint32_t dims = UINT32_MAX;
  if (op != &wick_op_mean_all && wick_reduce_dims(call, 1, is_any, &dims) != WICK_OK) return false;
  embed_tensor x = embed_arg(self, 0);
  if (is_total) {
    lower_total(self, &x, dims);
  } else if (is_largest || is_smallest) {
    for (int i = 0; i < call->step->outs.count; i++) {
      embed_tensor out = kept_result(self, i, dims);
      find_extremum(self, &out, dims, &x, is_largest,
                    i > 0 || op == &wick_op_argmax || op == &wick_op_argmin);
    }
  } else {
    lower_variance(self, &x, dims);
  }
  return true;
}

static void lower_softmax(embed_lowering *self) {
  embed_tensor x = embed_arg(self, 0), out = embed_result(self, 0, false);
  uint32_t dims = 1u << wick_wrap_dim(wick_arg_int(self->call, 1), x.tensor.rank);
  embed_tensor largest = new_statistic(self, &x.tensor, dims);
  embed_tensor total = new_statistic(self, &x.tensor, dims);
  find_extremum(self, &largest, dims, &x, true, false);
  if (self->call->step->op == &wick_op_log_softmax) {
    add_up(self, &total, dims, &x, &largest, embed_function(self, WICK_UNARY_EXP, "$0 - $1"),
           embed_function(self, WICK_UNARY_LOG, "sum"));
    EMBED_FLOAT_MAP(self, &out, "a - b - c", x, largest, total);
    return;
  }
  embed_tensor powers = embed_new_tensor(self->firmware, &out.tensor);
  EMBED_FLOAT_MAP(self, &powers, embed_function(self, WICK_UNARY_EXP, "a - b"), x, largest);
  add_up(self, &total, dims, &powers, NULL, "$0", "1 / sum");
  EMBED_FLOAT_MAP(self, &out, "a * b", powers, total);
}

static embed_tensor parameter_or(embed_lowering *self, int arg, double absent) {
  return wick_arg_given(self->call, arg) ? embed_arg(self, arg)
                                         : embed_number(self, absent, WICK_FLOAT32);
}

// `terms` are the input, the weight and the bias.
static void normalize(embed_lowering *self, const embed_tensor *out, uint32_t dims,
                      const embed_tensor *terms, double epsilon) {
  const embed_tensor *x = &terms[0];
  const char *mean_text = mean_of(self, (double)count_along(&x->tensor, dims));
  embed_tensor mean = new_statistic(self, &x->tensor, dims);
  embed_tensor scale = new_statistic(self, &x->tensor, dims);
  find_center(self, &mean, dims, x);
  add_up(self, &scale, dims, x, &mean, SQUARED_DISTANCE,
         embed_format(self->arena, "1 / sqrtf(%s + %s)", mean_text,
                      embed_float(self->arena, (float)epsilon)));
  EMBED_FLOAT_MAP(self, out, "(a - b) * c * d + e", *x, mean, scale, terms[1], terms[2]);
}

static void lower_layer_norm(embed_lowering *self) {
  enum { SHAPE = 1, WEIGHT, BIAS, EPSILON };
  embed_tensor out = embed_result(self, 0, false);
  embed_tensor terms[] = {embed_arg(self, 0), parameter_or(self, WEIGHT, 1),
                          parameter_or(self, BIAS, 0)};
  normalize(self, &out, UINT32_MAX << (out.tensor.rank - wick_arg_length(self->call, SHAPE)), terms,
            wick_arg_real(self->call, EPSILON));
}

static void split_groups(wick_tensor *t, int dim, int64_t groups) {
  t->sizes[dim] /= groups;
  wick_tensor_insert_dim(t, dim, groups, t->strides[dim] * t->sizes[dim]);
}

static void lower_group_norm(embed_lowering *self) {
  enum { WEIGHT = 1, BIAS, GROUPS = 6, EPSILON };
  int64_t groups = wick_arg_int(self->call, GROUPS);
  embed_tensor out = embed_result(self, 0, false);
  embed_tensor terms[] = {embed_arg(self, 0), parameter_or(self, WEIGHT, 1),
                          parameter_or(self, BIAS, 0)};
  split_groups(&out.tensor, 1, groups);
  split_groups(&terms[0].tensor, 1, groups);
  for (int i = 1; i < 3; i++) {
    wick_tensor *t = &terms[i].tensor;
    if (t->rank == 0) continue;
    split_groups(t, 0, groups);
    while (t->rank < out.tensor.rank - 1) wick_tensor_insert_dim(t, t->rank, 1, 0);
  }
  normalize(self, &out, UINT32_MAX << 2, terms, wick_arg_real(self->call, EPSILON));
}

embed_loop embed_product_loop(const embed_tensor *out, const embed_tensor *a,
                              const embed_tensor *b) {
  embed_loop loop = {.out = *out, .in = {*a, *b}, .count = 2};
  wick_tensor *y = &loop.out.tensor, *left = &loop.in[0].tensor, *right = &loop.in[1].tensor;
  wick_tensor_insert_dim(y, y->rank, 1, 0);            // [rows, columns, 1]
  wick_tensor_insert_dim(left, left->rank - 1, 1, 0);  // [rows, 1, depth]
  wick_tensor_swap_dims(right, right->rank - 2, right->rank - 1);
  wick_tensor_insert_dim(right, right->rank - 2, 1, 0);  // [1, columns, depth]
  loop.shape = *y;
  loop.shape.sizes[y->rank - 1] = wick_size(left, -1);
  loop.reduced = 1u << (y->rank - 1);
  return loop;
}

static bool lower_product(embed_lowering *self) {
  enum { BETA = 3, ALPHA };
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  bool adds = op == &wick_op_addmm || op == &wick_op_baddbmm, is_linear = op == &wick_op_linear;
  if (!adds && !is_linear && op != &wick_op_mm && op != &wick_op_bmm && op != &wick_op_matmul)
    return false;
  embed_tensor a = embed_arg(self, adds), b = embed_arg(self, adds + 1);
  embed_tensor out = embed_result(self, 0, false);
  if (out.tensor.dtype != WICK_FLOAT32 || a.tensor.rank < 2 || b.tensor.rank < 2 ||
      out.tensor.rank == WICK_MAX_RANK)
    return false;
  if (is_linear) wick_tensor_swap_dims(&b.tensor, 0, 1);
  embed_loop loop = embed_product_loop(&out, &a, &b);
  const char *alpha = embed_float(self->arena, adds ? (float)wick_arg_real(call, ALPHA) : 1);
  double beta = adds ? wick_arg_real(call, BETA) : is_linear && wick_arg_given(call, 2);
  loop.after = embed_format(self->arena, "$y = sum * %s;", alpha);
  if (beta != 0) {
    loop.after = embed_format(self->arena, "$y = sum * %s + $2 * %s;", alpha,
                              embed_float(self->arena, (float)beta));
    embed_tensor *addend = &loop.in[loop.count++];
    *addend = embed_arg(self, adds ? 0 : 2);
    wick_tensor_insert_dim(&addend->tensor, addend->tensor.rank, 1, 0);
  }
  sum_in_loop(self, wick_size(&a.tensor, -1), "$0 * $1", loop.after, &loop);
  embed_add_loop(self, &loop);
  return true;
}

bool embed_lower_reduction(embed_lowering *self) {
  const wick_op *op = self->call->step->op;
  bool is_alone = self->call->step->outs.count == 1;
  if (op == &wick_op_softmax || op == &wick_op_log_softmax) {
    lower_softmax(self);
  } else if (op == &wick_op_layer_norm && is_alone) {
    lower_layer_norm(self);
  } else if (op == &wick_op_group_norm && is_alone &&
             wick_out(self->call, 0)->rank < WICK_MAX_RANK) {
    lower_group_norm(self);
  } else {
    return lower_plain_reduction(self) || lower_product(self);
  }
  return true;
}
