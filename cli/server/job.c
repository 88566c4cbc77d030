#ifdef WICK_HAS_LLM

#include "server/job.h"

void job_free(job *self) {
  if (self->place) place_leave(self->place);
  self->release(self);
}

// No turn is held afterwards, since a write to the client may block.
static bool take_turn(job *self) {
  bool goes_on = place_begin_turn(self->place, self->reply) && self->step(self);
  while (goes_on && !place_turn_is_over(self->place)) goes_on = self->step(self);
  place_end_turn(self->place);
  return goes_on;
}

void job_start(job *self) {
  if (self->reply->is_stream) {
    self->reply->job = self;
    return;
  }
  while (take_turn(self)) {
  }
  job_free(self);
}

static void end_job(reply *self) {
  if (self->job) job_free(self->job);
  self->job = NULL;
}

bool reply_refill(reply *self) {
  self->body.size = 0;
  while (self->job && self->body.size == 0) {
    if (!take_turn(self->job)) end_job(self);
  }
  return self->body.size > 0;
}

void reply_free(reply *self) {
  end_job(self);
  buffer_free(&self->body);
}

#endif
