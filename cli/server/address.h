// IP addresses, and the socket that listens on one. No name is ever looked up.
#ifndef WICK_CLI_SERVER_ADDRESS_H
#define WICK_CLI_SERVER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

typedef union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} address;

// Reads "localhost", an IPv4 address, or an IPv6 address with or without brackets.
bool address_parse(const char *text, size_t size, address *out);
bool address_is_loopback(const address *self);

typedef struct listener {
  int socket;    // or -1
  char url[80];  // with the port that the system chose, if it was asked to
} listener;

// `host` is one that `address_parse` takes. Call `listener_close` after a failure too.
bool listener_open(const char *host, uint16_t port, listener *self);
void listener_close(listener *self);

#endif
