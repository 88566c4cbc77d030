#include "host/audio/sound.h"

#include <stdlib.h>
#include <string.h>

#include "host/audio/wav_length.h"

struct wick_sound {
  wick_sound_facts facts;
  wick_seekable file;
  int64_t offset;  // in the file
  void *decoder;
  int64_t given;     // frames so far
  bool is_estimate;  // the number of frames is
  char name[];
};

const wick_sound_facts *wick_sound_about(const wick_sound *self) { return &self->facts; }

void wick_sound_mix(double *frames, size_t count, int channels) {
  for (size_t i = 0; channels > 1 && i < count; i++) {
    double sum = 0;
    for (int c = 0; c < channels; c++) sum += frames[i * (size_t)channels + (size_t)c];
    frames[i] = sum / channels;
  }
}

#ifdef WICK_HAS_AUDIO

#include <pthread.h>
#include <sndfile.h>

static sf_count_t file_size(void *self) { return (sf_count_t)((wick_sound *)self)->file.size; }
static sf_count_t file_tell(void *self) { return ((wick_sound *)self)->offset; }

static sf_count_t file_seek(sf_count_t offset, int whence, void *self) {
  sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file_tell(self) : file_size(self);
  if (offset < -from || offset > SF_COUNT_MAX - from) return -1;
  return ((wick_sound *)self)->offset = from + offset;
}

static sf_count_t file_read(void *to, sf_count_t count, void *context) {
  wick_sound *self = context;
  if (count <= 0) return 0;
  count = (sf_count_t)wick_seekable_read(&self->file, (uint64_t)self->offset, to, (size_t)count);
  self->offset += count;
  return count;
}

// Phones and browsers record in containers that libsndfile does not read.
static const char *foreign_format(wick_seekable *file) {
  uint8_t start[8] = {0};
  wick_seekable_read(file, 0, start, sizeof start);
  if (!memcmp(start + 4, "ftyp", 4)) return "an MP4 or M4A file";
  if (!memcmp(start, "\x1A\x45\xDF\xA3", 4)) return "a WebM or Matroska file";
  if (!memcmp(start, "#!AMR", 5)) return "an AMR file";
  return start[0] == 0xFF && (start[1] & 0xF6) == 0xF0 ? "an AAC file" : NULL;
}

static wick_status open_decoder(wick_sound *self, SF_INFO *info, wick_error *error) {
  // libsndfile keeps the reason for a failed open in a global.
  static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
  SF_VIRTUAL_IO calls = {file_size, file_seek, file_read, NULL, file_tell};
  pthread_mutex_lock(&opening);
  self->decoder = sf_open_virtual(&calls, SFM_READ, info, self);
  int problem = sf_error(NULL);
  pthread_mutex_unlock(&opening);
  WICK_TRY(wick_seekable_check(&self->file, error));
  WICK_CHECK(error, self->decoder || problem != SF_ERR_UNRECOGNISED_FORMAT, WICK_BAD_FILE,
             "%s is not audio that libsndfile reads, such as WAV, FLAC, Ogg or MP3", self->name);
  WICK_CHECK(error, self->decoder, WICK_BAD_FILE, "cannot read %s: %s", self->name,
             sf_error_number(problem));
  return WICK_OK;
}

// Whether a stream begins after the first has had its sound.
static bool ogg_is_chained(wick_seekable *file) {
  enum { FLAGS = 5, BEGINS = 2, SEGMENTS = 26, TABLE = 27 };
  uint8_t page[TABLE + 255] = {0};
  bool has_sound = false;
  for (uint64_t at = 0;
       wick_seekable_read(file, at, page, sizeof page) > TABLE && !memcmp(page, "OggS", 4);) {
    if (has_sound && page[FLAGS] & BEGINS) return true;
    has_sound = !(page[FLAGS] & BEGINS);
    at += TABLE + page[SEGMENTS];
    for (int i = 0; i < page[SEGMENTS]; i++) at += page[TABLE + i];
  }
  return false;
}

// Whether frames, or another file's first tag, follow the place where the decoder ends.
static bool mp3_goes_on(wick_sound *self, const SF_INFO *info) {
  enum { OLD_TAG_BYTES = 128, PADDING_BYTES = 4096 };
  double frame[2];
  if (info->channels > 2 || sf_seek(self->decoder, info->frames - 1, SEEK_SET) < 0 ||
      sf_readf_double(self->decoder, frame, 1) < 1)
    return false;
  uint8_t next[3] = {0};
  uint64_t at = (uint64_t)self->offset;
  wick_seekable_read(&self->file, at, next, sizeof next);
  if (!memcmp(next, "TAG", 3))
    wick_seekable_read(&self->file, at += OLD_TAG_BYTES, next, sizeof next);
  bool is_frame = next[0] == 0xFF && next[1] >= 0xE0;
  return (is_frame || !memcmp(next, "ID3", 3)) && self->file.size > at + PADDING_BYTES;
}

