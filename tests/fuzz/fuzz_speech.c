// A speech model's three configs, and then the scores of one window. The tokens that the rules let
// through must make phrases that are in order.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"
#include "llm/speech/mel.h"
#include "llm/speech/phrases.h"
#include "llm/speech/rules.h"
#include "llm/speech/segments.h"

enum { FIRST_TIMESTAMP = 16, VOCABULARY = FIRST_TIMESTAMP + 1501, FRAMES = 3000, MOST_TOKENS = 64 };

static const wick_tokenizer *the_tokenizer(void) {
  static const char text[] =
      "{\"decoder\": {\"type\": \"ByteLevel\"}, \"model\": {\"type\": \"BPE\", \"merges\": [], "
      "\"vocab\": {"
      "\"a\": 0, \"Ġ\": 1, \"-\": 2, \">\": 3, \"<\": 4, \"Ċ\": 5, \"Ã\": 6, \"<|endoftext|>\": 7, "
      "\"<|startoftranscript|>\": 8, \"<|en|>\": 9, \"<|de|>\": 10, \"<|translate|>\": 11, "
      "\"<|transcribe|>\": 12, \"<|startofprev|>\": 13, \"<|nospeech|>\": 14, "
      "\"<|notimestamps|>\": 15}}}";
  static wick_tokenizer *tokenizer;
  if (!tokenizer)
    wick_tokenizer_load(&(wick_source){NULL, text, sizeof text - 1}, &tokenizer, &fuzz_error);
  FUZZ_REQUIRE(tokenizer, "%s", fuzz_error.message);
  return tokenizer;
}

// Each byte raises one token's score, and the best that the rules allow is taken.
static size_t choose_tokens(const wick_speech_config *config, wick_bytes wishes, int32_t *tokens) {
  size_t count = 0;
  for (; count < wishes.size && count < MOST_TOKENS; count++) {
    float scores[VOCABULARY] = {0};
    int wish = wishes.data[count], best = 0;
    scores[wish < 128 ? wish % FIRST_TIMESTAMP : FIRST_TIMESTAMP + (wish - 128) * 11] = 20;
    wick_speech_mask(config, WICK_ISA_SCALAR, true, tokens, count, scores);
    for (int id = 0; id < VOCABULARY; id++) best = scores[id] > scores[best] ? id : best;
    if (best == config->end || isinf(scores[best])) break;
    tokens[count] = best;
  }
  return count;
}

static void check_subtitles(const wick_segments *segments, wick_transcript_format format) {
  wick_buffer out = {0};
  FUZZ_REQUIRE(fuzz_succeeded(wick_segments_format(segments, &(wick_transcript){.text = ""}, format,
                                                   &out, &fuzz_error)),
               "a transcript is refused");
  size_t arrows = 0;
  for (const char *at = (char *)out.data; (at = strstr(at, "-->")) != NULL; at++) arrows++;
  FUZZ_REQUIRE(format == WICK_TRANSCRIPT_JSON || arrows == segments->count,
               "a text has become a cue");
  wick_buffer_free(&out);
}

static void decode(const wick_speech_config *config, wick_bytes wishes) {
  int32_t tokens[MOST_TOKENS];
  wick_phrases phrases = {tokens, choose_tokens(config, wishes, tokens), FIRST_TIMESTAMP, FRAMES,
                          0};
  wick_segments segments = {0};
  int64_t time = 0;
  for (wick_phrase phrase; wick_phrases_next(&phrases, &phrase); time = phrase.end) {
    FUZZ_REQUIRE(time <= phrase.begin && phrase.begin <= phrase.end && phrase.end <= FRAMES,
                 "phrases are out of order");
    wick_segment_entry entry = {.segment = {.tokens = phrase.tokens, .token_count = phrase.count}};
    fuzz_succeeded(wick_segments_add(&segments, entry, the_tokenizer(), config->end, &fuzz_error));
  }
  FUZZ_REQUIRE(wick_phrases_advance(&phrases) > 0, "the window does not move on");
  for (wick_transcript_format format = WICK_TRANSCRIPT_SRT; format <= WICK_TRANSCRIPT_JSON;
       format++)
    check_subtitles(&segments, format);
  wick_segments_free(&segments);
}

static void analyze(wick_feature_shape shape, wick_arena *arena) {
  wick_mel mel;
  float *samples = WICK_NEW(arena, float, (size_t)(shape.frames * shape.hop));
  float *features = WICK_NEW(arena, float, (size_t)(shape.frames * shape.bins));
  if (!samples || !features || !wick_mel_open(&mel, shape, WICK_ISA_SCALAR, arena)) return;
  samples[1] = 1;
  fuzz_succeeded(wick_mel_run(&mel, samples, shape.frames * shape.hop, features, &fuzz_error));
  for (int64_t i = 0; i < shape.frames * shape.bins; i++)
    FUZZ_REQUIRE(isfinite(features[i]), "a feature is %g", features[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"generation_config.json", "preprocessor_config.json",
                                      "config.json"};
  wick_bytes rest = {data, size};
  char folder[1024] = "";
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    const char *path = fuzz_write_file(names[i], fuzz_take_until(&rest, "\n--\n"));
    snprintf(folder, sizeof folder, "%.*s", (int)(strlen(path) - strlen(names[i])), path);
  }
  wick_arena *arena = NULL;
  if (wick_heap_arena_open(&arena, NULL) != WICK_OK) return 0;
  wick_speech_config config = {.shape = {.bins = 80, .frames = 9}, .vocabulary = VOCABULARY};
  if (fuzz_succeeded(
          wick_speech_config_read(&config, the_tokenizer(), folder, arena, &fuzz_error))) {
    analyze(config.shape, arena);
    decode(&config, rest);
  }
  wick_speech_config_free(&config);
  wick_arena_free(arena);
  return 0;
}
