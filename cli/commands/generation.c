#include "commands/generation.h"

#ifdef WICK_HAS_LLM

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/runner.h"
#include "host/queries.h"
#include "io/file.h"
#include "io/text/text_inputs.h"
#include "report/messages.h"

static atomic_bool is_interrupted;
static const char *_Atomic waiting_hint;

static void on_interrupt(int number) {
  (void)number;
  const char *hint = waiting_hint;
  if (!hint) is_interrupted = true;
  if (hint && write(STDERR_FILENO, hint, strlen(hint)) < 0) waiting_hint = "";
}

void generator_await_user(const char *hint) {
  waiting_hint = hint;
  is_interrupted = false;
}

static wick_answer_options read_options(const arguments *given) {
  wick_answer_options options = given->answer;
  options.size = sizeof options;
  options.stops = given->stops;
  if (!given->has_temperature && (options.top_k || options.top_p > 0 || options.min_p > 0))
    options.sampling |= WICK_SAMPLING_DRAW;
  if (given->has_temperature && options.temperature == 0) options.sampling |= WICK_SAMPLING_GREEDY;
  if (given->has_top_k && options.top_k == 0) options.sampling |= WICK_SAMPLING_NO_TOP_K;
  if (given->has_min_p && options.min_p == 0) options.sampling |= WICK_SAMPLING_NO_MIN_P;
  if (!given->has_seed) options.seed = (uint64_t)(now_ms() * 1e6) ^ (uint64_t)getpid() << 48;
  if (given->wants_logprobs) options.flags |= WICK_ANSWER_LOGPROBS;
  options.top_logprobs = (size_t)given->top_logprobs;
  return options;
}

static bool read_biases(const arguments *given, generator *self) {
  self->options.biases = self->biases = calloc(given->logit_bias_count + 1, sizeof *self->biases);
  REQUIRE(self->biases, "out of memory");
  for (size_t i = 0; i < given->logit_bias_count; i++) {
    const char *text = given->logit_biases[i];
    char *sign = NULL, *end = NULL;
    long long token = strtoll(text, &sign, 10);
    float bias = *sign == '=' ? strtof(sign + 1, &end) : NAN;
    REQUIRE(sign > text && token >= 0 && token <= INT32_MAX && end > sign + 1 && !*end,
            "--logit-bias takes a token's id and a number, such as 198=-5 or 198=-inf, not \"%s\"",
            text);
    self->biases[self->options.bias_count++] = (wick_logit_bias){(int32_t)token, bias};
  }
  return true;
}

static bool read_schema(const char *path, generator *self) {
  file_contents file;
  if (!file_read(path, &file)) return false;
  self->options.schema = self->schema = (char *)file.bytes;
  REQUIRE(strlen(self->schema) == file.size, "%s has a null character; save it as UTF-8", path);
  return true;
}

static bool open_llm(const arguments *given, const wick_options *options, generator *self) {
  wick_error error, unread;
  wick_status status = text_load_tokenizer(given, &self->tokenizer, &unread);
  wick_llm_options choice = {sizeof choice, given->llm_method, (size_t)given->context,
                             given->never_guesses ? WICK_LLM_NO_SPECULATION : 0, self->draft};
  // What is wrong with the model comes before what is wrong with its tokenizer.
  REQUIRE(wick_llm_open_with(self->model, self->tokenizer, options, &choice, &self->llm, &error) ==
              WICK_OK,
          "%s: %s", given->model, error.message);
  return succeeded(status, &unread);
}

// The .ptd files are the model's.
static bool load_draft(const arguments *given, wick_options options, generator *self) {
  wick_error error;
  options.data_count = 0;
  return !given->draft || succeeded(wick_model_load(&(wick_source){.path = given->draft}, &options,
                                                    &self->draft, &error),
                                    &error);
}

bool generator_open(const arguments *given, generator *self) {
  *self = (generator){.options = read_options(given)};
  if (!read_biases(given, self) || (given->schema && !read_schema(given->schema, self)))
    return false;
  wick_options options = runner_options(given);
  wick_error error;
  wick_source source = {.path = given->model};
  if (!succeeded(wick_model_load(&source, &options, &self->model, &error), &error) ||
      !load_draft(given, options, self) || !open_llm(given, &options, self))
    return false;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, NULL);
  return true;
}

void generator_close(generator *self) {
  wick_llm_close(self->llm);
  wick_tokenizer_close(self->tokenizer);
  wick_model_close(self->draft);
  wick_model_close(self->model);
  free(self->biases);
  free(self->schema);
}

const wick_answer *generator_stream(generator *self, text_sink *show, void *context) {
  const wick_answer *answer = NULL;
  wick_error error;
  do {
    if (is_interrupted) wick_llm_cancel(self->llm);
    if (!succeeded(wick_llm_next(self->llm, &answer, &error), &error) ||
        !show(context, answer->text, answer->text_size))
      return NULL;
  } while (!answer->end);
  return answer;
}

void generator_check_end(const generator *self, const wick_answer *answer) {
  if (self->schema && answer->end != WICK_END_MODEL)
    report("the answer was cut short, so it may not meet the schema");
}

// A pipe may lead to a terminal too, so of the control characters only newline and tab ever pass.
static bool print_text(void *is_line_open, const char *text, size_t size) {
  for (size_t at = 0, length = 0; at < size; at += length + 1) {
    length = strcspn(text + at, "\n\t\r");
    char *part = format_text("%.*s", (int)length, text + at), after = text[at + length];
    wick_host_sanitize(part);
    fputs(part, stdout);
    free(part);
    if (at + length < size && after != '\r') putchar(after ? after : '?');
  }
  if (size > 0) *(bool *)is_line_open = text[size - 1] != '\n';
  return fflush(stdout) == 0;
}

double prefill_speed(const wick_answer *answer) {
  size_t count = answer->prompt_tokens - answer->reused_tokens;
  return answer->token_count && answer->prefill_seconds > 0
             ? (double)count / answer->prefill_seconds
             : 0;
}

double decode_speed(const wick_answer *answer) {
  return answer->decode_seconds > 0 ? (double)(answer->token_count - 1) / answer->decode_seconds
                                    : 0;
}

const wick_answer *generator_print(generator *self) {
  bool is_line_open = true;
  const wick_answer *answer = generator_stream(self, print_text, &is_line_open);
  if (!answer) return NULL;
  if (is_line_open) putchar('\n');
  if (fflush(stdout) != 0) return NULL;
  size_t count = answer->prompt_tokens - answer->reused_tokens;
  if (answer->token_count > 0) {
    fprintf(stderr, "[%zu prompt token%s at %.1f tokens/s, %zu new at %.1f tokens/s", count,
            plural(count), prefill_speed(answer), answer->token_count, decode_speed(answer));
    if (answer->guessed_tokens)
      fprintf(stderr, ", %zu of %zu guesses right", answer->accepted_tokens,
              answer->guessed_tokens);
    fputs("]\n", stderr);
  }
  generator_check_end(self, answer);
  return answer;
}

#endif
