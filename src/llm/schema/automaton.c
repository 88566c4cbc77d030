#include "llm/schema/automaton.h"

enum { FIRST_SURROGATE = 0xD800, LAST_SURROGATE = 0xDFFF };

typedef struct automaton {
  wick_interned interned;
  wick_interner states;
  const wick_dfa_state *start;
} automaton;

static wick_dfa_state *state_of(wick_workspace *work, automaton *self, const wick_term *term) {
  bool is_new = false;
  uintptr_t key = (uintptr_t)term;
  wick_dfa_state *state =
      wick_intern(work, &self->states, &key, sizeof key, sizeof *state, &is_new);
  if (self->states.records.count > WICK_MOST_STATES)
    WICK_WORK_FAIL(work, WICK_BAD_ARGUMENT,
                   "the schema is too complex: a pattern needs more than %d states",
                   WICK_MOST_STATES);
  if (state && is_new) {
    state->term = term;
    state->shortest = term->is_nullable ? 0 : WICK_UNBOUNDED;
  }
  return state;
}

static void add_edges(wick_terms *terms, automaton *self, wick_dfa_state *state,
                      wick_buffer *edges) {
  wick_edge *latest = NULL;
  edges->size = 0;
  for (uint32_t code = 0, last = 0; code <= WICK_LAST_CODE; code = last + 1) {
    if (code == FIRST_SURROGATE) code = LAST_SURROGATE + 1;
    last = code < FIRST_SURROGATE ? FIRST_SURROGATE - 1 : WICK_LAST_CODE;
    const wick_term *rest = wick_term_derive(terms, state->term, code, &last);
    wick_dfa_state *target = rest == &wick_term_nothing ? NULL : state_of(terms->work, self, rest);
    if (!target) continue;
    if (latest && latest->target == target && latest->last + 1 == code) {
      latest->last = last;
      continue;
    }
    latest = wick_buffer_reserve(edges, sizeof *latest);
    if (!latest) {
      WICK_WORK_FAIL(terms->work, WICK_OUT_OF_MEMORY, "out of memory");
      return;
    }
    *latest = (wick_edge){code, last, target};
    edges->size += sizeof *latest;
  }
  state->edges = wick_work_array(terms->work, edges->size, 1);
  if (!state->edges || !edges->size) return;
  memcpy(state->edges, edges->data, edges->size);
  state->edge_count = (uint32_t)(edges->size / sizeof *latest);
}

// Most edges lead to later states, so a few rounds from the last to the first are enough.
static void find_shortest(wick_workspace *work, const wick_list *states) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = states->count; i-- > 0;) {
      wick_dfa_state *state = states->items[i];
      if (!wick_work_spend(work, state->edge_count)) return;
      for (size_t e = 0; e < state->edge_count; e++) {
        uint64_t length = (uint64_t)state->edges[e].target->shortest + 1;
        if (length >= state->shortest) continue;
        state->shortest = (uint32_t)length;
        has_changed = true;
      }
    }
  }
}

static void drop_dead_ends(wick_dfa_state *state) {
  uint32_t count = 0;
  for (size_t e = 0; e < state->edge_count; e++) {
    if (state->edges[e].target->shortest != WICK_UNBOUNDED) state->edges[count++] = state->edges[e];
  }
  state->edge_count = count;
}

const wick_dfa_state *wick_automaton_build(wick_terms *terms, const wick_term *term) {
  wick_workspace *work = terms->work;
  bool is_new = false;
  uintptr_t key = (uintptr_t)term;
  automaton *self = wick_intern(work, &terms->automata, &key, sizeof key, sizeof *self, &is_new);
  if (!self || !is_new) return self ? self->start : NULL;
  const wick_dfa_state *start = state_of(work, self, term);
  const wick_list *states = &self->states.records;
  wick_buffer edges = {0};
  for (size_t i = 0; i < states->count && wick_work_is_ok(work); i++)
    add_edges(terms, self, states->items[i], &edges);
  wick_buffer_free(&edges);
  find_shortest(work, states);
  if (!start || !wick_work_is_ok(work) || start->shortest == WICK_UNBOUNDED) return NULL;
  for (size_t i = 0; i < states->count; i++) drop_dead_ends(states->items[i]);
  return self->start = start;
}

bool wick_dfa_can_take(const wick_dfa_state *state, uint32_t first, uint32_t last, size_t room) {
  for (size_t e = 0; e < state->edge_count && state->edges[e].first <= last; e++) {
    if (state->edges[e].last >= first && state->edges[e].target->shortest < room) return true;
  }
  return false;
}

bool wick_dfa_same_class(const wick_dfa_state *a, const wick_dfa_state *b) {
  if (a->edge_count != b->edge_count) return false;
  for (size_t e = 0; e < a->edge_count; e++) {
    if (a->edges[e].first != b->edges[e].first || a->edges[e].last != b->edges[e].last ||
        b->edges[e].target != b->edges[0].target)
      return false;
  }
  return true;
}

bool wick_dfa_is_run(const wick_dfa_state *state, size_t horizon, size_t *room) {
  const wick_dfa_state *at = state;
  size_t length = 0;
  for (; length < horizon && at->edge_count; length++) {
    if (!wick_dfa_same_class(state, at)) return false;
    at = at->edges[0].target;
    if (length + at->shortest >= *room) break;
  }
  *room = length;
  return true;
}
