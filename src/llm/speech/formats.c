// A transcript as text, SRT, WebVTT or JSON.
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "llm/speech/segments.h"

static void put(wick_buffer *out, const char *text) {
  wick_buffer_append(out, wick_bytes_of(text));
}

static void put_time(wick_buffer *out, double seconds, char separator) {
  long long ms = llround(seconds * 1000);
  char text[64];
  snprintf(text, sizeof text, "%02lld:%02lld:%02lld%c%03lld", ms / 3600000, ms / 60000 % 60,
           ms / 1000 % 60, separator, ms % 1000);
  put(out, text);
}

// SRT has no escapes. An invisible word joiner keeps players from seeing <i>, {\an8} or an arrow.
static const char *escape(const char *at, bool is_vtt) {
  if (is_vtt) return *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '&' ? "&amp;" : NULL;
  if (at[0] == '-' && at[1] == '>') return "-\u2060";
  return *at == '<' ? "<\u2060" : *at == '{' ? "{\u2060" : NULL;
}

static void put_subtitles(const wick_segments *self, bool is_vtt, wick_buffer *out) {
  if (is_vtt) put(out, "WEBVTT\n\n");
  for (size_t i = 0; i < self->count; i++) {
    const wick_segment *segment = &self->entries[i]->segment;
    char number[32];
    snprintf(number, sizeof number, "%zu\n", i + 1);
    if (!is_vtt) put(out, number);
    put_time(out, segment->start, is_vtt ? '.' : ',');
    put(out, " --> ");
    put_time(out, segment->end, is_vtt ? '.' : ',');
    put(out, "\n");
    for (const char *at = segment->text + strspn(segment->text, " "); *at; at++)
      put(out, escape(at, is_vtt) ? escape(at, is_vtt) : (char[]){*at, 0});
    put(out, "\n\n");
  }
}

// Gives up `list` if that fails.
static json_t *append(json_t *list, json_t *item) {
  if (json_array_append_new(list, item) == 0) return list;
  json_decref(list);
  return NULL;
}

static json_t *segment_json(const wick_segments *self, size_t index) {
  const wick_segment *segment = &self->entries[index]->segment;
  json_t *tokens = json_array();
  for (size_t i = 0; i < segment->token_count; i++)
    tokens = append(tokens, json_integer(segment->tokens[i]));
  return json_pack("{s:I, s:I, s:f, s:f, s:s, s:o, s:f, s:f, s:f}", "id", (json_int_t)index, "seek",
                   (json_int_t)self->entries[index]->seek, "start", segment->start, "end",
                   segment->end, "text", segment->text, "tokens", tokens, "temperature",
                   self->temperature, "avg_logprob", segment->avg_logprob, "no_speech_prob",
                   segment->no_speech_prob);
}

static int put_dumped(const char *text, size_t size, void *out) {
  wick_buffer_append(out, (wick_bytes){(const uint8_t *)text, size});
  return 0;
}

static bool put_json(const wick_segments *self, const wick_transcript *transcript,
                     wick_buffer *out) {
  json_t *segments = json_array();
  for (size_t i = 0; i < self->count; i++) segments = append(segments, segment_json(self, i));
  json_t *root = json_pack(
      "{s:s, s:s?, s:s?, s:f, s:s, s:o}", "task", self->is_translation ? "translate" : "transcribe",
      "language", transcript->language_name, "language_code", transcript->language, "duration",
      transcript->seconds, "text", transcript->text, "segments", segments);
  bool is_written = root && json_dump_callback(root, put_dumped, out, JSON_REAL_PRECISION(9)) == 0;
  json_decref(root);
  put(out, "\n");
  return is_written;
}

wick_status wick_segments_format(const wick_segments *self, const wick_transcript *transcript,
                                 wick_transcript_format format, wick_buffer *out,
                                 wick_error *error) {
  switch (format) {
    case WICK_TRANSCRIPT_TEXT:
      put(out, transcript->text);
      put(out, self->count ? "\n" : "");
      break;
    case WICK_TRANSCRIPT_SRT:
    case WICK_TRANSCRIPT_VTT: put_subtitles(self, format == WICK_TRANSCRIPT_VTT, out); break;
    case WICK_TRANSCRIPT_JSON: WICK_CHECK_MEMORY(error, put_json(self, transcript, out)); break;
    default:
      return WICK_FAIL(error, WICK_BAD_ARGUMENT, "a transcript has no format %d", (int)format);
  }
  wick_buffer_append(out, (wick_bytes){(const uint8_t *)"", 1});
  WICK_CHECK_MEMORY(error, !out->has_failed);
  return WICK_OK;
}
