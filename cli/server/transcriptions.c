// /v1/audio/transcriptions and /v1/audio/translations.
#ifdef WICK_HAS_LLM

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#ifdef WICK_HAS_ZLIB
#include <zlib.h>
#endif

#include "allocate.h"
#include "server/bounds.h"
#include "server/endpoints.h"
#include "server/job.h"

typedef struct response_format {
  const char *name, *content_type;
  wick_transcript_format format;
} response_format;

static const response_format formats[] = {
    {"json", NULL, WICK_TRANSCRIPT_TEXT},  // only the text, in an object
    {"text", "text/plain; charset=utf-8", WICK_TRANSCRIPT_TEXT},
    {"srt", "text/plain; charset=utf-8", WICK_TRANSCRIPT_SRT},
    {"vtt", "text/vtt; charset=utf-8", WICK_TRANSCRIPT_VTT},
    {"verbose_json", "application/json", WICK_TRANSCRIPT_JSON}};

typedef struct transcription {
  job job;
  const response_format *format;
  bool streams;
  size_t sent;  // bytes of the text
} transcription;

static void release(job *self) { free(self); }

#ifdef WICK_HAS_ZLIB
static double compression_ratio(const buffer *text) {
  size_t space = strspn(buffer_text(text), " "), size = text->size - space;
  uLongf packed_size = compressBound(size);
  Bytef *packed = allocate_zeroed(packed_size, 1);
  // With this much room, it can fail only for lack of memory.
  int status = compress(packed, &packed_size, (const Bytef *)buffer_text(text) + space, size);
  free(require_memory(status == Z_OK ? packed : NULL));
  return (double)size / (double)packed_size;
}

// As in Whisper, the segments of a window share the ratio of its whole text.
static void add_compression_ratios(const json_t *segments) {
  for (size_t first = 0, end = 0; first < json_array_size(segments);) {
    const json_t *seek = json_object_get(json_array_get(segments, first), "seek");
    buffer text = {0};
    for (; json_equal(seek, json_object_get(json_array_get(segments, end), "seek")); end++)
      buffer_append_text(&text, text_of(json_object_get(json_array_get(segments, end), "text")));
    double ratio = compression_ratio(&text);
    for (; first < end; first++)
      json_object_set_new(json_array_get(segments, first), "compression_ratio", json_real(ratio));
    buffer_free(&text);
  }
}
#endif

static void write_verbose(reply *out, wick_text text) {
  json_t *whole = require_memory(json_loadb(text.data, text.size, 0, NULL));
#ifdef WICK_HAS_ZLIB
  add_compression_ratios(json_object_get(whole, "segments"));
#endif
  // OpenAI's clients require a string, and silence has no language.
  if (json_is_null(json_object_get(whole, "language")))
    json_object_set_new(whole, "language", json_string(""));
  reply_json(out, whole);
}

static void write_whole(const transcription *self, const wick_transcript *transcript) {
  reply *out = self->job.reply;
  if (!self->format->content_type) {
    reply_json(out, json_pack("{s:s, s:{s:s, s:I}}", "text", transcript->text, "usage", "type",
                              "duration", "seconds", (json_int_t)ceil(transcript->seconds)));
    return;
  }
  wick_text text;
  wick_error error;
  wick_status status =
      wick_speech_format(self->job.place->speech, self->format->format, &text, &error);
  if (!reply_check(out, status, &error)) return;
  if (self->format->format == WICK_TRANSCRIPT_JSON) {
    write_verbose(out, text);
  } else {
    reply_text(out, self->format->content_type, text.data, text.size);
  }
  wick_text_free(text);
}

static void write_events(transcription *self, const wick_transcript *transcript) {
  reply *out = self->job.reply;
  const char *news = transcript->text + self->sent;
  if (*news)
    reply_event(out, json_pack("{s:s, s:s}", "type", "transcript.text.delta", "delta", news));
  self->sent += strlen(news);
  if (transcript->is_done)
    reply_event(out,
                json_pack("{s:s, s:s}", "type", "transcript.text.done", "text", transcript->text));
}

