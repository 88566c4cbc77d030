// Finds which state tensors of a language model are KV caches, and where their rows lie.
#ifndef WICK_LLM_KV_CACHE_STATE_H
#define WICK_LLM_KV_CACHE_STATE_H

#include "base/memory.h"
#include "base/platform.h"

// How a tensor of state depends on the tokens that a language model has been given.
typedef enum wick_state_kind {
  WICK_STATE_UNUSED,  // no run sees what another has written
  WICK_STATE_ROWS,    // a run writes only the rows of its tokens' positions, up to `row_limit`
  WICK_STATE_OPAQUE,  // in any other way, or in one that could not be followed
} wick_state_kind;

// Its bytes lie in the dim order that the file gives: `stretches` equal parts, each of which starts
// with the row of position 0. A tensor that has no rows is one stretch.
typedef struct wick_state_tensor {
  wick_state_kind kind;
  uint32_t value;  // its index among the method's values in the file
  uint8_t *data;
  const uint8_t *initial;  // NULL means zeros
  size_t stretches, stretch_bytes, row_bytes;
  size_t row_limit;  // later positions may go to any row, as in a ring
  bool is_narrowed;  // to bfloat16, from the float32 that the file gives it
  bool wraps;        // or else there is no row for a later position
} wick_state_tensor;

typedef struct wick_state_list {
  wick_state_tensor *tensors;  // in the order of `value`
  size_t count;
} wick_state_list;

// Lists the state of a method whose input 0 is tokens or their embeddings, and whose last other
// input, if any, is their positions or the first of these. The result depends only on the file.
wick_status wick_state_find(wick_session *session, size_t method, wick_arena *arena,
                            wick_state_list *list, wick_error *error);

// Marks as unused what only the method's held inputs decide, such as a cache of an encoder's keys.
void wick_state_drop_settled(const wick_session *session, size_t method, wick_state_list list);

#endif
