// Resizes with a filter in float32, a line of the output at a time. Lines of the input are brought
// to the output's width, kept in a ring for each worker, and blended. Where a pixel would not fill
// a vector, a group of lines is transposed, so that each has a lane.
#include <string.h>

#include "kernels/vector/transpose.h"
#include "ops/core/walk.h"
#include "ops/nn/image_line.h"
#include "ops/nn/resize.h"
#include "ops/nn/window.h"
#include "ops/q8/elementwise.h"

enum { DEPTH, HEIGHT, WIDTH };
enum { GROUP_BITS = 4, FEW_CHANNELS = 8, MANY_CHANNELS = 32, LONGEST_GROUPED = 1 << 15 };
enum { ROW = 16 };  // quantized values are converted quickest as many short rows

typedef struct lines_job {
  const wick_call *call;
  wick_tensor input, out;  // of five dimensions
  wick_resize_axis axes[3];
  wick_resize_table tables[3];
  int64_t channels;                   // of a pixel: all or 1
  int64_t lines, in_length, length;   // the input's count; the floats in one on each side
  int group_bits;                     // log2 of the lines that are widened together
  int64_t ring, planes, terms;        // groups for each plane, a power of two; and the most terms
  int64_t line_stride;                // of the input, if it can be read as a matrix; or 0
  wick_requantize to_floats, to_own;  // if the tensors are bytes or quantized
  bool has_levels;
  char *rooms;
  int64_t room_bytes;
} lines_job;

// A worker's scratch.
typedef struct line_room {
  int64_t *held;  // the group in each slot of the ring
  const float **terms;
  float *weights, *staged, *columns, *widened, *slots;
  int64_t bytes;
} line_room;

static void *take(char *start, int64_t *bytes, int64_t count, size_t size) {
  char *part = start ? start + *bytes : NULL;
  *bytes =
      wick_size_add(*bytes, wick_round_up(wick_size_mul(count, (int64_t)size), WICK_ALIGNMENT));
  return part;
}

static line_room room_at(const lines_job *job, char *start) {
  int64_t group = 1 << job->group_bits, transposed = job->group_bits ? group : 0;
  int64_t slots = job->planes * job->ring;
  line_room room = {0};
  room.held = take(start, &room.bytes, slots, sizeof(int64_t));
  room.terms = take(start, &room.bytes, job->terms, sizeof(float *));
  room.weights = take(start, &room.bytes, job->terms, sizeof(float));
  room.staged =
      take(start, &room.bytes, wick_max(group * job->in_length, job->length), sizeof(float));
  room.columns = take(start, &room.bytes, transposed * job->in_length, sizeof(float));
  room.widened = take(start, &room.bytes, transposed * job->length, sizeof(float));
  room.slots = take(start, &room.bytes, wick_size_mul(slots * group, job->length), sizeof(float));
  return room;
}

static void size_ring(lines_job *job, bool groups) {
  const wick_resize_axis *axes = job->axes;
  job->group_bits = groups ? GROUP_BITS : 0;
  job->planes = wick_min(axes[DEPTH].from, 2);
  job->terms = job->planes * wick_resize_most_taps(&axes[HEIGHT]);
  // Several planes of the output read the same two of a volume that grows, so those stay whole.
  int64_t kept = axes[DEPTH].to > (axes[DEPTH].may_shrink ? 1 : axes[DEPTH].from)
                     ? axes[HEIGHT].from
                     : wick_resize_most_taps(&axes[HEIGHT]);
  for (job->ring = 1; (job->ring - 1) << job->group_bits < kept - 1;) job->ring *= 2;
}

static void describe(const wick_call *call, const wick_resize_axis axes[3], int64_t channels,
                     lines_job *job) {
  int rank = wick_out(call, 0)->rank - 2;
  job->call = call;
  job->input = wick_window_tensor(wick_arg_tensor(call, 0), rank);
  job->out = wick_window_tensor(wick_out(call, 0), rank);
  job->channels = channels;
  memcpy(job->axes, axes, sizeof job->axes);
  if (rank == 1 && channels >= MANY_CHANNELS) {  // each pixel is then a line
    wick_tensor_swap_dims(&job->input, 3, 4);
    wick_tensor_swap_dims(&job->out, 3, 4);
    job->axes[HEIGHT] = axes[WIDTH];
    job->axes[WIDTH] = axes[HEIGHT];
  }
  axes = job->axes;
  job->in_length = axes[WIDTH].from * channels;
  job->length = axes[WIDTH].to * channels;
  job->lines = wick_numel(&job->input) / job->in_length;
  bool groups = !WICK_DEVICE && channels < FEW_CHANNELS && job->lines > 2 &&
                wick_max(job->in_length, job->length) <= LONGEST_GROUPED &&
                !wick_resize_keeps_pixels(&axes[WIDTH]);
  size_ring(job, groups);
}

