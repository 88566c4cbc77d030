// compare_logits MODEL THREADS: fills a model's context twice, with passes of every size and with
// one token at a time. It prints how many rows of logits were the same bytes, or why there is no
// pass.
#include <stdio.h>
#include <stdlib.h>

#include "base/table.h"
#include "llm/conversation.h"

static wick_error error;

static void require(wick_status status) {
  if (status == WICK_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(1);
}

static size_t compare(wick_llm *plain, wick_llm *guessing) {
  wick_verifier *verifier = &guessing->speculation.verifier;
  size_t end = wick_network_rewindable(&plain->network) - 1, at = 0;
  int32_t *tokens = plain->tokens;
  for (size_t i = 0; i < end; i++) tokens[i] = (int32_t)(wick_mix(i) % plain->sampler.vocabulary);
  for (size_t pass = 0, guesses = 1; at + guesses < end;
       guesses = 1 + ++pass % verifier->most_guesses) {
    wick_logits rows[WICK_MOST_GUESSES + 1], alone;
    require(wick_verifier_run(verifier, tokens, at, guesses, rows, &error));
    for (size_t i = 0; i <= guesses; i++) {
      require(wick_cache_extend(&plain->cache, tokens, ++at, &alone, &error));
      size_t bytes = plain->network.vocabulary * wick_dtype_size(alone.dtype);
      if (memcmp(alone.data, rows[i].data, bytes) == 0) continue;
      fprintf(stderr, "row %zu of %zu differs at position %zu\n", i, guesses + 1, at - 1);
      exit(1);
    }
  }
  return at;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  wick_options options = {.size = sizeof options, .threads = strtoul(arguments[2], NULL, 10)};
  wick_model *model = NULL;
  wick_llm *plain = NULL, *guessing = NULL;
  require(wick_model_load(&(wick_source){.path = arguments[1]}, &options, &model, &error));
  require(wick_llm_open(model, NULL, &options, &guessing, &error));
  options.threads = 1;
  require(wick_llm_open(model, NULL, &options, &plain, &error));
  if (guessing->speculation.verifier.most_guesses) {
    printf("%zu rows\n", compare(plain, guessing));
  } else {
    puts(guessing->speculation.verifier.obstacle.message);
  }
  wick_llm_close(plain);
  wick_llm_close(guessing);
  wick_model_close(model);
  return 0;
}
