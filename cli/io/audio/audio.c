#include "io/audio/audio.h"

#include <string.h>

#include "allocate.h"
#include "report/messages.h"

bool is_audio(const file_contents *file) {
  return file->size >= 12 && memcmp(file->bytes + 8, "WAVE", 4) == 0;
}

#if defined(WICK_HAS_SNDFILE) && defined(WICK_HAS_SAMPLERATE)

#include <math.h>
#include <samplerate.h>
#include <sndfile.h>
#include <stdlib.h>

#include "host/queries.h"
#include "io/audio/wav_length.h"
#include "report/describe.h"

typedef struct memory_stream {
  const file_contents *file;
  sf_count_t at;
} memory_stream;

static sf_count_t stream_size(void *self) {
  return (sf_count_t)((memory_stream *)self)->file->size;
}
static sf_count_t stream_tell(void *self) { return ((memory_stream *)self)->at; }

static sf_count_t stream_seek(sf_count_t offset, int whence, void *self) {
  sf_count_t from = whence == SEEK_SET   ? 0
                    : whence == SEEK_CUR ? stream_tell(self)
                                         : stream_size(self);
  if (offset < -from || offset > SF_COUNT_MAX - from) return -1;
  return ((memory_stream *)self)->at = from + offset;
}

static sf_count_t stream_read(void *to, sf_count_t count, void *context) {
  memory_stream *self = context;
  if (count > stream_size(self) - self->at) count = stream_size(self) - self->at;
  if (count <= 0) return 0;
  memcpy(to, self->file->bytes + self->at, (size_t)count);
  self->at += count;
  return count;
}

// Frames of interleaved channels, from -1 to 1.
typedef struct recording {
  double *samples;
  long frames;
  int channels;
} recording;

static void mix_to_mono(recording *self) {
  for (long i = 0; i < self->frames; i++) {
    double sum = 0;
    for (int c = 0; c < self->channels; c++) sum += self->samples[i * self->channels + c];
    self->samples[i] = sum / self->channels;
  }
  self->channels = 1;
}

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

static bool read_recording(SNDFILE *sound, const SF_INFO *info, const char *path,
                           const wick_value *wanted, uint64_t rate, recording *out) {
  double ratio = (double)rate / info->samplerate, most = (double)wanted->sizes[wanted->rank - 1];
  REQUIRE(round((double)info->frames * ratio) > 0, "%s holds no samples", path);
  REQUIRE(src_is_valid_ratio(ratio), "%s has %d samples a second, too far from the model's %d",
          path, info->samplerate, (int)rate);
  REQUIRE(
      round((double)info->frames * ratio) <= most,
      "%s lasts %.4g s, but the model takes at most %.4g s at %d Hz; cut it, or give --sample-rate",
      path, (double)info->frames / info->samplerate, most / (double)rate, (int)rate);
  REQUIRE(channels_of(wanted) == 1 || info->channels <= 2,
          "%s has %d channels, but the model takes 2", path, info->channels);
  *out = (recording){allocate_zeroed((size_t)info->frames, (size_t)info->channels * sizeof(double)),
                     (long)info->frames, info->channels};
  REQUIRE(sf_readf_double(sound, out->samples, info->frames) == info->frames, "%s is cut off",
          path);
  if (wanted->dtype == WICK_INT16 && !check_range(path, out)) return false;
  if (channels_of(wanted) == 1) mix_to_mono(out);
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
  return has_batch ? input_shape_shrinks(input, 1u << (wanted->rank - 1), true) : input->is_dynamic;
}

bool audio_decode(file_contents *file, input_shape *input, uint64_t rate, array *out) {
  const wick_value *wanted = input->wanted;
  REQUIRE(wanted->rank >= 1 && wanted->rank <= 3 && channels_of(wanted) >= 1 &&
              channels_of(wanted) <= 2 &&
              (dtype_is_float(wanted->dtype) || wanted->dtype == WICK_INT16),
          "%s is audio, but the input is %s, which holds no waveform; save its features as .npy",
          file->path, describe_value(wanted).text);
  if (!wav_settle_length(file)) return false;
  SF_VIRTUAL_IO calls = {stream_size, stream_seek, stream_read, NULL, stream_tell};
  memory_stream stream = {file, 0};
  SF_INFO info = {0};
  SNDFILE *sound = sf_open_virtual(&calls, SFM_READ, &info, &stream);
  REQUIRE(sound, "cannot read %s: %s", file->path, sf_strerror(NULL));
  recording found = {0};
  bool is_read = read_recording(sound, &info, file->path, wanted, rate, &found);
  sf_close(sound);
  if (is_read)
    *out = to_tensor(&found, wanted,
                     may_be_shorter(input) ? found.frames : wanted->sizes[wanted->rank - 1]);
  free(found.samples);
  return is_read;
}

#else

bool audio_decode(file_contents *file, input_shape *input, uint64_t rate, array *out) {
  (void)input, (void)rate, (void)out;
  return FAIL(
      "%s needs libsndfile and libsamplerate, which this wick was built without; install "
      "libsndfile1-dev and libsamplerate0-dev and build again",
      file->path);
}

#endif