static int64_t table_bytes(const lines_job *job) {
  int64_t bytes = 0;
  for (int i = 0; i < 3; i++) bytes = wick_size_add(bytes, wick_resize_table_bytes(&job->axes[i]));
  return bytes;
}

static int64_t scratch_bytes(const lines_job *job) {
  return wick_size_add(table_bytes(job),
                       wick_scratch_per_worker(job->call, room_at(job, NULL).bytes));
}

// The largest case of each path: for each range of channels, with lines alone and in groups.
static int64_t most_scratch_bytes(const wick_call *call, const wick_resize_axis axes[3]) {
  int64_t most = 0, channels[] = {FEW_CHANNELS - 1, MANY_CHANNELS - 1, WICK_HUGE};
  for (size_t i = 0; i < WICK_COUNT(channels); i++) {
    lines_job job;
    describe(call, axes, wick_min(wick_out(call, 0)->sizes[1], channels[i]), &job);
    size_ring(&job, false);
    most = wick_max(most, scratch_bytes(&job));
    if (job.channels >= FEW_CHANNELS) continue;
    job.in_length = wick_min(job.in_length, LONGEST_GROUPED);
    job.length = wick_min(job.length, LONGEST_GROUPED);
    size_ring(&job, true);
    most = wick_max(most, scratch_bytes(&job));
  }
  return most;
}

// A channels-last result may yet be planned as planes.
int64_t wick_resize_lines_scratch(const wick_call *call, const wick_resize_axis axes[3]) {
  if (wick_sizes_may_shrink(call)) return most_scratch_bytes(call, axes);
  int64_t most = 0;
  for (int i = 0; i < 2; i++) {
    lines_job job;
    describe(call, axes, i ? wick_resize_channels(wick_out(call, 0)) : 1, &job);
    most = wick_max(most, scratch_bytes(&job));
  }
  return most;
}

static bool has_dense_lines(const lines_job *job, const wick_tensor *t) {
  return (t->sizes[4] == 1 || t->strides[4] == job->channels) &&
         (job->channels == 1 || t->strides[1] == 1);
}

// Converts a line of the input to dense floats, or those to a line of the output.
static void convert_line(const lines_job *job, const wick_tensor *t, void *line, float *floats) {
  bool reads = t == &job->input;
  if (job->has_levels && has_dense_lines(job, t)) {
    wick_requantize cast = reads ? job->to_floats : job->to_own;
    int64_t count = t->sizes[4] * job->channels;
    cast.rows = count % ROW ? 1 : count / ROW;
    cast.columns = cast.x.stride = cast.y.stride = count / cast.rows;
    cast.x.data = reads ? line : floats;
    cast.y.data = reads ? floats : line;
    wick_requantize_rows[job->call->cpu->isa](&cast);
    return;
  }
  int64_t item = wick_item_size(t);
  wick_patch own = {
      line, t->dtype, t->sizes[4], t->strides[4] * item, job->channels, t->strides[1] * item};
  wick_patch dense = wick_dense_patch(floats, WICK_FLOAT32, &own);
  wick_patch_convert(job->call->cpu->isa, reads ? &dense : &own, reads ? &own : &dense);
}

static void widen_group(const lines_job *job, const line_room *room, int64_t first, float *y) {
  wick_isa isa = job->call->cpu->isa;
  int64_t group = 1 << job->group_bits, count = wick_min(job->lines - first, group);
  int64_t stride = job->line_stride ? job->line_stride : job->in_length;
  const float *x = job->line_stride ? wick_at(&job->input, first * stride) : room->staged;
  if (!job->line_stride) {
    wick_image_line line = wick_image_line_at(&job->input, job->channels, first);
    for (int64_t i = 0; i < count; i++, wick_image_line_next(&job->input, job->channels, &line))
      convert_line(job, &job->input, wick_image_line_data(&job->input, line),
                   room->staged + i * stride);
  }
  const wick_resize_table *table = &job->tables[WIDTH];
  if (group == 1) {
    wick_f32_resample[isa](table->taps, job->out.sizes[4], job->channels, table->shift, x, y);
    return;
  }
  if (count < group) memset(room->columns, 0, (size_t)(group * job->in_length) * sizeof(float));
  wick_f32_transpose[isa](count, job->in_length, x, stride, room->columns, group);
  wick_f32_resample[isa](table->taps, job->out.sizes[4], group * job->channels, table->shift,
                         room->columns, room->widened);
  wick_f32_transpose[isa](job->length, count, room->widened, group, y, job->length);
}

