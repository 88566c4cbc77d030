// The call that Qwen3-Coder and Qwen3.5 write between their tags:
// <function=NAME><parameter=KEY>VALUE</parameter>...</function>
#ifndef WICK_LLM_CONTROL_XML_CALL_H
#define WICK_LLM_CONTROL_XML_CALL_H

#include "llm/control/tools.h"

#define WICK_FUNCTION_OPENING "<function="
#define WICK_FUNCTION_CLOSING "</function>"

// Gives the name, and appends the arguments as a JSON object. False if the text, which begins and
// ends with those tags, is no call of one of the tools. If memory runs out, `arguments` says so.
bool wick_xml_call_read(const wick_tools *tools, wick_bytes text, wick_bytes *name,
                        wick_buffer *arguments);

#endif
