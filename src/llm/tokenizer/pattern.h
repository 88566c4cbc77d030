// A fixed text, a class of characters or a regular expression, and the search for its matches.
#ifndef WICK_LLM_TOKENIZER_PATTERN_H
#define WICK_LLM_TOKENIZER_PATTERN_H

#include "llm/tokenizer/buffer.h"
#include "llm/tokenizer/tokenizer.h"

typedef struct wick_pattern {
  wick_bytes literal;                 // not empty, unless there is one of the others
  bool (*is_in_class)(int32_t code);  // each such character is a match
  struct pcre2_real_code_8 *expression;
} wick_pattern;

// Rewrites an expression of Oniguruma, which the tokenizers package uses, for PCRE2. What is not
// known to mean the same there is refused.
wick_status wick_pattern_translate(wick_bytes source, wick_buffer *out, wick_error *error);

wick_status wick_pattern_compile(wick_bytes source, wick_pattern *pattern, wick_error *error);
void wick_pattern_free(wick_pattern *pattern);

// What one thread needs for searching. It starts zeroed, but for `work_left`.
typedef struct wick_matcher {
  int64_t work_left;  // roughly in bytes looked at
  struct pcre2_real_match_data_8 *match;
  struct pcre2_real_match_context_8 *context;
} wick_matcher;

wick_status wick_matcher_spend(wick_matcher *matcher, size_t work, wick_error *error);
void wick_matcher_free(wick_matcher *matcher);

#define WICK_NO_MATCH ((wick_span){SIZE_MAX, SIZE_MAX})

// Replaces `match`, which starts as WICK_NO_MATCH, by the next in valid UTF-8, or by that again.
wick_status wick_pattern_next(const wick_pattern *pattern, wick_matcher *matcher, wick_bytes text,
                              wick_span *match, wick_error *error);

#endif
