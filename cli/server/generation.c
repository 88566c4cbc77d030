#ifdef WICK_HAS_LLM

#include "server/generation.h"

#include <stdlib.h>
#include <time.h>

#include "allocate.h"
#include "server/bounds.h"

static void release(job *base) {
  generation *self = (generation *)base;
  answer_options_free(&self->options);
  buffer_free(&self->prompt_text);
  buffer_free(&self->text);
  json_decref(self->choices);
  json_decref(self->prompts);
  json_decref(self->body);
  free(self);
}

static json_t *usage_of(const generation *self) {
  return json_pack("{s:I, s:I, s:I, s:{s:I}}", "prompt_tokens", (json_int_t)self->prompt_tokens,
                   "completion_tokens", (json_int_t)self->new_tokens, "total_tokens",
                   (json_int_t)self->prompt_tokens + (json_int_t)self->new_tokens,
                   "prompt_tokens_details", "cached_tokens", (json_int_t)self->cached_tokens);
}

// Takes both references. `usage` may be NULL.
static json_t *envelope(const generation *self, json_t *choices, json_t *usage) {
  return json_pack("{s:s, s:s, s:I, s:s, s:o, s:o*}", "id", self->id.text, "object",
                   self->options.streams ? self->dialect->chunk_object : self->dialect->object,
                   "created", (json_int_t)self->created, "model", self->served->name, "choices",
                   choices, "usage", usage);
}

static const char *finish_reason(const wick_answer *answer) {
  if (answer->end == WICK_END_MAX_TOKENS || answer->end == WICK_END_CONTEXT) return "length";
  return answer->tool_call_count ? "tool_calls" : "stop";
}

// Writes what is new, as an event or as a whole choice.
static void write_part(generation *self, const char *reason) {
  choice_part *part = &self->part;
  json_t *choice = require_memory(json_pack("{s:I}", "index", (json_int_t)self->index));
  self->dialect->write(self, part, choice);
  json_object_set_new(choice, "finish_reason", reason ? json_string(reason) : json_null());
  if (self->options.streams) {
    json_t *usage = self->options.streams_usage ? json_null() : NULL;
    reply_event(self->job.reply, envelope(self, json_pack("[o]", choice), usage));
  } else {
    json_array_append_new(self->choices, choice);
  }
  part->is_first = false;
  part->first_token = part->end_token;
  part->first_call = part->answer->tool_call_count;
  self->text.size = 0;
}

static bool begin_choice(generation *self, size_t index) {
  static const wick_answer nothing;
  wick_answer_options options = self->options.library;
  // A prompt's first choice has the request's own seed.
  options.seed ^= index % self->options.choices * UINT64_C(0xD1342543DE82EF95);
  self->index = index;
  self->text.size = self->text_offset = 0;
  self->part = (choice_part){.answer = &nothing, .text = &self->text, .is_first = true};
  const json_t *prompt = json_array_get(self->prompts, index / self->options.choices);
  wick_error error;
  return reply_check(self->job.reply, self->dialect->begin(self, prompt, &options, &error), &error);
}

static void announce_choice(generation *self) {
  if (self->options.streams && self->dialect->announces_choices) write_part(self, NULL);
}

static void write_end(generation *self) {
  reply *out = self->job.reply;
  if (!self->options.streams) {
    reply_json(out, envelope(self, json_incref(self->choices), usage_of(self)));
    return;
  }
  if (self->options.streams_usage) reply_event(out, envelope(self, json_array(), usage_of(self)));
  buffer_append_text(&out->body, "data: [DONE]\n\n");
}

static bool end_choice(generation *self, const wick_answer *answer) {
  write_part(self, finish_reason(answer));
  self->new_tokens += answer->token_count;
  self->held_logprobs += self->part.end_token * (1 + answer->top_logprobs);
  if (self->index % self->options.choices == 0) {
    self->prompt_tokens += answer->prompt_tokens;
    self->cached_tokens += answer->reused_tokens;
  }
  if (self->index + 1 == json_array_size(self->prompts) * self->options.choices) {
    write_end(self);
    return false;
  }
  if (!begin_choice(self, self->index + 1)) return false;
  announce_choice(self);
  return true;
}

static bool step(job *base) {
  generation *self = (generation *)base;
  const wick_answer *answer = NULL;
  wick_error error;
  if (!reply_check(base->reply, wick_llm_next(base->place->llm, &answer, &error), &error))
    return false;
  choice_part *part = &self->part;
  part->answer = answer;
  buffer_append(&self->text, answer->text, answer->text_size);
  // The token that ends a text is no part of it.
  if (self->options.library.flags & WICK_ANSWER_LOGPROBS && answer->token_count)
    part->end_token = answer->token_count - (answer->end == WICK_END_MODEL);
  if (!self->options.streams) {
    EXPECT(base->reply,
           self->held_logprobs + part->end_token * (1 + answer->top_logprobs) <= MAX_HELD_LOGPROBS,
           "logprobs", "the reply would hold more than %d log-probabilities; stream it",
           MAX_HELD_LOGPROBS);
  } else if (self->text.size || answer->tool_call_count > part->first_call) {
    write_part(self, NULL);
  }
  return !answer->end || end_choice(self, answer);
}

static bool begin(generation *self, service *served, const request *asked, parameters given) {
  if (!answer_options_read(given, wick_tokenizer_size(served->tokenizer), &self->options) ||
      !self->dialect->read(self, given))
    return false;
  size_t count = json_array_size(self->prompts), each = self->options.choices;
  EXPECT(given.reply, count * each <= MAX_CHOICES, "n",
         "n makes %zu choices for these prompts, but the limit is %d", count * each, MAX_CHOICES);
  self->job.place =
      scheduler_enter(&served->scheduler, &asked->client, &self->prompt_text, given.reply);
  if (!self->job.place) return false;
  if (self->has_media && !place_begin_turn(self->job.place, given.reply)) return false;
  // Each prompt is tried while a refusal can still be a status.
  while (count-- > 0) {
    if (!begin_choice(self, count * each)) return false;
  }
  place_end_turn(self->job.place);
  if (self->options.streams) reply_begin_stream(given.reply);
  announce_choice(self);
  return true;
}

void generation_answer(const dialect *speaks, service *served, const request *asked,
                       parameters given) {
  generation *self = allocate_zeroed(1, sizeof *self);
  *self = (generation){.job = {step, release, given.reply, NULL},
                       .dialect = speaks,
                       .served = served,
                       .body = json_incref(given.object),
                       .id = identifier_make(speaks->id_prefix),
                       .created = time(NULL),
                       .choices = require_memory(json_array())};
  (begin(self, served, asked, given) ? job_start : job_free)(&self->job);
}

#endif
