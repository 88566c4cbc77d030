// An operator, and the call through which it sees its arguments and outputs.
#ifndef WICK_OPS_CORE_OP_H
#define WICK_OPS_CORE_OP_H

#include "base/cpu.h"
#include "base/error.h"
#include "base/tensor.h"
#include "base/threads.h"
#include "ops/core/loops.h"

typedef enum wick_operand_kind {
  WICK_NONE,
  WICK_INT,
  WICK_BOOLEAN,
  WICK_DOUBLE,
  WICK_STRING,
  WICK_TENSOR,
  WICK_LIST,
} wick_operand_kind;

#define WICK_MAX_ARGS 40  // and as many outputs

// An index into the table of operands.
typedef int32_t wick_id;

typedef struct wick_ids {
  wick_id *at;
  int32_t count;
} wick_ids;

typedef struct wick_operand {
  wick_operand_kind kind;
  int32_t mark;  // kept for users' operators, in their outputs (user/user.h)
  union {
    int64_t integer;  // also a boolean
    double real;
    const char *string;
    wick_tensor *tensor;
    wick_ids items;  // never lists themselves
  };
} wick_operand;

typedef struct wick_op wick_op;

// One use of an operator in a graph or a program.
typedef struct wick_step {
  const wick_op *op;
  wick_ids args, outs;
  const void *attributes;  // the op's own struct, or NULL
  const char *name;        // of the operator in the file, for messages
  int32_t instruction;     // its index there, or -1
  const void *packed;      // what the op's `pack` wrote
  const char **fused;      // the names of the other operators whose work it does
  int32_t fused_count;
  bool is_deferred;  // its shape rule first runs in a session
  bool is_on_gpu;    // only in the copy that a step hook gets
} wick_step;

// Where steps run. Weights are packed for `isa`, `dot` and `half_products`.
typedef struct wick_cpu_context {
  wick_isa isa;
  wick_dot dot;
  uint32_t half_products;  // from wick_cpu_half_products
  bool has_spare_adders;
  bool prefers_halves;    // for the passes: see WICK_HALF_PRECISION
  bool sizes_may_shrink;  // see `scratch_size`
  // 0, or the number of tokens in a run that must give each the bytes that it would get alone.
  int32_t isolated_tokens;
  struct wick_gpu_model *gpu;  // for the passes and for `pack`; or NULL
  wick_threads threads;
  uint64_t random_state;
} wick_cpu_context;

typedef struct wick_call {
  const wick_step *step;
  wick_operand *const *operands;
  wick_cpu_context *cpu;
  void *scratch;  // as much as the op's `scratch_size` asked for
  wick_error *error;
} wick_call;

// What a view op makes of its first argument. It starts as that argument.
typedef struct wick_view {
  wick_tensor tensor;
  int64_t offset;   // in elements
  bool needs_copy;  // no strides can express it; `tensor` then describes the copy
} wick_view;

struct wick_op {
  const char *names[3];  // the overloads that it serves

  // A letter for each argument, in lower case if it may be None:
  //   T tensor    S scalar     A either     I integer    B boolean    F float    N string
  //   L integers  D floats     X tensors    Y tensors or Nones    W a file's scratch, unused
  const char *signature;
  int extra_outputs;  // beyond the first

  // Of the struct that holds the parameters of an op that passes make. It has no pointers and no
  // padding, so that it is copied and compared as bytes. Arguments are for what flows in the graph.
  uint32_t attribute_size;

  // A letter for each leading argument, for the layout in which `run` must get it:
  //   C contiguous    L dense with dimension 1 innermost    R last dimension adjacent    - any
  const char *layouts;

  bool widens;         // `run` gets float32 for the half types and int64 for the other integers
  bool gives_scalar;   // its shape rule computes a scalar, and it has no `run`
  bool concatenates;   // its arguments are cat's, and it skips parts that are in place already
  bool is_random;      // so it is never folded or merged
  bool drops_extra;    // it may be called without its extra outputs
  bool reads_storage;  // it counts its first argument's elements as they lie
                       // (import/executorch/call.h)
  bool
      packs_each_layer;  // `pack` sees one output's layer at a time, and `packed` lists the results
  uint32_t takes_narrow;  // a bit for each dtype that an op which `widens` gets as it is
  uint32_t shape_only;    // a bit for each argument whose elements it never reads
  uint32_t overwrites;    // a bit for each argument that may be the output's own memory
  uint32_t packed_args;   // a bit for each constant that `run` reads only through `packed`

