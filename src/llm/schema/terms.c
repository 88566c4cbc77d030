#include "llm/schema/terms.h"

const wick_term wick_term_nothing = {.kind = WICK_TERM_NOTHING};
const wick_term wick_term_empty = {.kind = WICK_TERM_EMPTY, .is_nullable = true};
const wick_term wick_term_all = {.kind = WICK_TERM_ALL, .is_nullable = true};

static size_t rank_of(const wick_term *a) {
  return a->kind < WICK_TERM_RANGE ? (size_t)a->kind : WICK_TERM_RANGE + a->interned.index;
}

static bool is_nullable(const wick_term *a) {
  switch (a->kind) {
    case WICK_TERM_SEQUENCE:
    case WICK_TERM_AND: return a->left->is_nullable && a->right->is_nullable;
    case WICK_TERM_OR: return a->left->is_nullable || a->right->is_nullable;
    case WICK_TERM_REPEAT: return a->least == 0 || a->left->is_nullable;
    case WICK_TERM_NOT: return !a->left->is_nullable;
    default: return false;
  }
}

static const wick_term *make(wick_terms *self, wick_term_kind kind, const wick_term *left,
                             const wick_term *right, uint32_t least, uint32_t most) {
  uint32_t key[] = {kind, (uint32_t)rank_of(left), (uint32_t)rank_of(right), least, most};
  uint32_t depth = 1 + (left->depth > right->depth ? left->depth : right->depth);
  if (depth > WICK_MOST_TERM_DEPTH)
    WICK_WORK_FAIL(self->work, WICK_BAD_ARGUMENT,
                   "the schema is too complex: a pattern has more than %d parts",
                   WICK_MOST_TERM_DEPTH);
  bool is_new = false;
  wick_term *term =
      wick_intern(self->work, &self->interner, key, sizeof key, sizeof *term, &is_new);
  if (!term) return &wick_term_nothing;
  if (!is_new) return term;
  bool asserts = kind >= WICK_TERM_START || left->has_assertion || right->has_assertion;
  *term = (wick_term){term->interned, kind, left, right, least, most, depth, false, asserts};
  term->is_nullable = is_nullable(term);
  return term;
}

const wick_term *wick_term_range(wick_terms *self, uint32_t least, uint32_t most) {
  return make(self, WICK_TERM_RANGE, &wick_term_empty, &wick_term_empty, least, most);
}

const wick_term *wick_term_sequence(wick_terms *self, const wick_term *a, const wick_term *b) {
  if (a == &wick_term_nothing || b == &wick_term_empty) return a;
  if (b == &wick_term_nothing || a == &wick_term_empty) return b;
  return make(self, WICK_TERM_SEQUENCE, a, b, 0, 0);
}

const wick_term *wick_term_repeat(wick_terms *self, const wick_term *a, uint32_t least,
                                  uint32_t most) {
  if (most == 0 || a == &wick_term_empty) return &wick_term_empty;
  if (least == 1 && most == 1) return a;
  bool is_any = a->kind == WICK_TERM_RANGE && a->least == 0 && a->most == WICK_LAST_CODE;
  if (is_any && least == 0 && most == WICK_UNBOUNDED) return &wick_term_all;
  return make(self, WICK_TERM_REPEAT, a, &wick_term_empty, least, most);
}

// The members of a union or an intersection are a sorted list without repeats, which keeps the
// number of derivatives finite.
static const wick_term *merge(wick_terms *self, wick_term_kind kind, const wick_term *a,
                              const wick_term *b) {
  if (a == b) return a;
  const wick_term *first = a->kind == kind ? a->left : a, *other = b->kind == kind ? b->left : b;
  if (rank_of(other) < rank_of(first)) return merge(self, kind, b, a);
  if (a->kind != kind) return first == other ? b : make(self, kind, a, b, 0, 0);
  const wick_term *rest = merge(self, kind, a->right, b);
  return first == other ? rest : make(self, kind, first, rest, 0, 0);
}

const wick_term *wick_term_or(wick_terms *self, const wick_term *a, const wick_term *b) {
  if (a == &wick_term_all || b == &wick_term_nothing) return a;
  if (b == &wick_term_all || a == &wick_term_nothing) return b;
  return merge(self, WICK_TERM_OR, a, b);
}

const wick_term *wick_term_and(wick_terms *self, const wick_term *a, const wick_term *b) {
  if (a == &wick_term_nothing || b == &wick_term_all) return a;
  if (b == &wick_term_nothing || a == &wick_term_all) return b;
  if (a == &wick_term_empty || b == &wick_term_empty)
    return a->is_nullable && b->is_nullable ? &wick_term_empty : &wick_term_nothing;
  return merge(self, WICK_TERM_AND, a, b);
}

const wick_term *wick_term_not(wick_terms *self, const wick_term *a) {
  if (a == &wick_term_nothing) return &wick_term_all;
  if (a == &wick_term_all) return &wick_term_nothing;
  return a->kind == WICK_TERM_NOT ? a->left : make(self, WICK_TERM_NOT, a, &wick_term_empty, 0, 0);
}

const wick_term *wick_term_assert(wick_terms *self, wick_term_kind kind, const wick_term *a,
                                  bool holds) {
  return make(self, kind, a, &wick_term_empty, holds, 0);
}

static const wick_term *derive_range(const wick_term *a, uint32_t code, uint32_t *last) {
  if (code > a->most) return &wick_term_nothing;
  uint32_t end = code < a->least ? a->least - 1 : a->most;
  if (end < *last) *last = end;
  return code < a->least ? &wick_term_nothing : &wick_term_empty;
}

const wick_term *wick_term_derive(wick_terms *self, const wick_term *a, uint32_t code,
                                  uint32_t *last) {
  if (a == &wick_term_all) return a;
  if (a->kind < WICK_TERM_RANGE || !wick_work_spend(self->work, 1)) return &wick_term_nothing;
  if (a->kind == WICK_TERM_RANGE) return derive_range(a, code, last);
  const wick_term *left = wick_term_derive(self, a->left, code, last);
  switch (a->kind) {
    case WICK_TERM_NOT: return wick_term_not(self, left);
    case WICK_TERM_AND:
      if (left == &wick_term_nothing) return left;
      return wick_term_and(self, left, wick_term_derive(self, a->right, code, last));
    case WICK_TERM_REPEAT:
      if (left == &wick_term_nothing) return left;
      return wick_term_sequence(self, left,
                                wick_term_repeat(self, a->left, a->least - (a->least > 0),
                                                 a->most - (a->most != WICK_UNBOUNDED)));
    case WICK_TERM_SEQUENCE:
      left = wick_term_sequence(self, left, a->right);
      if (!a->left->is_nullable) return left;
      break;
    default: break;
  }
  return wick_term_or(self, left, wick_term_derive(self, a->right, code, last));
}
