#include "llm/network.h"
#include "host/queries.h"

#include <stdio.h>
#include <string.h>

#include "base/convert.h"
#include "base/error.h"
#include "base/tensor.h"

// Enough rows for products to reach their speed, and few enough that activations stay small and a
// cancellation is soon seen.
enum { PREFILL_CHUNK = 128 };
enum { MOST_CONTEXT = 1 << 26 };

#define REFUSE(error, ...) \
  WICK_FAIL(error, WICK_UNSUPPORTED, "this is not a language model: " __VA_ARGS__)

wick_entry wick_network_method(const wick_network *self, const char *name) {
  for (size_t i = 0;; i++) {
    const wick_method *method = wick_model_method(self->model, i);
    if (!method || strcmp(method->name, name) == 0)
      return (wick_entry){.method = method, .index = i};
  }
}

static bool is_integers(const wick_value *value, size_t rank) {
  return value->kind == WICK_KIND_TENSOR && value->rank == rank && value->sizes[rank - 1] > 0 &&
         (value->dtype == WICK_INT64 || value->dtype == WICK_INT32);
}

static bool is_logits(const wick_value *value) {
  return value->kind == WICK_KIND_TENSOR && wick_dtype_is_float(value->dtype) &&
         (value->rank == 2 || value->rank == 3) && value->sizes[0] == 1 &&
         value->sizes[value->rank - 1] > 0;
}

static bool fits_encoder(const wick_method *decoder, const wick_method *encoder) {
  const wick_value *given = encoder->outputs, *taken = decoder->inputs + 1;
  return decoder->input_count == 3 && encoder->input_count == 1 && encoder->output_count > 0 &&
         encoder->inputs->kind == WICK_KIND_TENSOR && given->kind == WICK_KIND_TENSOR &&
         taken->kind == WICK_KIND_TENSOR && given->rank == taken->rank &&
         given->dtype == taken->dtype;
}

static bool fits_embedding(const wick_method *decoder, const wick_method *embedding) {
  const wick_value *ids = embedding->inputs, *given = embedding->outputs, *taken = decoder->inputs;
  return decoder->input_count == 2 && embedding->input_count == 1 && is_integers(ids, 2) &&
         ids->sizes[0] == 1 && embedding->output_count > 0 && given->kind == WICK_KIND_TENSOR &&
         given->rank == 3 && taken->kind == WICK_KIND_TENSOR && taken->rank == 3 &&
         taken->sizes[0] == 1 && taken->sizes[1] > 0 && given->dtype == taken->dtype &&
         given->sizes[2] == taken->sizes[2] && taken->sizes[2] > 0;
}

static wick_status check_runs(const wick_method *method, wick_error *error) {
  const wick_error *refusal = method ? method->refusal : NULL;
  return refusal ? WICK_FAIL(error, refusal->status, "%s", refusal->message) : WICK_OK;
}

static wick_status check_entry(const wick_network *self, wick_entry *entry, wick_error *error) {
  const wick_method *method = entry->method;
  const wick_value *inputs = method->inputs;
  WICK_TRY(check_runs(method, error));
  WICK_TRY(check_runs(self->encoder, error));
  WICK_TRY(check_runs(self->embedding, error));
  if (self->embedding && !fits_embedding(method, self->embedding))
    return REFUSE(error, "%s does not take what token_embedding gives, and positions",
                  method->name);
  if (!self->embedding &&
      (method->input_count == 0 || !is_integers(inputs, 2) || inputs->sizes[0] != 1))
    return REFUSE(error, "input 0 of %s is not token ids of shape [1, length]", method->name);
  if (self->encoder && !fits_encoder(method, self->encoder))
    return REFUSE(error, "%s does not take token ids, the encoder's output and positions",
                  method->name);
  const wick_value *last = &inputs[method->input_count - 1];
  bool has_positions = (method->input_count == 2 || self->encoder) && is_integers(last, 1) &&
                       (last->sizes[0] == 1 || last->sizes[0] == inputs->sizes[1]);
  if (method->input_count > 1 && !has_positions)
    return REFUSE(error, "beside token ids, %s takes more than their positions", method->name);
  if (method->output_count == 0 || !is_logits(method->outputs)) {
    return REFUSE(
        error, "output 0 of %s is not logits of shape [1, vocabulary] or [1, length, vocabulary]",
        method->name);
  }
  entry->most_tokens = (size_t)inputs->sizes[1];
  entry->is_dynamic = method->dynamic_inputs[0];
  if (!self->embedding) return WICK_OK;
  size_t embedded = (size_t)self->embedding->inputs->sizes[1];
  bool may_be_fewer = self->embedding->dynamic_inputs[0];
  if (entry->is_dynamic && embedded < entry->most_tokens) entry->most_tokens = embedded;
  if (embedded < entry->most_tokens || (!may_be_fewer && embedded > 1))
    return REFUSE(error,
                  "token_embedding takes exactly %zu tokens; export it with a dynamic length",
                  embedded);
  return WICK_OK;
}

