// A model's methods by name.
#ifndef WICK_LLM_SPEECH_METHODS_H
#define WICK_LLM_SPEECH_METHODS_H

#include <string.h>

#include "wick/wick.h"

// NULL if there is none of that name.
static inline const wick_method *wick_method_named(const wick_model *model, const char *name) {
  for (size_t i = 0;; i++) {
    const wick_method *method = wick_model_method(model, i);
    if (!method || !strcmp(method->name, name)) return method;
  }
}

#endif
