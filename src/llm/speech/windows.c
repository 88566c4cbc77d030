// The steps of a transcript. A window is decoded, and the next begins where its last whole phrase
// ended, as in transformers' sequential algorithm. Windows of silence never reach the model.
#include <math.h>

#include "base/table.h"
#include "llm/speech/languages.h"
#include "llm/speech/phrases.h"
#include "llm/speech/state.h"

// In frames. The model times its first phrase within a second of the window's start, so a long
// pause there is passed over, but for its end.
enum { LONG_PAUSE = 500, LEAD_IN = 50 };

// The sound of one phrase may reach this far into the next, and a brief one may be timed wholly
// beside its sound.
enum { ECHO = 15, BRIEF = 200 };

static double seconds_at(const wick_speech *self, int64_t frame) {
  const wick_feature_shape *shape = &self->config.shape;
  int64_t sample = wick_min(frame * shape->hop, self->spectrogram.sample_count);
  return (double)sample / (double)shape->rate;
}

static bool is_long(const wick_speech *self) {
  return self->spectrogram.sample_count > self->config.shape.frames * self->config.shape.hop;
}

static wick_status read_ahead(wick_speech *self, wick_error *error) {
  WICK_TRY(wick_spectrogram_read(&self->spectrogram, error));
  double seconds = (double)self->spectrogram.sample_count / (double)self->config.shape.rate;
  double *length = &self->transcript.seconds;
  if (!self->spectrogram.audio || (*length > 0 && *length < seconds)) *length = seconds;
  return wick_check_seconds(seconds, self->max_seconds, error);
}

static void advance(wick_speech *self, int64_t frames) {
  self->seek += frames;
  bool is_over = !self->spectrogram.audio &&
                 self->seek * self->config.shape.hop >= self->spectrogram.sample_count;
  self->stage = is_over ? WICK_SPEECH_DONE : WICK_SPEECH_LISTENING;
}

static wick_status begin_window(wick_speech *self, wick_error *error) {
  int64_t frames = self->config.shape.frames;
  wick_activity_find(&self->activity, &self->spectrogram, self->seek);
  int64_t quiet = wick_activity_next(&self->activity, 0);
  if (quiet == self->activity.count) {
    // A word that begins in the last second may not have fallen yet.
    advance(self, quiet == frames && is_long(self) ? frames - 3 * LEAD_IN : frames);
  } else if (quiet >= LONG_PAUSE && is_long(self)) {
    advance(self, quiet - LEAD_IN);
  } else {
    self->task.has_timestamps |= is_long(self);
    self->task.seed = wick_mix(self->task.seed + 1);
    const float *features = wick_spectrogram_window(&self->spectrogram, self->seek);
    WICK_TRY(wick_speech_decoder_encode(&self->decoder, features, error));
    wick_speech_decoder_begin(&self->decoder, &self->task);
    self->stage = WICK_SPEECH_DECODING;
  }
  return WICK_OK;
}

// Beeps and rustling make the model doubt both that someone speaks and what it has written. Ticks
// may instead send it into a loop, in which it grows sure of itself.
static bool hears_only_noise(const wick_speech_decoder *decoder) {
  double doubt = decoder->no_speech_prob, logprob = wick_speech_decoder_mean_logprob(decoder);
  bool is_endless = decoder->is_cut && decoder->context == decoder->config->positions;
  return doubt > 0.6 && (is_endless || logprob < (doubt > 0.75 ? -0.6 : -0.8));
}

// Takes long pauses off a phrase's ends. False if it lies wholly in a pause; but the first phrase's
// time is forced, and so proves nothing.
static bool fit_to_activity(const wick_activity *activity, bool is_first, wick_phrase *phrase) {
  int64_t begin = wick_activity_next(activity, phrase->begin + ECHO);
  if (begin >= wick_min(phrase->end, activity->count))
    return is_first || (phrase->end - phrase->begin < BRIEF && phrase->begin < activity->count);
  if (begin - phrase->begin >= LONG_PAUSE) phrase->begin = begin - LEAD_IN;
  int64_t end = wick_activity_end(activity, phrase->end - LEAD_IN);
  if (end > begin && phrase->end - end >= LONG_PAUSE) phrase->end = end + LEAD_IN;
  return true;
}

