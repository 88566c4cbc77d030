// Users' operators with WICK_NO_SCHEMA, whose calls the file describes.
//
// A node has the call's arguments and then its notes, a list of integers. It has the call's outputs
// and then a token, for the nodes that must follow it to read.
//
// The notes begin with whether the outputs are one list. Then comes an entry for each argument and
// each output:
//   a tensor   its dim order, as wick_pack_order gives it
//   a list     where its type lies, which its items' dim orders follow
//   an output  where its dim order lies, which WICK_NOTE_* count from
#ifndef WICK_OPS_USER_SCHEMALESS_H
#define WICK_OPS_USER_SCHEMALESS_H

#include "ops/core/op.h"

enum { WICK_NOTE_ORDER, WICK_NOTE_IS_DYNAMIC, WICK_NOTE_RANK, WICK_NOTE_BOUNDS };

// What a wick_user_op's `op` starts as.
extern const wick_op wick_schemaless_template;

// private(x, order, after) is x in memory that nothing else reads. One gives a call the argument
// that it writes. Another, after the call's token, gives later nodes what it has written. Both are
// free where x dies, and so a cache changes where it lies.
extern const wick_op wick_op_private;

static inline int64_t wick_note(const wick_call *call, int64_t index) {
  return wick_arg_int_at(call, call->step->args.count - 1, (int)index);
}

static inline int64_t wick_output_note(const wick_call *call, int output, int field) {
  return wick_note(call, wick_note(call, call->step->args.count + output) + field);
}

static inline int64_t wick_pack_order(const int *order, int rank) {
  uint64_t packed = 0;
  for (int d = 0; d < rank; d++) packed |= (uint64_t)order[d] << 4 * d;
  return (int64_t)packed;
}

// Gives an output these sizes, or its bounds for NULL, in the file's dim order.
void wick_schemaless_resize(const wick_call *call, int output, const int64_t *sizes);

#endif
