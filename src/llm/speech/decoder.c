#include "llm/speech/decoder.h"

#include <math.h>

#include "base/convert.h"
#include "kernels/vector/rows.h"
#include "llm/speech/rules.h"
#include "runtime/model.h"

// Half of it holds the five control tokens and some text.
enum { LEAST_CONTEXT = 16 };

wick_status wick_speech_decoder_open(wick_speech_decoder *self, const wick_speech_config *config,
                                     wick_network *network, wick_arena *arena, wick_error *error) {
  size_t vocabulary = (size_t)config->vocabulary;
  // An export may have a cache of more rows than the model has positions.
  size_t context = network->context < config->positions ? network->context : config->positions;
  WICK_CHECK(error, context >= LEAST_CONTEXT, WICK_UNSUPPORTED,
             "the decoder holds only %zu tokens; export it with max_seq_len=448", context);
  int64_t item_size = wick_dtypes[network->encoder->inputs->dtype].size;
  *self = (wick_speech_decoder){
      .config = config,
      .network = network,
      .context = context,
      .input = wick_arena_data(arena, config->shape.bins * config->shape.frames * item_size),
      .scores = WICK_NEW(arena, float, vocabulary),
      .logprobs = WICK_NEW(arena, float, vocabulary),
      .tokens = WICK_NEW(arena, int32_t, context)};
  WICK_CHECK_MEMORY(error, self->input && self->scores && self->logprobs && self->tokens &&
                               wick_cache_init(&self->cache, network, arena) &&
                               wick_sampler_init(&self->sampler, vocabulary, arena));
  return WICK_OK;
}

wick_status wick_speech_decoder_encode(wick_speech_decoder *self, const float *features,
                                       wick_error *error) {
  const wick_feature_shape *shape = &self->config->shape;
  int64_t sizes[] = {1, shape->bins, shape->frames};
  wick_value input = {.dtype = self->network->encoder->inputs->dtype,
                      .rank = 3,
                      .sizes = sizes,
                      .data = (void *)features};
  if (input.dtype != WICK_FLOAT32) {
    input.data = self->input;
    wick_convert(wick_dense_row(input.data, input.dtype), wick_dense_row(features, WICK_FLOAT32),
                 shape->bins * shape->frames);
  }
  return wick_network_encode(self->network, &input, error);
}

static bool lacks_language(const wick_speech_decoder *self, const wick_speech_task *task) {
  return !task->language && self->config->language_count > 0;
}

// The language is detected without the prompt, whose end may take half of the context.
static void write_prefix(wick_speech_decoder *self, const wick_speech_task *task) {
  const wick_speech_config *config = self->config;
  size_t count = 0, most = self->context / 2 - 1;
  if (task->prompt.count > 0 && !lacks_language(self, task)) {
    self->tokens[count++] = config->previous;
    for (size_t i = task->prompt.count > most ? task->prompt.count - most : 0;
         i < task->prompt.count; i++)
      self->tokens[count++] = task->prompt.items[i];
  }
  self->start = count;
  self->tokens[count++] = config->start;
  if (task->language) {
    self->tokens[count++] = task->language->token;
    self->tokens[count++] = task->translates ? config->translate : config->transcribe;
  }
  if (!task->has_timestamps) self->tokens[count++] = config->no_timestamps;
  self->first = self->count = count;
}

void wick_speech_decoder_begin(wick_speech_decoder *self, const wick_speech_task *task) {
  wick_cache_clear(&self->cache);
  write_prefix(self, task);
  self->is_done = self->is_cut = false;
  self->logprob_sum = 0;
}

static void read_scores(const wick_speech_decoder *self, wick_logits logits) {
  wick_row row = wick_dense_row(logits.data, logits.dtype);
  row.stride_bytes *= logits.stride;
  wick_convert(wick_dense_row(self->scores, WICK_FLOAT32), row, self->config->vocabulary);
}

static double logprob_of(const wick_speech_decoder *self, int32_t token) {
  wick_f32_log_softmax[self->network->model->isa](self->config->vocabulary, self->scores,
                                                  self->logprobs);
  return self->logprobs[token];
}

static void detect_language(wick_speech_decoder *self, wick_speech_task *task) {
  const wick_language *best = self->config->languages;
  for (size_t i = 1; i < self->config->language_count; i++) {
    const wick_language *language = &self->config->languages[i];
    if (self->scores[language->token] > self->scores[best->token]) best = language;
  }
  task->language = best;
  write_prefix(self, task);
  if (self->start > 0) wick_cache_clear(&self->cache);
}

static wick_status pick_token(wick_speech_decoder *self, const wick_speech_task *task,
                              wick_error *error) {
  wick_speech_mask(self->config, self->network->model->isa, task->has_timestamps,
                   self->tokens + self->first, self->count - self->first, self->scores);
  wick_answer_options options = {.temperature = task->temperature, .seed = task->seed};
  int32_t token = 0;
  WICK_TRY(wick_sampler_pick(&self->sampler, &options, (wick_logits){self->scores, WICK_FLOAT32, 1},
                             self->tokens, self->count, &token, error));
  self->logprob_sum += logprob_of(self, token);
  if (token != self->config->end) self->tokens[self->count++] = token;
  self->is_cut = self->count == self->context;
  self->is_done = self->is_cut || token == self->config->end;
  return WICK_OK;
}

// The token after <|startoftranscript|> would be the language, or else say that no one speaks.
wick_status wick_speech_decoder_step(wick_speech_decoder *self, wick_speech_task *task,
                                     wick_error *error) {
  size_t opened = self->start + 1;
  wick_logits logits;
  WICK_TRY(wick_cache_extend(&self->cache, self->tokens,
                             self->cache.count < opened ? opened : self->count, &logits, error));
  size_t done = self->cache.count;
  if (done == opened || done == self->count) read_scores(self, logits);
  if (done == opened) self->no_speech_prob = exp(logprob_of(self, self->config->no_speech));
  if (lacks_language(self, task)) {
    detect_language(self, task);
    return WICK_OK;
  }
  return done == self->count ? pick_token(self, task, error) : WICK_OK;
}

double wick_speech_decoder_mean_logprob(const wick_speech_decoder *self) {
  return self->logprob_sum / (double)(self->count - self->first + !self->is_cut);
}
