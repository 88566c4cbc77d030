// Statements, and a whole template.
#include <stdlib.h>

#include "llm/template/render.h"
#include "llm/template/template.h"
#include "llm/template/text.h"

static node *parse_statements(parser *p);

static void close_tag(parser *p) {
  if (p->token->kind == T_CLOSE)
    p->token++;
  else
    wick_parser_unexpected(p, "the end of the tag");
}

// Ends the present tag, and stops at the name of one that ends or continues the block.
static node *parse_block(parser *p) {
  wick_parser_take(p, ":");
  close_tag(p);
  if (!wick_parser_descend(p)) return NULL;
  node *body = parse_statements(p);
  p->nesting--;
  return body;
}

static void refuse_unknown(parser *p) {
  if (p->unknown) wick_render_unknown(p->r, p->unknown);
}

// Jinja lets an unknown filter pass only within a branch of the same scope, until it is reached.
static node *parse_scope(parser *p, int loops) {
  const node *unknown = p->unknown;
  int outer_loops = p->loops;
  p->unknown = NULL;
  p->loops = loops;
  node *body = parse_block(p);
  refuse_unknown(p);
  p->unknown = unknown;
  p->loops = outer_loops;
  return body;
}

static node *parse_target(parser *p);

static node *parse_single_target(parser *p) {
  if (wick_parser_take(p, "(") && wick_parser_descend(p)) {
    node *inner = parse_target(p);
    wick_parser_expect(p, ")");
    p->nesting--;
    return inner;
  }
  node *n = wick_parse_named(p, N_NAME, NULL);
  return wick_parser_take(p, ".") ? wick_parse_named(p, N_ATTRIBUTE, n) : n;
}

static node *parse_target(parser *p) {
  node *first = parse_single_target(p), *last = first;
  if (!wick_parser_sees(p, ",")) return first;
  while (wick_parser_take(p, ",") && !wick_parser_sees(p, ")")) {
    last->next = parse_single_target(p);
    last = last->next;
  }
  return wick_node_new(p, N_TUPLE, first, NULL);
}

static node *parse_if(parser *p) {
  const node *unknown = p->unknown;
  node *first = NULL, *last = NULL;
  do {
    node *branch = wick_node_new(p, N_IF, NULL, NULL);
    branch->a = wick_parse_tuple(p, false);
    branch->b = parse_block(p);
    *(last ? &last->d : &first) = branch;
    last = branch;
  } while (wick_parser_take(p, "elif"));
  if (wick_parser_take(p, "else")) last->c = parse_block(p);
  p->unknown = unknown;
  return first;
}

static node *parse_for(parser *p) {
  node *head = wick_node_new(p, N_FOR_HEAD, NULL, NULL), *n = wick_node_new(p, N_FOR, head, NULL);
  head->a = parse_target(p);
  wick_parser_expect(p, "in");
  head->b = wick_parse_tuple(p, false);
  if (wick_parser_take(p, "if")) head->c = wick_parse_expression(p);
  if (wick_parser_take(p, "recursive")) n->flags = IS_RECURSIVE;
  n->b = parse_scope(p, p->loops + 1);
  if (wick_parser_take(p, "else")) n->c = parse_scope(p, n->flags ? 0 : p->loops);
  return n;
}

static node *parse_capture(parser *p, node *filter) {
  node *n = wick_node_new(p, N_CAPTURE, NULL, filter);
  while (wick_parser_take(p, "|")) n->b = wick_parse_filter(p, n->b);
  n->a = parse_scope(p, p->loops);
  return n;
}

static node *parse_set(parser *p) {
  node *n = wick_node_new(p, N_SET, parse_target(p), NULL);
  if (wick_parser_take(p, "=")) {
    n->b = wick_parse_tuple(p, true);
  } else {
    n->b = parse_capture(p, NULL);
    wick_parser_expect(p, "endset");
  }
  return n;
}

static node *parse_filter_block(parser *p) {
  return wick_node_new(p, N_OUTPUT, parse_capture(p, wick_parse_filter(p, NULL)), NULL);
}

