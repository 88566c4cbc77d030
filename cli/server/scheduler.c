#ifdef WICK_HAS_LLM

#include "server/scheduler.h"

#include <stdlib.h>

#include "allocate.h"
#include "commands/runner.h"

// A turn is long enough that handing it over costs little, and ends sooner where that costs only
// a write to the client.
enum { SHARED_TURN_MS = 30, LONE_TURN_MS = 2 };
// Cancelling within a step empties the cache, so a step of the usual length is left to finish.
enum { LONG_STEP_MS = 500, CHECK_MS = 50 };
enum { KEPT_PROMPT_BYTES = 1 << 20 };

void scheduler_open(scheduler *self, size_t parallel, size_t queue,
                    const atomic_bool *is_stopping) {
  *self = (scheduler){.places = allocate_zeroed(parallel, sizeof(place)),
                      .place_count = parallel,
                      .is_stopping = is_stopping};
  for (size_t i = 0; i < parallel; i++) self->places[i].scheduler = self;
  gate_open(&self->queue, parallel, queue);
  gate_open(&self->turns, 1, parallel);
  pthread_mutex_init(&self->lock, NULL);
}

void scheduler_close(scheduler *self) {
  for (size_t i = 0; i < self->place_count; i++) buffer_free(&self->places[i].prompt);
  free(self->places);
  gate_close(&self->queue);
  gate_close(&self->turns);
  pthread_mutex_destroy(&self->lock);
}

static bool is_unwanted(void *visitor) {
  const place *self = visitor;
  return *self->scheduler->is_stopping || self->client->is_gone(self->client->context);
}

static bool refuse_unwanted(const scheduler *self, reply *out) {
  return REFUSE(out, HTTP_UNAVAILABLE, NULL, NULL, "%s",
                *self->is_stopping ? "the server is shutting down"
                                   : "the client has closed its side of the connection");
}

// How much of a place's cache the prompt would use, or 0 if it would drop more than it keeps.
static size_t worth_of(const place *self, const buffer *prompt) {
  size_t common = 0;
  while (common < prompt->size && common < self->prompt.size &&
         prompt->data[common] == self->prompt.data[common])
    common++;
  return 2 * common >= self->prompt.size ? common : 0;
}

// Of places that are worth the same, the one that has been idle longest.
static place *choose_place(scheduler *self, const buffer *prompt) {
  place *best = self->places;
  while (best->client) best++;
  size_t best_worth = worth_of(best, prompt);
  for (place *other = best + 1; other < self->places + self->place_count; other++) {
    if (other->client) continue;
    size_t worth = worth_of(other, prompt);
    if (worth > best_worth || (worth == best_worth && other->last_visit < best->last_visit))
      best = other, best_worth = worth;
  }
  return best;
}

place *scheduler_enter(scheduler *self, const client *asker, const buffer *prompt, reply *out) {
  gate_result result =
      gate_enter(&self->queue, is_unwanted, &(place){.scheduler = self, .client = asker});
  if (result == GATE_FULL) {
    self->has_refused = true;
    reply_error(out, (refusal){HTTP_TOO_MANY, NULL, "rate_limit_exceeded"},
                "the server is busy: it answers %zu at a time, and its queue of %zu is full",
                self->queue.room, self->queue.most_waiting);
  }
  if (result == GATE_GIVEN_UP) refuse_unwanted(self, out);
  if (result != GATE_ENTERED) return NULL;
  pthread_mutex_lock(&self->lock);
  place *chosen = choose_place(self, prompt);
  chosen->client = asker;
  chosen->last_visit = ++self->visits;
  pthread_mutex_unlock(&self->lock);
  chosen->prompt.size = 0;
  buffer_append(&chosen->prompt, prompt->data,
                prompt->size < KEPT_PROMPT_BYTES ? prompt->size : KEPT_PROMPT_BYTES);
  return chosen;
}

void place_leave(place *self) {
  scheduler *owner = self->scheduler;
  place_end_turn(self);
  pthread_mutex_lock(&owner->lock);
  self->client = NULL;
  pthread_mutex_unlock(&owner->lock);
  gate_leave(&owner->queue);
}

bool scheduler_is_contended(scheduler *self) {
  return atomic_exchange(&self->has_refused, false) || self->queue.waiting > 0;
}

bool place_begin_turn(place *self, reply *out) {
  self->has_turn = gate_enter(&self->scheduler->turns, is_unwanted, self) == GATE_ENTERED;
  self->turn_began_ms = now_ms();
  return (self->has_turn && !is_unwanted(self)) || refuse_unwanted(self->scheduler, out);
}

bool place_turn_is_over(const place *self) {
  return now_ms() - self->turn_began_ms >=
         (self->scheduler->turns.waiting ? SHARED_TURN_MS : LONE_TURN_MS);
}

void place_end_turn(place *self) {
  if (self->has_turn) gate_leave(&self->scheduler->turns);
  self->has_turn = false;
}

int place_should_cancel(void *context) {
  place *self = context;
  if (!self->has_turn) return *self->scheduler->is_stopping;
  double now = now_ms();
  if (now - self->turn_began_ms < LONG_STEP_MS || now - self->checked_ms < CHECK_MS) return false;
  self->checked_ms = now;
  return is_unwanted(self);
}

#endif
