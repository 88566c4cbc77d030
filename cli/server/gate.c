#include "server/gate.h"

#include <time.h>

enum { NAP_NANOSECONDS = 100000000, SECOND = 1000000000 };

typedef struct waiter {
  struct waiter *next;
  pthread_cond_t bell;
  bool is_let_in;
} waiter;

void gate_open(gate *self, size_t room, size_t most_waiting) {
  *self = (gate){.room = room, .most_waiting = most_waiting};
  pthread_mutex_init(&self->lock, NULL);
}

void gate_close(gate *self) { pthread_mutex_destroy(&self->lock); }

// The link that points to `wanted`, or for NULL the last one.
static waiter **link_to(gate *self, const waiter *wanted) {
  waiter **link = &self->first;
  while (*link && *link != wanted) link = &(*link)->next;
  return link;
}

static void nap(gate *self, waiter *me) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + NAP_NANOSECONDS) / SECOND;
  until.tv_nsec = (until.tv_nsec + NAP_NANOSECONDS) % SECOND;
  pthread_cond_timedwait(&me->bell, &self->lock, &until);
}

static bool wait_in_line(gate *self, bool (*gives_up)(void *), void *context) {
  waiter me = {.next = NULL};
  pthread_cond_init(&me.bell, NULL);
  *link_to(self, NULL) = &me;
  self->waiting++;
  do nap(self, &me);
  while (!me.is_let_in && !gives_up(context));
  if (!me.is_let_in) {
    *link_to(self, &me) = me.next;
    self->waiting--;
  }
  pthread_cond_destroy(&me.bell);
  return me.is_let_in;
}

gate_result gate_enter(gate *self, bool (*gives_up)(void *), void *context) {
  gate_result result = GATE_ENTERED;
  pthread_mutex_lock(&self->lock);
  if (self->inside < self->room) {
    self->inside++;
  } else if (self->waiting == self->most_waiting) {
    result = GATE_FULL;
  } else if (!wait_in_line(self, gives_up, context)) {
    result = GATE_GIVEN_UP;
  }
  pthread_mutex_unlock(&self->lock);
  return result;
}

// The room passes straight to the first waiter, so that no newcomer can take it.
void gate_leave(gate *self) {
  pthread_mutex_lock(&self->lock);
  waiter *next = self->first;
  if (next) {
    self->first = next->next;
    self->waiting--;
    next->is_let_in = true;
    pthread_cond_signal(&next->bell);
  } else {
    self->inside--;
  }
  pthread_mutex_unlock(&self->lock);
}
