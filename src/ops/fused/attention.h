// wick::attention(query, key, value, mask or None), as the transforms find it. The tensors are
// [..., heads, positions, size], and the query and the output are float32. Keys and values may be
// of a half type, and may have fewer heads.
#ifndef WICK_OPS_FUSED_ATTENTION_H
#define WICK_OPS_FUSED_ATTENTION_H

#include "ops/core/op.h"

// As in wick_attention (attend.h). The flags are 0 or 1.
typedef struct wick_attention_attributes {
  float scale;
  int32_t zeroes_masked_rows, skips_hidden_keys;
} wick_attention_attributes;

#endif
