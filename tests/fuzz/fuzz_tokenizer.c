// A tokenizer's file, then optionally tokenizer_config.json, a chat template and a text, each after
// a line of five dashes. In the config, added_tokens.json and special_tokens_map.json may follow,
// each after a line of five equals signs.
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "llm/chat/reply_layout.h"
#include "llm/chat/transcript.h"
#include "llm/tokenizer/tokenizer.h"
#include "llm/tokenizer/unicode.h"
#include "wick/llm.h"

#define MARKER "\n-----\n"
#define SAMPLE \
  "<s>He's  at\t12345 caf\xC3\xA9 e\xCC\x81\xCC\xA3!\r\n\xE4\xB8\x96\xF0\x9F\x98\x80 <|im_end|> "

static void require_utf8(const char *text, size_t size) {
  wick_bytes bytes = {(const uint8_t *)text, size};
  FUZZ_REQUIRE(wick_utf8_check(bytes, "decoded text", &fuzz_error) == WICK_OK, "%s",
               fuzz_error.message);
}

static void decode(const wick_tokenizer *tokenizer, wick_tokens ids, unsigned flags) {
  const wick_tokenizer_facts *facts = wick_tokenizer_about(tokenizer);
  char *text = malloc(facts->decoded_room);
  wick_decoder decoder = wick_decoder_begin(tokenizer, flags);
  for (size_t i = 0; i < ids.count; i++) {
    FUZZ_REQUIRE(ids.items[i] >= 0 && ids.items[i] < facts->vocabulary_size,
                 "the id %d is outside the vocabulary", ids.items[i]);
    require_utf8(text, wick_decoder_push(&decoder, ids.items[i], text));
  }
  for (int32_t id = 0; id < facts->vocabulary_size; id += 1 + facts->vocabulary_size / 32)
    require_utf8(text, wick_decoder_push(&decoder, id, text));
  require_utf8(text, wick_decoder_end(&decoder, text));
  free(text);
  wick_buffer whole = {0};
  if (fuzz_succeeded(wick_tokens_decode(tokenizer, ids.items, ids.count,
                                        flags & WICK_DECODING_CONTROL, &whole, &fuzz_error))) {
    require_utf8((const char *)wick_buffer_bytes(&whole).data, whole.size);
  }
  wick_buffer_free(&whole);
}

static void write_configs(wick_bytes rest) {
  static const char *const names[] = {"tokenizer_config.json", "added_tokens.json",
                                      "special_tokens_map.json"};
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    wick_bytes file = fuzz_take_until(&rest, "\n=====\n");
    fuzz_write_file(names[i], file.size ? file : wick_bytes_of("{}"));
  }
}

// The length bounds what the file's own padding could ask for.
static void encode_batch(const wick_tokenizer *tokenizer, const char *text, size_t size) {
  if (wick_tokenizer_input_layout(tokenizer)->pad_multiple > 1 << 16) return;
  wick_text texts[] = {{text, size}, {"a b", 3}}, pairs[] = {{"c", 1}, {0}}, decoded = {0};
  wick_encode_options options = {.size = sizeof options, .flags = size % 8, .max_length = 12};
  wick_encoding *batch = NULL;
  if (fuzz_succeeded(
          wick_tokenizer_encode(tokenizer, texts, pairs, 2, &options, &batch, &fuzz_error)) &&
      fuzz_succeeded(wick_tokenizer_decode(tokenizer, batch->ids, 2 * batch->length, size % 2,
                                           &decoded, &fuzz_error)))
    require_utf8(decoded.data, decoded.size);
  wick_text_free(decoded);
  wick_encoding_free(batch);
}

// The text is a JSON list of messages, or else a user's message.
static void chat(const wick_tokenizer *tokenizer, wick_bytes text, wick_tokens *ids) {
  json_t *messages = NULL;
  if (!fuzz_succeeded(
          wick_chat_parse(text, WICK_MAX_TEXT_BYTES, "the messages", &messages, &fuzz_error)))
    messages = json_pack("[{s:s, s:s%}]", "role", "user", "content", text.data, text.size);
  wick_chat_format format;
  wick_chat_request request = {.messages = messages, .follows_tokens = text.size % 2};
  wick_reply_layout layout = {0};
  if (fuzz_succeeded(wick_chat_format_open(&format, tokenizer, NULL, text.size % 3, &fuzz_error)) &&
      fuzz_succeeded(wick_messages_normalize(&format, messages, &fuzz_error)) &&
      fuzz_succeeded(wick_reply_layout_find(&layout, &format, &fuzz_error))) {
    fuzz_succeeded(wick_chat_encode(&format, request, ids, &fuzz_error));
  }
  wick_reply_layout_free(&layout);
  wick_chat_format_close(&format);
  json_decref(messages);
}

static void use(const wick_tokenizer *tokenizer, wick_bytes given) {
  size_t size = given.size ? given.size : strlen(SAMPLE);
  char *text = (char *)fuzz_copy(given.size ? given : (wick_bytes){(const uint8_t *)SAMPLE, size});
  wick_tokens ids = {0};
  fuzz_succeeded(wick_text_encode(tokenizer, text, size, 0, &ids, &fuzz_error));
  fuzz_succeeded(wick_text_encode(tokenizer, text, size,
                                  WICK_ENCODING_FRAMED | WICK_ENCODING_CONTROL, &ids, &fuzz_error));
  chat(tokenizer, (wick_bytes){(const uint8_t *)text, size}, &ids);
  decode(tokenizer, ids, size % 4);
  encode_batch(tokenizer, text, size);
  wick_tokens_free(&ids);
  free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wick_bytes rest = {data, size}, file = fuzz_take_until(&rest, MARKER);
  wick_bytes config = fuzz_take_until(&rest, MARKER), template = fuzz_take_until(&rest, MARKER);
  uint8_t *copy = fuzz_copy(file);
  wick_source source = {.bytes = copy, .byte_count = file.size};
  if (config.size || template.size) {
    write_configs(config);
    fuzz_write_file("generation_config.json", config);
    fuzz_write_file("chat_template.jinja", template);
    source.path = fuzz_write_file("tokenizer", file);
  }
  wick_tokenizer *tokenizer = NULL;
  bool is_read = fuzz_succeeded(wick_tokenizer_load(&source, &tokenizer, &fuzz_error));
  free(copy);
  if (is_read) use(tokenizer, rest);
  wick_tokenizer_close(tokenizer);
  return 0;
}