static size_t vocabulary_of(const wick_method *method) {
  return (size_t)method->outputs->sizes[method->outputs->rank - 1];
}

// Methods without inputs are metadata, and are left out.
static wick_status refuse_method(const wick_model *model, const char *name, wick_error *error) {
  char names[sizeof error->message] = "";
  const wick_method *method = NULL;
  for (size_t i = 0; (method = wick_model_method(model, i)) != NULL; i++) {
    size_t size = strlen(names);
    if (method->input_count > 0)
      snprintf(names + size, sizeof names - size, "%s%s", size ? ", " : "", method->name);
  }
  if (!*names) return REFUSE(error, "it has no method that takes an input");
  WICK_CHECK(error, name, WICK_UNSUPPORTED,
             "the model has no method forward, nor prefill and decode; choose one of %s", names);
  return WICK_FAIL(error, WICK_BAD_ARGUMENT,
                   "the model has no method \"%s\" that takes tokens; choose one of %s", name,
                   names);
}

// optimum-executorch's earlier releases call an encoder's decoder just that.
static const char *default_method(const wick_network *self) {
  if (wick_network_method(self, "forward").method) return "forward";
  if (wick_network_method(self, "text_decoder").method) return "text_decoder";
  return wick_network_method(self, "decoder").method ? "decoder" : "forward";
}

static wick_status choose_entries(wick_network *self, const char *name, wick_error *error) {
  self->decode = wick_network_method(self, "decode");
  self->prefill = wick_network_method(self, "prefill");
  if (!self->decode.method || !self->prefill.method || (name && strcmp(name, "decode") != 0))
    self->decode = self->prefill = wick_network_method(self, name ? name : default_method(self));
  if (!self->decode.method || self->decode.method->input_count == 0)
    return refuse_method(self->model, name, error);
  if (self->decode.method->input_count == 3)
    self->encoder = wick_network_method(self, "encoder").method;
  if (self->decode.method->inputs->rank == 3)
    self->embedding = wick_network_method(self, "token_embedding").method;
  WICK_TRY(check_entry(self, &self->decode, error));
  WICK_TRY(check_entry(self, &self->prefill, error));
  const wick_method *decode = self->decode.method, *prefill = self->prefill.method;
  self->has_cache = decode->input_count > 1;
  self->vocabulary = vocabulary_of(decode);
  if (prefill->input_count != decode->input_count || vocabulary_of(prefill) != self->vocabulary)
    return REFUSE(error, "prefill and decode differ in their inputs or their vocabulary");
  // Without a cache, padding after the tokens does no harm if their last row of logits is there.
  bool takes_padding = !self->has_cache && decode->outputs->rank == 3 &&
                       decode->outputs->sizes[1] == decode->inputs->sizes[1];
  WICK_CHECK(error, self->decode.is_dynamic || self->decode.most_tokens == 1 || takes_padding,
             WICK_UNSUPPORTED,
             "%s takes exactly %zu tokens; export it for one token, or with a dynamic length",
             decode->name, self->decode.most_tokens);
  return WICK_OK;
}

