// Small files of each kind: whole, damaged, and with each allocation refused. tests/llm/tokenizer
// compares ids with the reference packages.
#include "llm/tokenizer/parts.h"
#include "support/fixture.h"
#include "support/refused_malloc.h"

// With ' for ".
static const char byte_level_json[] =
    "{'added_tokens':[{'content':'<|im_start|>','special':true},{'content':'<|im_end|>','rstrip':"
    "true},"
    "{'content':'bb','lstrip':true,'single_word':true}],'normalizer':{'type':'NFKC'},"
    "'pre_tokenizer':{'type':'Sequence','pretokenizers':[{'type':'Digits'},{'type':'Split',"
    "'pattern':{'Regex':'(?i:x)| "
    "?[\\\\p{L}\\\\u00e9]{1,9}|\\\\s+(?!\\\\S)'},'behavior':'Isolated'},"
    "{'type':'ByteLevel','add_prefix_space':false,'use_regex':false}]},'decoder':{'type':'"
    "ByteLevel'},"
    "'model':{'vocab':{'a':0,'b':1,'Ġ':2,'ab':3,'Ġab':4,'Ã':5,'©':6},'merges':['a b',['Ġ','ab']]}}";

static const char fallback_json[] =
    "{'added_tokens':[{'content':'<s>','special':true}],'pre_tokenizer':{'type':'Metaspace',"
    "'replacement':'▁','prepend_scheme':'first'},'post_processor':{'type':'TemplateProcessing',"
    "'single':[{'SpecialToken':{'id':'<s>'}},{'Sequence':{}}],'special_tokens':{'<s>':{'ids':[8]}}}"
    ","
    "'decoder':{'type':'Sequence','decoders':[{'type':'Replace','pattern':{'String':'▁'},'content':"
    "' '},"
    "{'type':'ByteFallback'},{'type':'Fuse'},{'type':'Strip','content':' ','start':1}]},"
    "'model':{'type':'BPE','unk_token':'?','byte_fallback':true,'vocab':{'a':0,'b':1,'▁':2,'ab':3,"
    "'▁ab':4,'<0xC3>':5,'<0xA9>':6,'?':7},'merges':['a b','▁ ab']}}";

static const char wordpieces[] = "[UNK]\n[CLS]\n[SEP]\na\n##b\né\ne\n";

static const char unigram_json[] =
    "{'normalizer':{'type':'Precompiled','precompiled_charsmap':'DAAAAP8AAAABDQAAAAAAgCAA'},"
    "'pre_tokenizer':{'type':'Metaspace','replacement':'▁'},"
    "'post_processor':{'type':'RobertaProcessing','cls':['<s>',1],'sep':['<s>',1]},"
    "'added_tokens':[{'content':'<s>','special':true}],"
    "'decoder':{'type':'Metaspace','replacement':'▁'},'model':{'unk_id':0,'vocab':"
    "[['?',0],['<s>',0],['▁',-1.5],['▁a',-2],['b',-2],['ab',-2.25],['é',-3e0]]}}";

static void put_json(wick_buffer *file, const char *text) {
  wick_buffer_replace(file, wick_bytes_of(text), wick_bytes_of("'"), wick_bytes_of("\""));
}

