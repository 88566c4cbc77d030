#include "io/audio/audio.h"

#include <string.h>

#include "allocate.h"
#include "host/audio/sound.h"
#include "report/messages.h"

bool is_audio(const file_contents *file) {
  return file->size >= 12 && memcmp(file->bytes + 8, "WAVE", 4) == 0;
}

#ifdef WICK_HAS_AUDIO

#include <math.h>
#include <samplerate.h>
#include <stdlib.h>

#include "host/queries.h"
#include "report/describe.h"

// Frames of interleaved channels, from -1 to 1.
typedef struct recording {
  double *samples;
  long frames;
  int channels;
} recording;

static bool resample(const char *path, double ratio, recording *self) {
  long frames = lround((double)self->frames * ratio);
  size_t before = (size_t)(self->frames * self->channels),
         after = (size_t)(frames * self->channels);
  float *floats = allocate_zeroed(before + after, sizeof *floats);
  wick_host_convert(floats, WICK_FLOAT32, self->samples, WICK_FLOAT64, before);
  SRC_DATA job = {.data_in = floats,
                  .data_out = floats + before,
                  .input_frames = self->frames,
                  .output_frames = frames,
                  .src_ratio = ratio};
  int problem = src_simple(&job, SRC_SINC_BEST_QUALITY, self->channels);
  *self = (recording){reallocate(self->samples, after * sizeof(double)), frames, self->channels};
  wick_host_convert(self->samples, WICK_FLOAT64, job.data_out, WICK_FLOAT32, after);
  free(floats);
  return !problem || FAIL("cannot resample %s: %s", path, src_strerror(problem));
}

static int64_t channels_of(const wick_value *wanted) {
  return wanted->rank == 3 ? wanted->sizes[1] : 1;
}

// Float files may hold anything, such as samples that were never divided by 32768.
static bool check_range(const char *path, const recording *self) {
  for (long i = 0; i < self->frames * self->channels; i++) {
    REQUIRE(fabs(self->samples[i]) <= 1,
            "%s has a sample of %g, which the model's int16 would clip; scale it to -1..1", path,
            self->samples[i]);
  }
  return true;
}

static bool read_recording(wick_sound *sound, const wick_value *wanted, uint64_t rate,
                           recording *out) {
  const wick_sound_facts *info = wick_sound_about(sound);
  const char *path = info->name;
  double ratio = (double)rate / info->rate, most = (double)wanted->sizes[wanted->rank - 1];
  REQUIRE(round((double)info->frames * ratio) > 0, "%s holds no samples", path);
  REQUIRE(src_is_valid_ratio(ratio), "%s has %d samples a second, too far from the model's %d",
          path, info->rate, (int)rate);
  REQUIRE(round((double)info->frames * ratio) <= most,
          "%s lasts %.4g s, but the model takes at most %.4g s at %d Hz; cut it, or give "
          "--sample-rate or --stream",
          path, (double)info->frames / info->rate, most / (double)rate, (int)rate);
  REQUIRE(channels_of(wanted) == 1 || info->channels <= 2,
          "%s has %d channels, but the model takes 2", path, info->channels);
  *out = (recording){allocate_zeroed((size_t)info->frames, (size_t)info->channels * sizeof(double)),
                     (long)info->frames, info->channels};
  wick_error error;
  size_t count = 0;
  if (!succeeded(wick_sound_read(sound, out->samples, (size_t)info->frames, &count, &error),
                 &error))
    return false;
  if (wanted->dtype == WICK_INT16 && !check_range(path, out)) return false;
  if (channels_of(wanted) == 1) {
    wick_sound_mix(out->samples, count, out->channels);
    out->channels = 1;
  }
  return ratio == 1 || resample(path, ratio, out);
}

static array to_tensor(const recording *self, const wick_value *wanted, int64_t length) {
  array floats = {.dtype = WICK_FLOAT64, .rank = wanted->rank, .sizes = {1, channels_of(wanted)}};
  floats.sizes[floats.rank - 1] = length;
  array_allocate(&floats, false);
  for (int64_t c = 0; c < channels_of(wanted); c++) {
    for (long i = 0; i < self->frames; i++) {
      double sample = self->samples[i * self->channels + c % self->channels];
      if (wanted->dtype == WICK_INT16)
        sample = fmin(fmax(rint(sample * 32768), INT16_MIN), INT16_MAX);
      ((double *)floats.data)[c * length + i] = sample;
    }
  }
  wick_value value = array_value(&floats);
  array cast = array_copy(&value, wanted->dtype);
  free(floats.data);
  return cast;
}

// If a batch is dynamic, the length need not be.
static bool may_be_shorter(input_shape *input) {
  const wick_value *wanted = input->wanted;
  bool has_batch = wanted->rank > 1 && wanted->sizes[0] > 1;
  return has_batch ? input_shape_shrinks(input, 1u << (wanted->rank - 1)) : input->is_dynamic;
}

bool audio_decode(file_contents *file, input_shape *input, uint64_t rate, array *out) {
  const wick_value *wanted = input->wanted;
  REQUIRE(wanted->rank >= 1 && wanted->rank <= 3 && channels_of(wanted) >= 1 &&
              channels_of(wanted) <= 2 &&
              (dtype_is_float(wanted->dtype) || wanted->dtype == WICK_INT16),
          "%s is audio, but the input is %s, which holds no waveform; save its features as .npy",
          file->path, describe_value(wanted).text);
  wick_source source = {.bytes = file->bytes, .byte_count = file->size};
  wick_sound *sound = NULL;
  wick_error error;
  if (!succeeded(wick_sound_open(&source, file->path, &sound, &error), &error)) return false;
  recording found = {0};
  bool is_read = read_recording(sound, wanted, rate, &found);
  wick_sound_close(sound);
  if (is_read)
    *out = to_tensor(&found, wanted,
                     may_be_shorter(input) ? found.frames : wanted->sizes[wanted->rank - 1]);
  free(found.samples);
  return is_read;
}

#else

bool audio_decode(file_contents *file, input_shape *input, uint64_t rate, array *out) {
  (void)input, (void)rate, (void)out;
  return FAIL("%s " WICK_HOST_WITHOUT_AUDIO, file->path);
}

#endif
