// The smallest arena. An output may overwrite an input that dies: an element-wise step at once, and
// a layer a band of rows at a time, with its output trailing its input. Where that is not enough,
// a few layers form a line-buffered group, in which each passes rows to the next through a small
// window.
#include "backends/mcu/firmware.h"
#include "backends/mcu/place.h"
#include "kernels/micro/stages.h"

// A band with fewer output pixels would spend too much of its time on the kernel's start.
enum { LEAST_PIXELS = 12 };

// The budget of the search for offsets, which is a second or two. Hundreds of tensors at once use
// it up.
enum { SPARE_EFFORT = 500000000, EFFORT_PER_STEP = 20000 };

// One step, or a line-buffered group of them.
typedef struct group {
  embed_step *steps;
  int count;
  int64_t least_band, scratch_bytes;  // with the windows
  embed_overlap overlaps[2];          // for the operands after the output, but without `input`
  const embed_buffer *overlapped[2];
  // The bytes that live while it runs, with the best overlap. 0 if these steps form no group.
  int64_t need;
} group;

typedef struct planner {
  embed_firmware *firmware;
  group (*groups)[WICK_LONGEST_GROUP];  // by first step and length
  int64_t *live_bytes;                  // by time
  int *lengths;                         // of the group that starts at each step
  int64_t *costs;
  int64_t effort;  // what is left
} planner;

static int64_t aligned(int64_t bytes) { return wick_round_up(bytes, EMBED_ALIGNMENT); }

static embed_stage *last_stage(const group *g) { return g->steps[g->count - 1].stage; }
static embed_buffer *output_of(const group *g) { return g->steps[g->count - 1].operands[0].buffer; }

static int64_t in_row_bytes(const embed_stage *stage) {
  return stage->layer.window.in_width * stage->item_size * stage->layer.window.in_channels;
}
static int64_t out_row_bytes(const embed_stage *stage) {
  return stage->layer.window.out_width * stage->item_size * stage->layer.window.out_channels;
}

static embed_overlap overlap_in_bands(const group *g, int64_t band) {
  const embed_stage *last = last_stage(g);
  embed_overlap overlap = {.needs_bands = true};
  for (int64_t first = 0, rows = embed_image_rows(last); first < rows; first += band) {
    wick_row_range made = {(int32_t)first, (int32_t)wick_min(first + band, rows)}, read = made;
    for (int i = g->count - 1; i >= 0; i--)
      read = wick_rows_read(&g->steps[i].stage->layer.window, read);
    int64_t in = in_row_bytes(g->steps[0].stage), out = out_row_bytes(last);
    overlap.below = wick_max(overlap.below, aligned(made.end * out - read.first * in));
    overlap.above = wick_max(overlap.above, aligned(read.end * in - made.first * out));
  }
  return overlap;
}

// Places the windows after the kernels' scratch, and gives the end.
static int64_t lay_out_scratch(const group *g, int64_t start) {
  int64_t end = start, rows = g->least_band;
  for (int i = 0; i < g->count; i++) {
    g->steps[i].scratch_offset = start;
    end = wick_max(end, start + aligned(g->steps[i].scratch_bytes));
  }
  for (int i = g->count - 1; i > 0; i--) {
    embed_stage *stage = g->steps[i].stage;
    const wick_micro_window *window = &stage->layer.window;
    rows = wick_min((rows - 1) * window->stride_y + wick_window_extent(window), window->in_height);
    stage->window_offset = end;
    end += aligned(rows * in_row_bytes(stage));
  }
  return end;
}

// The fewest rows from `least` on that suit the kernel, or `least`.
static int64_t even_band(const embed_stage *stage, int64_t least) {
  for (int64_t rows = least; rows <= 2 * least; rows++) {
    if (rows * stage->layer.window.out_width % stage->pixel_step == 0) return rows;
  }
  return least;
}

static bool feeds(const embed_step *step) {
  const embed_step *next = step + 1;
  if (!step->stage || !next->stage || !step->stage->has_bands || !next->stage->has_bands)
    return false;
  const embed_buffer *between = step->operands[0].buffer;
  return between == next->operands[1].buffer && between->uses == 2 && !between->is_state &&
         !next->operands[0].buffer->is_state && step->operands[0].is_whole &&
         next->operands[1].is_whole &&
         next->stage->layer.window.in_height == embed_image_rows(step->stage) &&
         in_row_bytes(next->stage) == out_row_bytes(step->stage);
}

