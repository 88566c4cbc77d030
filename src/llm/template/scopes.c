// Jinja binds names as it compiles. If the first that a scope does with a name is to set it,
// outside any branch, and no outer scope mentions the name, then it hides the caller's variable
// from the scope's start. Macros and loops that run before the `set` see it undefined. So such a
// scope is given a first statement that says so.
#include "llm/template/render.h"

typedef struct survey {
  parser *p;
  node **body;
  bool is_in_branch;
  bool enters_scopes;  // the second pass, once all that this scope mentions is known
} survey;

static void visit(survey s, node *first);

// Whether it is the first mention.
static bool mention(renderer *r, value name) {
  if (wick_scope_find(r, name).kind != V_ABSENT) return false;
  wick_dict_set(r, r->scope, name, NONE);
  return true;
}

static void visit_target(survey s, const node *target) {
  if (target->kind == N_ATTRIBUTE) {
    visit(s, target->a);
  } else if (target->kind == N_TUPLE) {
    for (const node *each = target->a; each; each = each->next) visit_target(s, each);
  } else if (mention(s.p->r, target->value) && !s.is_in_branch) {
    node *name = wick_node_new(s.p, N_NAME, NULL, NULL);
    node *undefined = wick_node_new(s.p, N_CONSTANT, NULL, NULL);
    node *set = wick_node_new(s.p, N_SET, name, undefined);
    name->value = target->value;
    undefined->value = undefined_name(target->value);
    set->next = *s.body;
    *s.body = set;
  }
}

// `owner` is the statement that gives the scope its parameters, or NULL.
static void enter(parser *p, const node *owner, node **body) {
  object *outer = wick_scope_open(p->r, p->r->scope);
  survey s = {.p = p, .body = body, .is_in_branch = true};
  for (const node *each = owner ? owner->a : NULL; each; each = each->next)
    visit_target(s, owner->kind == N_MACRO ? each : each->a);
  if (owner && owner->kind == N_MACRO) visit(s, owner->a);
  s.is_in_branch = false;
  visit(s, *body);
  s.enters_scopes = true;
  visit(s, *body);
  p->r->scope = outer;
}

static void visit_node(survey s, node *n) {
  switch (n->kind) {
    case N_NAME: mention(s.p->r, n->value); break;
    case N_SET:
      visit(s, n->b);
      visit_target(s, n->a);
      break;
    case N_IF:
      for (s.is_in_branch = true; n; n = n->d) {
        visit(s, n->a);
        visit(s, n->b);
        visit(s, n->c);
      }
      break;
    case N_FOR:
      visit(s, n->a->b);
      if (s.enters_scopes) enter(s.p, n, &n->b);
      if (s.enters_scopes) enter(s.p, NULL, &n->c);
      break;
    case N_CAPTURE:
      visit(s, n->b);
      if (s.enters_scopes) enter(s.p, NULL, &n->a);
      break;
    case N_WITH:
    case N_MACRO:
      for (const node *each = n->a; each; each = each->next) visit(s, each->b);
      if (s.enters_scopes) enter(s.p, n, &n->b);
      break;
    default:
      visit(s, n->a);
      visit(s, n->b);
      visit(s, n->c);
      visit(s, n->d);
  }
}

static void visit(survey s, node *first) {
  renderer *r = s.p->r;
  if (!first || !descend(r)) return;
  for (node *n = first; n && !r->status; n = n->next) {
    r->line = n->line;
    visit_node(s, n);
  }
  r->depth--;
}

void wick_parser_bind_names(parser *p, node **body) {
  if (!p->r->status) enter(p, NULL, body);
}
