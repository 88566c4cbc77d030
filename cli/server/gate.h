// Lets so many threads in at a time, in the order of their arrival.
#ifndef WICK_CLI_SERVER_GATE_H
#define WICK_CLI_SERVER_GATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct gate {
  pthread_mutex_t lock;
  size_t room, most_waiting;
  atomic_size_t inside, waiting;  // may be read without the lock
  struct waiter *first;
} gate;

void gate_open(gate *self, size_t room, size_t most_waiting);
void gate_close(gate *self);

typedef enum gate_result { GATE_ENTERED, GATE_FULL, GATE_GIVEN_UP } gate_result;

// While it waits, it asks `gives_up` ten times a second.
gate_result gate_enter(gate *self, bool (*gives_up)(void *context), void *context);
void gate_leave(gate *self);

#endif
