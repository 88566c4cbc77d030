// Walks a syntax tree.
#ifndef WICK_LLM_TEMPLATE_RENDER_H
#define WICK_LLM_TEMPLATE_RENDER_H

#include "llm/template/syntax.h"

value wick_render_expression(renderer *r, const node *n);
void wick_render_statements(renderer *r, const node *first);
void wick_render_assign(renderer *r, const node *target, value v);

// Fails for a filter or test that does not exist.
value wick_render_unknown(renderer *r, const node *n);

// Opens a scope within `parent`, and gives the one that the caller must put back.
object *wick_scope_open(renderer *r, object *parent);
value wick_scope_find(renderer *r, value name);  // V_ABSENT if no open scope has it

// Output goes to a new string, until the second is given what the first gave. It gives that string.
value wick_capture_begin(renderer *r);
value wick_capture_end(renderer *r, value outer);

void wick_loop_run(renderer *r, const node *n, value sequence, int64_t depth);
value wick_loop_recurse(renderer *r, value loop, value sequence);
value wick_loop_attribute(renderer *r, value loop, value name);  // V_ABSENT if it has none
extern const builtin wick_loop_methods[];

#endif
