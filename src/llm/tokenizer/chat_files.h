// What the files beside a tokenizer say of chats and of generation.
#ifndef WICK_LLM_TOKENIZER_CHAT_FILES_H
#define WICK_LLM_TOKENIZER_CHAT_FILES_H

#include <jansson.h>

#include "base/memory.h"
#include "llm/tokenizer/tokenizer.h"

enum { WICK_MOST_ENDS = 256 };

// From generation_config.json. A setting that it lacks is 0.
typedef struct wick_generation_config {
  wick_error problem;  // a faulty file stops generation, but no other use of the tokenizer
  int32_t ends[WICK_MOST_ENDS];
  size_t end_count;
  bool samples;
  double repetition_penalty, temperature, top_k, top_p, min_p;
} wick_generation_config;

typedef struct wick_chat_files {
  wick_bytes chat_template, tool_template;  // no data where there is none
  wick_error problem;                       // why a template's file could not be read
  json_t *special_tokens;                   // the names of bos_token and its like; or NULL
  bool lists_all_special_tokens;            // so a BOS or EOS that it omits is no variable
  json_t *control_tokens;                   // the list chat_control_tokens, or NULL
  bool cleans_spaces;  // transformers takes out those before punctuation when it decodes
  wick_generation_config generation;
} wick_chat_files;

const wick_chat_files *wick_tokenizer_chat_files(const wick_tokenizer *tokenizer);

// These take the object of tokenizer_config.json or chat_template.json, and that of
// generation_config.json.
wick_status wick_chat_files_read_templates(wick_chat_files *self, wick_arena *arena,
                                           const json_t *config, wick_error *error);
wick_status wick_chat_files_read_special_tokens(wick_chat_files *self, json_t *config,
                                                wick_error *error);
wick_status wick_generation_config_read(wick_generation_config *self, const json_t *config,
                                        wick_error *error);

#endif
