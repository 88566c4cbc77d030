// A recording as a stream of one channel at a chosen rate.
#include "host/audio/audio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "host/audio/sound.h"

#define UNNAMED "the audio"

// In samples. libsndfile takes up to 1,024 channels.
enum { BLOCK = 1 << 13, MOST_RATE = 768000 };

// A float file may go a little beyond 1. Far beyond it, its samples were never scaled.
#define LOUDEST 100.0

struct wick_audio {
  wick_sound *sound;  // or else there are samples
  const float *samples;
  size_t samples_left;
  double seconds;
  double ratio;
  void *resampler;
  int64_t taken, given;  // by that
  wick_error failure;    // which every later read gives too
  double frames[BLOCK];
  float mono[BLOCK];
};

const char *wick_audio_name(const wick_audio *self) {
  return self->sound ? wick_sound_about(self->sound)->name : UNNAMED;
}

// Gives up to `room` samples at the recording's own rate, and none only at its end or on failure.
static size_t read_mono(wick_audio *self, float *to, size_t room) {
  if (self->failure.status != WICK_OK) return 0;
  int channels = self->sound ? wick_sound_about(self->sound)->channels : 1;
  size_t count = (size_t)wick_min((int64_t)room, BLOCK / channels);
  if (self->sound) {
    if (wick_sound_read(self->sound, self->frames, count, &count, &self->failure) != WICK_OK)
      return 0;
    wick_sound_mix(self->frames, count, channels);
  } else {
    if (count > self->samples_left) count = self->samples_left;
    for (size_t i = 0; i < count; i++) self->frames[i] = *self->samples++;
    self->samples_left -= count;
  }
  for (size_t i = 0; i < count; i++) {
    if (!(fabs(self->frames[i]) <= LOUDEST)) {
      wick_error_set(&self->failure, WICK_BAD_ARGUMENT,
                     "%s has a sample of %g, but samples lie from -1 to 1", wick_audio_name(self),
                     self->frames[i]);
      return 0;
    }
    to[i] = (float)self->frames[i];
  }
  return count;
}

#ifdef WICK_HAS_AUDIO

#include <samplerate.h>

static long feed_resampler(void *context, float **samples) {
  wick_audio *self = context;
  *samples = self->mono;
  size_t count = read_mono(self, self->mono, BLOCK);
  self->taken += (int64_t)count;
  return (long)count;
}

// The best filter only widens the band from 90% to 96%, and takes longer than a small model does.
static wick_status open_resampler(wick_audio *self, wick_error *error) {
  int problem = 0;
  self->resampler = src_callback_new(feed_resampler, SRC_SINC_MEDIUM_QUALITY, 1, &problem, self);
  WICK_CHECK(error, self->resampler, WICK_OUT_OF_MEMORY, "cannot resample %s: %s",
             wick_audio_name(self), src_strerror(problem));
  return WICK_OK;
}

static size_t read_resampled(wick_audio *self, float *to, size_t room) {
  long count =
      src_callback_read(self->resampler, self->ratio, room < BLOCK ? (long)room : BLOCK, to);
  if (src_error(self->resampler)) {
    wick_error_set(&self->failure, WICK_BAD_ARGUMENT, "cannot resample %s: %s",
                   wick_audio_name(self), src_strerror(src_error(self->resampler)));
  }
  // It may end a sample early, as its position is rounded.
  if (count <= 0 && self->given < llround((double)self->taken * self->ratio)) {
    *to = 0;
    count = 1;
  }
  self->given += count;
  return (size_t)wick_max(count, 0);
}

static void close_resampler(wick_audio *self) { src_delete(self->resampler); }

#else

static wick_status open_resampler(wick_audio *self, wick_error *error) {
  (void)self;
  return WICK_FAIL(error, WICK_UNSUPPORTED, "resampling " WICK_HOST_WITHOUT_AUDIO);
}

static size_t read_resampled(wick_audio *self, float *to, size_t room) {
  return read_mono(self, to, room);
}

static void close_resampler(wick_audio *self) { (void)self; }

#endif

static wick_status set_rates(wick_audio *self, size_t from, size_t to, wick_error *error) {
  enum { MOST_RATIO = 256 };  // libsamplerate's
  WICK_CHECK(error, to > 0 && to <= MOST_RATE, WICK_BAD_ARGUMENT,
             "the rate is %zu samples a second, but must be from 1 to %d", to, MOST_RATE);
  self->ratio = from ? (double)to / (double)from : 0;
  WICK_CHECK(error, self->ratio <= MOST_RATIO && self->ratio * MOST_RATIO >= 1, WICK_BAD_ARGUMENT,
             "%s has %zu samples a second, too far from the %zu that are needed",
             wick_audio_name(self), from, to);
  return from == to ? WICK_OK : open_resampler(self, error);
}

static wick_status finish_opening(wick_audio **audio, wick_status status) {
  if (status == WICK_OK) return WICK_OK;
  wick_audio_close(*audio);
  *audio = NULL;
  return status;
}

static wick_status open_file(wick_audio *self, const wick_source *source, size_t rate,
                             wick_error *error) {
  WICK_TRY(wick_sound_open(source, source->path ? source->path : UNNAMED, &self->sound, error));
  const wick_sound_facts *facts = wick_sound_about(self->sound);
  self->seconds = facts->frames > 0 ? (double)facts->frames / facts->rate : 0;
  return set_rates(self, (size_t)facts->rate, rate, error);
}

wick_status wick_audio_open(const wick_source *source, size_t rate, wick_audio **audio,
                            wick_error *error) {
  WICK_CHECK(error, audio, WICK_BAD_ARGUMENT, "the place for the wick_audio is NULL");
  *audio = NULL;
  WICK_CHECK(error, source, WICK_BAD_ARGUMENT, "the audio's source is NULL");
  *audio = calloc(1, sizeof **audio);
  WICK_CHECK(error, *audio, WICK_OUT_OF_MEMORY, "out of memory");
  return finish_opening(audio, open_file(*audio, source, rate, error));
}

wick_status wick_audio_open_samples(const float *samples, size_t count, size_t their_rate,
                                    size_t rate, wick_audio **audio, wick_error *error) {
  WICK_CHECK(error, samples || !count, WICK_BAD_ARGUMENT, "the samples are NULL");
  wick_audio *self = *audio = calloc(1, sizeof *self);
  WICK_CHECK(error, self, WICK_OUT_OF_MEMORY, "out of memory");
  self->samples = samples;
  self->samples_left = count;
  self->seconds = (double)count / (double)their_rate;
  return finish_opening(audio, set_rates(self, their_rate, rate, error));
}

double wick_audio_seconds(const wick_audio *self) { return self ? self->seconds : 0; }

wick_status wick_audio_read(wick_audio *self, float *samples, size_t room, size_t *count,
                            wick_error *error) {
  WICK_CHECK(error, self && count && (samples || !room), WICK_BAD_ARGUMENT,
             "the wick_audio, or the place for the samples or their count, is NULL");
  *count = 0;
  for (size_t more = 1; more > 0 && *count < room; *count += more)
    more = (self->resampler ? read_resampled : read_mono)(self, samples + *count, room - *count);
  WICK_CHECK(error, self->failure.status == WICK_OK, self->failure.status, "%s",
             self->failure.message);
  return WICK_OK;
}

void wick_audio_close(wick_audio *self) {
  if (!self) return;
  close_resampler(self);
  wick_sound_close(self->sound);
  free(self);
}
