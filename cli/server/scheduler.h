// Shares a model among requests. A request waits in the queue for a place, which has a session of
// its own. Those with a place take turns of a few steps on one pool of threads.
#ifndef WICK_CLI_SERVER_SCHEDULER_H
#define WICK_CLI_SERVER_SCHEDULER_H

#include "server/gate.h"
#include "server/reply.h"
#include "server/request.h"
#include "wick/speech.h"

typedef struct place {
  struct scheduler *scheduler;
  // One of these three, by the kind of model.
  wick_llm *llm;
  wick_speech *speech;
  wick_session *session;

  const client *client;  // NULL while the place is free
  buffer prompt;         // the text that its cache is likely to hold
  uint64_t last_visit;
  bool has_turn;
  double turn_began_ms, checked_ms;
} place;

typedef struct scheduler {
  place *places;
  size_t place_count;
  gate queue, turns;
  pthread_mutex_t lock;  // for the choice of a place
  uint64_t visits;
  const atomic_bool *is_stopping;
  atomic_bool has_refused;  // for want of room, since `scheduler_is_contended` last looked
} scheduler;

// The caller opens and closes the places' sessions.
void scheduler_open(scheduler *self, size_t parallel, size_t queue, const atomic_bool *is_stopping);
void scheduler_close(scheduler *self);

// Waits for a place, and prefers one whose last prompt began like this one. NULL after a refusal.
place *scheduler_enter(scheduler *self, const client *asker, const buffer *prompt, reply *out);
void place_leave(place *self);

// Whether a request waits for a place, or has been refused one since the last call.
bool scheduler_is_contended(scheduler *self);

// Waits until the place may run the model. False, with a refusal, if the run is no longer wanted.
bool place_begin_turn(place *self, reply *out);
bool place_turn_is_over(const place *self);
void place_end_turn(place *self);

// The `should_cancel` of a place's session.
int place_should_cancel(void *self);

#endif
