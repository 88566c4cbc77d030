// Tracks which tokens the KV cache holds, and rewinds it.
#ifndef WICK_LLM_KV_CACHE_CACHE_H
#define WICK_LLM_KV_CACHE_CACHE_H

#include "llm/network.h"

typedef struct wick_cache {
  wick_network *network;
  int32_t *tokens;  // room for the context
  size_t count;
  size_t ahead;  // so many more rows hold guesses, which any change of the cache drops
  // A row's last bits depend on which tokens ran with it. So many rows come from whole chunks, as
  // they would for any longer prompt that runs from its start.
  size_t chunked;
  bool is_repeatable;  // only those are reused
} wick_cache;

bool wick_cache_init(wick_cache *cache, wick_network *network, wick_arena *arena);

// How many of the leading `tokens` the cache holds and can be rewound to.
size_t wick_cache_reusable(const wick_cache *cache, const int32_t *tokens, size_t count);

// Rewinds the cache to `count` tokens, a number that wick_cache_reusable has given.
void wick_cache_keep(wick_cache *cache, size_t count);

void wick_cache_clear(wick_cache *cache);

// As wick_network_run, for tokens that begin with the cache's. A failure empties the cache.
wick_status wick_cache_extend(wick_cache *cache, const int32_t *tokens, size_t count,
                              wick_logits *logits, wick_error *error);

// How many bytes at the start of each stretch a saved state needs after `count` tokens.
size_t wick_bytes_in_use(const wick_state_tensor *tensor, size_t count);

#endif
