// The inputs of a text model, from --text.
#ifndef WICK_CLI_TEXT_INPUTS_H
#define WICK_CLI_TEXT_INPUTS_H

#include "io/inputs.h"

// Fills `out`, which has room for the method's inputs. `first` is the shape of input 0.
bool text_inputs_read(const arguments *given, input_shape *first, inputs *out);

// The rest are its steps, and exist only under `#ifdef WICK_HAS_LLM`.

// The caller frees it.
char *text_model_folder(const arguments *given);

// Loads --tokenizer, or else the one beside the model.
wick_status text_load_tokenizer(const arguments *given, wick_tokenizer **tokenizer,
                                wick_error *error);

// Whether it takes ids, and perhaps a mask and token types. The second reports why not.
bool text_method_fits(const wick_method *method);
bool text_method_check(const wick_method *method, const text_roles *named);

// The smallest inputs that hold one text.
typedef struct text_shape {
  size_t rank;
  int64_t rows;
  size_t bound;   // the most tokens
  bool is_fixed;  // it takes no fewer
} text_shape;

text_shape text_shape_find(input_shape *first);

// The second text has NULL data unless they are a pair. `flags` are those of wick_encode_options.
wick_status text_count_tokens(const wick_tokenizer *tokenizer, const wick_text texts[2],
                              size_t flags, size_t *count, wick_error *error);

// Cuts and pads them to the shape.
wick_status text_encode(const wick_tokenizer *tokenizer, const wick_text texts[2], size_t flags,
                        text_shape shape, wick_encoding **encoding, wick_error *error);

void text_inputs_fill(const wick_method *method, text_shape shape, const text_roles *roles,
                      const wick_encoding *encoding, inputs *out);

#endif