// Appends what a metadata method gives, if the model has it: integers, or tensors of them.
static wick_status read_metadata(wick_network *self, const char *name, wick_arena *arena,
                                 int64_t **numbers, size_t *count, wick_error *error) {
  if (!wick_network_method(self, name).method) return WICK_OK;
  WICK_TRY(wick_session_run(self->session, name, NULL, 0, NULL, 0, error));
  const wick_value *value = NULL;
  for (size_t i = 0; (value = wick_session_output(self->session, i)) != NULL; i++) {
    bool is_tensor = value->kind == WICK_KIND_TENSOR;
    WICK_CHECK(error,
               is_tensor ? wick_dtype_category(value->dtype) <= WICK_CATEGORY_INTEGER
                         : value->kind == WICK_KIND_INT || value->kind == WICK_KIND_BOOL ||
                               value->kind == WICK_KIND_NONE,
               WICK_UNSUPPORTED, "the model's method %s gives what is no integer", name);
    size_t length = value->kind != WICK_KIND_NONE;
    for (size_t d = 0; is_tensor && d < value->rank; d++) length *= (size_t)value->sizes[d];
    for (size_t j = 0; j < length; j++, ++*count) {
      *numbers = wick_arena_grow(arena, *numbers, *count, sizeof **numbers);
      if (!*numbers) return wick_memory_failure(arena->memory, error);
      (*numbers)[*count] = value->integer;
      if (!is_tensor) continue;
      const char *element = (const char *)value->data + j * wick_dtype_size(value->dtype);
      wick_convert(wick_dense_row(*numbers + *count, WICK_INT64),
                   wick_dense_row(element, value->dtype), 1);
    }
  }
  return WICK_OK;
}

wick_status wick_network_number(wick_network *self, const char *name, wick_arena *arena,
                                int64_t *number, wick_error *error) {
  int64_t *numbers = NULL;
  size_t count = 0;
  WICK_TRY(read_metadata(self, name, arena, &numbers, &count, error));
  if (count > 0) *number = numbers[0];
  return WICK_OK;
}

// The positions that the cache has rows for, or 0 if its writes do not tell.
static int64_t cache_rows(wick_state_list state) {
  size_t rows = 0;
  for (const wick_state_tensor *x = state.tensors; x < state.tensors + state.count; x++) {
    if (x->kind == WICK_STATE_ROWS && !x->wraps && (rows == 0 || x->row_limit < rows))
      rows = x->row_limit;
  }
  return (int64_t)rows;
}

static wick_status read_length(wick_network *self, const char *name, wick_arena *arena,
                               int64_t *length, wick_error *error) {
  WICK_TRY(wick_network_number(self, name, arena, length, error));
  WICK_CHECK(error, *length > 0, WICK_UNSUPPORTED,
             "the model's method %s gives %" PRId64 ", which is no length", name, *length);
  return WICK_OK;
}

// `*is_known` tells whether the file vouches for the context.
static wick_status read_limits(wick_network *self, size_t asked, wick_arena *arena, bool *is_known,
                               wick_error *error) {
  int64_t sequence = INT64_MAX, is_dynamic = true;
  WICK_TRY(read_length(self, "get_max_seq_len", arena, &sequence, error));
  int64_t stated = sequence;
  WICK_TRY(read_length(self, "get_max_context_len", arena, &stated, error));
  WICK_TRY(wick_network_number(self, "enable_dynamic_shape", arena, &is_dynamic, error));
  int64_t held = self->has_cache ? cache_rows(self->state) : (int64_t)self->decode.most_tokens;
  int64_t most = held ? wick_min(stated, held) : stated;
  *is_known = most < INT64_MAX;
  WICK_CHECK(error, *is_known || asked, WICK_UNSUPPORTED,
             "neither get_max_seq_len nor the shape of the model's cache tells how long its "
             "context is; give it with --context, or the option context");
  WICK_CHECK(error, asked <= (uint64_t)most, WICK_BAD_ARGUMENT,
             "a context of %zu tokens was asked for, but the model holds only %" PRId64, asked,
             most);
  uint64_t context = asked ? asked : (uint64_t)most;
  WICK_CHECK(error, context <= MOST_CONTEXT, asked ? WICK_BAD_ARGUMENT : WICK_UNSUPPORTED,
             "a context of %" PRIu64 " tokens is above the limit of %d; ask for a smaller one",
             context, MOST_CONTEXT);
  self->context = (size_t)context;
  self->most_context = (size_t)wick_min(most, MOST_CONTEXT);
  int64_t chunk = is_dynamic ? wick_min(sequence, PREFILL_CHUNK) : 1;
  if (!self->has_cache) chunk = (int64_t)context;
  if (self->decode.is_dynamic)
    self->decode.most_tokens = (size_t)wick_min((int64_t)self->decode.most_tokens, chunk);
  if (self->prefill.is_dynamic)
    self->prefill.most_tokens = (size_t)wick_min((int64_t)self->prefill.most_tokens, chunk);
  return WICK_OK;
}

