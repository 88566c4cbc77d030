// From messages to the ids that their template gives.
#ifndef WICK_LLM_CHAT_TRANSCRIPT_H
#define WICK_LLM_CHAT_TRANSCRIPT_H

#include "llm/chat/probe.h"

// Appends the ids, with those that open the model's turn.
wick_status wick_chat_encode(const wick_chat_format *format, wick_chat_request request,
                             wick_tokens *ids, wick_error *error);

#endif
