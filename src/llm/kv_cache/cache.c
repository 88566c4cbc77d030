#include "llm/kv_cache/cache.h"

#include <string.h>

#include "runtime/session.h"

static bool has_rows(const wick_state_tensor *tensor, size_t count) {
  return tensor->kind == WICK_STATE_ROWS && count <= tensor->row_limit;
}

bool wick_cache_init(wick_cache *self, wick_network *network, wick_arena *arena) {
  int64_t bytes = (int64_t)(network->context * sizeof(int32_t));
  *self = (wick_cache){.network = network, .tokens = wick_arena_data(arena, bytes)};
  return self->tokens != NULL;
}

size_t wick_bytes_in_use(const wick_state_tensor *tensor, size_t count) {
  if (count == 0 || tensor->kind == WICK_STATE_UNUSED) return 0;
  return has_rows(tensor, count) ? count * tensor->row_bytes : tensor->stretch_bytes;
}

static bool can_rewind(const wick_cache *self) {
  const wick_state_list *state = &self->network->state;
  for (size_t i = 0; i < state->count; i++) {
    const wick_state_tensor *tensor = &state->tensors[i];
    if (tensor->kind != WICK_STATE_UNUSED && !has_rows(tensor, self->count)) return false;
  }
  return true;
}

static size_t chunked_within(const wick_cache *self, size_t count) {
  return count < self->chunked ? count - count % self->network->prefill.most_tokens : self->chunked;
}

size_t wick_cache_reusable(const wick_cache *self, const int32_t *tokens, size_t count) {
  if (!self->network->has_cache) return 0;
  size_t common = 0;
  while (common < count && common < self->count && tokens[common] == self->tokens[common]) common++;
  if (!can_rewind(self)) return common == self->count ? common : 0;
  return self->is_repeatable ? chunked_within(self, common) : common;
}

void wick_cache_clear(wick_cache *self) {
  wick_session_reset(self->network->session);
  self->count = self->ahead = self->chunked = 0;
}

// A model would mask the rows that are dropped, but a NaN there could pass through a weight of 0.
static void clear_rows(const wick_session *session, const wick_state_tensor *tensor, size_t begin,
                       size_t end) {
  for (size_t i = 0; i < tensor->stretches; i++) {
    size_t offset = i * tensor->stretch_bytes + begin * tensor->row_bytes;
    int64_t bytes = (int64_t)((end - begin) * tensor->row_bytes);
    wick_session_claim(session, tensor->data + offset, bytes, NULL);  // or the next run fails
    if (tensor->initial) {
      memcpy(tensor->data + offset, tensor->initial + offset, (end - begin) * tensor->row_bytes);
    } else {
      memset(tensor->data + offset, 0, (end - begin) * tensor->row_bytes);
    }
  }
}

void wick_cache_keep(wick_cache *self, size_t count) {
  if (count == 0 && self->count > 0) wick_cache_clear(self);
  const wick_state_list *state = &self->network->state;
  size_t written = self->count + self->ahead;
  for (size_t i = 0; count < written && i < state->count; i++) {
    if (state->tensors[i].kind == WICK_STATE_ROWS)
      clear_rows(self->network->session, &state->tensors[i], count, written);
  }
  self->chunked = chunked_within(self, count);
  self->count = count;
  self->ahead = 0;
}

wick_status wick_cache_extend(wick_cache *self, const int32_t *tokens, size_t count,
                              wick_logits *logits, wick_error *error) {
  if (!self->network->has_cache) wick_cache_clear(self);
  if (self->ahead) wick_cache_keep(self, self->count);
  size_t start = self->count;
  wick_status status = wick_network_run(self->network, tokens, count, &self->count, logits, error);
  if (status == WICK_OK) {
    memmove(self->tokens + start, tokens + start, (self->count - start) * sizeof *tokens);
    if (start == self->chunked && self->count - start == self->network->prefill.most_tokens)
      self->chunked = self->count;
  } else {
    wick_cache_clear(self);
  }
  return status;
}