static node *parse_with(parser *p) {
  node *n = wick_node_new(p, N_WITH, NULL, NULL);
  for (node **end = &n->a; p->token->kind != T_CLOSE && !p->r->status; end = &(*end)->next) {
    if (n->a) wick_parser_expect(p, ",");
    *end = wick_node_new(p, N_SET, parse_target(p), NULL);
    wick_parser_expect(p, "=");
    (*end)->b = wick_parse_expression(p);
  }
  n->b = parse_scope(p, p->loops);
  return n;
}

// It only marks the assistant's words for training, so what is left of it is a scope.
static node *parse_generation(parser *p) {
  return wick_node_new(p, N_WITH, NULL, parse_scope(p, 0));
}

static node *parse_parameters(parser *p) {
  node *first = NULL;
  for (node **end = &first; wick_parser_has_item(p, ")", end == &first); end = &(*end)->next) {
    *end = wick_parse_named(p, N_KEYWORD, NULL);
    if (wick_parser_take(p, "=")) (*end)->a = wick_parse_expression(p);
  }
  return first;
}

static node *parse_macro_body(parser *p, value name, node *parameters) {
  node *n = wick_node_new(p, N_MACRO, parameters, NULL);
  uint8_t outer_uses = p->uses;
  p->uses = 0;
  n->value = name;
  n->b = parse_scope(p, 0);
  n->flags = p->uses;
  p->uses |= outer_uses;
  return n;
}

static node *parse_macro(parser *p) {
  node *name = wick_parse_named(p, N_NAME, NULL);
  wick_parser_expect(p, "(");
  return wick_node_new(p, N_SET, name, parse_macro_body(p, name->value, parse_parameters(p)));
}

// The block becomes a macro, which the call gets as its argument `caller`.
static node *parse_call_block(parser *p) {
  node *parameters = wick_parser_take(p, "(") ? parse_parameters(p) : NULL;
  node *callee = wick_parse_expression(p), *caller = wick_node_new(p, N_KEYWORD, NULL, NULL);
  if (callee->kind != N_CALL) SYNTAX_ERROR(p->r, "call needs a call");
  caller->value = literal("caller");
  caller->a = parse_macro_body(p, caller->value, parameters);
  caller->next = callee->b;
  callee->b = caller;
  return wick_node_new(p, N_OUTPUT, callee, NULL);
}

static node *parse_jump(parser *p) {
  if (!p->loops) SYNTAX_ERROR(p->r, "break or continue is outside a loop");
  return wick_node_new(p, spells(p->token[-1].value, "break") ? N_BREAK : N_CONTINUE, NULL, NULL);
}

// NULL if the tag belongs to an outer block.
static node *parse_tag(parser *p) {
  static const struct {
    const char *name;
    node *(*parse)(parser *p);
    const char *end;
  } tags[] = {{"if", parse_if, "endif"},
              {"for", parse_for, "endfor"},
              {"set", parse_set, NULL},
              {"macro", parse_macro, "endmacro"},
              {"call", parse_call_block, "endcall"},
              {"filter", parse_filter_block, "endfilter"},
              {"with", parse_with, "endwith"},
              {"generation", parse_generation, "endgeneration"},
              {"break", parse_jump, NULL},
              {"continue", parse_jump, NULL}};
  uint32_t line = p->r->line = p->token->line;
  for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
    if (!wick_parser_take(p, tags[i].name)) continue;
    node *n = tags[i].parse(p);
    if (tags[i].end && p->token->kind == T_END) {
      p->r->line = line;
      SYNTAX_ERROR(p->r, "%s has no %s", tags[i].name, tags[i].end);
    }
    if (tags[i].end) wick_parser_expect(p, tags[i].end);
    return n;
  }
  if (p->token->kind != T_NAME) wick_parser_unexpected(p, "a tag's name");
  if (p->r->status) return NULL;
  wick_bytes name = bytes_of(p->token->value);
  bool ends_block = wick_bytes_start_with(name, wick_bytes_of("end")) ||
                    wick_parser_sees(p, "else") || wick_parser_sees(p, "elif");
  if (!ends_block)
    REFUSE(p->r, "Wick's templates lack the tag '%.*s'", WICK_SHOWN(name));
  else if (!p->nesting)
    SYNTAX_ERROR(p->r, "'%.*s' belongs to no block", WICK_SHOWN(name));
  return NULL;
}

