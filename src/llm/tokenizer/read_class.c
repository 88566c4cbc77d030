// A vocab.txt or a SentencePiece model is only a vocabulary to transformers, and the tokenizer's
// class supplies the rest. This builds what that class does.
#include <stdio.h>

#include "llm/tokenizer/read_json.h"

typedef enum family { NONE, OTHER, BERT, MPNET, T5, XLM_ROBERTA, LLAMA } family;

// A class's name goes on with "Tokenizer", and perhaps "Fast".
static const struct {
  const char *class_name, *model_type;
  family family;
} known_classes[] = {{"PreTrained", "", NONE},
                     {"Bert", "bert", BERT},
                     {"ConvBert", "convbert", BERT},
                     {"DistilBert", "distilbert", BERT},
                     {"Electra", "electra", BERT},
                     {"MobileBert", "mobilebert", BERT},
                     {"SqueezeBert", "squeezebert", BERT},
                     {"MPNet", "mpnet", MPNET},
                     {"T5", "t5", T5},
                     {"MT5", "mt5", T5},
                     {"XLMRoberta", "xlm-roberta", XLM_ROBERTA},
                     {"Llama", "llama", LLAMA}};

static family find_family(const wick_settings *settings, wick_bytes *name) {
  *name = wick_json_field(settings->config, "tokenizer_class");
  if (!name->size) *name = wick_json_field(settings->model_config, "tokenizer_class");
  if (!name->size) *name = wick_json_field(settings->model_config, "model_type");
  size_t suffix = wick_bytes_find(*name, 0, wick_bytes_of("Tokenizer"));
  wick_bytes stem = wick_bytes_part(*name, 0, suffix == SIZE_MAX ? name->size : suffix);
  for (size_t i = 0; i < WICK_COUNT(known_classes); i++) {
    const char *known =
        suffix == SIZE_MAX ? known_classes[i].model_type : known_classes[i].class_name;
    if (wick_bytes_equal(stem, wick_bytes_of(known))) return known_classes[i].family;
  }
  return OTHER;
}

#define UNKNOWN_CLASS(error, name)                                                               \
  WICK_FAIL(error, WICK_UNSUPPORTED,                                                             \
            "what \"%.*s\" makes of this file is not supported; use the model's tokenizer.json", \
            WICK_SHOWN(name))

// Takes over `sections`, which are those of a tokenizer.json.
static wick_status read_sections(wick_tokenizer *self, json_t *sections, wick_error *error) {
  WICK_CHECK_MEMORY(error, sections);
  wick_status status = wick_json_read_steps(self, sections, error);
  if (status == WICK_OK) status = wick_json_read_decoder(self, sections, error);
  json_decref(sections);
  return status;
}

// The token that the config names under `key`, or else the class's own.
static wick_status find_role(wick_tokenizer *self, const json_t *config, const char *key,
                             const char *usual, int32_t *id, wick_error *error) {
  wick_bytes name = wick_json_token_name(json_object_get(config, key));
  if (!name.size) name = wick_bytes_of(usual);
  *id = wick_vocabulary_find(&self->vocabulary, name);
  WICK_CHECK(error, *id >= 0, WICK_BAD_FILE, "the %s \"%.*s\" is not in the vocabulary", key,
             WICK_SHOWN(name));
  return WICK_OK;
}

static wick_status read_lines(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  WICK_CHECK(error, wick_utf8_check(file, "", NULL) == WICK_OK, WICK_BAD_FILE,
             "the vocabulary is not valid UTF-8");
  // A carriage return ends a line only in a file without line feeds.
  wick_bytes line_end = wick_bytes_of(memchr(file.data, '\n', file.size) ? "\n" : "\r");
  size_t count = 1;
  for (size_t at = 0; at < file.size; at++) count += file.data[at] == line_end.data[0];
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, count, error));
  size_t size = wick_spaces_begin(file, file.size, 0);
  for (size_t begin = 0, end = 0; begin < size; begin = end + 1) {
    end = wick_bytes_find(file, begin, line_end);
    if (end == SIZE_MAX) end = file.size;
    wick_bytes name = wick_bytes_part(file, begin, wick_spaces_begin(file, end, begin));
    WICK_TRY(wick_vocabulary_append(&self->vocabulary, name, WICK_TOKEN_PIECE, error));
  }
  return WICK_OK;
}

