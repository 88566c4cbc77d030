#include "server/connections.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "allocate.h"
#include "commands/runner.h"
#include "server/bounds.h"

#ifndef POLLRDHUP  // only Linux tells the two apart
#define POLLRDHUP POLLHUP
#endif

enum { LINGER_MS = 3000, LINGER_PAUSE_MS = 500 };

struct connection {
  connections *all;
  connection *next, **link;
  int socket;
  phase phase;
  double since_ms;
};

connection *connection_add(connections *all, int socket) {
  connection *self = allocate_zeroed(1, sizeof *self);
  pthread_mutex_lock(&all->lock);
  *self = (connection){all, all->first, &all->first, socket, RECEIVING, now_ms()};
  if (self->next) self->next->link = &self->next;
  all->first = self;
  pthread_mutex_unlock(&all->lock);
  return self;
}

void connection_remove(connection *self) {
  pthread_mutex_lock(&self->all->lock);
  *self->link = self->next;
  if (self->next) self->next->link = self->link;
  pthread_mutex_unlock(&self->all->lock);
  free(self);
}

void connection_begin(connection *self, phase next) {
  pthread_mutex_lock(&self->all->lock);
  self->phase = next;
  self->since_ms = now_ms();
  pthread_mutex_unlock(&self->all->lock);
}

void connection_note_bytes(connection *self, size_t size) {
  pthread_mutex_lock(&self->all->lock);
  double earned = self->since_ms + (double)size / LEAST_BYTES_PER_MS, now = now_ms();
  self->since_ms = earned < now ? earned : now;
  pthread_mutex_unlock(&self->all->lock);
}

bool connection_is_gone(void *context) {
  const connection *self = context;
  return poll(&(struct pollfd){.fd = self->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

void connection_linger(connection *self) {
  char unread[16384];
  shutdown(self->socket, SHUT_WR);
  for (double end = now_ms() + LINGER_MS; now_ms() < end;) {
    if (poll(&(struct pollfd){.fd = self->socket, .events = POLLIN}, 1, LINGER_PAUSE_MS) <= 0 ||
        recv(self->socket, unread, sizeof unread, 0) <= 0)
      return;
  }
}

void connections_cut_stalled(connections *all, bool is_contended) {
  pthread_mutex_lock(&all->lock);
  double now = now_ms();
  for (const connection *each = all->first; each; each = each->next) {
    int allowed = each->phase == RECEIVING                   ? RECEIVE_MS
                  : each->phase == STREAMING && is_contended ? CONTENDED_SEND_MS
                                                             : SEND_MS;
    if (each->phase != WORKING && now - each->since_ms > allowed) shutdown(each->socket, SHUT_RDWR);
  }
  pthread_mutex_unlock(&all->lock);
}

bool connections_are_busy(connections *all) {
  pthread_mutex_lock(&all->lock);
  const connection *each = all->first;
  while (each && each->phase == RECEIVING) each = each->next;
  pthread_mutex_unlock(&all->lock);
  return each != NULL;
}
