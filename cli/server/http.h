// HTTP, by libmicrohttpd, with a thread for each connection.
#ifndef WICK_CLI_SERVER_HTTP_H
#define WICK_CLI_SERVER_HTTP_H

#include "server/address.h"
#include "server/routes.h"

// Says that it is ready, and serves until the scheduler's `is_stopping` is set. It takes over the
// listener's socket.
bool http_serve(server *self, listener *source);

#endif