static bool step(job *base) {
  transcription *self = (transcription *)base;
  const wick_transcript *transcript = NULL;
  wick_error error;
  if (!reply_check(base->reply, wick_speech_next(base->place->speech, &transcript, &error), &error))
    return false;
  if (self->streams) {
    write_events(self, transcript);
  } else if (transcript->is_done) {
    write_whole(self, transcript);
  }
  return !transcript->is_done;
}

static bool read_format(transcription *self, parameters given) {
  const char *name = "json", *streams = "false";
  if (!parameter_text(given, "response_format", &name) ||
      !parameter_text(given, "stream", &streams))
    return false;
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (strcmp(name, formats[i].name) == 0) self->format = &formats[i];
  }
  reply *out = given.reply;
  EXPECT(out, self->format, "response_format",
         "response_format must be json, text, srt, vtt or verbose_json");
  self->streams = strcasecmp(streams, "true") == 0;
  EXPECT(out, self->streams || strcasecmp(streams, "false") == 0, "stream",
         "stream must be true or false");
  EXPECT(out, !self->streams || self->format->format == WICK_TRANSCRIPT_TEXT, "stream",
         "stream needs the response_format json or text");
  return true;
}

static bool read_options(parameters given, wick_transcribe_options *options) {
  const char *temperature = "0";
  if (!parameter_text(given, "language", &options->language) ||
      !parameter_text(given, "prompt", &options->prompt) ||
      !parameter_text(given, "temperature", &temperature))
    return false;
  char *end = NULL;
  options->temperature = strtod(temperature, &end);
  EXPECT(given.reply, !*end && options->temperature >= 0 && options->temperature <= 1,
         "temperature", "temperature must be a number from 0 to 1");
  return true;
}

static bool find_audio(const request *asked, reply *out, wick_source *audio) {
  for (size_t i = 0; i < asked->field_count; i++) {
    const form_field *field = &asked->fields[i];
    if (strcmp(field->name, "file") != 0) continue;
    EXPECT(out, !audio->bytes, "file", "the form has more than one file");
    EXPECT(out, field->value.size, "file", "the file is empty");
    *audio = (wick_source){.bytes = field->value.data, .byte_count = field->value.size};
  }
  EXPECT(out, audio->bytes, "file", "the parameter file is missing");
  return true;
}

static bool begin(transcription *self, service *served, const request *asked, parameters given,
                  size_t flags) {
  static const parameter_rule rules[] = {{"model", NULL},
                                         {"language", NULL},
                                         {"prompt", NULL},
                                         {"response_format", NULL},
                                         {"temperature", NULL},
                                         {"stream", NULL},
                                         {"timestamp_granularities", "\"segment\""},
                                         {NULL, NULL}};
  wick_transcribe_options options = {.size = sizeof options,
                                     .flags = flags,
                                     .seed = unforeseen_number(),
                                     .max_seconds = MAX_AUDIO_HOURS * 3600};
  wick_source audio = {0};
  if (!parameters_check(given, rules, NULL) || !read_format(self, given) ||
      !read_options(given, &options) || !find_audio(asked, given.reply, &audio))
    return false;
  if (self->format->format != WICK_TRANSCRIPT_TEXT) options.flags |= WICK_TRANSCRIBE_TIMESTAMPS;
  self->job.place = scheduler_enter(&served->scheduler, &asked->client, &(buffer){0}, given.reply);
  wick_error error;
  if (!self->job.place ||
      !reply_check(given.reply,
                   wick_speech_transcribe(self->job.place->speech, &audio, &options, &error),
                   &error))
    return false;
  if (self->streams) reply_begin_stream(given.reply);
  return true;
}

static void answer(service *served, const request *asked, parameters given, size_t flags) {
  transcription *self = allocate_zeroed(1, sizeof *self);
  self->job = (job){step, release, given.reply, NULL};
  (begin(self, served, asked, given, flags) ? job_start : job_free)(&self->job);
}

void answer_transcription(service *served, const request *asked, parameters given) {
  answer(served, asked, given, 0);
}

void answer_translation(service *served, const request *asked, parameters given) {
  answer(served, asked, given, WICK_TRANSCRIBE_TRANSLATE);
}

#endif
