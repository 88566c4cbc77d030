// A SentencePiece model: a protocol buffer, with the fields of sentencepiece_model.proto.
#include "llm/tokenizer/parts.h"

enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3, MODEL_DENORMALIZER = 5 };
enum { PIECE_NAME = 1, PIECE_SCORE = 2, PIECE_TYPE = 3 };
enum { TYPE_NORMAL = 1, TYPE_UNKNOWN, TYPE_CONTROL, TYPE_USER_DEFINED, TYPE_UNUSED, TYPE_BYTE };
enum { TRAINER_KIND = 3, TRAINER_SUFFIX = 24, TRAINER_BYTES = 35, TRAINER_BOS = 46, TRAINER_EOS };
enum { KIND_UNIGRAM = 1, KIND_BPE, KIND_WORD, KIND_CHARACTER };
enum { NORMALIZER_MAP = 2, NORMALIZER_ADD, NORMALIZER_SQUEEZE, NORMALIZER_MARK };
enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

typedef struct proto_field {
  uint64_t number;  // 0 for a field that is absent
  uint64_t value;
  wick_bytes bytes;
} proto_field;

static bool take_varint(wick_bytes *rest, uint64_t *value) {
  *value = 0;
  for (size_t i = 0; i < rest->size && i < 10; i++) {
    *value |= (uint64_t)(rest->data[i] & 0x7F) << 7 * i;
    if (rest->data[i] & 0x80) continue;
    *rest = wick_bytes_part(*rest, i + 1, rest->size);
    return true;
  }
  return false;
}

static bool take_field(wick_bytes *rest, proto_field *field) {
  uint64_t tag = 0, size = 0;
  if (!take_varint(rest, &tag)) return false;
  *field = (proto_field){.number = tag >> 3, .bytes = wick_bytes_of("")};
  uint64_t wire = tag & 7;
  if (wire == WIRE_VARINT) return take_varint(rest, &field->value);
  if (wire == WIRE_64_BITS || wire == WIRE_32_BITS) {
    size = wire == WIRE_64_BITS ? 8 : 4;
  } else if (wire != WIRE_BYTES || !take_varint(rest, &size)) {
    return false;
  }
  if (size > rest->size) return false;
  if (wire == WIRE_BYTES) field->bytes = wick_bytes_part(*rest, 0, (size_t)size);
  if (wire == WIRE_32_BITS) field->value = wick_little_u32(rest->data);
  *rest = wick_bytes_part(*rest, (size_t)size, rest->size);
  return true;
}

#define CHECK_SOUND(condition) \
  WICK_CHECK(error, condition, WICK_BAD_FILE, "the SentencePiece model is damaged or cut short")

// Puts the last field of each number below `count` at that index. The others keep their defaults.
static wick_status read_message(wick_bytes message, proto_field *fields, size_t count,
                                wick_error *error) {
  for (proto_field field; message.size;) {
    CHECK_SOUND(take_field(&message, &field));
    if (field.number < count) fields[field.number] = field;
  }
  return WICK_OK;
}

// Orders the bits of floats from the highest to the lowest.
static uint32_t rank_of_score(uint32_t bits) { return bits >> 31 ? bits : INT32_MAX - bits; }

static wick_status add_piece(wick_tokenizer *self, wick_bytes message, int32_t id,
                             wick_buffer *text, wick_error *error) {
  proto_field fields[PIECE_TYPE + 1] = {[PIECE_TYPE].value = TYPE_NORMAL};
  WICK_TRY(read_message(message, fields, WICK_COUNT(fields), error));
  wick_bytes name = fields[PIECE_NAME].bytes, mark = wick_bytes_of(WICK_SPACE_MARK);
  uint64_t type = fields[PIECE_TYPE].value;
  CHECK_SOUND(name.size && type >= TYPE_NORMAL && type <= TYPE_BYTE);
  CHECK_SOUND(wick_utf8_check(name, "", NULL) == WICK_OK);
  WICK_CHECK(error, type != TYPE_UNUSED, WICK_UNSUPPORTED,
             "SentencePiece models with unused pieces are not supported");
  if (type == TYPE_USER_DEFINED && wick_is_turn_marker(name)) type = TYPE_CONTROL;
  static const uint8_t flags[TYPE_BYTE + 1] = {[TYPE_NORMAL] = WICK_TOKEN_PIECE,
                                               [TYPE_UNKNOWN] = WICK_SPECIAL_FLAGS,
                                               [TYPE_CONTROL] = WICK_SPECIAL_FLAGS,
                                               [TYPE_USER_DEFINED] = WICK_TOKEN_NORMALIZED};
  WICK_TRY(wick_vocabulary_add(&self->vocabulary, name, id, flags[type], error));
  wick_token *token = &self->vocabulary.tokens[id];
  uint32_t bits = (uint32_t)fields[PIECE_SCORE].value;
  float score = 0;
  memcpy(&score, &bits, sizeof score);
  token->score = (double)score;
  token->rank = rank_of_score(bits);
  if (type == TYPE_UNKNOWN) self->unknown = id;
  text->size = 0;
  if (type == TYPE_BYTE) {
    int byte = wick_fallback_byte(name);
    CHECK_SOUND(byte >= 0);
    self->byte_ids[byte] = id;
    wick_buffer_append(text, (wick_bytes){&(uint8_t){(uint8_t)byte}, 1});
  } else {
    wick_buffer_replace(text, name, mark, wick_bytes_of(" "));
    token->indent = self->steps[0].mode & (WICK_SPACES_ADD | WICK_SPACES_SQUEEZE) &&
                    wick_bytes_start_with(name, mark);
  }
  return wick_token_set_text(self, token, text, error);
}

