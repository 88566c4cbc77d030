// A chat's tools, and the form in which its model calls them.
#ifndef WICK_LLM_CONTROL_TOOLS_H
#define WICK_LLM_CONTROL_TOOLS_H

#include "llm/chat/format.h"
#include "llm/schema/schema.h"

#define WICK_CALL_OPENING "<tool_call>"
#define WICK_CALL_CLOSING "</tool_call>"
#define WICK_PYTHON_TAG "<|python_tag|>"

typedef enum wick_call_form {
  WICK_CALLS_UNKNOWN,
  // Models that write XML between the tags are parsed too, but are held to JSON there.
  WICK_CALLS_TAGGED,  // Hermes and Qwen: {"name": ..., "arguments": ...} between tags, anywhere
  WICK_CALLS_BARE,    // Llama 3: a reply that is {"name": ..., "parameters": ...}
} wick_call_form;

// It starts zeroed.
typedef struct wick_tools {
  json_t *functions;  // by name
  wick_call_form form;
  bool has_strict;
  // The ids of the control tokens among the form's tags, which give no text by themselves, or -1.
  int32_t opening, closing;
} wick_tools;

// `list` is the tools as the template gets them. Call wick_tools_free after a failure too.
wick_status wick_tools_read(wick_tools *tools, const json_t *list, const wick_chat_format *format,
                            wick_error *error);
void wick_tools_free(wick_tools *tools);

// Gives a new reference to the schema of a call, of the tool `only` unless that is NULL. The
// parameters that it holds are added to `schema`: those of strict tools, or with `holds_all` all.
wick_status wick_tools_describe(const wick_tools *tools, const char *only, bool holds_all,
                                wick_schema *schema, json_t **call, wick_error *error);

#endif