// Whether `list` has each tensor of `other` that a run depends on. Where the two methods write one
// in different ways, `list` is left knowing no more than holds for both.
static bool covers(wick_state_list list, wick_state_list other) {
  for (const wick_state_tensor *b = other.tensors; b < other.tensors + other.count; b++) {
    wick_state_tensor *a = list.tensors;
    while (a < list.tensors + list.count && a->data != b->data) a++;
    if (a == list.tensors + list.count) {
      if (b->kind != WICK_STATE_UNUSED) return false;
    } else if (a->kind == b->kind && a->stretches == b->stretches && a->row_bytes == b->row_bytes) {
      a->row_limit = a->row_limit < b->row_limit ? a->row_limit : b->row_limit;
      a->wraps &= b->wraps;
    } else {
      a->kind = WICK_STATE_OPAQUE;
    }
  }
  return true;
}

// A prefill method that fills a cache of its own is of no use to decode.
static wick_status find_state(wick_network *self, wick_arena *arena, wick_error *error) {
  WICK_TRY(wick_state_find(self->session, self->decode.index, arena, &self->state, error));
  if (self->prefill.index == self->decode.index) return WICK_OK;
  wick_state_list other;
  WICK_TRY(wick_state_find(self->session, self->prefill.index, arena, &other, error));
  if (!covers(other, self->state) || !covers(self->state, other)) self->prefill = self->decode;
  return WICK_OK;
}

static void put_integer(void *data, wick_dtype dtype, size_t index, int64_t number) {
  if (dtype == WICK_INT64) {
    ((int64_t *)data)[index] = number;
  } else {
    ((int32_t *)data)[index] = (int32_t)number;
  }
}

static wick_logits logits_row(const wick_value *output, int64_t row) {
  int64_t offset =
      row * output->strides[output->rank - 2] * (int64_t)wick_dtype_size(output->dtype);
  return (wick_logits){(const char *)output->data + offset, output->dtype,
                       output->strides[output->rank - 1]};
}

static void place_media(wick_network *self, wick_media_rows media, const int32_t *tokens,
                        size_t count, size_t start) {
  if (!media.rows.size || !wick_count_token(tokens, count, media.placeholder)) return;
  size_t at = wick_count_token(tokens - start, start, media.placeholder) * self->row_bytes;
  for (size_t i = 0; i < count && at < media.rows.size; i++) {
    if (tokens[i] != media.placeholder) continue;
    memcpy(self->embeddings + i * self->row_bytes, media.rows.data + at, self->row_bytes);
    at += self->row_bytes;
  }
}

// Turns `*input` from token ids into their embeddings, of the shape `sizes`.
static wick_status embed(wick_network *self, wick_value *input, const int64_t *sizes,
                         wick_error *error) {
  wick_value rows = {.dtype = self->embedding->outputs->dtype,
                     .rank = 3,
                     .sizes = sizes,
                     .data = self->embeddings};
  WICK_TRY(wick_session_run(self->session, self->embedding->name, input, 1, &rows, 1, error));
  *input = rows;
  return WICK_OK;
}