static wick_status add_phrase(wick_speech *self, const wick_phrase *phrase, wick_error *error) {
  wick_segment segment = {.start = seconds_at(self, self->seek + phrase->begin),
                          .end = seconds_at(self, self->seek + phrase->end),
                          .tokens = phrase->tokens,
                          .token_count = phrase->count,
                          .avg_logprob = wick_speech_decoder_mean_logprob(&self->decoder),
                          .no_speech_prob = self->decoder.no_speech_prob};
  return wick_segments_add(&self->segments, (wick_segment_entry){segment, self->seek},
                           self->tokenizer, self->config.end, error);
}

static wick_status end_window(wick_speech *self, wick_error *error) {
  const wick_speech_decoder *decoder = &self->decoder;
  bool is_timed = self->task.has_timestamps;
  wick_phrases phrases = {
      .tokens = decoder->tokens + decoder->first,
      .count = decoder->count - decoder->first,
      .zero = is_timed ? self->config.first_timestamp : INT32_MAX,
      .frames = wick_min(self->spectrogram.frame_count - self->seek, self->config.shape.frames)};
  int64_t covered = phrases.frames;
  for (wick_phrase phrase; wick_phrases_next(&phrases, &phrase);) {
    covered = phrase.end;
    bool is_spoken =
        !is_timed || fit_to_activity(&self->activity, phrase.tokens == phrases.tokens, &phrase);
    if (is_spoken && !hears_only_noise(decoder)) WICK_TRY(add_phrase(self, &phrase, error));
  }
  // The model may give up at a long pause, though more is said after it.
  int64_t resumed = wick_activity_next(&self->activity, covered + LEAD_IN);
  bool is_missed = resumed < self->activity.count && resumed - covered >= LONG_PAUSE;
  // A full context does not say that the window holds no more.
  int64_t frames = decoder->is_cut && covered > 0 ? covered : wick_phrases_advance(&phrases);
  advance(self, is_missed ? wick_min(frames, resumed - LEAD_IN) : frames);
  if (self->segments.count == 0) self->task.language = self->asked_language;
  return WICK_OK;
}

static wick_status decode(wick_speech *self, wick_error *error) {
  WICK_TRY(wick_speech_decoder_step(&self->decoder, &self->task, error));
  if (!self->decoder.is_done) return WICK_OK;
  // Only timestamps tell where to go on, if a short cache has cut the text off.
  if (self->decoder.is_cut && !self->task.has_timestamps &&
      self->decoder.context < self->config.positions) {
    self->task.has_timestamps = true;
    wick_speech_decoder_begin(&self->decoder, &self->task);
    return WICK_OK;
  }
  return end_window(self, error);
}

static wick_status take_step(wick_speech *self, wick_error *error) {
  if (self->stage == WICK_SPEECH_DONE) return WICK_OK;
  WICK_CHECK(error, self->stage != WICK_SPEECH_IDLE, WICK_BAD_ARGUMENT,
             "no transcript is under way");
  WICK_CHECK(error, !atomic_load(&self->is_cancelled), WICK_CANCELLED,
             "the transcript was cancelled");
  if (self->stage == WICK_SPEECH_DECODING) return decode(self, error);
  return wick_spectrogram_wants_more(&self->spectrogram, self->seek) ? read_ahead(self, error)
                                                                     : begin_window(self, error);
}

static void update_transcript(wick_speech *self) {
  wick_transcript *transcript = &self->transcript;
  transcript->segment_count = self->segments.count;
  transcript->is_done = self->stage == WICK_SPEECH_DONE;
  transcript->done_seconds =
      transcript->is_done ? transcript->seconds : seconds_at(self, self->seek);
  if (self->segments.count == 0) return;
  transcript->text = (const char *)self->segments.text.data;
  if (transcript->language) return;
  transcript->language = self->task.language ? self->task.language->code : "en";
  transcript->language_name = wick_language_name(transcript->language);
}

wick_status wick_speech_next(wick_speech *self, const wick_transcript **transcript,
                             wick_error *error) {
  WICK_CHECK(error, transcript, WICK_BAD_ARGUMENT, "the place for the transcript is NULL");
  *transcript = NULL;
  WICK_CHECK_SPEECH(self, error);
  wick_status status = take_step(self, error);
  update_transcript(self);
  if (status == WICK_OK) {
    *transcript = &self->transcript;
  } else {
    self->stage = WICK_SPEECH_IDLE;
    wick_audio_close(self->spectrogram.audio);
    self->spectrogram.audio = NULL;
  }
  return status;
}