#define PUT(file, ...) \
  wick_buffer_append(  \
      file, (wick_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

static void put_sentencepiece(wick_buffer *file) {
  static const char *const names[] = {"a", "b", "▁", "ab", "▁ab", "é", "<unk>", "<s>", "bb"};
  static const uint8_t types[] = {1, 1, 1, 1, 1, 1, 2, 3, 4};
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    uint8_t size = (uint8_t)strlen(names[i]);
    PUT(file, 0x0A, size + 9, 0x0A, size);
    wick_buffer_append(file, wick_bytes_of(names[i]));
    PUT(file, 0x15, 0, 0, (uint8_t)i, 0xC0, 0x18, types[i]);
  }
  PUT(file, 0x12, 2, 0x18, 2);  // BPE
  // A character map of three units that turns the byte 1 into a space.
  PUT(file, 0x1A, 20, 0x12, 18, 12, 0, 0, 0, 0xFF, 0, 0, 0, 1, 0x0D, 0, 0, 0, 0, 0, 0x80, ' ', 0);
}

enum { BYTE_LEVEL, FALLBACK, UNIGRAM, SENTENCEPIECE, WORDPIECES, KIND_COUNT };

static wick_buffer file_of(int kind) {
  wick_buffer file = {0};
  if (kind <= FALLBACK) put_json(&file, kind == FALLBACK ? fallback_json : byte_level_json);
  if (kind == UNIGRAM) put_json(&file, unigram_json);
  if (kind == WORDPIECES) wick_buffer_append(&file, wick_bytes_of(wordpieces));
  if (kind == SENTENCEPIECE) put_sentencepiece(&file);
  REQUIRE(file.data && !file.has_failed);
  return file;
}

static size_t decode_all(const wick_tokenizer *tokenizer, const wick_tokens *ids, char *text) {
  wick_decoder decoder = wick_decoder_begin(tokenizer, WICK_DECODING_START);
  char *room = calloc(wick_tokenizer_about(tokenizer)->decoded_room, 1);
  REQUIRE(room);
  size_t total = 0;
  for (size_t i = 0; i <= ids->count; i++) {
    size_t size = i < ids->count ? wick_decoder_push(&decoder, ids->items[i], room)
                                 : wick_decoder_end(&decoder, room);
    assert_ok(wick_utf8_check((wick_bytes){(const uint8_t *)room, size}, "a piece", &error));
    if (text) memcpy(text + total, room, size);
    total += size;
  }
  free(room);
  return total;
}

// Loads a copy of exactly the file's size, which is gone before the tokenizer is used.
static wick_status use_file(wick_bytes file, wick_tokens *ids) {
  static const char text[] = "ab\x01 bb 12<s>e\xCC\x81\xCC\xA3\0 <|im_end|>  \n灯 ab";
  uint8_t *copy = calloc(file.size + !file.size, 1);
  REQUIRE(copy);
  memcpy(copy, file.data, file.size);
  wick_tokenizer *tokenizer = NULL;
  wick_source source = {.bytes = copy, .byte_count = file.size};
  wick_status status = wick_tokenizer_load(&source, &tokenizer, &error);
  free(copy);
  assert_true((status == WICK_OK) == (tokenizer != NULL));
  if (status != WICK_OK) return status;
  status = wick_text_encode(tokenizer, text, sizeof text - 1,
                            WICK_ENCODING_FRAMED | WICK_ENCODING_CONTROL, ids, &error);
  if (status != WICK_OK) assert_int_equal(ids->count, 0);
  for (size_t i = 0; i < ids->count; i++) {
    assert_in_range(ids->items[i], 0, wick_tokenizer_about(tokenizer)->vocabulary_size - 1);
  }
  wick_buffer whole = {0};
  if (status == WICK_OK)
    status = wick_tokens_decode(tokenizer, ids->items, ids->count, true, &whole, &error);
  wick_buffer_free(&whole);
  if (status == WICK_OK) decode_all(tokenizer, ids, NULL);  // which clears the error
  wick_tokenizer_close(tokenizer);
  return status;
}

TEST(text_becomes_ids_and_text_again) {
  static const int32_t wanted[KIND_COUNT][9] = {{3, 4, 2, 5, 6, -1},
                                                {8, 4, 4, 2, 5, 6, -1},
                                                {1, 2, 5, 2, 5, 2, 6, 1, -1},
                                                {7, 4, 4, 2, 5, -1},
                                                {1, 3, 4, 3, 4, 6, 2, -1}};
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    wick_buffer file = file_of(kind);
    wick_tokenizer *tokenizer = NULL;
    wick_source source = {.bytes = file.data, .byte_count = file.size};
    assert_ok(wick_tokenizer_load(&source, &tokenizer, &error));
    const char *text = kind == SENTENCEPIECE ? "ab\x01 ab é" : "ab ab é";
    wick_tokens ids = {0};
    assert_ok(wick_text_encode(tokenizer, text, strlen(text), WICK_ENCODING_FRAMED, &ids, &error));
    REQUIRE(ids.count < 9 && wanted[kind][ids.count] == -1);
    assert_memory_equal(ids.items, wanted[kind], ids.count * sizeof(int32_t));
    char decoded[32] = {0};
    decode_all(tokenizer, &ids, decoded);
    assert_string_equal(decoded, kind == WORDPIECES ? "ab ab e" : "ab ab é");
    wick_tokens_free(&ids);
    wick_tokenizer_close(tokenizer);
    wick_buffer_free(&file);
  }
}

TEST(a_file_cut_short_is_refused) {
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    wick_buffer file = file_of(kind);
    // Without its last lines a vocab.txt is still one.
    size_t end = kind == WORDPIECES ? strlen("[UNK]\n[CLS]\n[SEP]") : file.size;
    for (size_t size = 0; size < end; size++) {
      wick_tokens ids = {0};
      assert_int_equal(use_file((wick_bytes){file.data, size}, &ids), WICK_BAD_FILE);
    }
    wick_buffer_free(&file);
  }
}

TEST(a_damaged_file_works_or_is_refused) {
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    wick_buffer file = file_of(kind);
    int loaded = 0, rounds = 1000;
    for (int round = 0; round < rounds; round++) {
      uint8_t *byte = &file.data[random_bits() % file.size], old = *byte;
      *byte = round % 2 ? (uint8_t)random_bits() : file.data[random_bits() % file.size];
      wick_tokens ids = {0};
      wick_status status = use_file(wick_buffer_bytes(&file), &ids);
      assert_int_not_equal(status, WICK_OUT_OF_MEMORY);
      loaded += status == WICK_OK;
      wick_tokens_free(&ids);
      *byte = old;
    }
    assert_in_range(loaded, 1, rounds - 1);
    wick_buffer_free(&file);
  }
}

TEST(any_refused_allocation_is_an_error) {
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    wick_buffer file = file_of(kind);
    wick_tokens ids = {0};
    allocation_count = 0;
    assert_ok(use_file(wick_buffer_bytes(&file), &ids));
    REQUIRE(allocation_count > 5);
    for (refused_allocation = allocation_count; refused_allocation; refused_allocation--) {
      wick_tokens_free(&ids);
      allocation_count = 0;
      assert_fails(use_file(wick_buffer_bytes(&file), &ids), WICK_OUT_OF_MEMORY, "out of memory");
    }
    wick_buffer_free(&file);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(text_becomes_ids_and_text_again),
                                     cmocka_unit_test(a_file_cut_short_is_refused),
                                     cmocka_unit_test(a_damaged_file_works_or_is_refused),
                                     cmocka_unit_test(any_refused_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
