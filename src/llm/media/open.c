// What a multimodal model's methods, and the configs beside its tokenizer, say of each medium.
#include "host/queries.h"
#include "llm/config_files.h"
#include "llm/media/media.h"
#include "llm/tokenizer/chat_files.h"

#include "base/tensor.h"

typedef struct configs {
  json_t *processor, *preprocessor, *model;  // NULL for a file that is not there
} configs;

static wick_status keep_object(void *kept, json_t *object, wick_error *error) {
  (void)error;
  *(json_t **)kept = json_incref(object);
  return WICK_OK;
}

// Other processors put tokens of their own around or among the rows.
static wick_status check_processor(const json_t *config, wick_error *error) {
  static const char *const known[] = {"LlavaProcessor", "Gemma3Processor", "Idefics3Processor",
                                      "SmolVLMProcessor", "VoxtralProcessor"};
  wick_bytes name = wick_json_field(config, "processor_class");
  bool is_known = !name.size;
  for (size_t i = 0; i < WICK_COUNT(known); i++)
    is_known |= wick_bytes_equal(name, wick_bytes_of(known[i]));
  WICK_CHECK(error, is_known, WICK_UNSUPPORTED,
             "the prompts of %.*s are not supported, only those of LLaVA, Gemma 3, Idefics3, "
             "SmolVLM and Voxtral",
             WICK_SHOWN(name));
  return WICK_OK;
}

static wick_status read_configs(const wick_tokenizer *tokenizer, configs *out, wick_error *error) {
  wick_bytes folder = wick_tokenizer_folder(tokenizer);
  bool is_found = false;
  WICK_TRY(wick_config_read(folder, "processor_config.json", keep_object, (void *)&out->processor,
                            &is_found, error));
  WICK_TRY(wick_config_read(folder, "preprocessor_config.json", keep_object,
                            (void *)&out->preprocessor, &is_found, error));
  WICK_TRY(
      wick_config_read(folder, "config.json", keep_object, (void *)&out->model, &is_found, error));
  WICK_TRY(check_processor(out->processor, error));
  return check_processor(out->preprocessor, error);
}

static wick_bytes special_name(const wick_media *self, const char *key) {
  return wick_json_field(wick_tokenizer_chat_files(self->tokenizer)->special_tokens, key);
}

static wick_status find_placeholder(const wick_media *self, wick_medium medium,
                                    const configs *files, wick_arena *arena, int32_t *token,
                                    wick_error *error) {
  static const struct {
    const char *method, *key, *older_key, *special, *usual;
  } names[] = {{"vision_token_id", "image_token_id", "image_token_index", "image_token", "<image>"},
               {"audio_token_id", "audio_token_id", "audio_token_index", "audio_token", "[AUDIO]"}};
  wick_bytes name = special_name(self, names[medium].special);
  int64_t id =
      wick_token_find(self->tokenizer, name.size ? name : wick_bytes_of(names[medium].usual));
  WICK_TRY(
      wick_config_integer(files->model, names[medium].older_key, 0, WICK_MAX_TOKENS, &id, error));
  WICK_TRY(wick_config_integer(files->model, names[medium].key, 0, WICK_MAX_TOKENS, &id, error));
  WICK_TRY(wick_network_number(self->network, names[medium].method, arena, &id, error));
  WICK_CHECK(error,
             id >= 0 && (uint64_t)id < self->network->vocabulary &&
                 wick_token_is_added(self->tokenizer, (int32_t)id),
             WICK_UNSUPPORTED,
             "the tokenizer has no special token such as %s that the model's vocabulary holds",
             names[medium].usual);
  *token = (int32_t)id;
  return WICK_OK;
}

static wick_status open_modality(wick_media *self, wick_medium medium, const configs *files,
                                 wick_arena *arena, wick_error *error) {
  wick_modality *modality = &self->modalities[medium];
  const wick_method *encoder = modality->encoder;
  WICK_CHECK(error,
             encoder->input_count == 1 && encoder->inputs->kind == WICK_KIND_TENSOR &&
                 encoder->output_count > 0 && encoder->outputs->kind == WICK_KIND_TENSOR &&
                 encoder->outputs->rank > 0 && wick_dtype_is_float(encoder->outputs->dtype),
             WICK_UNSUPPORTED, "%s does not take one tensor and give embeddings", encoder->name);
  WICK_TRY(find_placeholder(self, medium, files, arena, &modality->placeholder, error));
  modality->marker = wick_token_name(self->tokenizer, modality->placeholder);
  bool is_dynamic = encoder->dynamic_inputs[0];
  bool is_image = medium == WICK_MEDIUM_IMAGE;
  const json_t *own =
      json_object_get(files->processor, is_image ? "image_processor" : "feature_extractor");
  if (!json_is_object(own)) own = files->preprocessor;
  if (!is_image) return wick_sound_config_read(&self->sound, own, encoder, is_dynamic, error);
  if (special_name(self, "boi_token").size && special_name(self, "eoi_token").size) {
    modality->marker = special_name(self, "boi_token");
    self->image_end = special_name(self, "eoi_token");
  }
  return wick_picture_config_read(&self->picture, own, encoder, is_dynamic, error);
}

static const wick_method *find_encoder(const wick_network *network, wick_medium medium) {
  if (!network->embedding) return NULL;
  if (medium == WICK_MEDIUM_AUDIO) return wick_network_method(network, "audio_encoder").method;
  const wick_method *method = wick_network_method(network, "vision_encoder").method;
  return method ? method : wick_network_method(network, "image_encoder").method;
}

wick_status wick_media_open(wick_media *self, wick_network *network,
                            const wick_tokenizer *tokenizer, wick_arena *arena, wick_error *error) {
  *self = (wick_media){.network = network, .tokenizer = tokenizer};
  configs files = {0};
  wick_error unread = {WICK_OK, ""};
  if (network->embedding && tokenizer) read_configs(tokenizer, &files, &unread);
  bool has_room = true;
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    wick_modality *modality = &self->modalities[medium];
    *modality = (wick_modality){unread, tokenizer ? find_encoder(network, medium) : NULL,
                                .placeholder = -1};
    if (modality->encoder && unread.status == WICK_OK)
      open_modality(self, medium, &files, arena, &modality->problem);
    has_room &= modality->problem.status != WICK_OUT_OF_MEMORY;
  }
  json_decref(files.processor);
  json_decref(files.preprocessor);
  json_decref(files.model);
  WICK_CHECK_MEMORY(error, has_room);
  return WICK_OK;
}
