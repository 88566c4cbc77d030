// A Cadence call that is being expanded, and the helpers of all expanders. After a refusal, numbers
// are 1 and values NULL, so an expander need not test each.
#ifndef WICK_IMPORT_CADENCE_CALL_H
#define WICK_IMPORT_CADENCE_CALL_H

#include "ir/graph.h"
#include "ops/cadence/cadence.h"

typedef struct wick_cadence_call {
  wick_graph *graph;
  const wick_node *node;
  wick_ir_value *const *args;
  bool is_channels_last;
} wick_cadence_call;

// Adds a call's parts and gives their result.
typedef wick_ir_value *wick_cadence_expander(const wick_cadence_call *self);
#define CADENCE_KIND(kind, expander, ...) wick_cadence_expander wick_cadence_expand_##expander;
#include "ops/cadence/kinds.def"
#undef CADENCE_KIND

// `cause` follows the words "argument N".
void wick_cadence_refuse(const wick_cadence_call *self, int arg, const char *cause);

// For an argument that Wick takes only as None, False or zeros.
void wick_cadence_require_unset(const wick_cadence_call *self, int arg);

const wick_tensor *wick_cadence_tensor(const wick_cadence_call *self, int arg);

// How many numbers a scalar or a tensor gives.
int64_t wick_cadence_count(const wick_cadence_call *self, int arg);

// One of `count` numbers of a constant. A single one stands for all, and None for 0.
double wick_cadence_number_at(const wick_cadence_call *self, int arg, int64_t index, int64_t count);
double wick_cadence_number(const wick_cadence_call *self, int arg);

// The factor of a multiplier in Q31 and the shift that follows it.
double wick_cadence_factor_at(const wick_cadence_call *self, int arg, int64_t index, int64_t count);

// A quantize or a dequantize over the whole range of `dtype`.
wick_ir_value *wick_cadence_coding(wick_graph *graph, const wick_op *op, wick_ir_value *x,
                                   double scale, double zero, wick_dtype dtype);
wick_ir_value *wick_cadence_dequantize(wick_graph *graph, wick_ir_value *x, double scale,
                                       double zero);

// To the dtype of the call's first argument.
wick_ir_value *wick_cadence_quantize(const wick_cadence_call *self, wick_ir_value *x, double scale,
                                     double zero);

wick_ir_value *wick_cadence_move_dim(wick_graph *graph, wick_ir_value *x, int from, int to);
wick_ir_value *wick_cadence_to_channels_first(const wick_cadence_call *self, wick_ir_value *x);
wick_ir_value *wick_cadence_from_channels_first(const wick_cadence_call *self, wick_ir_value *x);

#endif
