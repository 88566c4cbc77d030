// The endpoints that run the model. Each reads its parameters, waits for a place, and makes a
// reply or starts a stream. A job holds on to the request and the reply until it ends.
#ifndef WICK_CLI_SERVER_ENDPOINTS_H
#define WICK_CLI_SERVER_ENDPOINTS_H

#include "server/parameters.h"
#include "server/service.h"

// A form's fields other than `file` are given as parameters that are strings.
typedef void endpoint(service *served, const request *asked, parameters given);

endpoint answer_chat, answer_completion, answer_embeddings, answer_transcription,
    answer_translation;

#endif
