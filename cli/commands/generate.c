#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/generation.h"
#include "host/queries.h"
#include "report/json.h"
#include "report/messages.h"

#ifdef WICK_HAS_LLM

#ifdef WICK_HAS_JSON
static bool collect(void *stream, const char *text, size_t size) {
  return fwrite(text, 1, size, stream) == size || FAIL("out of memory");
}

static json_t *logprob_as_json(const wick_tokenizer *tokenizer, wick_logprob each) {
  wick_text text = wick_tokenizer_bytes(tokenizer, each.token);
  json_t *bytes = json_array();
  for (size_t i = 0; i < text.size; i++)
    json_array_append_new(bytes, json_integer((uint8_t)text.data[i]));
  return json_pack("{s:i, s:o?, s:o, s:o}", "token", (int)each.token, "text",
                   json_stringn(text.data, text.size), "bytes", bytes, "logprob",
                   real_as_json(each.logprob));
}

static json_t *logprobs_as_json(const wick_tokenizer *tokenizer, const wick_answer *answer) {
  json_t *rows = json_array();
  for (size_t i = 0; i < answer->token_count; i++) {
    const wick_logprob *row = answer->logprobs + i * (1 + answer->top_logprobs);
    json_t *chosen = logprob_as_json(tokenizer, row[0]), *top = json_array();
    for (size_t k = 1; k <= answer->top_logprobs; k++)
      json_array_append_new(top, logprob_as_json(tokenizer, row[k]));
    json_object_set_new(chosen, "top", top);
    json_array_append_new(rows, chosen);
  }
  return rows;
}

static json_t *to_json(const generator *model, const wick_answer *answer, const char *text,
                       size_t size) {
  json_t *tokens = json_array();
  for (size_t i = 0; i < answer->token_count; i++)
    json_array_append_new(tokens, json_integer(answer->tokens[i]));
  bool has_logprobs = model->options.flags & WICK_ANSWER_LOGPROBS;
  return json_pack("{s:s%, s:o, s:I, s:f, s:f, s:I, s:I, s:o*}", "text", text, size, "tokens",
                   tokens, "prompt_tokens", (json_int_t)answer->prompt_tokens,
                   "prefill_tokens_per_second", prefill_speed(answer), "decode_tokens_per_second",
                   decode_speed(answer), "guessed_tokens", (json_int_t)answer->guessed_tokens,
                   "accepted_tokens", (json_int_t)answer->accepted_tokens, "logprobs",
                   has_logprobs ? logprobs_as_json(model->tokenizer, answer) : NULL);
}
#endif

static const wick_answer *print_as_json(generator *model) {
  const wick_answer *answer = NULL;
#ifdef WICK_HAS_JSON
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  if (stream) answer = generator_stream(model, collect, stream);
  if (!stream || fclose(stream) != 0) {
    report("out of memory");
    answer = NULL;
  }
  if (answer && !print_json(to_json(model, answer, text, size))) answer = NULL;
  if (answer) generator_check_end(model, answer);
  free(text);
#else
  (void)model;
#endif
  return answer;
}

static bool continue_prompt(generator *model, const arguments *given) {
  wick_error error;
  if (!succeeded(wick_llm_generate(model->llm, given->prompt, &model->options, &error), &error))
    return false;
  const wick_answer *answer = given->wants_json ? print_as_json(model) : generator_print(model);
  if (!answer) return false;
  fflush(stdout);
  if (answer->end == WICK_END_CONTEXT)
    report("the context of %zu tokens is full, so the text ends here",
           wick_llm_context(model->llm));
  if (answer->end == WICK_END_CANCELLED) {  // so that a shell's loop stops too
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
  return true;
}

static bool run(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  generator model;
  bool is_done = generator_open(given, &model) && continue_prompt(&model, given);
  generator_close(&model);
  return is_done;
}

#else

static bool run(const arguments *given) {
  (void)given;
  return FAIL(WICK_HOST_WITHOUT_TEXT);
}

#endif

const command generate_command = {
    .name = "generate",
    .operands = "MODEL --prompt TEXT [FLAG...]",
    .summary = "Continue a text with a language model",
    .details = "The new text goes to standard output, and speeds go to standard error.",
    .example = "wick generate model.pte --prompt \"Once upon a time\" --max-tokens 100",
    .flag_groups = PROMPT_FLAGS | TEXT_FLAGS | OPS_FLAGS,
    .run = run,
};