// An element-wise stage takes the image shape of the stage before, so that it can join its group.
static void inherit_rows(const embed_step *step) {
  embed_stage *next = step[1].stage;
  if (!step->stage || !step->stage->has_bands || !next || !next->is_elementwise ||
      step[1].operand_count != 2 || next->item_size != step->stage->item_size)
    return;
  const wick_micro_window *given = &step->stage->layer.window;
  next->layer.window = (wick_micro_window){.in_height = (uint16_t)embed_image_rows(step->stage),
                                           .in_width = given->out_width,
                                           .in_channels = given->out_channels,
                                           .out_width = given->out_width,
                                           .out_channels = given->out_channels,
                                           .filter_height = 1,
                                           .stride_y = 1};
  next->has_bands = true;
  next->has_bands = feeds(step) && step[1].operands[0].is_whole &&
                    step[1].operands[0].buffer->bytes == step[1].operands[1].buffer->bytes;
}

static bool may_overwrite(const embed_step *step, const embed_operand *input, int32_t time) {
  if (!input->buffer || input->buffer->is_state || input->buffer->last != time) return false;
  for (int i = 1; i < step->operand_count; i++) {
    const embed_operand *same = &step->operands[i];
    if (same->buffer == input->buffer && !(same->is_whole && (same->leads || same == input)))
      return false;
  }
  return input->is_whole;
}

// Finds the inputs that the output may overlap, and returns the bytes that the best overlap saves.
static int64_t find_overlaps(group *g, int32_t time) {
  const embed_step *step = g->steps;
  const embed_buffer *output = output_of(g);
  int64_t out = aligned(output->bytes), saved = 0;
  if (!step[g->count - 1].operands[0].is_whole || output->is_state ||
      output->first != time + g->count - 1)
    return 0;
  for (int i = 1, found = 0; i < step->operand_count && found < 2; i++) {
    const embed_operand *input = &step->operands[i];
    if (!may_overwrite(step, input, time) || input->buffer == g->overlapped[0]) continue;
    int64_t in = aligned(input->buffer->bytes);
    embed_overlap overlap = {.below = out, .above = in};
    if (input->leads && g->count == 1) {
      overlap.below = aligned(wick_max(output->bytes - input->buffer->bytes, 0));
    } else if (step->stage && i == 1) {
      if (step->stage->has_bands) overlap = overlap_in_bands(g, g->least_band);
      overlap.coincides = g->count == 1 && step->stage->is_in_place;
    } else {
      continue;
    }
    int64_t both = wick_min(wick_max(out, in + overlap.below), wick_max(in, out + overlap.above));
    saved = wick_max(saved, in + out - (overlap.coincides ? wick_max(in, out) : both));
    g->overlapped[found] = input->buffer;
    g->overlaps[found++] = overlap;
  }
  return saved;
}

static group describe_group(const planner *self, size_t first, int count) {
  group g = {.steps = &self->firmware->steps[first], .count = count};
  const embed_stage *last = last_stage(&g);
  if (last && last->has_bands) {
    int64_t least = wick_ceil_div(LEAST_PIXELS, last->layer.window.out_width);
    g.least_band = wick_min(even_band(last, least), wick_ceil_div(embed_image_rows(last), 2));
  }
  g.scratch_bytes = lay_out_scratch(&g, 0);
  g.need = self->live_bytes[first + 1] + g.scratch_bytes - find_overlaps(&g, (int32_t)first + 1);
  if (count > 1) g.need -= aligned(g.steps[0].operands[0].buffer->bytes);
  bool is_new = output_of(&g)->first == (int32_t)first + count && !output_of(&g)->is_state;
  if (count > 1 && is_new) g.need += aligned(output_of(&g)->bytes);
  g.need = wick_max(g.need, 1);
  return g;
}