static node *parse_statements(parser *p) {
  node *first = NULL;
  for (node **end = &first; p->token->kind != T_END && !p->r->status; end = &(*end)->next) {
    const token *start = p->token++;
    if (start->kind == T_DATA) {
      *end = wick_node_new(p, N_OUTPUT, wick_node_new(p, N_CONSTANT, NULL, NULL), NULL);
      (*end)->a->value = start->value;
      continue;
    }
    *end = start->kind == T_TAG ? parse_tag(p)
                                : wick_node_new(p, N_OUTPUT, wick_parse_tuple(p, true), NULL);
    if (!*end) break;
    close_tag(p);
  }
  return first;
}

// Jinja reads any line end as \n, and drops the last.
static value clean_source(wick_template *self, wick_bytes source) {
  renderer *r = &self->heap;
  source = wick_without_bom(source);
  if (source.size > MAX_SOURCE_BYTES)
    return REFUSE(r, "it is longer than the limit of %d MiB", MAX_SOURCE_BYTES >> 20);
  uint8_t *text = wick_buffer_reserve(&self->source, source.size);
  if (!text) return wick_render_fail(r, WICK_OUT_OF_MEMORY, "out of memory");
  uint32_t size = 0;
  for (size_t at = 0; at < source.size;) {
    wick_character c = wick_character_at(source, at);
    if (c.code < 0) return SYNTAX_ERROR(r, "it is not UTF-8");
    memcpy(text + size, source.data + at, c.size);
    size += (uint32_t)c.size;
    at += c.size;
    if (c.code == '\r') text[size - 1] = '\n';
    at += c.code == '\r' && at < source.size && source.data[at] == '\n';
    r->line += text[size - 1] == '\n';
  }
  r->line = 1;
  return (value){.kind = V_STRING, .size = size - (size && text[size - 1] == '\n'), .text = text};
}

static void list_literals(wick_template *self, const token *at) {
  const uint8_t separator = 0;
  WICK_BUFFER_PUSH(&self->literals, &separator);
  for (; at->kind != T_END; at++) {
    if (at->kind != T_DATA && at->kind != T_STRING) continue;
    wick_buffer_append(&self->literals, bytes_of(at->value));
    WICK_BUFFER_PUSH(&self->literals, &separator);
  }
  if (self->literals.has_failed) wick_render_fail(&self->heap, WICK_OUT_OF_MEMORY, "out of memory");
}

wick_bytes wick_template_literals(const wick_template *self) {
  return wick_buffer_bytes(&self->literals);
}

wick_status wick_template_parse(wick_bytes source, wick_template **out, wick_error *error) {
  wick_template *self = malloc(sizeof *self);
  *out = NULL;
  WICK_CHECK_MEMORY(error, self);
  *self = (wick_template){.heap = {.error = error, .line = 1, .step_limit = INT64_MAX}};
  renderer *r = &self->heap;
  wick_buffer tokens = {0};
  wick_template_lex(r, clean_source(self, source), &tokens);
  if (tokens.has_failed) wick_render_fail(r, WICK_OUT_OF_MEMORY, "out of memory");
  if (!r->status) {
    node spare = {0};
    parser p = {.r = r, .token = (const token *)tokens.data, .spare = &spare};
    self->body = parse_statements(&p);
    refuse_unknown(&p);
    wick_parser_bind_names(&p, &self->body);
  }
  if (!r->status) list_literals(self, (const token *)tokens.data);
  wick_buffer_free(&tokens);
  wick_status status = r->status;
  if (status)
    wick_template_free(self);
  else
    *out = self;
  return status;
}

void wick_template_free(wick_template *self) {
  if (!self) return;
  wick_render_free(&self->heap);
  wick_buffer_free(&self->source);
  wick_buffer_free(&self->literals);
  free(self);
}
