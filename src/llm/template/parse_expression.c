// Expressions, with Jinja's precedence.
#include "llm/template/print.h"
#include "llm/template/syntax.h"
#include "llm/template/text.h"

static token_kind next_kind(const parser *p) { return p->r->status ? T_END : p->token->kind; }

node *wick_node_new(parser *p, node_kind kind, node *a, node *b) {
  object *block = wick_object_new(p->r, sizeof(node));
  node *n = block ? (node *)block->items : p->spare;
  *n = (node){.kind = kind, .line = p->token[-1].line, .value = EMPTY_STRING, .a = a, .b = b};
  return n;
}

bool wick_parser_sees(const parser *p, const char *word) {
  return (next_kind(p) == T_NAME || next_kind(p) == T_SYMBOL) && spells(p->token->value, word);
}

bool wick_parser_take(parser *p, const char *word) {
  if (!wick_parser_sees(p, word)) return false;
  p->token++;
  return true;
}

void wick_parser_unexpected(parser *p, const char *wanted) {
  p->r->line = p->token->line;
  value found = wick_py_str(p->r, p->token->value);
  if (p->token->kind == T_END)
    SYNTAX_ERROR(p->r, "expected %s, found the end", wanted);
  else
    SYNTAX_ERROR(p->r, "expected %s, found '%.*s'", wanted, WICK_SHOWN(bytes_of(found)));
}

void wick_parser_expect(parser *p, const char *word) {
  if (!wick_parser_take(p, word)) wick_parser_unexpected(p, word);
}

bool wick_parser_descend(parser *p) {
  p->r->line = p->token->line;
  if (p->nesting == MAX_NESTING) REFUSE(p->r, "it nests deeper than the limit of %d", MAX_NESTING);
  p->nesting += !p->r->status;
  return !p->r->status;
}

node *wick_parse_named(parser *p, node_kind kind, node *a) {
  if (next_kind(p) != T_NAME) wick_parser_unexpected(p, "a name");
  value name = p->r->status ? EMPTY_STRING : p->token++->value;
  node *n = wick_node_new(p, kind, a, NULL);
  n->value = name;
  return n;
}

bool wick_parser_has_item(parser *p, const char *close, bool is_first) {
  if (!is_first && !wick_parser_sees(p, close) && !wick_parser_take(p, ","))
    wick_parser_unexpected(p, close);
  return !wick_parser_take(p, close) && !p->r->status;
}

static node *parse_argument(parser *p) {
  node *n = NULL;
  bool is_list = wick_parser_take(p, "*");
  if (is_list || wick_parser_take(p, "**")) {
    n = wick_node_new(p, N_SPREAD, NULL, NULL);
    n->op = is_list ? OP_MULTIPLY : OP_POWER;
  } else if (next_kind(p) == T_NAME && p->token[1].kind == T_SYMBOL &&
             spells(p->token[1].value, "=")) {
    n = wick_parse_named(p, N_KEYWORD, NULL);
    p->token++;
  } else {
    return wick_parse_expression(p);
  }
  n->a = wick_parse_expression(p);
  return n;
}

static node *parse_arguments(parser *p) {
  node *first = NULL;
  for (node **end = &first; wick_parser_has_item(p, ")", end == &first); end = &(*end)->next)
    *end = parse_argument(p);
  return first;
}

static node *parse_collection(parser *p, node_kind kind, const char *close) {
  node *n = wick_node_new(p, kind, NULL, NULL);
  for (node **end = &n->a; wick_parser_has_item(p, close, !n->a); end = &(*end)->next) {
    *end = wick_parse_expression(p);
    if (kind != N_DICT) continue;
    wick_parser_expect(p, ":");
    end = &(*end)->next;
    *end = wick_parse_expression(p);
  }
  return n;
}

