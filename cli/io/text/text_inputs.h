// The inputs of a text model, from --text.
#ifndef WICK_CLI_TEXT_INPUTS_H
#define WICK_CLI_TEXT_INPUTS_H

#include "io/inputs.h"

// Loads --tokenizer, or else the one beside the model. Only under `#ifdef WICK_HAS_LLM`.
wick_status text_load_tokenizer(const arguments *given, wick_tokenizer **tokenizer,
                                wick_error *error);

// Fills `out`, which has room for the method's inputs. `first` is the shape of input 0.
bool text_inputs_read(const arguments *given, input_shape *first, inputs *out);

#endif
