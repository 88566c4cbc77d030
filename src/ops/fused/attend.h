// softmax(terms(q k * scale)) v, for all the attention operators. It is summed in float32, a tile
// of queries and a block of keys at a time, so that the matrix of scores is never stored.
#ifndef WICK_OPS_FUSED_ATTEND_H
#define WICK_OPS_FUSED_ATTEND_H

#include "kernels/attention/attend.h"
#include "ops/core/op.h"

#define WICK_ATTENTION_TERMS 6  // at most

// One thing that is done to the scores, such as adding a mask. Terms apply in order, and are never
// combined first, since a large one rounds away what came before it.
typedef struct wick_attention_term {
  int32_t operation;  // a wick_score_operation
  float number;       // what is filled in, or the operand of a term that has no tensor
} wick_attention_term;

// Those of a wick::attention node too. The flags are 0 or 1.
typedef struct wick_attention_attributes {
  float scale;
  int32_t zeroes_masked_rows;  // a query that sees no key gives zeros, and otherwise NaN
  int32_t skips_hidden_keys;   // a NaN or an infinity in what the mask hides then need not spread
  int32_t may_round_weights;   // to the values' dtype, as eager does, if the result has that too
  int32_t term_count;
  wick_attention_term terms[WICK_ATTENTION_TERMS];
} wick_attention_attributes;

typedef struct wick_attention_input {
  wick_tensor values;         // floats, or int8
  wick_tensor zeros, scales;  // for int8: an int8 and a float32 for each row
} wick_attention_input;

// Tensors are [..., heads, positions, size], with any strides. Neighbouring query heads share a
// head of keys and values, where those have fewer.
typedef struct wick_attention {
  wick_attention_input inputs[3];  // queries, keys and values
  // For each term, NULL or floats that broadcast to the scores. They may instead have the scores'
  // shape with the leading dimensions grouped otherwise.
  const wick_tensor *operands[WICK_ATTENTION_TERMS];
  wick_tensor out;  // with its last dimension adjacent
  int64_t keys;     // how many of them are in use
  wick_attention_attributes attributes;
  // In place of any terms: the last query sees all those keys, and each earlier one a key fewer.
  bool is_causal;
} wick_attention;

// That of a call of wick::attention.
wick_attention wick_attention_of(const wick_call *call);

// That of a run of llama::custom_sdpa or its quantized form. It fails if the position is outside
// the cache.
wick_status wick_sdpa_read(const wick_call *call, wick_attention *attention);

// Whether a term's operand has a matrix for each of the scores'.
bool wick_attention_regroups(const wick_tensor *operand, const wick_tensor *scores);

// It serves any number of `keys` up to this one.
int64_t wick_attention_scratch_size(const wick_call *call, const wick_attention *attention);

void wick_attend(const wick_call *call, const wick_attention *attention);

#endif
