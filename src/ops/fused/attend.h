// softmax(q k * scale + mask) v, for all the attention operators. It is computed in float32, a tile
// of queries and a block of keys at a time, so that the matrix of scores is never stored.
#ifndef WICK_OPS_FUSED_ATTEND_H
#define WICK_OPS_FUSED_ATTEND_H

#include "ops/core/op.h"

// Those of a wick::attention node too. The flags are 0 or 1.
typedef struct wick_attention_attributes {
  float scale;
  int32_t zeroes_masked_rows;  // a query that sees no key gives zeros, and otherwise NaN
  int32_t skips_hidden_keys;   // a NaN or an infinity in what the mask hides then need not spread
} wick_attention_attributes;

typedef struct wick_attention_input {
  wick_tensor values;         // floats, or int8
  wick_tensor zeros, scales;  // for int8: an int8 and a float32 for each row
} wick_attention_input;

// Tensors are [..., heads, positions, size], with any strides. Neighbouring query heads share a
// head of keys and values, where those have fewer.
typedef struct wick_attention {
  wick_attention_input inputs[3];  // queries, keys and values
  wick_tensor mask;                // broadcasts to the scores; rank 0 if there is none
  wick_tensor out;                 // with its last dimension adjacent
  int64_t keys;                    // how many of them are in use
  wick_attention_attributes attributes;
  bool is_causal;  // the last query sees all those keys, and each earlier one a key fewer
} wick_attention;

// It serves any number of `keys` up to this one.
int64_t wick_attention_scratch_size(const wick_call *call, const wick_attention *attention);

void wick_attend(const wick_call *call, const wick_attention *attention);

#endif