wick_status wick_tokenizer_from_wordpieces(wick_tokenizer *self, wick_bytes file,
                                           const wick_settings *settings, wick_error *error) {
  static const char *const roles[][3] = {{"unk_token", "[UNK]", "[UNK]"},
                                         {"cls_token", "[CLS]", "<s>"},
                                         {"sep_token", "[SEP]", "</s>"},
                                         {"pad_token", "[PAD]", "<pad>"},
                                         {"mask_token", "[MASK]", "<mask>"}};
  const json_t *config = settings->config;
  wick_bytes name;
  family family = find_family(settings, &name);
  if (family != NONE && family != BERT && family != MPNET) return UNKNOWN_CLASS(error, name);
  self->kind = WICK_TOKENIZER_JSON;
  self->model = WICK_MODEL_WORDPIECE;
  self->subword_prefix = wick_bytes_of("##");
  self->longest_word = 100;
  WICK_TRY(read_lines(self, file, error));
  int32_t ids[3] = {0};  // of the roles that encoding needs
  for (size_t i = 0; i < WICK_COUNT(roles); i++) {
    const char *usual = roles[i][family == MPNET ? 2 : 1];
    if (i < WICK_COUNT(ids)) WICK_TRY(find_role(self, config, roles[i][0], usual, &ids[i], error));
    int32_t id = wick_token_find(self, wick_bytes_of(usual));
    bool is_configured = json_object_get(config, roles[i][0]);  // and then the config flags it
    if (id >= 0 && !is_configured) self->vocabulary.tokens[id].flags |= WICK_SPECIAL_FLAGS;
  }
  self->unknown = ids[0];
  self->facts.bos = ids[1];
  (family == MPNET ? wick_frame_like_roberta : wick_frame_like_bert)(self, ids[1], ids[2]);
  bool lowers = wick_json_flag(config, "do_lower_case", true);
  return read_sections(
      self,
      json_pack("{s{sssbsbsb} s{ss} s{ssss}}", "normalizer", "type", "BertNormalizer", "lowercase",
                lowers, "strip_accents", wick_json_flag(config, "strip_accents", lowers),
                "handle_chinese_chars", wick_json_flag(config, "tokenize_chinese_chars", true),
                "pre_tokenizer", "type", "BertPreTokenizer", "decoder", "type", "WordPiece",
                "prefix", "##"),
      error);
}

static json_t *metaspace(const char *scheme, bool splits) {
  return json_pack("{sssssssb}", "type", "Metaspace", "replacement", WICK_SPACE_MARK,
                   "prepend_scheme", scheme, "split", splits);
}

// Of SentencePiece's normaliser only the character map is kept.
static wick_status follow_unigram_class(wick_tokenizer *self, const json_t *config,
                                        wick_error *error) {
  const char *scheme = wick_json_flag(config, "add_prefix_space", true) ? "always" : "never";
  self->kind = WICK_TOKENIZER_JSON;
  self->steps[0].kind = WICK_TEXT_PRECOMPILED;
  self->step_count = self->steps[0].text.size > 0;
  return read_sections(
      self,
      json_pack("{s{sss[{ss}o]} so}", "pre_tokenizer", "type", "Sequence", "pretokenizers", "type",
                "WhitespaceSplit", metaspace(scheme, true), "decoder", metaspace(scheme, true)),
      error);
}

