// The strings that the keywords `pattern` and `format` allow.
#ifndef WICK_LLM_SCHEMA_PATTERN_H
#define WICK_LLM_SCHEMA_PATTERN_H

#include "llm/schema/terms.h"

// The strings in which the pattern, valid UTF-8, is found by the rules of both ECMAScript and
// Python. `where` names its place in an error.
const wick_term *wick_pattern_parse(wick_terms *terms, wick_bytes pattern, const char *where);

// The pattern of a format, or NULL if it is not known.
// `is_spelled_out` says that the schema has a pattern of its own.
const char *wick_format_pattern(wick_bytes name, bool is_spelled_out);

#endif
