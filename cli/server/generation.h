// The job of a chat or a completion: its choices one after another, and their usage. The two differ
// in how they read a prompt and write a choice.
#ifndef WICK_CLI_SERVER_GENERATION_H
#define WICK_CLI_SERVER_GENERATION_H

#include "server/answer_options.h"
#include "server/job.h"
#include "server/service.h"

// What a choice has gained since the last event, or all of it if it is not streamed.
typedef struct choice_part {
  const wick_answer *answer;
  const buffer *text;
  size_t first_token, end_token;  // of those whose log-probabilities to give
  size_t first_call;
  bool is_first;
} choice_part;

typedef struct generation generation;

typedef struct dialect {
  const char *id_prefix, *object, *chunk_object;
  // Reads what is its own, and sets `prompts` and `prompt_text`.
  bool (*read)(generation *self, parameters given);
  // Begins an answer on the job's place. It may start off `text`.
  wick_status (*begin)(generation *self, const json_t *prompt, const wick_answer_options *options,
                       wick_error *error);
  // Sets the fields of a choice other than its index and finish_reason.
  void (*write)(generation *self, const choice_part *part, json_t *choice);
  bool announces_choices;  // with an event before any text
} dialect;

struct generation {
  job job;
  const dialect *dialect;
  const service *served;
  json_t *body, *prompts;
  buffer prompt_text;  // for the choice of a place
  answer_options options;
  bool echoes;
  bool has_media;  // then beginning an answer runs an encoder

  identifier id;
  int64_t created;
  size_t index;  // of the choice under way
  choice_part part;
  buffer text;
  size_t text_offset;  // of the next token, in characters
  json_t *choices;     // those that are whole, unless they are streamed
  size_t prompt_tokens, cached_tokens, new_tokens, held_logprobs;
};

void generation_answer(const dialect *speaks, service *served, const request *asked,
                       parameters given);

#endif
