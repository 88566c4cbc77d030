// A request's work on its place, in steps. An endpoint's own struct begins with a job.
#ifndef WICK_CLI_SERVER_JOB_H
#define WICK_CLI_SERVER_JOB_H

#include "server/scheduler.h"

typedef struct job {
  // Runs the model at most once, and adds to the reply. False when that is whole, or is an error.
  bool (*step)(struct job *self);
  void (*release)(struct job *self);  // frees the endpoint's struct
  reply *reply;
  place *place;  // or NULL
} job;

// Takes a job that has a place to its end, or leaves it with the reply if that is a stream.
void job_start(job *self);
void job_free(job *self);

// Replaces a stream's body, which has been sent, with its next events. False if there are no more.
bool reply_refill(reply *self);

// Stops the job of a stream, too.
void reply_free(reply *self);

#endif
