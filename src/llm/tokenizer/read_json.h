// What the readers of tokenizer.json's sections, and of the JSON files beside a tokenizer, share.
#ifndef WICK_LLM_TOKENIZER_READ_JSON_H
#define WICK_LLM_TOKENIZER_READ_JSON_H

#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/parts.h"

// `flags` are Jansson's.
wick_status wick_json_parse(wick_bytes file, size_t flags, json_t **root, wick_error *error);

typedef wick_status wick_part_reader(void *context, const json_t *part, wick_error *error);

// Calls `reader` on a section, or on each part of it if it is a Sequence, whose list is under
// `list_key`. An error gets the name of the section and the type of the part.
wick_status wick_json_read_section(const json_t *root, const char *key, const char *list_key,
                                   wick_part_reader *reader, void *context, wick_error *error);

#define WICK_UNKNOWN_PART(error) WICK_FAIL(error, WICK_UNSUPPORTED, "this type is not supported")

// `file` is the text that `model` was parsed from.
wick_status wick_json_read_model(wick_tokenizer *self, const json_t *model, wick_bytes file,
                                 wick_error *error);

// Replaces a short string of a step or a decoder by a copy that lasts.
wick_status wick_step_text_keep(wick_tokenizer *self, wick_bytes *text, wick_error *error);

// The normalizer and the pre-tokenizer.
wick_status wick_json_read_steps(wick_tokenizer *self, const json_t *root, wick_error *error);

// The post-processor, the truncation and the padding.
wick_status wick_json_read_layout(wick_tokenizer *self, const json_t *root, wick_error *error);

wick_status wick_json_read_decoder(wick_tokenizer *self, const json_t *root, wick_error *error);

// A Metaspace's wick_prepend_mode, or -1 for none.
wick_status wick_json_metaspace_mode(const json_t *part, int *mode, wick_error *error);

// An added token is its name, or an object with that as its content.
wick_bytes wick_json_token_name(const json_t *entry);
unsigned wick_json_token_flags(const json_t *entry, bool is_special);

// What lies beside a tokenizer's file. Any of these may be NULL.
typedef struct wick_settings {
  const char *file_name;  // of the tokenizer's file itself
  json_t *config;         // tokenizer_config.json, with special_tokens_map.json over it
  json_t *added_tokens;   // added_tokens.json
  json_t *model_config;   // config.json
} wick_settings;

// The readers of files that do not say all by themselves. The second takes a vocab.txt.
wick_status wick_tokenizer_from_tiktoken(wick_tokenizer *self, wick_bytes file,
                                         const wick_settings *settings, wick_error *error);
wick_status wick_tokenizer_from_wordpieces(wick_tokenizer *self, wick_bytes file,
                                           const wick_settings *settings, wick_error *error);

// Changes a SentencePiece model as the tokenizer's class in transformers does, or refuses it.
wick_status wick_sentencepiece_follow_class(wick_tokenizer *self, const wick_settings *settings,
                                            wick_error *error);

// Takes the added and special tokens, the limit on length, and the sides for padding and
// truncation.
wick_status wick_settings_apply(wick_tokenizer *self, const wick_settings *settings,
                                wick_error *error);

#endif
