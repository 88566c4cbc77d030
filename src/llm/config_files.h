// The JSON configs that transformers saves beside a tokenizer.
#ifndef WICK_LLM_CONFIG_FILES_H
#define WICK_LLM_CONFIG_FILES_H

#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/tokenizer.h"

// With its last slash. No data if the tokenizer was given as bytes.
wick_bytes wick_tokenizer_folder(const wick_tokenizer *tokenizer);

// What is done with a file's object. A failure's message gets the file's path.
typedef wick_status wick_config_reader(void *context, json_t *object, wick_error *error);

// `*is_found` tells whether the folder has the file. All its numbers are reals.
wick_status wick_config_read(wick_bytes folder, const char *name, wick_config_reader *read,
                             void *context, bool *is_found, wick_error *error);

// `*number` stays as it is if the object has no such key.
wick_status wick_config_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                                int64_t *number, wick_error *error);

#endif
