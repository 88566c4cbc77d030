// The model that is served, with a session for each place.
#ifndef WICK_CLI_SERVER_SERVICE_H
#define WICK_CLI_SERVER_SERVICE_H

#include "host/shared_pool.h"
#include "server/encoder.h"
#include "server/scheduler.h"

typedef enum model_kind { ANY_MODEL, LANGUAGE_MODEL, TEXT_ENCODER, SPEECH_MODEL } model_kind;

typedef struct service {
  model_kind kind;
  char *name;  // valid UTF-8
  int64_t created;
  const char *chat_format;  // or NULL
  wick_model *model, *draft, *mel;
  wick_tokenizer *tokenizer;
  encoder encoder;
  wick_shared_pool *pool;
  scheduler scheduler;
} service;

// `*is_stopping` ends the loading without a message, and later every run. Call `service_close`
// after a failure too.
bool service_open(const arguments *given, const atomic_bool *is_stopping, service *self);
void service_close(service *self);

// The most tokens of a request's text, or 0 for a speech model.
size_t service_context(const service *self);

const char *model_kind_name(model_kind kind);

#endif