static wick_status add_pieces(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  size_t count = 0;
  proto_field field;
  for (wick_bytes rest = file; take_field(&rest, &field);) count += field.number == MODEL_PIECE;
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, count, error));
  wick_buffer text = {0};
  wick_status status = WICK_OK;
  for (int32_t id = 0; status == WICK_OK && take_field(&file, &field);) {
    if (field.number == MODEL_PIECE) status = add_piece(self, field.bytes, id++, &text, error);
  }
  wick_buffer_free(&text);
  return status;
}

static wick_status add_normalizer(wick_tokenizer *self, wick_bytes message, bool is_suffix,
                                  wick_error *error) {
  proto_field fields[NORMALIZER_MARK + 1] = {
      [NORMALIZER_ADD].value = 1, [NORMALIZER_SQUEEZE].value = 1, [NORMALIZER_MARK].value = 1};
  WICK_TRY(read_message(message, fields, WICK_COUNT(fields), error));
  wick_bytes map = fields[NORMALIZER_MAP].bytes;
  CHECK_SOUND(!map.size || wick_precompiled_is_sound(map));
  self->steps[0] =
      (wick_text_step){.kind = WICK_TEXT_SENTENCEPIECE,
                       .mode = (fields[NORMALIZER_ADD].value ? WICK_SPACES_ADD : 0) |
                               (is_suffix ? WICK_SPACES_ADD_AFTER : 0) |
                               (fields[NORMALIZER_SQUEEZE].value ? WICK_SPACES_SQUEEZE : 0) |
                               (fields[NORMALIZER_MARK].value ? WICK_SPACES_MARK : 0),
                       .text = wick_bytes_keep(self->arena, map)};
  WICK_CHECK_MEMORY(error, self->steps[0].text.data);
  self->step_count = self->normalizer_count = 1;
  self->drops_all_indents = fields[NORMALIZER_SQUEEZE].value != 0;
  return WICK_OK;
}

static int32_t find_control_piece(const wick_tokenizer *self, wick_bytes name) {
  int32_t id = wick_vocabulary_find(&self->vocabulary, name);
  return id != self->unknown && wick_token_is_control(self, id) ? id : -1;
}

wick_status wick_tokenizer_from_sentencepiece(wick_tokenizer *self, wick_bytes file,
                                              wick_error *error) {
  proto_field model[MODEL_DENORMALIZER + 1] = {{0}}, denormalizer[NORMALIZER_MAP + 1] = {{0}};
  proto_field trainer[TRAINER_EOS + 1] = {[TRAINER_KIND].value = KIND_UNIGRAM,
                                          [TRAINER_BOS].bytes = wick_bytes_of("<s>"),
                                          [TRAINER_EOS].bytes = wick_bytes_of("</s>")};
  WICK_TRY(read_message(file, model, WICK_COUNT(model), error));
  CHECK_SOUND(model[MODEL_TRAINER].number && model[MODEL_NORMALIZER].number);
  WICK_TRY(read_message(model[MODEL_TRAINER].bytes, trainer, WICK_COUNT(trainer), error));
  WICK_TRY(
      read_message(model[MODEL_DENORMALIZER].bytes, denormalizer, WICK_COUNT(denormalizer), error));
  uint64_t kind = trainer[TRAINER_KIND].value;
  CHECK_SOUND(kind >= KIND_UNIGRAM && kind <= KIND_CHARACTER);
  WICK_CHECK(error, kind <= KIND_BPE, WICK_UNSUPPORTED,
             "SentencePiece %s models are not supported, only BPE and Unigram",
             kind == KIND_WORD ? "word" : "character");
  WICK_CHECK(error, !denormalizer[NORMALIZER_MAP].bytes.size, WICK_UNSUPPORTED,
             "SentencePiece models with denormalization rules are not supported");

  self->kind = WICK_TOKENIZER_SENTENCEPIECE;
  self->model = kind == KIND_BPE ? WICK_MODEL_BPE : WICK_MODEL_UNIGRAM;
  WICK_TRY(
      add_normalizer(self, model[MODEL_NORMALIZER].bytes, trainer[TRAINER_SUFFIX].value, error));
  WICK_TRY(add_pieces(self, file, error));
  CHECK_SOUND(self->unknown >= 0);
  for (int byte = 0; byte < 256; byte++)
    CHECK_SOUND((self->byte_ids[byte] >= 0) == (trainer[TRAINER_BYTES].value != 0));
  self->facts.bos = find_control_piece(self, trainer[TRAINER_BOS].bytes);
  self->facts.eos = find_control_piece(self, trainer[TRAINER_EOS].bytes);
  return WICK_OK;
}
