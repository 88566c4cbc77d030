#include "llm/control/mask.h"

#include <math.h>
#include <stdlib.h>

static bool is_end(const wick_mask *self, int32_t token) {
  for (size_t i = 0; i < self->ends.count; i++) {
    if (self->ends.items[i] == token) return true;
  }
  return false;
}

static bool push_token(wick_mask *self, wick_progress *progress, int32_t token) {
  wick_bytes text = wick_token_bytes(self->tokenizer, token);
  if (!text.size || wick_token_is_control(self->tokenizer, token))
    return wick_grammar_push_control(self->grammar, progress, token);
  for (size_t i = 0; i < text.size; i++) {
    if (!wick_grammar_push(self->grammar, progress, text.data[i])) return false;
  }
  return true;
}

bool wick_mask_allows(wick_mask *self, int32_t token) {
  wick_progress progress = self->grammar->now;
  return is_end(self, token) ? wick_grammar_can_end(self->grammar)
                             : push_token(self, &progress, token);
}

void wick_mask_advance(wick_mask *self, int32_t token) {
  wick_grammar *grammar = self->grammar;
  if (!is_end(self, token) && push_token(self, &grammar->now, token))
    wick_match_keep(&grammar->matcher, &grammar->now.match);
}

static void walk(wick_mask *self, const wick_token_trie *trie) {
  self->path[0] = self->grammar->now;
  for (size_t i = 0; i < trie->count;) {
    const wick_token_node *node = &trie->nodes[i];
    wick_progress *progress = &self->path[node->depth + 1];
    *progress = progress[-1];
    if (!wick_grammar_push(self->grammar, progress, node->byte)) {
      i = node->skip;
      continue;
    }
    for (size_t k = node->first; k < node[1].first; k++) self->allowed[trie->ids[k]] = true;
    i++;
  }
}

// The automaton alone decides on plain tokens, which is several times as fast as the grammar.
static bool find_needs(const wick_mask *self, const wick_dfa_state *start, bool is_run,
                       uint16_t *needs) {
  struct step {
    const wick_dfa_state *state;
    uint32_t code, missing_bytes;
  } *path = calloc(self->tries->longest + 1, sizeof *path);
  if (!path) return false;
  const wick_token_trie *trie = &self->tries->plain;
  memset(needs, 0xFF, self->vocabulary * sizeof *needs);
  path[0].state = start;
  for (size_t i = 0; i < trie->count;) {
    const wick_token_node *node = &trie->nodes[i];
    struct step step = path[node->depth];
    if (step.missing_bytes) {
      step.code = step.code << 6 | (node->byte & 0x3Fu);
      step.missing_bytes--;
    } else {
      step.missing_bytes =
          (uint32_t)(node->byte >= 0xC0) + (node->byte >= 0xE0) + (node->byte >= 0xF0);
      step.code = node->byte & (step.missing_bytes ? 0x3Fu >> step.missing_bytes : 0x7Fu);
    }
    if (step.state && !step.missing_bytes) step.state = wick_dfa_next(step.state, step.code);
    if (step.state && is_run) step.state = start;
    i = step.state ? i + 1 : node->skip;
    path[node->depth + 1] = step;
    for (size_t k = node->first; step.state && k < node[1].first; k++)
      needs[trie->ids[k]] =
          (uint16_t)(self->tries->lengths[trie->ids[k]] + (is_run ? 0 : step.state->shortest));
  }
  free(path);
  return true;
}

// A token is allowed if it needs no more than `*room` then. NULL when memory runs out.
static const uint16_t *needs_of(wick_mask *self, const wick_dfa_state *state, size_t *room) {
  if (!state) return self->tries->lengths;
  bool is_run = wick_dfa_is_run(state, self->tries->longest, room);
  for (size_t i = 0; i < WICK_KEPT_STATES; i++) {
    const wick_dfa_state *kept = self->states[i];
    if (kept && self->are_runs[i] == is_run &&
        (is_run ? wick_dfa_same_class(state, kept) : kept == state))
      return self->needs[i];
  }
  size_t slot = self->state_count++ % WICK_KEPT_STATES;
  if (!self->needs[slot]) self->needs[slot] = malloc(self->vocabulary * sizeof(uint16_t));
  bool is_found = self->needs[slot] && find_needs(self, state, is_run, self->needs[slot]);
  self->are_runs[slot] = is_run;
  self->states[slot] = is_found ? state : NULL;
  return is_found ? self->needs[slot] : NULL;
}