static node *parse_word(parser *p) {
  node *n = wick_parse_named(p, N_CONSTANT, NULL);
  value name = n->value;
  if (spells(name, "true") || spells(name, "True"))
    n->value = boolean(true);
  else if (spells(name, "false") || spells(name, "False"))
    n->value = boolean(false);
  else if (spells(name, "none") || spells(name, "None"))
    n->value = NONE;
  else
    n->kind = N_NAME;
  p->uses |= spells(name, "varargs")  ? USES_VARARGS
             : spells(name, "kwargs") ? USES_KWARGS
             : spells(name, "caller") ? USES_CALLER
                                      : 0;
  return n;
}

static node *parse_primary(parser *p) {
  if (next_kind(p) == T_NAME) return parse_word(p);
  if (wick_parser_take(p, "[")) return parse_collection(p, N_LIST, "]");
  if (wick_parser_take(p, "{")) return parse_collection(p, N_DICT, "}");
  if (wick_parser_take(p, "(")) {
    node *n = wick_parser_sees(p, ")") ? wick_node_new(p, N_TUPLE, NULL, NULL)
                                       : wick_parse_tuple(p, true);
    wick_parser_expect(p, ")");
    return n;
  }
  node *n = wick_node_new(p, N_CONSTANT, NULL, NULL);
  if (next_kind(p) == T_NUMBER) {
    n->value = p->token++->value;
    return n;
  }
  if (next_kind(p) != T_STRING) wick_parser_unexpected(p, "an expression");
  while (next_kind(p) == T_STRING) wick_str_add(p->r, &n->value, p->token++->value);
  // A renderer must not count references to what threads share.
  n->value.owner = NULL;
  return n;
}

static node *parse_bound(parser *p) {
  return wick_parser_sees(p, ":") || wick_parser_sees(p, "]") ? NULL : wick_parse_expression(p);
}

static node *parse_subscript(parser *p, node *operand) {
  node *n = wick_node_new(p, N_ITEM, operand, NULL);
  if (!wick_parser_sees(p, ":")) n->b = wick_parse_tuple(p, true);
  if (wick_parser_take(p, ":")) {
    n->kind = N_SLICE;
    n->c = parse_bound(p);
    if (wick_parser_take(p, ":")) n->d = parse_bound(p);
  }
  wick_parser_expect(p, "]");
  return n;
}

static node *parse_call(parser *p, node *callee) {
  node *n = wick_node_new(p, N_CALL, callee, NULL);
  n->b = parse_arguments(p);
  return n;
}

static node *parse_postfix(parser *p, node *n) {
  for (;;) {
    if (wick_parser_take(p, "["))
      n = parse_subscript(p, n);
    else if (wick_parser_take(p, "("))
      n = parse_call(p, n);
    else if (!wick_parser_take(p, "."))
      return n;
    else if (next_kind(p) == T_NUMBER)
      n = wick_node_new(p, N_ITEM, n, parse_primary(p));
    else
      n = wick_parse_named(p, N_ATTRIBUTE, n);
  }
}

static node *parse_builtin(parser *p, node_kind kind, node *operand) {
  node *n = wick_parse_named(p, kind, operand);
  n->builtin = kind == N_TEST ? wick_test_find(n->value) : wick_filter_find(n->value);
  if (!n->builtin && !p->unknown) p->unknown = n;
  return n;
}

node *wick_parse_filter(parser *p, node *operand) {
  node *n = parse_builtin(p, N_FILTER, operand);
  if (wick_parser_take(p, "(")) n->b = parse_arguments(p);
  return n;
}

static node *parse_test(parser *p, node *operand) {
  bool is_negated = wick_parser_take(p, "not");
  node *n = parse_builtin(p, N_TEST, operand);
  token_kind kind = next_kind(p);
  bool is_word = kind == T_NAME && !wick_parser_sees(p, "else") && !wick_parser_sees(p, "or") &&
                 !wick_parser_sees(p, "and");
  if (wick_parser_take(p, "("))
    n->b = parse_arguments(p);
  else if (is_word || kind == T_STRING || kind == T_NUMBER || wick_parser_sees(p, "[") ||
           wick_parser_sees(p, "{"))
    n->b = parse_postfix(p, parse_primary(p));
  return is_negated ? wick_node_new(p, N_NOT, n, NULL) : n;
}

