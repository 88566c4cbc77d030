// A text encoder: a method from token ids to one vector, or to one for each token.
#ifndef WICK_CLI_SERVER_ENCODER_H
#define WICK_CLI_SERVER_ENCODER_H

#include "io/text/text_inputs.h"

typedef enum pooling { POOLED_BY_MODEL, POOL_MEAN, POOL_FIRST, POOL_LAST } pooling;

typedef struct encoder {
  const wick_method *method;
  text_shape shape;
  text_roles roles;
  pooling pooling;
  size_t width;
} encoder;

bool encoder_accepts(const wick_model *model, const wick_method *method);

// `first` is the shape of input 0 of a method that it accepts.
bool encoder_open(const arguments *given, input_shape first, const wick_tokenizer *tokenizer,
                  encoder *self);

// Writes the `width` numbers of one text, which is padded if the model's length is fixed.
wick_status encoder_run(const encoder *self, wick_session *session, const wick_encoding *text,
                        float *vector, wick_error *error);

#endif