static void allow_within(uint8_t *restrict allowed, const uint16_t *restrict needs, size_t count,
                         size_t room) {
  uint16_t most = room < WICK_NOT_PLAIN ? (uint16_t)room : WICK_NOT_PLAIN - 1;
  for (size_t id = 0; id < count; id++) allowed[id] |= needs[id] <= most;
}

// Inside a string each thread has its say on plain tokens by itself, and only those that take names
// need the grammar.
static bool allow_plain(wick_mask *self) {
  wick_progress *now = &self->grammar->now;
  const wick_match whole = now->match;
  if (!wick_match_is_in_string(&whole)) {
    walk(self, &self->tries->plain);
    return true;
  }
  size_t free_room = 0;
  for (size_t i = 0, room = 0; i < whole.thread_count && free_room < self->tries->longest; i++) {
    const wick_match_thread *thread = &whole.threads[i];
    if (!wick_match_room(&whole, thread, self->tries->longest, &room)) {
      now->match.threads = thread;
      now->match.thread_count = 1;
      walk(self, &self->tries->plain);
      now->match = whole;
    } else if (thread->state || room > free_room) {
      const uint16_t *needs = needs_of(self, thread->state, &room);
      if (!needs) return false;
      allow_within(self->allowed, needs, self->vocabulary, room);
      if (!thread->state) free_room = room;
    }
  }
  return true;
}

static bool allow_held(wick_mask *self) {
  if (!self->tries->lengths &&
      !wick_token_tries_build(self->tries, self->tokenizer, self->vocabulary))
    return false;
  if (!self->path) self->path = calloc(self->tries->longest + 1, sizeof *self->path);
  memset(self->allowed, false, self->vocabulary);
  if (!self->path || !allow_plain(self)) return false;
  walk(self, &self->tries->other);
  return true;
}

static void decide(wick_mask *self, int32_t token) {
  if (token >= 0 && (size_t)token < self->vocabulary)
    self->allowed[token] = wick_mask_allows(self, token);
}

static bool allow_watched(wick_mask *self) {
  uint8_t trigger = wick_grammar_trigger(self->grammar);
  for (int32_t id = 0; !self->has_suspects && (size_t)id < self->vocabulary; id++) {
    wick_bytes text = wick_token_bytes(self->tokenizer, id);
    if (memchr(text.data, trigger, text.size) && !wick_tokens_push(&self->suspects, id))
      return false;
  }
  self->has_suspects = true;
  memset(self->allowed, true, self->vocabulary);
  for (size_t i = 0; i < self->suspects.count; i++) decide(self, self->suspects.items[i]);
  return true;
}

bool wick_mask_apply(wick_mask *self, const float *scores, float *masked) {
  const wick_grammar *grammar = self->grammar;
  if (!self->allowed) self->allowed = malloc(self->vocabulary);
  if (!self->allowed ||
      !(grammar->now.stage <= WICK_STAGE_WATCHED ? allow_watched(self) : allow_held(self)))
    return false;
  for (size_t i = 0; i < self->ends.count; i++) decide(self, self->ends.items[i]);
  if (grammar->tools) {
    decide(self, grammar->tools->opening);
    decide(self, grammar->tools->closing);
  }
  const uint8_t *allowed = self->allowed;
  for (size_t id = 0, count = self->vocabulary; id < count; id++) {
    float score = scores[id];
    masked[id] = allowed[id] ? score : -INFINITY;
  }
  return !grammar->matcher.has_failed;
}

void wick_mask_free(wick_mask *self) {
  for (size_t i = 0; i < WICK_KEPT_STATES; i++) free(self->needs[i]);
  wick_tokens_free(&self->suspects);
  wick_tokens_free(&self->ends);
  free(self->path);
  free(self->allowed);
}