  // Whether this call writes its output before it reads what it `overwrites`, which must then lie
  // elsewhere. NULL means never.
  bool (*writes_early)(const wick_call *call);

  // It changes a part of the argument that it `overwrites`, and copies the rest only if the output
  // lies elsewhere. A method's state is then updated where it lies.
  bool updates_part;

  // A bit for each argument that a file's call changes. `run` changes none: their new values are
  // the last outputs, of `functional` if there is one, and the file has no slots for those.
  uint32_t writes_args;
  const wick_op *functional;

  // A bit for each scalar argument that only `run` reads, such as a position. No shape, scratch
  // size or plan depends on its value.
  uint32_t late_scalars;

  // A bit for each argument whose elements `shape` reads, through its strides, because they decide
  // the outputs' sizes. In a list, only masks count. Such an op has no `layouts` and never
  // `widens`.
  uint32_t shape_reads;
  int64_t (*shape_scratch_size)(const wick_call *call);  // for `shape`; from the arguments' shapes

  // Checks the arguments, and sets each output's dtype and sizes, or its value if it is a scalar.
  // It reads no elements but those of `shape_reads`. An output comes with the dtype that the file
  // gives it. It will be dense, in the order of any strides that this rule leaves in it, and
  // otherwise row-major.
  wick_status (*shape)(const wick_call *call);

  // Checks elements at load, after `shape`. Only the arguments that are constant have data.
  wick_status (*check_constants)(const wick_call *call);

  // Lets the output share the first argument's memory. `run` is then not called.
  wick_status (*view)(const wick_call *call, wick_view *view);

  // For constant weights: called at load. Steps share the result, so it may depend only on the
  // attributes, the `packed_args` and its size, and `run` may not change it.
  int64_t (*packed_size)(const wick_call *call);
  void (*pack)(const wick_call *call, void *packed);

  // A fixed buffer is planned once, at the bounds of dynamic sizes. So where smaller sizes can need
  // more, by another path or larger blocks, it must cover those too if wick_sizes_may_shrink.
  int64_t (*scratch_size)(const wick_call *call);

  // Whether `run` can write its one output to `part`, a piece of a larger tensor. NULL means only
  // if that piece is dense.
  bool (*writes_part)(const wick_call *call, const wick_tensor *part);

  // The multiply-adds that `run` does, for the profile. NULL where memory is the limit.
  int64_t (*multiplies)(const wick_call *call);

  // Checks only what depends on elements. It is not called when all outputs are empty.
  wick_status (*run)(const wick_call *call);

  wick_map map;

  // A user's operator starts a wick_user_op (user/user.h), and may stand in for a built-in one.
  bool is_users;
  bool lacks_schema;  // see user/schemaless.h; its calls have effects, and are never removed
  const wick_op *replaces;
};

// The operator whose arguments `op` takes.
static inline const wick_op *wick_op_builtin(const wick_op *op) {
  return op->replaces ? op->replaces : op;
}

// The packed weights of one output, in an op that `packs_each_layer`.
static inline const void *wick_packed_layer(const wick_step *step, int index) {
  return ((const void *const *)step->packed)[index];
}

// The argument of which an op `updates_part`.
static inline int wick_updated_arg(const wick_op *op) {
  int arg = 0;
  while (op->overwrites >> arg > 1) arg++;
  return arg;
}

// A step's outputs, but for the spare ones that a user's operator has.
static inline int wick_result_count(const wick_step *step) {
  if (step->op->lacks_schema) return step->outs.count - 1;
  return step->op->is_users ? 1 + step->op->extra_outputs : step->outs.count;
}

// What an op that `widens` gets in place of a dtype.
static inline wick_dtype wick_widened(wick_dtype dtype) {
  bool is_narrow = dtype != WICK_BOOL && wick_dtype_category(dtype) != WICK_CATEGORY_COMPLEX;
  return is_narrow ? wick_dtype_compute(dtype) : dtype;
}

// The same for an op that may take it as it is.
static inline wick_dtype wick_op_dtype(const wick_op *op, wick_dtype dtype) {
  return op->widens && (WICK_DEVICE || !(op->takes_narrow >> dtype & 1)) ? wick_widened(dtype)
                                                                         : dtype;
}

static inline bool wick_is_mask(const wick_tensor *t) {
  return t->dtype == WICK_BOOL || t->dtype == WICK_UINT8;
}

// For `writes_part`, in an op that follows its output's strides.
bool wick_writes_any_part(const wick_call *call, const wick_tensor *part);