// Runs on `count` tokens, the first of which has position `start` and follows the earlier ones.
static wick_status run_entry(wick_network *self, const wick_entry *entry, const int32_t *tokens,
                             size_t count, size_t start, wick_error *error) {
  const wick_method *method = entry->method;
  const wick_value *positions = &method->inputs[method->input_count - 1];
  size_t length = entry->is_dynamic ? count : entry->most_tokens;
  int64_t sizes[] = {1, (int64_t)length, self->embedding ? method->inputs->sizes[2] : 0};
  wick_dtype id_dtype = (self->embedding ? self->embedding : method)->inputs->dtype;
  wick_value inputs[] = {
      {.dtype = id_dtype, .rank = 2, .sizes = sizes, .data = self->tokens},
      {.kind = WICK_KIND_NONE},  // stays so for an encoder's output, which the session holds
      {.kind = WICK_KIND_NONE}};
  inputs[self->encoder ? 2 : 1] =
      (wick_value){.dtype = positions->dtype,
                   .rank = 1,
                   .sizes = positions->sizes[0] > 1 ? &sizes[1] : &sizes[0],
                   .data = self->positions};
  for (size_t i = 0; i < length; i++) {
    put_integer(self->tokens, inputs[0].dtype, i, i < count ? tokens[i] : 0);
    put_integer(self->positions, positions->dtype, i, (int64_t)(start + i));
  }
  if (self->embedding) WICK_TRY(embed(self, inputs, sizes, error));
  for (int i = 0; i < WICK_MEDIUM_COUNT; i++)
    place_media(self, self->media[i], tokens, count, start);
  return wick_session_run(self->session, method->name, inputs, method->input_count, NULL, 0, error);
}

// The same, and gives the last token's logits.
static wick_status run_for_last(wick_network *self, const wick_entry *entry, const int32_t *tokens,
                                size_t count, size_t start, wick_logits *logits,
                                wick_error *error) {
  WICK_TRY(run_entry(self, entry, tokens, count, start, error));
  const wick_value *output = wick_session_output(self->session, 0);
  WICK_CHECK(error,
             is_logits(output) && output->sizes[1] > 0 &&
                 (size_t)output->sizes[output->rank - 1] == self->vocabulary,
             WICK_UNSUPPORTED, "%s gave fewer logits than it was exported for",
             entry->method->name);
  *logits =
      logits_row(output, output->rank == 3 ? wick_min(output->sizes[1], (int64_t)count) - 1 : 0);
  return WICK_OK;
}

// Where only the caller vouches for the context, the model must take a token at its last position.
static wick_status try_context(wick_network *self, wick_error *error) {
  wick_logits logits;
  wick_status status =
      run_for_last(self, &self->decode, &(int32_t){0}, 1, self->context - 1, &logits, error);
  wick_session_reset(self->session);
  if (status == WICK_BAD_ARGUMENT)
    wick_error_prefix(error, "the model does not hold a context of %zu tokens", self->context);
  return status;
}

static wick_status open_encoder(wick_network *self, wick_arena *arena, wick_error *error) {
  const wick_value *input = self->encoder->inputs;
  if (!is_integers(input, 2)) return WICK_OK;
  WICK_TRY(wick_network_number(self, "decoder_start_token_id", arena, &self->start_token, error));
  WICK_CHECK(error, self->start_token >= 0 && (uint64_t)self->start_token < self->vocabulary,
             WICK_UNSUPPORTED, "the model has no method decoder_start_token_id that gives a token");
  self->source = wick_arena_data(arena, wick_size_mul(input->sizes[1], sizeof *self->source));
  return self->source ? WICK_OK : wick_memory_failure(arena->memory, error);
}