static void describe_groups(planner *self) {
  embed_firmware *firmware = self->firmware;
  size_t steps = firmware->step_count;
  for (size_t i = 0; i < firmware->buffer_count; i++) {
    const embed_buffer *buffer = firmware->buffers[i];
    if (buffer->first < 0 || buffer->is_state) continue;
    self->live_bytes[buffer->first] += aligned(buffer->bytes);
    self->live_bytes[buffer->last + 1] -= aligned(buffer->bytes);
  }
  for (size_t i = 0; i <= steps; i++) self->live_bytes[i + 1] += self->live_bytes[i];
  for (size_t i = 0; i + 1 < steps; i++) inherit_rows(&firmware->steps[i]);
  for (size_t i = 0; i < steps; i++) {
    for (int count = 1; count <= WICK_LONGEST_GROUP; count++) {
      self->groups[i][count - 1] = describe_group(self, i, count);
      if (i + (size_t)count == steps || !feeds(&firmware->steps[i + (size_t)count - 1])) break;
    }
  }
}

// Chooses the groups: with a `room`, those that fit it with the fewest line buffers; with none,
// those with the lowest peak, which it returns.
static int64_t choose_groups(const planner *self, int64_t room) {
  size_t steps = self->firmware->step_count;
  for (size_t i = steps; i-- > 0;) {
    self->costs[i] = WICK_HUGE;
    for (int count = 1; count <= WICK_LONGEST_GROUP && self->groups[i][count - 1].need; count++) {
      int64_t need = self->groups[i][count - 1].need, rest = self->costs[i + (size_t)count];
      int64_t cost = !room ? wick_max(need, rest) : need > room ? WICK_HUGE : rest + count - 1;
      if (cost >= self->costs[i]) continue;
      self->costs[i] = cost;
      self->lengths[i] = count;
    }
  }
  return self->costs[0];
}

static const group *group_at(const planner *self, size_t step) {
  return &self->groups[step][self->lengths[step] - 1];
}

// While allocations are placed, a buffer's offset is the index of its allocation, or -1.
static size_t list_allocations(const planner *self, embed_allocation *allocations) {
  const embed_firmware *firmware = self->firmware;
  size_t count = 0;
  for (size_t i = 0; i < firmware->buffer_count; i++) {
    embed_buffer *buffer = firmware->buffers[i];
    if (buffer->is_state) continue;
    bool is_window = buffer->first > 0 && (size_t)buffer->first < firmware->step_count &&
                     firmware->steps[buffer->first].stage &&
                     firmware->steps[buffer->first].stage->is_fed;
    buffer->offset = buffer->first < 0 || is_window ? -1 : (int64_t)count;
    if (buffer->offset < 0) continue;
    allocations[count++] = (embed_allocation){
        .bytes = aligned(buffer->bytes), .first = buffer->first, .last = buffer->last};
  }
  for (size_t i = 0; i < firmware->step_count; i += (size_t)self->lengths[i]) {
    const group *g = group_at(self, i);
    int32_t time = (int32_t)i + 1;  // of the whole group
    embed_allocation *output = output_of(g)->is_state ? NULL : &allocations[output_of(g)->offset];
    if (output && output->first > time) output->first = time;
    for (int j = 0; output && j < 2 && g->overlapped[j]; j++) {
      output->overlaps[j] = g->overlaps[j];
      output->overlaps[j].input = &allocations[g->overlapped[j]->offset];
    }
    allocations[count++] = (embed_allocation){
        .bytes = g->scratch_bytes, .first = time, .last = time, .is_scratch = true};
  }
  return count;
}

// The largest bands that the offsets allow.
static void choose_bands(const group *g) {
  embed_stage *last = last_stage(g);
  const embed_buffer *input = g->overlapped[0], *output = output_of(g);
  if (!last) return;
  last->band_rows = g->count > 1 ? g->least_band : 0;
  if (!input || !g->overlaps[0].needs_bands) return;
  int64_t lead = output->offset - input->offset;
  if (lead >= input->bytes || -lead >= output->bytes || (lead == 0 && g->overlaps[0].coincides))
    return;
  last->band_rows = g->least_band;
  last->runs_backwards = lead > 0;
  for (int64_t band = 2 * g->least_band; g->count == 1 && band < embed_image_rows(last);
       band += g->least_band) {
    embed_overlap overlap = overlap_in_bands(g, band);
    if (lead >= overlap.above || -lead >= overlap.below) last->band_rows = band;
  }
}

