// The decoder of a tokenizer.json. It is run on each token at load, so it may hold only what works
// on one token at a time.
#include "llm/tokenizer/read_json.h"

// The parts must come in this order.
typedef enum decoder_stage {
  STAGE_NONE,
  STAGE_SPACES,
  STAGE_FALLBACK,
  STAGE_FUSED,
  STAGE_STRIPPED
} decoder_stage;

typedef struct decoder_reader {
  wick_decoder_plan *plan;
  decoder_stage stage;
} decoder_reader;

static wick_status read_decoder_part(void *context, const json_t *part, wick_error *error) {
  decoder_reader *reader = context;
  wick_decoder_plan *plan = reader->plan;
  decoder_stage stage = STAGE_SPACES;
  if (wick_json_field_is(part, "type", "ByteLevel")) {
    WICK_CHECK(error, reader->stage == STAGE_NONE, WICK_UNSUPPORTED, "it must come first");
    plan->unspells = true;
    stage = STAGE_FUSED;
  } else if (wick_json_field_is(part, "type", "Metaspace")) {
    int mode = -1;
    WICK_TRY(wick_json_metaspace_mode(part, &mode, error));
    plan->mark = wick_json_field(part, "replacement");
    plan->drops_marks = mode >= 0;
  } else if (wick_json_field_is(part, "type", "WordPiece")) {
    plan->adds_spaces = true;
    plan->joiner = wick_json_field(part, "prefix");
    plan->cleans_up = wick_json_flag(part, "cleanup", true);
  } else if (wick_json_field_is(part, "type", "Replace")) {
    plan->mark = wick_json_field(json_object_get(part, "pattern"), "String");
    WICK_CHECK(error, plan->mark.size && wick_json_field_is(part, "content", " "), WICK_UNSUPPORTED,
               "only a space in place of a fixed string is supported");
  } else if (wick_json_field_is(part, "type", "ByteFallback")) {
    WICK_CHECK(error, !plan->adds_spaces, WICK_UNSUPPORTED, "it cannot follow WordPiece");
    plan->has_fallback = true;
    stage = STAGE_FALLBACK;
  } else if (wick_json_field_is(part, "type", "Fuse")) {
    stage = STAGE_FUSED;
  } else if (wick_json_field_is(part, "type", "Strip")) {
    json_int_t start = json_integer_value(json_object_get(part, "start"));
    WICK_CHECK(error,
               reader->stage == STAGE_FUSED && !plan->drops_marks && !plan->adds_spaces &&
                   (start == 0 || start == 1) &&
                   !json_integer_value(json_object_get(part, "stop")) &&
                   wick_json_field_is(part, "content", " "),
               WICK_UNSUPPORTED, "only one space at the start of the fused text is supported");
    plan->drops_space = start == 1;
    stage = STAGE_STRIPPED;
  } else {
    return WICK_UNKNOWN_PART(error);
  }
  WICK_CHECK(error, stage > reader->stage, WICK_UNSUPPORTED, "it is not supported at this place");
  reader->stage = stage;
  return WICK_OK;
}

wick_status wick_json_read_decoder(wick_tokenizer *self, const json_t *root, wick_error *error) {
  wick_decoder_plan *plan = &self->decoding;
  decoder_reader reader = {.plan = plan};
  plan->exists = true;
  WICK_TRY(wick_json_read_section(root, "decoder", "decoders", read_decoder_part, &reader, error));
  plan->adds_spaces |= !json_is_object(json_object_get(root, "decoder"));
  if (plan->joiner.data) WICK_TRY(wick_step_text_keep(self, &plan->joiner, error));
  return wick_step_text_keep(self, &plan->mark, error);
}
