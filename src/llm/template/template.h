// Renders chat templates: the part of Jinja that they use, as transformers configures it.
// docs/chat-templates.md lists what a template may use, and the limits.
#ifndef WICK_LLM_TEMPLATE_H
#define WICK_LLM_TEMPLATE_H

#include <jansson.h>

#include "llm/tokenizer/buffer.h"

// A parsed template never changes, so any number of threads may render it at once.
typedef struct wick_template wick_template;

// Nothing of `source` is kept. It may have a BOM and any line ends. On failure `*out` is NULL, and
// the message names the line.
wick_status wick_template_parse(wick_bytes source, wick_template **out, wick_error *error);

// NULL is ignored.
void wick_template_free(wick_template *self);

// The text outside tags and the string constants, with a NUL before and after each.
wick_bytes wick_template_literals(const wick_template *self);

// Appends the rendered text to `text`. Appends to `plain`, in order, a wick_span (an offset into
// `text`) for each stretch that derives from a user's text, as wick_mixed_text_encode takes them.
//
// `trusted` and `untrusted` are objects of variables, or NULL; a name in both is `untrusted`'s.
// `trusted` comes from the model's files. Every string within `untrusted`, keys too, is a user's
// text, unless it is the very json_t (not just an equal one) that the array `exempt` holds.
// Templates spell control tokens with roles, so make one json_t for each known role, list it in
// `exempt`, and share it among the messages. `exempt` may be NULL.
//
// The template's raise_exception gives WICK_BAD_ARGUMENT with its own words, and so does, with its
// line, an operation that the variables do not allow. What Wick lacks or limits gives
// WICK_UNSUPPORTED.
wick_status wick_template_render(const wick_template *self, const json_t *trusted,
                                 const json_t *untrusted, const json_t *exempt, wick_buffer *text,
                                 wick_buffer *plain, wick_error *error);

#endif
