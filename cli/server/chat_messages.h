// OpenAI's messages and tools, checked and made into what chat templates take.
#ifndef WICK_CLI_SERVER_CHAT_MESSAGES_H
#define WICK_CLI_SERVER_CHAT_MESSAGES_H

#include "server/answer_options.h"

// Changes the messages in place, and appends what they say to `text`. Sets `*has_media` if they
// hold a picture or a recording.
bool chat_read_messages(parameters given, json_t **messages, buffer *text, bool *has_media);

// Reads tools, tool_choice and parallel_tool_calls.
bool chat_read_tools(parameters given, answer_options *options);

#endif
