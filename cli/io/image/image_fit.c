#include "io/image/image_fit.h"

#include <inttypes.h>
#include <math.h>

#include "allocate.h"
#include "report/describe.h"
#include "report/messages.h"

#define SIZE_FORMAT "%" PRId64 "x%" PRId64

enum { IMAGENET_CROP = 224, IMAGENET_RESIZE = 256, UNBOUNDED = INT32_MAX };

// An input this many times as long as it is thick, or thinner than this, is seldom a picture.
enum { STRIP_RATIO = 8, THINNEST_PICTURE = 8 };

// The sizes of picture that an input takes.
typedef struct frame {
  image_size most;
  bool may_be_narrower, may_be_lower;
} frame;

static int64_t least_of(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t shorter_side(image_size size) { return least_of(size.width, size.height); }
static int64_t longer_side(image_size size) {
  return size.width + size.height - shorter_side(size);
}
static bool is_same(image_size a, image_size b) {
  return a.width == b.width && a.height == b.height;
}
static bool is_channel_count(int64_t size) { return size == 1 || size == 3 || size == 4; }

static image_size with_shorter_side(image_size picture, int64_t side) {
  int64_t shorter = shorter_side(picture);
  return (image_size){side * picture.width / shorter, side * picture.height / shorter};
}

static image_size cut_to(frame room, image_size size) {
  return (image_size){
      room.may_be_narrower ? least_of(size.width, room.most.width) : room.most.width,
      room.may_be_lower ? least_of(size.height, room.most.height) : room.most.height};
}

// Keeps the picture's size if the frame allows it, and else its proportions.
static image_size fit_into(frame room, image_size picture) {
  double across = (double)room.most.width / (double)picture.width;
  double down = (double)room.most.height / (double)picture.height;
  double scale = !room.may_be_lower      ? down
                 : !room.may_be_narrower ? across
                                         : fmin(1, fmin(across, down));
  return cut_to(room, (image_size){llround(fmax(1, (double)picture.width * scale)),
                                   llround(fmax(1, (double)picture.height * scale))});
}

// Without a size from the flags or the model, there is nothing to fit the picture into.
static void choose_letterbox(const preprocessing *flags, image_size picture, frame room,
                             image_fit *out) {
  image_size box = flags->resize;
  if (!box.height) box.height = box.width;
  if (!box.width) box = room.most.width == UNBOUNDED ? picture : room.most;
  double scale =
      fmin((double)box.width / (double)picture.width, (double)box.height / (double)picture.height);
  out->crop = box;
  out->resize = (image_size){llrint(fmax(1, (double)picture.width * scale)),
                             llrint(fmax(1, (double)picture.height * scale))};
  out->box = (letterbox){scale, (box.width - out->resize.width) / 2,
                         (box.height - out->resize.height) / 2, picture};
}

// Fills in the sizes that the flags leave open.
static void choose_sizes(const preprocessing *flags, image_size picture, frame room,
                         image_fit *out) {
  if (flags->is_letterbox) {
    choose_letterbox(flags, picture, room, out);
    return;
  }
  out->crop = flags->crop;
  if (!out->crop.width && flags->is_imagenet)
    out->crop = cut_to(room, (image_size){IMAGENET_CROP, IMAGENET_CROP});
  if (flags->resize.width) {
    out->resize =
        flags->resize.height ? flags->resize : with_shorter_side(picture, flags->resize.width);
  } else if (flags->is_imagenet && !flags->keeps_size) {
    out->resize =
        with_shorter_side(picture, longer_side(out->crop) * IMAGENET_RESIZE / IMAGENET_CROP);
  } else {
    out->resize = flags->crop.width || flags->keeps_size ? picture : fit_into(room, picture);
  }
  if (!out->crop.width) out->crop = cut_to(room, out->resize);
}

// For [N], [C, N] and [N, C] from `first_axis` on, with any axes of 1. N alone holds whole planes.
static bool fits_flat(const wick_value *wanted, size_t first_axis, const wick_image *picture,
                      image_fit *out) {
  int64_t sizes[2] = {1, 1}, pixels = out->crop.width * out->crop.height;
  size_t count = 0;
  for (size_t d = first_axis; d < wanted->rank; d++) {
    if (wanted->sizes[d] == 1) continue;
    if (count == COUNT_OF(sizes)) return false;
    sizes[count++] = wanted->sizes[d];
  }
  int64_t channels = sizes[0] * sizes[1] / pixels;
  out->channels = (size_t)channels;
  out->has_channels_last = count == 2 && sizes[0] == pixels;
  if (count == 2 && sizes[0] != pixels && sizes[1] != pixels) return false;
  // A picture of half the width and height would otherwise pass for one with four channels.
  return channels * pixels == sizes[0] * sizes[1] && is_channel_count(channels) &&
         (channels <= WICK_ALPHA || picture->has_alpha);
}

// The first axis is a batch, unless it is fixed and the pixels need it.
static bool find_flat_layout(const input_shape *input, const wick_image *picture, image_fit *out) {
  const wick_value *wanted = input->wanted;
  if (wanted->rank > 1 && fits_flat(wanted, 1, picture, out)) {
    out->tensor.sizes[0] = 1;
    return true;
  }
  return (wanted->rank == 1 || !input->is_dynamic) && fits_flat(wanted, 0, picture, out);
}

// For [C, H, W] and [H, W, C], with or without a batch, and [H, W].
static bool find_layout(const wick_value *wanted, size_t *height_axis, image_fit *out) {
  size_t rank = wanted->rank;
  if (rank < 2 || rank > 4) return false;
  int64_t first = rank == 2 ? 1 : wanted->sizes[rank - 3], last = wanted->sizes[rank - 1];
  out->has_channels_last = !is_channel_count(first);
  out->channels = (size_t)(out->has_channels_last ? last : first);
  *height_axis = rank - (out->has_channels_last ? 3 : 2);
  return is_channel_count((int64_t)out->channels);
}

static frame find_frame(input_shape *input, size_t height_axis, bool has_batch) {
  const int64_t *sizes = input->wanted->sizes + height_axis;
  uint32_t height = 1u << height_axis, width = height << 1;
  uint32_t shrinks = input_shape_shrinks(input, height | width);
  if (input->is_dynamic && !has_batch && !shrinks) shrinks = height | width;  // one of them must
  return (frame){{sizes[1], sizes[0]}, shrinks & width, shrinks & height};
}

// Vectors, waveforms and batches of them have the rank of a picture too.
static bool is_strip(frame room, size_t rank) {
  int64_t thickness = shorter_side(room.most);
  bool is_long = longer_side(room.most) / STRIP_RATIO >= thickness;
  bool is_rows = rank == 2 && room.may_be_lower && !room.may_be_narrower;
  return thickness == 1 || is_rows || (is_long && (rank < 4 || thickness < THINNEST_PICTURE));
}

// As a line of text suits a model that reads it.
static bool suits_strip(image_size picture, image_size strip) {
  if (strip.height > strip.width) {
    picture = (image_size){picture.height, picture.width};
    strip = (image_size){strip.height, strip.width};
  }
  double stretch =
      (double)strip.width / (double)strip.height * (double)picture.height / (double)picture.width;
  return picture.height == strip.height ||
         (strip.height >= THINNEST_PICTURE && strip.width / STRIP_RATIO >= strip.height &&
          stretch <= 4);
}

// With a dynamic batch, nothing tells whether the height and width are dynamic too.
static bool settle_batch(const char *path, image_size picture, const preprocessing *flags,
                         frame *room) {
  if (flags->resize.width || flags->crop.width || flags->keeps_size || flags->is_letterbox)
    return true;
  bool is_within = picture.width <= room->most.width && picture.height <= room->most.height;
  REQUIRE(flags->is_imagenet || !is_within || is_same(fit_into(*room, picture), room->most),
          "%s is " SIZE_FORMAT ", and the model's file does not say whether " SIZE_FORMAT
          " is its size or only a bound; give --resize " SIZE_FORMAT " or --resize none",
          path, picture.width, picture.height, room->most.width, room->most.height,
          room->most.width, room->most.height);
  *room = (frame){.most = room->most};
  return true;
}

static bool holds_pixels(const wick_value *wanted) {
  for (size_t d = 0; d < wanted->rank; d++) {
    if (wanted->sizes[d] == 0) return false;
  }
  return wanted->rank > 0 && (wanted->dtype == WICK_UINT8 || dtype_is_float(wanted->dtype));
}

bool image_fit_find(const char *path, const wick_image *picture, const preprocessing *flags,
                    input_shape *input, image_fit *out) {
  const wick_value *wanted = input->wanted;
  REQUIRE(holds_pixels(wanted),
          "%s is an image, but the model needs %s, not float or uint8 pixels; give a .npy file",
          path, describe_value(wanted).text);
  *out = (image_fit){.tensor.rank = wanted->rank};
  for (size_t d = 0; d < wanted->rank; d++) out->tensor.sizes[d] = wanted->sizes[d];
  image_fit flat = *out;
  choose_sizes(flags, picture->size, (frame){{UNBOUNDED, UNBOUNDED}, true, true}, &flat);

  size_t height_axis = 0;
  bool is_picture = find_layout(wanted, &height_axis, out);
  bool has_batch = wanted->rank == 4 && wanted->sizes[0] > 1;
  frame room = is_picture ? find_frame(input, height_axis, has_batch) : (frame){0};
  bool may_be_flat = !is_picture || is_strip(room, wanted->rank);
  bool may_be_rows = wanted->rank == 2 && room.most.width != room.most.height;
  if ((may_be_flat || may_be_rows) && find_flat_layout(input, picture, &flat)) {
    *out = flat;
    return true;
  }
  REQUIRE(!may_be_flat || (is_picture && suits_strip(flat.crop, room.most)),
          "%s is an image, but the model needs %s, which its " SIZE_FORMAT
          " pixels do not fit; give --resize WxH if the model takes a picture, or a .npy file",
          path, describe_value(wanted).text, flat.crop.width, flat.crop.height);

  if (has_batch && !settle_batch(path, picture->size, flags, &room)) return false;
  choose_sizes(flags, picture->size, room, out);
  if (has_batch) out->tensor.sizes[0] = 1;
  out->tensor.sizes[height_axis] = out->crop.height;
  out->tensor.sizes[height_axis + 1] = out->crop.width;
  return true;
}
