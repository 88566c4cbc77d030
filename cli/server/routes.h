// From a request to its reply: the guards, the paths, and the endpoints that run nothing.
#ifndef WICK_CLI_SERVER_ROUTES_H
#define WICK_CLI_SERVER_ROUTES_H

#include "server/guards.h"
#include "server/job.h"
#include "server/service.h"

typedef struct server {
  guards guards;
  service service;
} server;

typedef enum body_kind { NO_BODY, JSON_BODY, FORM_BODY } body_kind;

// Judges a request by its head. False if `out`, which starts as zeros, is already the reply.
bool server_admit(const server *self, const request *asked, body_kind *body, reply *out);

// False, with a 413, if a body of this kind may not be so large.
bool server_check_size(body_kind body, uint64_t size, reply *out);

// Answers an admitted request. It must stay as it is, with `out`, until `reply_free`.
void server_answer(server *self, request *asked, reply *out);

#endif
