// The tokens that a model's state stands for, and the way back to fewer.
#ifndef WICK_LLM_KV_CACHE_CACHE_H
#define WICK_LLM_KV_CACHE_CACHE_H

#include "llm/network.h"

typedef struct wick_cache {
  wick_network *network;
  int32_t *tokens;  // room for the context
  size_t count;
} wick_cache;

// How many of `tokens` the state stands for, or can be taken back to.
size_t wick_cache_reusable(const wick_cache *cache, const int32_t *tokens, size_t count);

// Makes the state what it was after `count` tokens, a number that the function above has given.
void wick_cache_keep(wick_cache *cache, size_t count);

void wick_cache_clear(wick_cache *cache);

// As wick_network_run, for tokens that begin with the cache's. A failure empties the cache.
wick_status wick_cache_extend(wick_cache *cache, const int32_t *tokens, size_t count,
                              wick_logits *logits, wick_error *error);

// The bytes at the start of each stretch that `count` tokens may have changed, and that matter.
size_t wick_bytes_in_use(const wick_state_tensor *tensor, size_t count);

#endif