// The sentinels follow the pieces, in falling order.
static wick_status follow_t5(wick_tokenizer *self, const json_t *config, wick_error *error) {
  const json_t *given = json_object_get(config, "extra_ids");
  double count = given ? json_number_value(given) : 100;
  WICK_CHECK(error, count >= 0 && count <= 1 << 16, WICK_BAD_FILE, "extra_ids is out of range");
  for (int i = (int)count - 1; i >= 0; i--) {
    char name[32];
    snprintf(name, sizeof name, "<extra_id_%d>", i);
    WICK_TRY(
        wick_vocabulary_append(&self->vocabulary, wick_bytes_of(name), WICK_SPECIAL_FLAGS, error));
  }
  WICK_TRY(find_role(self, config, "eos_token", "</s>", &self->facts.eos, error));
  wick_frame_each_text(self, -1, self->facts.eos);
  for (size_t i = 0; i < self->layout.pair.count; i++) self->layout.pair.items[i].type = 0;
  return follow_unigram_class(self, config, error);
}

// fairseq has four special tokens in place of SentencePiece's three, and the mask comes last.
static wick_status follow_xlm_roberta(wick_tokenizer *self, const json_t *config,
                                      wick_error *error) {
  static const char *const specials[] = {"<s>", "<pad>", "</s>", "<unk>"};
  wick_vocabulary *vocabulary = &self->vocabulary;
  const wick_token *pieces = vocabulary->tokens;
  int32_t count = vocabulary->size;
  WICK_TRY(wick_vocabulary_init(vocabulary, self->arena, (size_t)count + 2, error));
  for (size_t i = 0; i < WICK_COUNT(specials); i++) {
    WICK_TRY(
        wick_vocabulary_append(vocabulary, wick_bytes_of(specials[i]), WICK_SPECIAL_FLAGS, error));
  }
  for (int32_t id = 3; id < count; id++) {
    WICK_TRY(wick_vocabulary_append(vocabulary, pieces[id].name, pieces[id].flags, error));
    vocabulary->tokens[id + 1].score = pieces[id].score;
  }
  WICK_TRY(wick_vocabulary_append(vocabulary, wick_bytes_of("<mask>"), WICK_SPECIAL_FLAGS, error));
  self->facts.bos = 0;
  self->facts.eos = 2;
  self->unknown = 3;
  wick_frame_like_roberta(self, self->facts.bos, self->facts.eos);
  return follow_unigram_class(self, config, error);
}

// Unlike SentencePiece, it puts no space after an added token, and none before another space.
static wick_status follow_llama(wick_tokenizer *self, const json_t *config, wick_error *error) {
  bool adds_space = wick_json_flag(config, "add_prefix_space", true);
  const char *scheme = !adds_space                               ? "never"
                       : wick_json_flag(config, "legacy", false) ? "always"
                                                                 : "first";
  self->step_count = 0;
  return read_sections(self,
                       json_pack("{so s{sss[{sss{ss}ss} {ss} {ss} {sssssi}]}}", "pre_tokenizer",
                                 metaspace(scheme, false), "decoder", "type", "Sequence",
                                 "decoders", "type", "Replace", "pattern", "String",
                                 WICK_SPACE_MARK, "content", " ", "type", "ByteFallback", "type",
                                 "Fuse", "type", "Strip", "content", " ", "start", adds_space),
                       error);
}

wick_status wick_sentencepiece_follow_class(wick_tokenizer *self, const wick_settings *settings,
                                            wick_error *error) {
  wick_bytes name;
  family family = find_family(settings, &name);
  bool is_unigram = self->model == WICK_MODEL_UNIGRAM, has_bytes = self->byte_ids[0] >= 0;
  if (is_unigram && !has_bytes) {
    if (family == T5) return follow_t5(self, settings->config, error);
    if (family == XLM_ROBERTA) return follow_xlm_roberta(self, settings->config, error);
  }
  if (family == LLAMA) return is_unigram ? WICK_OK : follow_llama(self, settings->config, error);
  bool is_fairseq = settings->file_name && !strcmp(settings->file_name, "sentencepiece.bpe.model");
  if (!is_unigram && !is_fairseq) return WICK_OK;
  if (family != NONE) return UNKNOWN_CLASS(error, name);
  WICK_CHECK(error, !is_fairseq, WICK_UNSUPPORTED,
             "models shift the ids of this file in several ways; put the model's config.json "
             "beside it, or use its tokenizer.json");
  return WICK_OK;
}
