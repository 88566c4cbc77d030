// Speech to text with Whisper models, and a reader of recordings. Link with -lwick_llm in place of
// -lwick. wick.h states the rules for errors and for structs that begin with `size`.
//
// Load a model and its tokenizer once, and open a wick_speech for each thread. Begin a transcript
// with wick_speech_transcribe, and call wick_speech_next until it is done.
#ifndef WICK_SPEECH_H
#define WICK_SPEECH_H

#include "llm.h"

#ifdef __cplusplus
extern "C" {
#endif

// A recording, read piece by piece as one channel at a chosen rate. Its memory does not grow with
// its length. It belongs to one thread at a time.
typedef struct wick_audio wick_audio;

// Opens whatever libsndfile reads, such as WAV, FLAC, Ogg and MP3. `rate` is in samples a second.
// A source's bytes must stay as they are until the recording is closed. A build without libsndfile
// and libsamplerate gives WICK_UNSUPPORTED. On failure `*audio` is NULL.
WICK_API wick_status wick_audio_open(const wick_source *source, size_t rate, wick_audio **audio,
                                     wick_error *error);

// The length that the file states, or 0 if it states none.
WICK_API double wick_audio_seconds(const wick_audio *audio);

// Gives the next samples, the mean of the channels, from about -1 to 1. `*count` is less than
// `room` only at the end. A file that is cut off or damaged gives WICK_BAD_FILE.
WICK_API wick_status wick_audio_read(wick_audio *audio, float *samples, size_t room, size_t *count,
                                     wick_error *error);

// NULL is ignored.
WICK_API void wick_audio_close(wick_audio *audio);

// Nonzero if the model's methods are those of a Whisper export: an `encoder` of features, and a
// `text_decoder` that reads its output.
WICK_API int wick_speech_accepts(const wick_model *model);

// One transcript at a time. It belongs to one thread at a time, but for wick_speech_cancel.
typedef struct wick_speech wick_speech;

typedef struct wick_speech_options {
  size_t size;
  // Where generation_config.json, preprocessor_config.json and config.json lie. One that is not
  // there is looked for beside the tokenizer. NULL looks only there.
  const char *folder;
  // Optional: a model that turns samples into features, in place of the built-in front end. It
  // must outlive the wick_speech.
  const wick_model *mel;
} wick_speech_options;

// `options` are those of the session that runs the model; audio and text take memory from the
// system. Either options may be NULL. Another kind of model gives WICK_UNSUPPORTED. On failure
// `*speech` is NULL.
WICK_API wick_status wick_speech_open(const wick_model *model, const wick_tokenizer *tokenizer,
                                      const wick_options *options,
                                      const wick_speech_options *speech_options,
                                      wick_speech **speech, wick_error *error);

// NULL is ignored.
WICK_API void wick_speech_close(wick_speech *speech);

enum {
  WICK_TRANSCRIBE_TRANSLATE = 1,  // write English, whatever is spoken
  // Have the model time its phrases, as it always does beyond 30 seconds. Without this a shorter
  // recording is one segment.
  WICK_TRANSCRIBE_TIMESTAMPS = 2,
};

// NULL gives all the defaults. Nothing here need outlive the call that takes it.
typedef struct wick_transcribe_options {
  size_t size;
  size_t flags;
  const char *language;  // a code or an English name, as in "de" or "German"; NULL detects it
  const char *prompt;    // text that is taken to come before, such as the spelling of names
  double temperature;    // 0 takes the likeliest token each time
  uint64_t seed;
  double max_seconds;  // a longer recording gives WICK_BAD_ARGUMENT; 0 sets no limit
} wick_transcribe_options;

// Each of these two begins a transcript, in place of any that is under way, and runs nothing yet.
// Bytes and samples are not copied, and must stay as they are until the transcript is done or
// replaced. A language that the model lacks gives WICK_BAD_ARGUMENT.

// For a file that wick_audio_open takes.
WICK_API wick_status wick_speech_transcribe(wick_speech *speech, const wick_source *audio,
                                            const wick_transcribe_options *options,
                                            wick_error *error);

// For one channel of samples from -1 to 1. A `rate` other than the model's, which is 16,000 for
// Whisper, needs libsamplerate. 0 takes the model's.
WICK_API wick_status wick_speech_transcribe_samples(wick_speech *speech, const float *samples,
                                                    size_t count, size_t rate,
                                                    const wick_transcribe_options *options,
                                                    wick_error *error);

// A transcript so far. Later releases may add fields at the end.
typedef struct wick_transcript {
  const char *text;  // the segments' texts, with no space at either end; valid UTF-8
  size_t segment_count;
  const char *language;       // a code such as "de"; NULL until it is known, and for silence
  const char *language_name;  // such as "german"
  double seconds;             // the recording's length; 0 while that is unknown
  double done_seconds;        // how much of it the segments account for
  int32_t is_done;
} wick_transcript;

// Takes one short step: at most one run of the encoder or of the decoder. Segments come as each
// window of 30 seconds is finished. `*transcript` lives until the next call that changes `speech`.
// On failure it is NULL, and the transcript is over.
WICK_API wick_status wick_speech_next(wick_speech *speech, const wick_transcript **transcript,
                                      wick_error *error);

// Makes the next wick_speech_next of the transcript under way give WICK_CANCELLED. Any thread may
// call this at any time, and so may a signal handler. NULL is ignored.
WICK_API void wick_speech_cancel(wick_speech *speech);

// A phrase. Later releases may add fields at the end.
typedef struct wick_segment {
  double start, end;  // in seconds
  const char *text;   // as the model wrote it, usually after a space; valid UTF-8, and not blank
  const int32_t *tokens;  // with those of its timestamps
  size_t token_count;
  // Of its whole window: the mean log-probability of the tokens, and how likely the model finds it
  // that no one speaks.
  double avg_logprob, no_speech_prob;
} wick_segment;

// The segments in order, then NULL. They live until another transcript begins.
WICK_API const wick_segment *wick_speech_segment(const wick_speech *speech, size_t index);

typedef int32_t wick_transcript_format;
enum {
  WICK_TRANSCRIPT_TEXT = 0,  // one line, or nothing for silence
  WICK_TRANSCRIPT_SRT = 1,
  WICK_TRANSCRIPT_VTT = 2,
  // An object as in OpenAI's verbose_json: task, language, duration, text and segments.
  WICK_TRANSCRIPT_JSON = 3,
};

// Writes out the transcript so far. Give the result to wick_text_free. On failure its data is NULL.
WICK_API wick_status wick_speech_format(const wick_speech *speech, wick_transcript_format format,
                                        wick_text *text, wick_error *error);

#ifdef __cplusplus
}
#endif

#endif
