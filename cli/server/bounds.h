// The server's limits. docs/server.md states each of them.
#ifndef WICK_CLI_SERVER_BOUNDS_H
#define WICK_CLI_SERVER_BOUNDS_H

enum {
  MAX_JSON_MIB = 32,
  MAX_FORM_MIB = 128,
  MAX_HELD_MIB = 512,  // the bodies of all requests together
  MAX_JSON_VALUES = 500000,
  MAX_FORM_FIELDS = 64,
  MAX_BYTES_PER_TOKEN = 256,  // of the context, in a text of more than 1 MiB
  MAX_CHOICES = 128,
  MAX_TOP_LOGPROBS = 20,
  MAX_HELD_LOGPROBS = 500000,  // in a reply that is not streamed
  MAX_EMBEDDINGS = 2048,
  MAX_AUDIO_HOURS = 4,
  SPARE_CONNECTIONS = 1024,  // beyond those that run or wait

  RECEIVE_MS = 10000,  // for a request's head, and for any pause in its body
  LEAST_BYTES_PER_MS = 8,
  SEND_MS = 60000,
  CONTENDED_SEND_MS = 5000,  // for a stream whose place another request waits for
};

#endif
