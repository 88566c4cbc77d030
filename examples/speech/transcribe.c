// Prints each phrase of a recording as it is found: transcribe whisper/model.pte whisper talk.wav
#include <stdio.h>
#include <wick/speech.h>

static wick_status print_phrases(wick_speech *speech, const char *path, wick_error *error) {
  wick_transcribe_options options = {.size = sizeof options, .flags = WICK_TRANSCRIBE_TIMESTAMPS};
  wick_status status =
      wick_speech_transcribe(speech, &(wick_source){.path = path}, &options, error);
  const wick_transcript *transcript = NULL;
  size_t printed = 0;
  while (!status && !(status = wick_speech_next(speech, &transcript, error))) {
    for (; printed < transcript->segment_count; printed++) {
      const wick_segment *phrase = wick_speech_segment(speech, printed);
      printf("[%.2f to %.2f]%s\n", phrase->start, phrase->end, phrase->text);
    }
    if (transcript->is_done) break;
  }
  return status;
}

int main(int argc, char **argv) {
  if (argc != 4) return fputs("usage: transcribe MODEL TOKENIZER AUDIO\n", stderr), 2;
  wick_model *model = NULL;
  wick_tokenizer *tokenizer = NULL;
  wick_speech *speech = NULL;
  wick_error error;
  int failed = wick_model_load(&(wick_source){.path = argv[1]}, NULL, &model, &error) ||
               wick_tokenizer_load(&(wick_source){.path = argv[2]}, &tokenizer, &error) ||
               wick_speech_open(model, tokenizer, NULL, NULL, &speech, &error) ||
               print_phrases(speech, argv[3], &error);
  if (failed) fprintf(stderr, "%s\n", error.message);
  wick_speech_close(speech);
  wick_tokenizer_close(tokenizer);
  wick_model_close(model);
  return failed != 0;
}
