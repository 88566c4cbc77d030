// Parts a reply into text and tool calls as it streams. What is no whole call of a known tool stays
// text, so nothing is lost but the white space around calls.
#ifndef WICK_LLM_CONTROL_CALL_PARSER_H
#define WICK_LLM_CONTROL_CALL_PARSER_H

#include "llm/control/tools.h"

// It starts zeroed, but for `tools` and `takes_one`.
typedef struct wick_call_parser {
  const wick_tools *tools;
  bool takes_one;
  wick_buffer text;   // what has been released
  wick_buffer calls;  // of wick_tool_call
  bool has_failed;    // for want of memory

  int phase;
  wick_buffer held;
  size_t tag_size;  // the held text ends with so much of a tag
  // Of the JSON object in the held text.
  size_t start, depth;
  wick_span key, arguments;
  bool is_in_string, is_escaped, is_in_arguments;
} wick_call_parser;

void wick_call_parser_push(wick_call_parser *parser, wick_bytes text);
void wick_call_parser_end(wick_call_parser *parser);

// With `takes_one`, whether that call is over. Any more text is dropped.
bool wick_call_parser_is_done(const wick_call_parser *parser);

void wick_call_parser_free(wick_call_parser *parser);

#endif
