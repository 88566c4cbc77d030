// Counts the lines of pixels in a tensor of five dimensions. A pixel has all the channels, or one.
#ifndef WICK_OPS_NN_IMAGE_LINE_H
#define WICK_OPS_NN_IMAGE_LINE_H

#include "base/tensor.h"

typedef struct wick_image_line {
  int64_t image, channel, z, y;
} wick_image_line;

static inline wick_image_line wick_image_line_at(const wick_tensor *t, int64_t channels,
                                                 int64_t index) {
  int64_t plane = index / t->sizes[3], volume = plane / t->sizes[2] * channels;
  return (wick_image_line){volume / t->sizes[1], volume % t->sizes[1], plane % t->sizes[2],
                           index % t->sizes[3]};
}

static inline void wick_image_line_next(const wick_tensor *t, int64_t channels,
                                        wick_image_line *line) {
  if (++line->y < t->sizes[3]) return;
  line->y = 0;
  if (++line->z < t->sizes[2]) return;
  line->z = 0;
  line->channel += channels;
  if (line->channel < t->sizes[1]) return;
  line->channel = 0;
  line->image++;
}

static inline int64_t wick_image_line_offset(const wick_tensor *t, wick_image_line line) {
  return line.image * t->strides[0] + line.channel * t->strides[1] + line.z * t->strides[2] +
         line.y * t->strides[3];
}

static inline void *wick_image_line_data(const wick_tensor *t, wick_image_line line) {
  return wick_at(t, wick_image_line_offset(t, line));
}

#endif
