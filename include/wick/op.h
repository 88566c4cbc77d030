// Single operators: adding or replacing one, and calling one by name. wick.h states the rules for
// errors and for structs that begin with `size`.
#ifndef WICK_OP_H
#define WICK_OP_H

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

// One use of an operator, valid until the function that was given it returns. All that an operator
// needs comes through here, so a library of operators need not link with Wick.
typedef struct wick_operator_call wick_operator_call;
struct wick_operator_call {
  size_t size;
  void *context;  // the operator's
  size_t arg_count, output_count;
  void *scratch;  // in `run`: what `scratch_size` asked for, aligned to 64 bytes and not zeroed

  // Tensors have data only in `run`. Arguments are read-only but for WICK_NO_SCHEMA, and no output
  // overlaps one. A WICK_KIND_LIST has `integer` items, which `item` gives. An index past the end
  // gives None.
  wick_value (*arg)(const wick_operator_call *call, size_t index);
  wick_value (*item)(const wick_operator_call *call, size_t index, size_t item);
  wick_value (*output)(const wick_operator_call *call, size_t index);

  // For the `shape` of a full schema: gives an output the dtype and sizes of `like`. With
  // WICK_ANY_STRIDES, its dimensions also lie in the order of those of `like`.
  // For the `run` of WICK_NO_SCHEMA: gives a dynamic output the sizes of `like`, up to its bounds.
  // Its data stays where it is, and its strides become dense for those sizes.
  wick_status (*set_output)(const wick_operator_call *call, size_t index, const wick_value *like);

  // Writes the message as printf would, and gives the status to return.
#if defined(__GNUC__) && !defined(__MINGW32__)
  __attribute__((format(printf, 2, 3)))
#endif
  wick_status (*set_error)(const wick_operator_call *call, const char *format, ...);

  // In `run`: calls `task` for each index below `task_count` on the session's threads, and returns
  // when all are done. A task may not use this call. The firmware of `wick embed` has NULL here.
  void (*parallel)(const wick_operator_call *call, wick_task *task, void *job, size_t task_count);

  size_t has_output_list;  // for WICK_NO_SCHEMA: the file has the outputs as one Tensor[]
};

// From `shape`: the call goes to the next operator of this name, and last to the built-in one.
enum { WICK_DECLINED = -1 };

enum {
  // Arguments come as they lie, with strides of 0 or more, and outputs are dense in any order of
  // dimensions. Otherwise all tensors are dense and row-major, and have NULL for strides.
  WICK_ANY_STRIDES = 1,
  // With the above, in a new operator: the outputs' sizes depend on elements. `shape` is then
  // called only in a run, and gets the data of the first 32 arguments, except in lists.
  WICK_SHAPE_READS_DATA = 2,
  // The file describes each call, as it does for an ExecuTorch kernel. `schema` is a name alone,
  // there is no `scratch_size`, and a `shape` only takes or declines a call, once at load. `run`
  // gets each output at its upper bounds, and is called once whenever a run passes the
  // instruction, even if nothing is read of what it does.
  //
  // A tensor is dense in the file's dim order, which its `integer` holds: four bits for each
  // dimension, with the outermost lowest. A list's `string` is its type: "int[]", "float[]",
  // "bool[]", "Tensor[]" or "Tensor?[]". An argument that is a mutable buffer may be written.
  WICK_NO_SCHEMA = 4,
  // With the above: so may every tensor argument that is not one of the file's constants.
  WICK_MAY_WRITE_ARGS = 8,
};

// A new operator, or a replacement for a built-in one. Give it in wick_options.op_lists. Sessions
// call it on their own threads, so several calls may overlap.
typedef struct wick_operator {
  size_t size;

  // A name alone, such as "aten::relu.out", takes the built-in operator's arguments and the shapes
  // of its outputs. A full schema, as torch.library takes it, has its outputs last:
  // "demo::scale.out(Tensor x, float by, *, Tensor(a!) out) -> Tensor(a!)".
  const char *schema;

  size_t flags;
  void *context;  // must outlive the model or the caller

  // Called at load and for each new shape, any number of times, and must give the same answer to
  // the same call. It takes the call, fails, or declines. With a full schema it also sets each
  // output. With a name alone they are set already, and NULL takes every call.
  wick_status (*shape)(const wick_operator_call *call);

  size_t (*scratch_size)(const wick_operator_call *call);  // in bytes; optional

  // Writes the outputs. It is not called when they are all empty.
  wick_status (*run)(const wick_operator_call *call);

  // For WICK_NO_SCHEMA: bit i is set if `run` writes argument i. Later instructions see what it
  // wrote. A caller's input or a constant is copied for it first.
  size_t written_args;
} wick_operator;

// Not part of Wick: a shared library of operators defines this, to give a list that ends with NULL.
#if defined(_WIN32)
__declspec(dllexport) const wick_operator *const *wick_operators(void);
#else
WICK_API const wick_operator *const *wick_operators(void);
#endif

// Calls operators with no model. It keeps its threads between calls, and belongs to one thread at
// a time.
typedef struct wick_caller wick_caller;

// On failure `*caller` is NULL.
WICK_API wick_status wick_caller_open(const wick_options *options, wick_caller **caller,
                                      wick_error *error);

// NULL is ignored.
WICK_API void wick_caller_close(wick_caller *caller);

// Restarts the random numbers. A new caller has seed 0.
WICK_API void wick_caller_seed(wick_caller *caller, uint64_t seed);

// Runs the operator that a file would call `name`, such as "aten::add.out".
//
// `args` are all those of its schema but the outputs. A ScalarType is an integer, and a
// WICK_KIND_LIST has `integer` items, which are wick_values at `data`. Arguments are only read, and
// may be the outputs of the call before.
//
// Entry i of `buffers`, if it is a tensor, gives output i's dtype where the arguments leave that
// open, as in a cast. The default is the first tensor argument's, or else float32. An entry with
// data also receives the output, and has its dtype and shape and any strides but 0. Buffers may
// overlap arguments but not each other, and a call that fails may have written to them.
WICK_API wick_status wick_caller_run(wick_caller *caller, const char *name, const wick_value *args,
                                     size_t arg_count, const wick_value *buffers,
                                     size_t buffer_count, wick_error *error);

// The same checks, but the outputs get only their dtypes and shapes, and no buffer is written.
// Arguments need data only if the shapes depend on it, as for nonzero.
WICK_API wick_status wick_caller_shape(wick_caller *caller, const char *name,
                                       const wick_value *args, size_t arg_count,
                                       const wick_value *buffers, size_t buffer_count,
                                       wick_error *error);

// The last call's outputs in order, then NULL; only NULL if it failed. A tensor is its buffer if it
// had one, and otherwise dense and row-major. They live until the next call ends.
WICK_API const wick_value *wick_caller_output(const wick_caller *caller, size_t index);

#ifdef __cplusplus
}
#endif

#endif
