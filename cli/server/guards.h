// Who may use the server: the checks of Host, Origin and the API key.
#ifndef WICK_CLI_SERVER_GUARDS_H
#define WICK_CLI_SERVER_GUARDS_H

#include "arguments.h"
#include "server/reply.h"
#include "server/request.h"

typedef struct guards {
  bool is_loopback;
  char *key;  // or NULL
  const char *const *origins;
  size_t origin_count;
} guards;

// Refuses an address beyond loopback without a key. Call `guards_close` after a failure too.
bool guards_open(const arguments *given, guards *self);
void guards_close(guards *self);

bool guards_check_source(const guards *self, const request *asked, reply *out);
bool guards_check_key(const guards *self, const request *asked, reply *out);

#endif
