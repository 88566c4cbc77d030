// A recording or a long .npy file, read one input's worth at a time.
#ifndef WICK_CLI_FRAMES_H
#define WICK_CLI_FRAMES_H

#include <stdio.h>

#include "io/tensors/array.h"
#include "wick/speech.h"

typedef struct frames {
  const char *path;
  array frame;          // the last one that was read
  uint64_t rate;        // in samples a second, or 0 if the file's rows have no time
  size_t length;        // of a frame, in samples or rows
  uint64_t start, end;  // of the last frame, likewise, without its padding

  wick_audio *audio;
  array samples;

  FILE *stream;  // of a .npy file
  uint64_t total;
  size_t row_bytes;
  char order;
  uint8_t *stored;
} frames;

// Frames have the size of `wanted`, in a batch of one. Call `frames_close` after a failure too.
bool frames_open(const char *path, const wick_value *wanted, uint64_t rate, frames *out);

// The last frame is padded with zeros. After it, `start` equals `end`.
bool frames_read(frames *self);

void frames_close(frames *self);

#endif