// Line number `line` of the input, which lies in plane `z` of its volume, at the output's width.
static const float *widened_line(const lines_job *job, const line_room *room, int64_t z,
                                 int64_t line) {
  if (job->line_stride && wick_resize_keeps_pixels(&job->axes[WIDTH]))
    return (const float *)job->input.data + line * job->line_stride;
  int64_t group = line >> job->group_bits, first = group << job->group_bits;
  int64_t slot = z % 2 * job->ring + (group & (job->ring - 1));
  float *lines = room->slots + (slot << job->group_bits) * job->length;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a room that is measured has none
  if (room->held[slot] != group) widen_group(job, room, first, lines);
  room->held[slot] = group;
  return lines + (line - first) * job->length;
}

static void blend_lines(const void *context, int64_t begin, int64_t end, size_t worker) {
  const lines_job *job = context;
  const wick_tensor *out = &job->out;
  const int64_t *sizes = job->input.sizes;
  line_room room = room_at(job, job->rooms + job->room_bytes * (int64_t)worker);
  bool writes_in_place = out->dtype == WICK_FLOAT32 && has_dense_lines(job, out);
  wick_image_line line = wick_image_line_at(out, job->channels, begin);
  for (int64_t i = begin; i < end; i++, wick_image_line_next(out, job->channels, &line)) {
    const wick_filter_taps *planes = &job->tables[DEPTH].taps[line.z],
                           *rows = &job->tables[HEIGHT].taps[line.y];
    int64_t volume = job->channels == 1 ? line.image * sizes[1] + line.channel : line.image;
    int64_t count = 0;
    for (int64_t z = planes->first; z < planes->first + planes->count; z++) {
      int64_t first = (volume * sizes[2] + z) * sizes[3] + rows->first;
      for (int64_t k = 0; k < rows->count; k++, count++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as above
        room.terms[count] = widened_line(job, &room, z, first + k);
        room.weights[count] = planes->weights[z - planes->first] * rows->weights[k];
      }
    }
    void *to = wick_image_line_data(out, line);
    wick_f32_blend[job->call->cpu->isa](count, room.terms, room.weights, job->length,
                                        job->tables[HEIGHT].shift,
                                        writes_in_place ? to : room.staged);
    if (!writes_in_place) convert_line(job, out, to, room.staged);
  }
}

static int64_t even_line_stride(const lines_job *job) {
  wick_tensor starts = job->input, line = {.rank = 1, .sizes = {job->lines}};
  starts.sizes[1] /= job->channels;
  starts.rank = 4;
  if (starts.dtype != WICK_FLOAT32 || !has_dense_lines(job, &job->input)) return 0;
  if (job->lines == 1) return job->in_length;
  return wick_tensor_reshape(&starts, &line) ? line.strides[0] : 0;
}

void wick_resize_lines(const wick_call *call, const wick_resize_axis axes[3]) {
  lines_job job = {0};
  describe(call, axes, wick_resize_channels(wick_out(call, 0)), &job);
  bool is_q8 = call->step->op == &wick_op_q8_upsample_bilinear;
  bool is_byte = !is_q8 && job.out.dtype == WICK_UINT8;
  job.rooms = call->scratch;
  for (int i = 0; i < 3; i++) {
    job.tables[i] = wick_resize_table_make(&job.axes[i], is_byte && i != DEPTH, job.rooms);
    job.rooms += wick_resize_table_bytes(&job.axes[i]);
  }
  job.line_stride = even_line_stride(&job);
  job.has_levels = is_q8 || is_byte;
  job.to_own = is_q8 ? wick_q8_job(call)
                     : (wick_requantize){.x.dtype = WICK_UINT8,
                                         .y.dtype = WICK_UINT8,
                                         .params = {.scale = 1, .max = 255},
                                         .rounds = true};
  job.to_floats = (wick_requantize){
      .x = job.to_own.x,
      .y.dtype = WICK_FLOAT32,
      .params = {
          .x_zero = job.to_own.params.x_zero, .scale = 1, .min = -INFINITY, .max = INFINITY}};
  job.to_own.x = job.to_floats.y;
  job.room_bytes = room_at(&job, NULL).bytes;
  int64_t lines = wick_numel(&job.out) / job.length;
  for (int64_t worker = 0; worker < wick_workers(call); worker++)
    memset(job.rooms + job.room_bytes * worker, -1,
           (size_t)(job.planes * job.ring) * sizeof(int64_t));
  int64_t read = wick_size_mul(wick_ceil_div(job.lines, lines), job.in_length);
  wick_parallel(&call->cpu->threads, lines, 60 + (job.length + read) / 2, blend_lines, &job);
}
