// A template's tokens and its syntax tree.
#ifndef WICK_LLM_TEMPLATE_SYNTAX_H
#define WICK_LLM_TEMPLATE_SYNTAX_H

#include "llm/template/builtins.h"

#define MAX_SOURCE_BYTES (1 << 22)
#define MAX_NESTING 200

typedef enum token_kind {
  T_END,
  T_DATA,
  T_OUTPUT,  // {{
  T_TAG,     // {%
  T_CLOSE,   // }} or %}
  T_NAME,
  T_SYMBOL,
  T_STRING,
  T_NUMBER,
} token_kind;

typedef struct token {
  token_kind kind;
  uint32_t line;
  value value;
} token;

// Each node's comment says what its parts `a` to `d` are. A plural is a chain of nodes.
typedef enum node_kind {
  N_CONSTANT,     // value
  N_NAME,         // value
  N_LIST,         // items
  N_TUPLE,        // items
  N_DICT,         // keys and values by turns
  N_ATTRIBUTE,    // operand; value
  N_ITEM,         // operand, key
  N_SLICE,        // operand, start, stop, step
  N_CALL,         // callee, arguments
  N_FILTER,       // operand (none for a block's text), arguments; value, builtin
  N_TEST,         // likewise
  N_KEYWORD,      // argument; value
  N_SPREAD,       // argument; op is OP_MULTIPLY for * and OP_POWER for **
  N_NOT,          // operand
  N_SIGN,         // operand; op
  N_AND,          // left, right
  N_OR,           // left, right
  N_CALCULATE,    // first, operands
  N_COMPARE,      // first, operands
  N_OPERAND,      // operand; op
  N_CONDITIONAL,  // condition, then, else
  N_OUTPUT,       // expression
  N_IF,           // condition, statements, else's statements, the N_IF of elif
  N_FOR,          // N_FOR_HEAD, statements, else's statements
  N_FOR_HEAD,     // target, sequence, condition
  N_SET,          // target, expression
  N_CAPTURE,      // statements, filter; an expression that gives a block's text
  N_WITH,         // N_SETs, statements
  N_MACRO,        // N_KEYWORDs with their defaults, statements; value. An expression too
  N_BREAK,
  N_CONTINUE,
} node_kind;

enum { USES_VARARGS = 1, USES_KWARGS = 2, USES_CALLER = 4, IS_RECURSIVE = 8 };

typedef struct node {
  uint8_t kind, op, flags;
  uint32_t line;
  value value;
  const builtin *builtin;  // NULL for an unknown name
  struct node *a, *b, *c, *d, *next;
} node;

// The nodes' strings are views of `source`, or of objects in `heap`.
struct wick_template {
  wick_buffer source, literals;
  renderer heap;
  node *body;
};

// Appends the tokens of text whose lines end with \n, and T_END. Errors are left in `r`.
void wick_template_lex(renderer *r, value source, wick_buffer *tokens);

typedef struct parser {
  renderer *r;  // for errors and memory
  const token *token;
  const node *unknown;  // a filter or test that does not exist, and is in no branch so far
  node *spare;          // stands for every node that is made after an error
  int nesting, loops;
  uint8_t uses;  // the special names seen in the present macro
} parser;

#define SYNTAX_ERROR(r, ...) wick_render_fail(r, WICK_BAD_FILE, __VA_ARGS__)

// After an error these see only the template's end, and give nodes that nothing will read.
node *wick_node_new(parser *p, node_kind kind, node *a, node *b);
bool wick_parser_sees(const parser *p, const char *word);  // a name or a symbol
bool wick_parser_take(parser *p, const char *word);
void wick_parser_expect(parser *p, const char *word);
void wick_parser_unexpected(parser *p, const char *wanted);
node *wick_parse_named(parser *p, node_kind kind, node *a);  // whose value is the next name

// Takes the comma before an item of a list, or the bracket that closes it.
bool wick_parser_has_item(parser *p, const char *close, bool is_first);

// If it gives true, the caller decrements `nesting` when it is done.
bool wick_parser_descend(parser *p);

node *wick_parse_expression(parser *p);
node *wick_parse_tuple(parser *p, bool allows_conditional);  // or one expression
node *wick_parse_filter(parser *p, node *operand);
void wick_parser_bind_names(parser *p, node **body);

#endif
