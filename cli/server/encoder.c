#ifdef WICK_HAS_LLM

#include "server/encoder.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/file.h"
#include "report/messages.h"

// Anything wider is logits, such as those of a language model with the wrong tokenizer.
enum { MAX_WIDTH = 8192 };

bool encoder_accepts(const wick_model *model, const wick_method *method) {
  if (wick_model_has_state(model) || !text_method_fits(method) || method->output_count == 0)
    return false;
  const wick_value *ids = method->inputs, *out = method->outputs;
  if (out->kind != WICK_KIND_TENSOR || !dtype_is_float(out->dtype) ||
      (out->rank != ids->rank && out->rank != ids->rank + 1))
    return false;
  int64_t width = out->sizes[out->rank - 1];
  return width > 0 && width <= MAX_WIDTH &&
         memcmp(out->sizes, ids->sizes, (out->rank - 1) * sizeof *out->sizes) == 0;
}

static bool choose_pooling(const char *path, json_t *config, pooling *out) {
  static const char *const names[] = {[POOL_MEAN] = "pooling_mode_mean_tokens",
                                      [POOL_FIRST] = "pooling_mode_cls_token",
                                      [POOL_LAST] = "pooling_mode_lasttoken"};
  static const char *const modes[] = {
      [POOL_MEAN] = "mean", [POOL_FIRST] = "cls", [POOL_LAST] = "lasttoken"};
  const char *name = NULL, *mode = json_string_value(json_object_get(config, "pooling_mode"));
  json_t *value = NULL;
  size_t chosen = mode != NULL;
  json_object_foreach(config, name, value) {
    chosen += json_is_true(value) && strstr(name, "pooling_mode_") == name;
  }
  for (*out = POOL_MEAN; chosen == 1 && *out <= POOL_LAST; ++*out) {
    if (mode ? strcmp(mode, modes[*out]) == 0 : json_is_true(json_object_get(config, names[*out])))
      return true;
  }
  return FAIL("%s must name one pooling: the mean, the CLS token or the last token", path);
}

static bool read_pooling(const char *path, pooling *out) {
  file_contents file;
  if (!file_read(path, &file)) return false;
  size_t mark = file_starts_with(&file, "\xEF\xBB\xBF") ? 3 : 0;
  json_error_t error;
  json_t *config = json_loadb((const char *)file.bytes + mark, file.size - mark, 0, &error);
  bool is_read = config ? choose_pooling(path, config, out)
                        : FAIL("%s, line %d: %s", path, error.line, error.text);
  json_decref(config);
  free(file.bytes);
  return is_read;
}

// That is where sentence-transformers keeps it.
static bool find_pooling(const arguments *given, pooling *out) {
  char *folder = text_model_folder(given), *path = format_text("%s/1_Pooling/config.json", folder);
  *out = POOL_MEAN;
  bool is_found = access(path, F_OK) != 0 || read_pooling(path, out);
  free(path);
  free(folder);
  return is_found;
}

bool encoder_open(const arguments *given, input_shape first, const wick_tokenizer *tokenizer,
                  encoder *self) {
  enum { TRIAL_LENGTH = 16 };
  const wick_method *method = first.method;
  const wick_value *out = method->outputs;
  *self = (encoder){.method = method,
                    .shape = text_shape_find(&first),
                    .roles = given->text_roles,
                    .width = (size_t)out->sizes[out->rank - 1]};
  size_t bound = self->shape.bound;
  size_t length = self->shape.is_fixed || bound < TRIAL_LENGTH ? bound : TRIAL_LENGTH;
  int64_t sizes[] = {self->shape.rank == 2 ? self->shape.rows : (int64_t)length, (int64_t)length};
  return text_method_check(method, &self->roles) &&
         (self->roles.count ||
          text_roles_find(&first, sizes, wick_tokenizer_size(tokenizer), &self->roles)) &&
         (out->rank == self->shape.rank || find_pooling(given, &self->pooling));
}

// Pooled vectors are scaled to length 1, as OpenAI's are.
static void pool(const encoder *self, const float *rows, const wick_encoding *text, float *vector) {
  double *sums = allocate_zeroed(self->width, sizeof *sums), squares = 0;
  for (size_t i = 0; i < text->length; i++) {
    size_t row = self->pooling == POOL_LAST ? text->length - 1 - i : i;
    if (!text->mask[row]) continue;
    for (size_t j = 0; j < self->width; j++) sums[j] += rows[row * self->width + j];
    if (self->pooling != POOL_MEAN) break;
  }
  for (size_t j = 0; j < self->width; j++) squares += sums[j] * sums[j];
  for (size_t j = 0; j < self->width; j++)
    vector[j] = (float)(squares > 0 ? sums[j] / sqrt(squares) : sums[j]);
  free(sums);
}

wick_status encoder_run(const encoder *self, wick_session *session, const wick_encoding *text,
                        float *vector, wick_error *error) {
  inputs fed = inputs_allocate(self->roles.count);
  text_inputs_fill(self->method, self->shape, &self->roles, text, &fed);
  wick_status status =
      wick_session_run(session, self->method->name, fed.values, fed.count, NULL, 0, error);
  inputs_free(&fed);
  if (status != WICK_OK) return status;
  array result = array_copy(wick_session_output(session, 0), WICK_FLOAT32);
  size_t rows = self->pooling == POOLED_BY_MODEL ? 1 : text->length;
  if ((size_t)result.sizes[result.rank - 1] != self->width ||
      array_count(&result) < rows * self->width) {
    snprintf(error->message, sizeof error->message, "the model's output is no embedding");
    status = error->status = WICK_UNSUPPORTED;
  } else if (self->pooling == POOLED_BY_MODEL) {
    memcpy(vector, result.data, self->width * sizeof *vector);
  } else {
    pool(self, result.data, text, vector);
  }
  free(result.data);
  return status;
}

#endif