wick_status wick_network_open(wick_network *self, const wick_model *model,
                              const wick_options *options, const wick_llm_options *llm_options,
                              wick_arena *arena, wick_error *error) {
  *self = (wick_network){.model = model, .start_token = -1};
  WICK_TRY(choose_entries(self, llm_options->method, error));
  WICK_TRY(wick_session_open(model, options, &self->session, error));
  const char *ends = wick_network_method(self, "get_eos_ids").method ? "get_eos_ids" : "get_eos_id";
  WICK_TRY(read_metadata(self, ends, arena, &self->end_tokens, &self->end_token_count, error));
  WICK_TRY(find_state(self, arena, error));
  if (self->has_cache && self->state.count == 0)
    return REFUSE(error, "it takes positions, but has no cache to keep the tokens before them");
  bool is_known = false;
  WICK_TRY(read_limits(self, llm_options->context, arena, &is_known, error));
  size_t room =
      (size_t)wick_max((int64_t)self->decode.most_tokens, (int64_t)self->prefill.most_tokens);
  self->tokens = WICK_NEW(arena, int64_t, room);
  self->positions = WICK_NEW(arena, int64_t, room);
  if (self->embedding) {
    const wick_value *rows = self->embedding->outputs;
    self->row_bytes = (size_t)rows->sizes[2] * wick_dtype_size(rows->dtype);
    self->embeddings =
        wick_arena_data(arena, wick_size_mul((int64_t)room, (int64_t)self->row_bytes));
  }
  if (!self->tokens || !self->positions || (self->embedding && !self->embeddings))
    return wick_memory_failure(arena->memory, error);
  if (self->encoder) return open_encoder(self, arena, error);
  return is_known ? WICK_OK : try_context(self, error);
}

wick_status wick_network_encode(wick_network *self, const wick_value *input, wick_error *error) {
  WICK_TRY(wick_session_run(self->session, self->encoder->name, input, 1, NULL, 0, error));
  WICK_TRY(wick_session_hold(self->session, self->decode.method->name, 1,
                             wick_session_output(self->session, 0), error));
  wick_state_drop_settled(self->session, self->decode.index, self->state);
  return WICK_OK;
}

void wick_network_set_source(wick_network *self, const int32_t *tokens, size_t count) {
  for (size_t i = 0; i < count; i++)
    put_integer(self->source, self->encoder->inputs->dtype, i, tokens[i]);
  self->source_count = count;
}

static wick_status encode_source(wick_network *self, wick_error *error) {
  int64_t sizes[] = {1, (int64_t)self->source_count};
  wick_value input = {
      .dtype = self->encoder->inputs->dtype, .rank = 2, .sizes = sizes, .data = self->source};
  WICK_TRY(wick_network_encode(self, &input, error));
  self->source_count = 0;
  return WICK_OK;
}

wick_status wick_network_run(wick_network *self, const int32_t *tokens, size_t count, size_t *done,
                             wick_logits *logits, wick_error *error) {
  if (self->source_count) WICK_TRY(encode_source(self, error));
  size_t start = self->has_cache ? *done : 0, left = count - start;
  const wick_entry *entry = &self->decode;
  if (self->has_cache && left > 1 &&
      (self->prefill.is_dynamic || left >= self->prefill.most_tokens))
    entry = &self->prefill;
  size_t taken = left < entry->most_tokens ? left : entry->most_tokens;
  WICK_TRY(run_for_last(self, entry, tokens + start, taken, start, logits, error));
  *done = start + taken;
  return WICK_OK;
}

wick_status wick_network_run_rows(wick_network *self, const int32_t *tokens, size_t start,
                                  size_t count, wick_logits *rows, wick_error *error) {
  WICK_TRY(run_entry(self, &self->decode, tokens + start, count, start, error));
  const wick_value *output = wick_session_output(self->session, 0);
  WICK_CHECK(error,
             (size_t)output->sizes[output->rank - 2] == count &&
                 (size_t)output->sizes[output->rank - 1] == self->vocabulary,
             WICK_UNSUPPORTED, "%s gave no logits for some tokens", self->decode.method->name);
  for (size_t i = 0; i < count; i++) rows[i] = logits_row(output, (int64_t)i);
  return WICK_OK;
}

size_t wick_network_rewindable(const wick_network *self) {
  size_t most = self->has_cache ? self->context : 0;
  for (size_t i = 0; i < self->state.count; i++) {
    const wick_state_tensor *tensor = &self->state.tensors[i];
    if (tensor->kind == WICK_STATE_OPAQUE) return 0;
    if (tensor->kind == WICK_STATE_ROWS && tensor->row_limit < most) most = tensor->row_limit;
  }
  return most;
}