static node *parse_signed(parser *p) {
  bool is_minus = wick_parser_take(p, "-");
  if (!is_minus && !wick_parser_take(p, "+")) return parse_postfix(p, parse_primary(p));
  node *n = wick_node_new(p, N_SIGN, NULL, NULL);
  n->op = is_minus ? OP_SUBTRACT : OP_ADD;
  if (!wick_parser_descend(p)) return n;
  n->a = parse_signed(p);
  p->nesting--;
  return n;
}

static node *parse_filtered(parser *p) {
  for (node *n = parse_signed(p);;) {
    if (wick_parser_take(p, "|"))
      n = wick_parse_filter(p, n);
    else if (wick_parser_take(p, "is"))
      n = parse_test(p, n);
    else if (wick_parser_take(p, "("))
      n = parse_call(p, n);
    else
      return n;
  }
}

// Takes an operator from `first` to `last`, or gives OP_COUNT.
static operation take_operator(parser *p, int first, int last) {
  if (last == OP_NOT_IN && wick_parser_sees(p, "not") && spells(p->token[1].value, "in")) {
    p->token += 2;
    return OP_NOT_IN;
  }
  for (int op = first; op <= last; op++)
    if (wick_parser_take(p, wick_operation_name((operation)op))) return (operation)op;
  return OP_COUNT;
}

// The operands of one level form a chain, so a long sum is no deep tree.
static node *parse_operators(parser *p, size_t level) {
  static const uint8_t levels[][2] = {{OP_EQUAL, OP_NOT_IN},
                                      {OP_ADD, OP_SUBTRACT},
                                      {OP_CONCATENATE, OP_CONCATENATE},
                                      {OP_MULTIPLY, OP_MODULO},
                                      {OP_POWER, OP_POWER}};
  if (level == sizeof levels / sizeof *levels) return parse_filtered(p);
  node *first = parse_operators(p, level + 1), *rest = NULL, **end = &rest;
  for (operation op; (op = take_operator(p, levels[level][0], levels[level][1])) != OP_COUNT;) {
    *end = wick_node_new(p, N_OPERAND, NULL, NULL);
    (*end)->op = op;
    (*end)->a = parse_operators(p, level + 1);
    end = &(*end)->next;
  }
  return rest ? wick_node_new(p, level ? N_CALCULATE : N_COMPARE, first, rest) : first;
}

static node *parse_not(parser *p) {
  if (!wick_parser_descend(p)) return p->spare;
  node *n = wick_parser_take(p, "not") ? wick_node_new(p, N_NOT, parse_not(p), NULL)
                                       : parse_operators(p, 0);
  p->nesting--;
  return n;
}

static node *parse_and(parser *p) {
  node *n = parse_not(p);
  while (wick_parser_take(p, "and")) n = wick_node_new(p, N_AND, n, parse_not(p));
  return n;
}

static node *parse_or(parser *p) {
  node *n = parse_and(p);
  while (wick_parser_take(p, "or")) n = wick_node_new(p, N_OR, n, parse_and(p));
  return n;
}

node *wick_parse_expression(parser *p) {
  const node *unknown = p->unknown;
  node *n = parse_or(p);
  while (wick_parser_take(p, "if")) {
    n = wick_node_new(p, N_CONDITIONAL, parse_or(p), n);
    if (wick_parser_take(p, "else") && wick_parser_descend(p)) {
      n->c = wick_parse_expression(p);
      p->nesting--;
    }
    p->unknown = unknown;
  }
  return n;
}

node *wick_parse_tuple(parser *p, bool allows_conditional) {
  node *first = allows_conditional ? wick_parse_expression(p) : parse_or(p), *last = first;
  if (!wick_parser_sees(p, ",")) return first;
  while (wick_parser_take(p, ",") && next_kind(p) != T_CLOSE && !wick_parser_sees(p, ")")) {
    last->next = allows_conditional ? wick_parse_expression(p) : parse_or(p);
    last = last->next;
  }
  return wick_node_new(p, N_TUPLE, first, NULL);
}
