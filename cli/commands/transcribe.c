#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/runner.h"
#include "host/atomic_file.h"
#include "host/queries.h"
#include "io/folder.h"
#include "io/protected_files.h"
#include "io/save.h"
#include "io/text/text_inputs.h"
#include "report/messages.h"
#include "report/progress.h"
#include "wick/speech.h"

#ifdef WICK_HAS_LLM

#define STANDARD_INPUT "/dev/stdin"

typedef struct transcriber {
  wick_model *model, *mel;
  wick_tokenizer *tokenizer;
  wick_speech *speech;
  char *folder;  // the model's
  wick_transcript_format format;
} transcriber;

// -1 if there is none of that name.
static wick_transcript_format find_format(const char *name) {
  static const char *const names[] = {[WICK_TRANSCRIPT_TEXT] = "text",
                                      [WICK_TRANSCRIPT_SRT] = "srt",
                                      [WICK_TRANSCRIPT_VTT] = "vtt",
                                      [WICK_TRANSCRIPT_JSON] = "json"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (!strcasecmp(name, names[i])) return (wick_transcript_format)i;
  }
  return strcasecmp(name, "txt") ? -1 : WICK_TRANSCRIPT_TEXT;
}

static bool choose_format(const arguments *given, wick_transcript_format *format) {
  const char *dot = given->output ? strrchr(path_name(given->output), '.') : NULL;
  const char *name = given->format ? given->format : dot ? dot + 1 : "text";
  *format = find_format(name);
  if (*format >= 0) return true;
  REQUIRE(!given->format, "--format is \"%s\", but must be text, srt, vtt or json", name);
  return FAIL("%s ends in none of .txt, .srt, .vtt and .json; give --format", given->output);
}

static char *folder_of(const char *path) {
  return format_text("%.*s", (int)(path_name(path) - path), path);
}

static void protect_configs(const char *beside) {
  static const char *const names[] = {"config.json", "generation_config.json",
                                      "preprocessor_config.json"};
  char *folder = folder_of(beside);
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    char *path = format_text("%s%s", folder, names[i]);
    protected_files_add(path);
    free(path);
  }
  free(folder);
}

// Before the work, which may take long.
static bool check_output(const transcriber *self, const arguments *given) {
  if (!given->output) return true;
  protect_configs(given->model);
  const char *path = NULL;
  for (size_t i = 0; (path = wick_tokenizer_file(self->tokenizer, i, NULL)) != NULL; i++) {
    protected_files_add(path);
    protect_configs(path);
  }
  if (given->mel) protected_files_add(given->mel);
  if (!strcmp(given->inputs[0], "-")) protected_files_add(STANDARD_INPUT);
  struct stat target;
  if (stat(given->output, &target) == 0) {
    REQUIRE(!protected_files_include(&target, given),
            "%s is an input, and would be overwritten; give another --output", given->output);
    REQUIRE(S_ISREG(target.st_mode), "cannot write %s: it is not a regular file", given->output);
  }
  wick_atomic_file trial = {0};
  int problem = wick_atomic_file_open(&trial, given->output);
  wick_atomic_file_close(&trial);
  return !problem || FAIL("cannot write %s: %s", given->output, strerror(problem));
}

static bool load(const char *path, const wick_options *options, wick_model **model) {
  wick_error error;
  return succeeded(wick_model_load(&(wick_source){.path = path}, options, model, &error), &error);
}

static bool open_transcriber(const arguments *given, transcriber *self) {
  wick_options options = runner_options(given), mel_options = options;
  mel_options.data_count = 0;
  mel_options.gpu = NULL;
  mel_options.flags &= ~(size_t)WICK_HALF_PRECISION;
  if (!load(given->model, &options, &self->model) ||
      (given->mel && !load(given->mel, &mel_options, &self->mel)))
    return false;
  wick_error error;
  // What is wrong with the model comes before what is wrong with its tokenizer.
  if (wick_speech_accepts(self->model) &&
      !succeeded(text_load_tokenizer(given, &self->tokenizer, &error), &error))
    return false;
  self->folder = folder_of(given->model);
  wick_speech_options choice = {sizeof choice, self->folder, self->mel};
  REQUIRE(wick_speech_open(self->model, self->tokenizer, &options, &choice, &self->speech,
                           &error) == WICK_OK,
          "%s: %s", given->model, error.message);
  return true;
}

static void close_transcriber(transcriber *self) {
  wick_speech_close(self->speech);
  wick_tokenizer_close(self->tokenizer);
  wick_model_close(self->mel);
  wick_model_close(self->model);
  free(self->folder);
}

static bool transcribe(const transcriber *self, const arguments *given) {
  enum { SHORT_SECONDS = 30 };
  wick_transcribe_options options = {.size = sizeof options, .language = given->language};
  if (given->translates) options.flags |= WICK_TRANSCRIBE_TRANSLATE;
  if (given->has_timestamps || self->format != WICK_TRANSCRIPT_TEXT)
    options.flags |= WICK_TRANSCRIBE_TIMESTAMPS;
  wick_source audio = {.path = strcmp(given->inputs[0], "-") ? given->inputs[0] : STANDARD_INPUT};
  wick_error error;
  wick_status status = wick_speech_transcribe(self->speech, &audio, &options, &error);
  const wick_transcript *transcript = NULL;
  for (double shown = -1; status == WICK_OK && !(transcript && transcript->is_done);) {
    status = wick_speech_next(self->speech, &transcript, &error);
    if (!transcript || transcript->is_done || transcript->done_seconds == shown) continue;
    shown = transcript->done_seconds;
    if (transcript->seconds > SHORT_SECONDS || shown > 0)
      progress_show_time(shown, transcript->seconds);
  }
  progress_hide();
  return succeeded(status, &error);
}

static bool write_transcript(const transcriber *self, const arguments *given) {
  wick_text text;
  wick_error error;
  if (!succeeded(wick_speech_format(self->speech, self->format, &text, &error), &error))
    return false;
  bool is_written =
      given->output ? save_text(given->output, text.data, given) : fputs(text.data, stdout) >= 0;
  wick_text_free(text);
  return is_written;
}

static bool run(const arguments *given) {
  transcriber self = {0};
  bool is_done = choose_format(given, &self.format) && open_transcriber(given, &self) &&
                 check_output(&self, given) && transcribe(&self, given) &&
                 write_transcript(&self, given);
  close_transcriber(&self);
  return is_done;
}

#else

static bool run(const arguments *given) {
  (void)given;
  return FAIL(WICK_HOST_WITHOUT_TEXT);
}

#endif

const command transcribe_command = {
    .name = "transcribe",
    .operands = "MODEL AUDIO [FLAG...]",
    .summary = "Turn speech into text with a Whisper model",
    .details =
        "AUDIO is a WAV, FLAC, Ogg or MP3 file of any length, or - for standard input.\n"
        "The tokenizer and the configs are read from the model's folder.",
    .example = "wick transcribe whisper/model.pte talk.mp3 --output talk.srt",
    .flag_groups = SPEECH_FLAGS | OPS_FLAGS,
    .run = run,
};
