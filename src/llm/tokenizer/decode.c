// Tokens to text. The bytes of a character wait until it is whole.
#include "llm/tokenizer/parts.h"

static const wick_token *token_of(const wick_tokenizer *tokenizer, int32_t id) {
  const wick_vocabulary *vocabulary = &tokenizer->vocabulary;
  bool exists = id >= 0 && id < vocabulary->size && vocabulary->tokens[id].name.data;
  return exists ? &vocabulary->tokens[id] : NULL;
}

wick_bytes wick_token_bytes(const wick_tokenizer *tokenizer, int32_t id) {
  const wick_token *token = token_of(tokenizer, id);
  return token ? token->text : wick_bytes_of("");
}

wick_bytes wick_token_name(const wick_tokenizer *tokenizer, int32_t id) {
  const wick_token *token = token_of(tokenizer, id);
  return token ? token->name : (wick_bytes){0};
}

int32_t wick_token_find(const wick_tokenizer *tokenizer, wick_bytes name) {
  return wick_vocabulary_find(&tokenizer->vocabulary, name);
}

bool wick_token_is_control(const wick_tokenizer *tokenizer, int32_t id) {
  const wick_token *token = token_of(tokenizer, id);
  return token && token->flags & WICK_TOKEN_CONTROL;
}

bool wick_token_is_added(const wick_tokenizer *tokenizer, int32_t id) {
  const wick_token *token = token_of(tokenizer, id);
  return token && token->flags & (WICK_TOKEN_RAW | WICK_TOKEN_NORMALIZED | WICK_TOKEN_CONTROL);
}

int32_t wick_control_token(const wick_tokenizer *tokenizer, const char *name) {
  int32_t id = wick_vocabulary_find(&tokenizer->vocabulary, wick_bytes_of(name));
  return wick_token_is_control(tokenizer, id) ? id : -1;
}

// 0 if no character begins so.
static size_t size_by_lead(uint8_t lead) {
  return lead < 0x80   ? 1
         : lead < 0xC2 ? 0
         : lead < 0xE0 ? 2
         : lead < 0xF0 ? 3
         : lead < 0xF5 ? 4
                       : 0;
}

// The second byte rules out overlong forms, surrogates and codes above U+10FFFF.
static bool continues_held(const wick_decoder *decoder, uint8_t byte) {
  uint8_t lead = decoder->held_count == 1 ? decoder->held[0] : 0;
  return byte >= (lead == 0xE0   ? 0xA0
                  : lead == 0xF0 ? 0x90
                                 : 0x80) &&
         byte <= (lead == 0xED   ? 0x9F
                  : lead == 0xF4 ? 0x8F
                                 : 0xBF);
}

size_t wick_decoder_end(wick_decoder *decoder, char *text) {
  static const uint8_t replacement[] = {0xEF, 0xBF, 0xBD};
  if (!decoder->held_count) return 0;
  decoder->held_count = 0;
  memcpy(text, replacement, sizeof replacement);
  return sizeof replacement;
}

size_t wick_decoder_push_bytes(wick_decoder *decoder, wick_bytes bytes, char *text) {
  size_t size = 0;
  for (size_t at = 0; at < bytes.size; at++) {
    uint8_t byte = bytes.data[at];
    if (!continues_held(decoder, byte)) size += wick_decoder_end(decoder, text + size);
    decoder->held[decoder->held_count++] = byte;
    size_t whole = size_by_lead(decoder->held[0]);
    if (!whole) {
      size += wick_decoder_end(decoder, text + size);
    } else if (decoder->held_count == whole) {
      memcpy(text + size, decoder->held, whole);
      size += whole;
      decoder->held_count = 0;
    }
  }
  return size;
}

size_t wick_decoder_push(wick_decoder *decoder, int32_t id, char *text) {
  const wick_token *token = token_of(decoder->tokenizer, id);
  if (!token || (token->flags & WICK_TOKEN_CONTROL && !(decoder->flags & WICK_DECODING_CONTROL)))
    return 0;
  size_t at = decoder->flags & WICK_DECODING_START ? token->indent : 0;
  if (at < token->text.size || !decoder->tokenizer->drops_all_indents)
    decoder->flags &= ~(unsigned)WICK_DECODING_START;
  return wick_decoder_push_bytes(decoder, wick_bytes_part(token->text, at, token->text.size), text);
}
