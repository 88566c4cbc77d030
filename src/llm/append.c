// A conversation that the caller puts together itself, from tokens and from encoders' inputs.
#include <stdlib.h>

#include "host/queries.h"
#include "llm/conversation.h"

#include "base/tensor.h"

wick_status wick_llm_continue(wick_llm *self, const int32_t *tokens, size_t count,
                              const wick_answer_options *options, wick_error *error) {
  WICK_CHECK_LLM(self, error);
  if (self->network.encoder || self->count == 0)
    return wick_llm_generate_tokens(self, tokens, count, options, error);
  wick_answer_options checked;
  WICK_TRY(wick_answer_options_read(self, options, &checked, error));
  WICK_CHECK(error, tokens || count == 0, WICK_BAD_ARGUMENT, "tokens is NULL, but count is not 0");
  wick_prompt prompt = {self->count, count ? tokens : self->tokens, count};
  if (count) WICK_TRY(wick_prompt_check(self, prompt, error));
  for (size_t i = 0; i < count; i++) {
    WICK_CHECK(error, !wick_media_is_placeholder(&self->media, tokens[i]), WICK_BAD_ARGUMENT,
               "the prompt has token %" PRId32 ", which stands for an image or audio", tokens[i]);
  }
  if (count) wick_history_free(&self->history);
  wick_answer_begin(self, prompt, &checked, false, -1);
  return WICK_OK;
}

// Gives the shape of one run's input, its elements, and the number of runs.
static wick_status check_input(const wick_method *encoder, const wick_value *input, int64_t *sizes,
                               int64_t *pieces, size_t *count, wick_error *error) {
  const wick_value *wanted = encoder->inputs;
  wick_dtype dtype = wanted->dtype == WICK_UINT8 ? WICK_UINT8 : WICK_FLOAT32;
  WICK_CHECK(error,
             input && input->kind == WICK_KIND_TENSOR && input->rank && input->sizes &&
                 input->data && !input->strides,
             WICK_BAD_ARGUMENT, "the input of %s must be a tensor without strides", encoder->name);
  WICK_CHECK(error, input->dtype == dtype, WICK_BAD_ARGUMENT, "%s takes %s", encoder->name,
             dtype == WICK_UINT8 ? "levels as uint8" : "normalized values as float32");
  WICK_CHECK(error, input->rank <= wanted->rank, WICK_BAD_ARGUMENT,
             "%s takes %zu dimensions, but got %zu", encoder->name, wanted->rank, input->rank);
  size_t missing = wanted->rank - input->rank;
  *pieces = !missing && wanted->sizes[0] == 1 ? input->sizes[0] : 1;
  *count = 1;
  for (size_t d = 0; d < wanted->rank; d++) {
    sizes[d] = d < missing || (d == 0 && *pieces > 1) ? 1 : input->sizes[d - missing];
    WICK_CHECK(error, sizes[d] > 0 && sizes[d] <= wanted->sizes[d], WICK_BAD_ARGUMENT,
               "size %zu of the input of %s is %" PRId64 ", but it was exported for %" PRId64, d,
               encoder->name, sizes[d], wanted->sizes[d]);
    *count *= (size_t)sizes[d];
  }
  return WICK_OK;
}

static wick_status encode(wick_media_encoding *encoding, const wick_value *input,
                          wick_error *error) {
  int64_t sizes[WICK_MAX_RANK], pieces = 0;
  size_t count = 0;
  WICK_TRY(check_input(encoding->encoder, input, sizes, &pieces, &count, error));
  float *values = calloc(count, sizeof *values);
  WICK_CHECK_MEMORY(error, values);
  wick_status status = WICK_OK;
  for (size_t i = 0; status == WICK_OK && i < (uint64_t)pieces; i++) {
    const char *piece = (const char *)input->data + i * count * wick_dtype_size(input->dtype);
    wick_host_convert(values, WICK_FLOAT32, piece, input->dtype, count);
    status = wick_media_encode_piece(encoding, values, sizes, error);
  }
  free(values);
  return status;
}

static wick_status add(wick_llm *self, wick_medium medium, const wick_value *input,
                       wick_media_turn *turn, wick_error *error) {
  const wick_modality *modality = &self->media.modalities[medium];
  WICK_CHECK(error, modality->encoder, WICK_UNSUPPORTED, "the model has no encoder for %s",
             wick_medium_name(medium));
  // Any later problem is one of preparing files, which is not done here.
  WICK_CHECK(error, modality->placeholder >= 0, modality->problem.status, "%s",
             modality->problem.message);
  WICK_TRY(wick_media_gather(&self->media, self->tokens, self->count, NULL, 0, turn, error));
  wick_buffer *rows = &turn->attachments[medium].rows;
  size_t before = rows->size;
  const char *name = medium == WICK_MEDIUM_IMAGE ? "the image" : "the recording";
  wick_media_encoding encoding = {&self->network, modality->encoder, name, .rows = rows};
  wick_status status = encode(&encoding, input, error);
  wick_tokens_free(&encoding.piece_sizes);
  WICK_TRY(status);
  size_t count = self->count + (rows->size - before) / self->network.row_bytes;
  WICK_TRY(wick_media_check_room(&self->network, count, name, error));
  wick_media_commit(&self->media, turn, &self->cache);
  wick_history_free(&self->history);
  wick_answer_abandon(self);
  while (self->count < count) self->tokens[self->count++] = modality->placeholder;
  return WICK_OK;
}

wick_status wick_llm_add_media(wick_llm *self, wick_part_kind kind, const wick_value *input,
                               wick_error *error) {
  WICK_CHECK_LLM(self, error);
  WICK_CHECK(error, kind == WICK_PART_IMAGE || kind == WICK_PART_AUDIO, WICK_BAD_ARGUMENT,
             "the kind %" PRId32 " is neither an image nor audio", kind);
  wick_media_turn turn = {.attachments[0].list = NULL};
  wick_medium medium = kind == WICK_PART_IMAGE ? WICK_MEDIUM_IMAGE : WICK_MEDIUM_AUDIO;
  wick_status status = add(self, medium, input, &turn, error);
  wick_media_turn_free(&turn);
  return status;
}