static void adopt(const planner *self, const embed_allocation *allocations, size_t count) {
  embed_firmware *firmware = self->firmware;
  for (size_t i = 0; i < firmware->buffer_count; i++) {
    embed_buffer *buffer = firmware->buffers[i];
    if (!buffer->is_state && buffer->offset >= 0)
      buffer->offset = firmware->state_bytes + allocations[buffer->offset].offset;
  }
  while (count > 0 && allocations[count - 1].is_scratch) count--;
  firmware->largest_step_bytes = 0;
  for (size_t i = 0; i < firmware->step_count; i += (size_t)self->lengths[i]) {
    const group *g = group_at(self, i);
    lay_out_scratch(g, firmware->state_bytes + allocations[count++].offset);
    choose_bands(g);
    if (firmware->state_bytes + g->need <= firmware->largest_step_bytes) continue;
    firmware->largest_step_bytes = firmware->state_bytes + g->need;
    firmware->largest_step = g->steps;
  }
}

static embed_allocation *choose_allocations(const planner *self, int64_t room, wick_arena *arena,
                                            size_t *count) {
  embed_firmware *firmware = self->firmware;
  choose_groups(self, room);
  for (size_t i = 0; i < firmware->step_count; i += (size_t)self->lengths[i]) {
    for (int j = 0; j < self->lengths[i]; j++) {
      embed_stage *stage = firmware->steps[i + (size_t)j].stage;
      if (!stage) continue;
      stage->is_fed = j > 0;
      stage->runs_backwards = false;
      stage->band_rows = 0;
    }
  }
  embed_allocation *allocations =
      WICK_NEW(arena, embed_allocation, firmware->buffer_count + firmware->step_count);
  *count = list_allocations(self, allocations);
  return allocations;
}

static bool try_room(planner *self, int64_t room) {
  wick_arena arena = wick_temporary_arena(self->firmware->arena->memory);
  size_t count = 0;
  embed_allocation *allocations = choose_allocations(self, room, &arena, &count);
  bool fits = embed_place(allocations, count, room, &self->effort, &arena);
  if (fits) adopt(self, allocations, count);
  wick_arena_free(&arena);
  return fits;
}

static int64_t take_any_room(const planner *self, int64_t least) {
  size_t count = 0;
  embed_allocation *allocations = choose_allocations(self, least, self->firmware->arena, &count);
  int64_t room = embed_place_apart(allocations, count, self->firmware->arena);
  adopt(self, allocations, count);
  return wick_max(room, least);
}

static int64_t take_least_room(planner *self, int64_t least) {
  int64_t enough = least, too_small = enough - EMBED_ALIGNMENT;
  for (int64_t more = aligned(enough / 64 + 1); !try_room(self, enough); more *= 2) {
    if (self->effort < 0) return take_any_room(self, least);
    too_small = enough;
    enough += more;
  }
  while (enough - too_small > aligned(enough / 256 + 1) && self->effort >= 0) {
    int64_t middle = aligned((enough + too_small) / 2);
    *(try_room(self, middle) ? &enough : &too_small) = middle;
  }
  self->effort = INT64_MAX;  // it only repeats a search that has succeeded
  try_room(self, enough);
  return enough;
}

void embed_plan(embed_firmware *firmware) {
  size_t steps = firmware->step_count;
  planner self = {firmware,
                  wick_arena_array(firmware->arena, steps, sizeof *self.groups),
                  WICK_NEW(firmware->arena, int64_t, steps + 3),
                  WICK_NEW(firmware->arena, int, steps),
                  WICK_NEW(firmware->arena, int64_t, steps + 1),
                  SPARE_EFFORT + EFFORT_PER_STEP * (int64_t)steps};
  for (size_t i = 0; i < firmware->buffer_count; i++) {
    embed_buffer *buffer = firmware->buffers[i];
    if (!buffer->is_state) continue;
    buffer->offset = firmware->state_bytes;
    firmware->state_bytes += aligned(buffer->bytes);
  }
  describe_groups(&self);
  int64_t ports = wick_max(self.live_bytes[0], self.live_bytes[steps + 1]);
  int64_t least = aligned(wick_max(wick_max(choose_groups(&self, 0), ports), 1));
  firmware->arena_bytes = firmware->state_bytes + take_least_room(&self, least);
}
