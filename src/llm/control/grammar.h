// Which bytes a reply may have: a value of a schema, tool calls in the model's form, or free text
// that is watched for the start of a call.
#ifndef WICK_LLM_CONTROL_GRAMMAR_H
#define WICK_LLM_CONTROL_GRAMMAR_H

#include "llm/control/tools.h"
#include "llm/schema/matcher.h"

typedef enum wick_stage {
  WICK_STAGE_FREE,
  WICK_STAGE_WATCHED,
  WICK_STAGE_START,
  WICK_STAGE_REPLY,
  WICK_STAGE_OPENING,
  WICK_STAGE_CALL,
  WICK_STAGE_CLOSING,
  WICK_STAGE_AFTER_CALL,
} wick_stage;

// How far a reply has come. Copies behave as those of a wick_match.
typedef struct wick_progress {
  wick_match match;
  wick_stage stage;
  uint32_t offset;  // into a tag, or into the sign of a call
  uint32_t sign;    // the first that the text may still be
} wick_progress;

// It starts zeroed.
typedef struct wick_grammar {
  const wick_tools *tools;  // or NULL
  wick_schema schema;
  wick_json_matcher matcher;
  const wick_schema_node *reply, *call;  // NULL if there may be none
  bool takes_one_call;
  json_t *signs;  // the texts, without white space, that begin a call which has no tags
  wick_progress now;
} wick_grammar;

// `tools` is NULL, or outlives the grammar. Call wick_grammar_free after a failure too.
wick_status wick_grammar_open(wick_grammar *grammar, const wick_answer_options *options,
                              const wick_tools *tools, wick_error *error);
void wick_grammar_free(wick_grammar *grammar);

// If these refuse, `progress` is of no further use. The second takes a control token.
bool wick_grammar_push(wick_grammar *grammar, wick_progress *progress, uint8_t byte);
bool wick_grammar_push_control(wick_grammar *grammar, wick_progress *progress, int32_t token);

bool wick_grammar_can_end(wick_grammar *grammar);

// In watched text, no token is refused that lacks this byte, but for control tokens.
uint8_t wick_grammar_trigger(const wick_grammar *grammar);

#endif