// libsndfile would give only the first of files that were joined end to end.
static wick_status refuse_joined(wick_sound *self, SF_INFO *info, wick_error *error) {
  int type = info->format & SF_FORMAT_TYPEMASK;
  bool is_joined = type == SF_FORMAT_OGG ? ogg_is_chained(&self->file)
                                         : type == SF_FORMAT_MPEG && mp3_goes_on(self, info);
  WICK_CHECK(error, !is_joined, WICK_BAD_FILE,
             "%s holds more than its header says, as files that were joined end to end do; "
             "convert it, as with ffmpeg",
             self->name);
  if (type != SF_FORMAT_MPEG) return WICK_OK;
  sf_close(self->decoder);  // so that no state of the search is left
  self->offset = 0;
  *info = (SF_INFO){0};
  return open_decoder(self, info, error);
}

static wick_status open_file(wick_sound *self, const wick_source *source, wick_error *error) {
  WICK_TRY(wick_seekable_open(&self->file, source, self->name, error));
  const char *foreign = foreign_format(&self->file);
  WICK_CHECK(error, !foreign, WICK_BAD_FILE,
             "%s is %s, which libsndfile does not read; convert it to WAV, FLAC, Ogg or MP3, as "
             "with ffmpeg",
             self->name, foreign);
  WICK_TRY(wick_wav_settle_length(&self->file, error));
  SF_INFO info = {0};
  WICK_TRY(open_decoder(self, &info, error));
  WICK_TRY(refuse_joined(self, &info, error));
  self->is_estimate = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
  self->facts = (wick_sound_facts){self->name, info.samplerate, info.channels,
                                   info.frames == SF_COUNT_MAX ? -1 : info.frames};
  return WICK_OK;
}

wick_status wick_sound_read(wick_sound *self, double *frames, size_t room, size_t *count,
                            wick_error *error) {
  *count = (size_t)wick_max(0, sf_readf_double(self->decoder, frames, (sf_count_t)room));
  self->given += (int64_t)*count;
  WICK_TRY(wick_seekable_check(&self->file, error));
  double seconds = (double)self->given / self->facts.rate;
  bool is_short = *count < room && self->given < self->facts.frames;
  WICK_CHECK(error, !is_short || self->is_estimate, WICK_BAD_FILE,
             "%s is cut off or damaged: it should last %.2f s, but ends after %.2f s", self->name,
             (double)self->facts.frames / self->facts.rate, seconds);
  // Tags may follow the last frame.
  WICK_CHECK(error, !sf_error(self->decoder) || self->given == self->facts.frames, WICK_BAD_FILE,
             "%s is damaged near %.2f s: %s", self->name, seconds, sf_strerror(self->decoder));
  return WICK_OK;
}

static void close_decoder(wick_sound *self) {
  if (self->decoder) sf_close(self->decoder);
}

#else

static wick_status open_file(wick_sound *self, const wick_source *source, wick_error *error) {
  (void)source;
  return WICK_FAIL(error, WICK_UNSUPPORTED, "%s " WICK_HOST_WITHOUT_AUDIO, self->name);
}

wick_status wick_sound_read(wick_sound *self, double *frames, size_t room, size_t *count,
                            wick_error *error) {
  (void)frames, (void)room, (void)count;
  return open_file(self, NULL, error);
}

static void close_decoder(wick_sound *self) { (void)self; }

#endif

wick_status wick_sound_open(const wick_source *source, const char *name, wick_sound **sound,
                            wick_error *error) {
  size_t name_bytes = strlen(name) + 1;
  wick_sound *self = *sound = calloc(1, sizeof *self + name_bytes);
  WICK_CHECK(error, self, WICK_OUT_OF_MEMORY, "out of memory");
  memcpy(self->name, name, name_bytes);
  wick_status status = open_file(self, source, error);
  if (status == WICK_OK) return WICK_OK;
  wick_sound_close(self);
  *sound = NULL;
  return status;
}

void wick_sound_close(wick_sound *self) {
  if (!self) return;
  close_decoder(self);
  wick_seekable_close(&self->file);
  free(self);
}
