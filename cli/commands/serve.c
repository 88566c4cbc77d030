#include "commands/command.h"
#include "host/queries.h"
#include "report/messages.h"

#if defined(WICK_HAS_LLM) && defined(WICK_HAS_SERVER)

#include <signal.h>

#include "server/http.h"

static atomic_bool is_stopping;

static void on_signal(int number) {
  (void)number;
  is_stopping = true;
}

static bool load_and_serve(const arguments *given, server *self, listener *source) {
  // A second signal of the same kind ends the process at once.
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  bool is_done =
      service_open(given, &is_stopping, &self->service) ? http_serve(self, source) : is_stopping;
  service_close(&self->service);
  return is_done;
}

// The address comes before the model, which may take long to load.
static bool run(const arguments *given) {
  server self;
  listener source = {.socket = -1};
  bool is_done = guards_open(given, &self.guards) &&
                 listener_open(given->host, (uint16_t)given->port, &source) &&
                 load_and_serve(given, &self, &source);
  listener_close(&source);
  guards_close(&self.guards);
  return is_done;
}

#else

static bool run(const arguments *given) {
  (void)given;
#ifdef WICK_HAS_SERVER
  return FAIL(WICK_HOST_WITHOUT_TEXT);
#else
  return FAIL(
      "serving needs libmicrohttpd, which this Wick was built without; install "
      "libmicrohttpd-dev, and build again");
#endif
}

#endif

const command serve_command = {
    .name = "serve",
    .operands = "MODEL [FLAG...]",
    .summary = "Answer requests in OpenAI's API, for chat, embeddings or speech",
    .details =
        "It prints its address once it is ready, and ends at Ctrl-C or SIGTERM. The endpoints are\n"
        "/v1/models and, as the model allows, /v1/chat/completions, /v1/completions,\n"
        "/v1/embeddings, /v1/audio/transcriptions and /v1/audio/translations.",
    .example = "wick serve model.pte --port 8000",
    .flag_groups = SERVE_FLAGS | OPS_FLAGS,
    .run = run,
};
