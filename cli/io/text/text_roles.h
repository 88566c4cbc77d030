// Which of a text model's inputs takes the ids, the mask and the token types.
#ifndef WICK_CLI_TEXT_ROLES_H
#define WICK_CLI_TEXT_ROLES_H

#include "io/input_shape.h"

// In the order of wick_encoding's inputs.
typedef enum text_role { TEXT_IDS, TEXT_MASK, TEXT_TYPES, TEXT_ROLE_COUNT } text_role;

typedef struct text_roles {
  text_role at[TEXT_ROLE_COUNT];  // for each input
  size_t count;
} text_roles;

// Reads a list such as "ids,types,mask".
bool text_roles_parse(const char *list, text_roles *out);

bool text_roles_have(const text_roles *self, text_role role);

// Finds them by running the model of `input` on tensors of these `sizes`.
bool text_roles_find(const input_shape *input, const int64_t *sizes, size_t vocabulary,
                     text_roles *out);

#endif
