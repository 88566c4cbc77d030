// The open connections, and the time that each has left to send or to read.
#ifndef WICK_CLI_SERVER_CONNECTIONS_H
#define WICK_CLI_SERVER_CONNECTIONS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum phase {
  RECEIVING,
  WORKING,  // the client waits for the server, so no time runs out
  SENDING,
  STREAMING,  // sending, while it holds a place
} phase;

typedef struct connection connection;

typedef struct connections {
  pthread_mutex_t lock;
  connection *first;
} connections;

connection *connection_add(connections *all, int socket);
void connection_remove(connection *self);

// Starts the phase's time anew.
void connection_begin(connection *self, phase next);

// A body earns time by its bytes, so that a trickle runs out of it.
void connection_note_bytes(connection *self, size_t size);

bool connection_is_gone(void *self);

// Reads on for a while after a reply that came before the body's end. Closing at once would reset
// the connection, and a client that is still sending would never see the reply.
void connection_linger(connection *self);

// Shuts down those whose time is up, which ends their requests.
void connections_cut_stalled(connections *all, bool is_contended);

// Whether any is being answered.
bool connections_are_busy(connections *all);

#endif
