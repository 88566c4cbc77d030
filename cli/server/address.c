#include "server/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "report/messages.h"

// Connections inherit it. Left to grow, it would hide a client that has stopped reading.
enum { SEND_BUFFER_BYTES = 64 << 10 };

bool address_parse(const char *text, size_t size, address *out) {
  char name[INET6_ADDRSTRLEN];
  bool has_brackets = size > 2 && text[0] == '[' && text[size - 1] == ']';
  if (has_brackets) text++, size -= 2;
  memset(out, 0, sizeof *out);
  if (size >= sizeof name) return false;
  snprintf(name, sizeof name, "%.*s", (int)size, text);
  const char *v4 = strcasecmp(name, "localhost") == 0 ? "127.0.0.1" : name;
  bool is_v4 = !has_brackets && inet_pton(AF_INET, v4, &out->v4.sin_addr) == 1;
  out->any.sa_family = is_v4 ? AF_INET : AF_INET6;
  return is_v4 || inet_pton(AF_INET6, name, &out->v6.sin6_addr) == 1;
}

bool address_is_loopback(const address *self) {
  return self->any.sa_family == AF_INET ? ntohl(self->v4.sin_addr.s_addr) >> 24 == 127
                                        : IN6_IS_ADDR_LOOPBACK(&self->v6.sin6_addr);
}

static bool set_option(int socket, int name, int value) {
  return setsockopt(socket, SOL_SOCKET, name, &value, sizeof value) == 0;
}

bool listener_open(const char *host, uint16_t port, listener *self) {
  address place;
  address_parse(host, strlen(host), &place);
  bool is_v4 = place.any.sa_family == AF_INET;
  in_port_t *bound = is_v4 ? &place.v4.sin_port : &place.v6.sin6_port;
  socklen_t size = is_v4 ? sizeof place.v4 : sizeof place.v6;
  *bound = htons(port);
  self->socket = socket(place.any.sa_family, SOCK_STREAM, 0);
  bool is_open = self->socket >= 0 && set_option(self->socket, SO_REUSEADDR, 1) &&
                 set_option(self->socket, SO_SNDBUF, SEND_BUFFER_BYTES) &&
                 bind(self->socket, &place.any, size) == 0 &&
                 listen(self->socket, SOMAXCONN) == 0 &&
                 getsockname(self->socket, &place.any, &size) == 0;
  REQUIRE(is_open || errno != EADDRINUSE, "port %u of %s is in use; choose another with --port",
          port, host);
  REQUIRE(is_open, "cannot listen on port %u of %s: %s", port, host, strerror(errno));
  char name[INET6_ADDRSTRLEN] = "";
  inet_ntop(place.any.sa_family, is_v4 ? (void *)&place.v4.sin_addr : (void *)&place.v6.sin6_addr,
            name, sizeof name);
  snprintf(self->url, sizeof self->url, is_v4 ? "http://%s:%u" : "http://[%s]:%u", name,
           ntohs(*bound));
  return true;
}

void listener_close(listener *self) {
  if (self->socket >= 0) close(self->socket);
  self->socket = -1;
}