#define WICK_REQUIRE(call, condition, ...) \
  WICK_CHECK((call)->error, condition, WICK_BAD_ARGUMENT, __VA_ARGS__)

static inline const wick_operand *wick_arg(const wick_call *call, int index) {
  return call->operands[call->step->args.at[index]];
}

static inline bool wick_arg_given(const wick_call *call, int index) {
  return index < call->step->args.count && wick_arg(call, index)->kind != WICK_NONE;
}

// NULL for None or a scalar.
static inline const wick_tensor *wick_operand_tensor(const wick_operand *operand) {
  return operand->kind == WICK_TENSOR ? operand->tensor : NULL;
}

static inline double wick_operand_real(const wick_operand *operand) {
  return operand->kind == WICK_DOUBLE ? operand->real : (double)operand->integer;
}

static inline const wick_tensor *wick_arg_tensor(const wick_call *call, int index) {
  return wick_arg(call, index)->tensor;
}

static inline const wick_tensor *wick_arg_tensor_or_null(const wick_call *call, int index) {
  return wick_arg_given(call, index) ? wick_operand_tensor(wick_arg(call, index)) : NULL;
}

static inline int64_t wick_arg_int(const wick_call *call, int index) {
  return wick_arg(call, index)->integer;
}

static inline double wick_arg_real(const wick_call *call, int index) {
  return wick_operand_real(wick_arg(call, index));
}

static inline int64_t wick_arg_int_or(const wick_call *call, int index, int64_t absent) {
  return wick_arg_given(call, index) ? wick_arg_int(call, index) : absent;
}

static inline double wick_arg_real_or(const wick_call *call, int index, double absent) {
  return wick_arg_given(call, index) ? wick_arg_real(call, index) : absent;
}

// A list that is None has no items.
static inline int wick_arg_length(const wick_call *call, int index) {
  return wick_arg_given(call, index) ? wick_arg(call, index)->items.count : 0;
}

static inline const wick_operand *wick_arg_item(const wick_call *call, int index, int item) {
  return call->operands[wick_arg(call, index)->items.at[item]];
}

static inline int64_t wick_arg_int_at(const wick_call *call, int index, int item) {
  return wick_arg_item(call, index, item)->integer;
}

static inline wick_tensor *wick_out(const wick_call *call, int index) {
  return call->operands[call->step->outs.at[index]]->tensor;
}

// Sets the output of an op that gives a scalar.
static inline wick_status wick_give_scalar(const wick_call *call, wick_operand value) {
  *call->operands[call->step->outs.at[0]] = value;
  return WICK_OK;
}

static inline wick_status wick_give_int(const wick_call *call, int64_t value) {
  return wick_give_scalar(call, (wick_operand){.kind = WICK_INT, .integer = value});
}

// wick_parallel as the end of an op's `run`. wick_call_run reports a cancellation.
static inline wick_status wick_run_parallel(const wick_call *call, int64_t count,
                                            int64_t item_cycles, wick_range_fn *fn,
                                            const void *job) {
  wick_parallel(&call->cpu->threads, count, item_cycles, fn, job);
  return WICK_OK;
}

static inline int64_t wick_workers(const wick_call *call) {
  return (int64_t)call->cpu->threads.hook.workers;
}

static inline bool wick_sizes_may_shrink(const wick_call *call) {
  return !WICK_DEVICE && call->cpu->sizes_may_shrink;
}

// A core's prefetcher follows strided accesses many strides past their end. Without a gap it would
// keep taking the next worker's scratch from that worker's cache.
static inline int64_t wick_worker_pitch(const wick_call *call, int64_t bytes) {
  enum { LARGEST_GAP = 64 << 10 };
  bytes = wick_round_up(bytes, WICK_ALIGNMENT);
  return WICK_DEVICE || wick_workers(call) == 1 ? bytes : bytes + wick_min(bytes, LARGEST_GAP);
}

// The rows by which to choose between methods that round differently.
static inline int64_t wick_deciding_rows(const wick_call *call, int64_t rows) {
  return WICK_DEVICE || !call->cpu->isolated_tokens ? rows : rows / call->cpu->isolated_tokens;
}

// The size of a scratch area with `bytes` for each worker, and one worker's part of it.
static inline int64_t wick_scratch_per_worker(const wick_call *call, int64_t bytes) {
  return wick_size_mul(wick_worker_pitch(call, bytes), wick_workers(call));
}
static inline void *wick_worker_scratch(const wick_call *call, int64_t bytes, size_t worker) {
  return (char *)call->scratch + wick_worker_pitch(call, bytes) * (int64_t)worker;
}

#endif
