// Operators that only move elements. The operator itself shows where each one goes: it runs once
// for each bit of the elements' numbers. Those moves are then gathered into a few strided copies.
#include <stdlib.h>
#include <string.h>

#include "backends/mcu/lower.h"
#include "ops/core/call.h"
#include "ops/q8/elementwise.h"

enum { BOX_RANK = 6, BOX_BYTES = 100, PAIR_BYTES = 8 };

static const struct mover {
  const wick_op *op;
  uint32_t moved;  // a bit for each argument whose elements it moves
} movers[] = {
    {&wick_op_cat, 1},
    {&wick_op_stack, 1},
    {&wick_op_pad, 1},
    {&wick_op_cortex_m_pad, 1},
    {&wick_op_reflection_pad, 1},
    {&wick_op_replication_pad, 1},
    {&wick_op_edge_pad, 1},
    {&wick_op_repeat, 1},
    {&wick_op_roll, 1},
    {&wick_op_flip, 1},
    {&wick_op_tril, 1},
    {&wick_op_pixel_shuffle, 1},
    {&wick_op_pixel_unshuffle, 1},
    {&wick_op_im2col, 1},
    {&wick_op_unfold, 1},
    {&wick_op_upsample_nearest2d, 1},
    {&wick_op_q8_upsample_nearest, 1},
    {&wick_op_resize_nearest1d, 1},
    {&wick_op_resize_nearest2d, 1},
    {&wick_op_resize_nearest_exact1d, 1},
    {&wick_op_resize_nearest_exact2d, 1},
    {&wick_op_index, 1},
    {&wick_op_index_select, 1},
    {&wick_op_gather, 1},
    {&wick_op_slice_scatter, 1 | 1 << 1},
    {&wick_op_select_scatter, 1 | 1 << 1},
    {&wick_op_diagonal_scatter, 1 | 1 << 1},
    {&wick_op_index_put, 1 | 1 << 2},
    {&wick_op_scatter, 1 | 1 << 3},
};

// The numbers from `first` on are the places in one variable.
typedef struct source {
  wick_tensor *tensor;
  embed_tensor value;
  int64_t first, count;
  int32_t first_place;  // of those in the output that it fills, or -1
} source;

typedef struct place {
  int32_t to, from;
} place;

typedef struct trace {
  embed_lowering *lowering;
  wick_arena arena;
  source *sources;
  size_t source_count;
  int64_t number_count;
  int32_t *numbers;  // for each place in the output; -1 where it is constant
  char *constants;   // the output, which counts only there
} trace;

// The first dimension is the innermost.
typedef struct box {
  int32_t rank, sizes[BOX_RANK], to_strides[BOX_RANK], from_strides[BOX_RANK];
  int32_t to, from;
} box;

// False for a variable that does more than move.
static bool find_sources(trace *self, const wick_operand *arg, bool is_moved) {
  const wick_call *call = self->lowering->call;
  for (int i = 0; arg->kind == WICK_LIST && i < arg->items.count; i++) {
    if (!find_sources(self, call->operands[arg->items.at[i]], is_moved)) return false;
  }
  if (arg->kind != WICK_TENSOR || !embed_tensor_of(self->lowering, arg).buffer ||
      wick_numel(arg->tensor) == 0)
    return true;
  if (!is_moved || arg->tensor->dtype != wick_out(call, 0)->dtype) return false;
  if (arg->tensor->data) return true;  // it has been listed
  self->sources = wick_arena_grow(&self->arena, self->sources, self->source_count, sizeof(source));
  int64_t count = wick_tensor_span(arg->tensor) / wick_item_size(arg->tensor);
  self->sources[self->source_count++] =
      (source){arg->tensor, embed_tensor_of(self->lowering, arg), self->number_count, count, -1};
  self->number_count += count;
  if (self->number_count >= INT32_MAX) return false;
  arg->tensor->data =
      wick_arena_array(&self->arena, (size_t)count, (size_t)wick_item_size(arg->tensor));
  return true;
}

// Runs the operator on elements that are 1 where their number has a bit of `mask`, or all 1.
static bool run_on_bits(const trace *self, const wick_call *call, int64_t mask, bool is_all) {
  wick_element digits[2] = {{0}};
  wick_store_real(&(wick_tensor){.data = &digits[1], .dtype = wick_out(call, 0)->dtype}, 0, 1);
  for (size_t k = 0; k < self->source_count; k++) {
    const source *s = &self->sources[k];
    for (int64_t i = 0; i < s->count; i++)
      memcpy(wick_at(s->tensor, i), &digits[is_all || ((s->first + i) & mask)],
             (size_t)wick_item_size(s->tensor));
  }
  return wick_graph_note(self->lowering->graph, wick_call_run(call));
}

static bool find_numbers(trace *self) {
  wick_call call = *self->lowering->call;
  wick_tensor *out = wick_out(&call, 0);
  size_t count = (size_t)wick_numel(out), size = (size_t)wick_item_size(out);
  call.scratch = wick_arena_data(&self->arena, wick_call_scratch_size(&call));
  self->numbers = WICK_NEW(&self->arena, int32_t, count);
  out->data = self->constants = wick_arena_array(&self->arena, count, size);
  bool is_sound = run_on_bits(self, &call, 0, false);
  const char *result = out->data = wick_arena_array(&self->arena, count, size);
  for (int64_t bit = 0; is_sound && bit < self->number_count; bit = bit ? 2 * bit : 1) {
    is_sound = run_on_bits(self, &call, bit, bit == 0);
    for (size_t i = 0; i < count; i++) {
      bool differs = memcmp(result + i * size, self->constants + i * size, size) != 0;
      self->numbers[i] |= differs ? (int32_t)bit : bit == 0 ? -1 : 0;
    }
  }
  if (self->number_count == 0) memset(self->numbers, -1, count * sizeof(int32_t));
  out->data = NULL;
  return is_sound;
}

static int by_shape_and_place(const void *left, const void *right) {
  const box *a = left, *b = right;
  int order = memcmp(a, b, offsetof(box, to));
  return order ? order : a->to - b->to;
}

// Boxes of one shape at even distances become one with another dimension.
static size_t merge_boxes(box *boxes, size_t count) {
  size_t kept = 0;
  for (size_t i = 0, end = 1; i < count; i = end++) {
    box first = boxes[i];
    int32_t to_stride = end < count ? boxes[end].to - first.to : 0;
    int32_t from_stride = end < count ? boxes[end].from - first.from : 0;
    while (end < count && first.rank < BOX_RANK &&
           memcmp(&first, &boxes[end], offsetof(box, to)) == 0 &&
           boxes[end].to - boxes[end - 1].to == to_stride &&
           boxes[end].from - boxes[end - 1].from == from_stride)
      end++;
    if (end - i > 1) {
      first.sizes[first.rank] = (int32_t)(end - i);
      first.to_strides[first.rank] = to_stride;
      first.from_strides[first.rank++] = from_stride;
    }
    boxes[kept++] = first;
  }
  return kept;
}

static void copy_box(embed_lowering *self, const embed_tensor *out, const embed_tensor *from,
                     const box *part) {
  wick_tensor walks[2] = {{.rank = part->rank}, {.rank = part->rank}};
  for (int d = 0; d < part->rank; d++) {
    walks[0].sizes[d] = walks[1].sizes[d] = part->sizes[d];
    walks[0].strides[d] = part->to_strides[d];
    walks[1].strides[d] = part->from_strides[d];
  }
  bool is_number = !from->buffer && from->tensor.rank == 0;
  embed_add_loop(self, &(embed_loop){.shape = walks[0],
                                     .out = *out,
                                     .in = {*from},
                                     .count = 1,
                                     .walks = {&walks[0], is_number ? NULL : &walks[1]},
                                     .starts = {part->to, part->from},
                                     .body = "$y = $0;"});
}

// The places are in the order of the output.
static void copy_places(trace *self, const embed_tensor *out, const embed_tensor *from,
                        const place *places, int64_t pairs) {
  if (pairs == 0) return;
  embed_lowering *lowering = self->lowering;
  size_t count = (size_t)pairs;
  box *boxes = WICK_NEW(&self->arena, box, count);
  for (size_t i = 0; i < count; i++) boxes[i] = (box){.to = places[i].to, .from = places[i].from};
  for (size_t before = SIZE_MAX; count < before;) {
    before = count;
    count = merge_boxes(boxes, count);
    qsort(boxes, count, sizeof(box), by_shape_and_place);
  }
  if (count <= 4 || (int64_t)count * BOX_BYTES <= pairs * PAIR_BYTES) {
    for (size_t i = 0; i < count; i++) copy_box(lowering, out, from, &boxes[i]);
    return;
  }
  wick_tensor list = {.dtype = WICK_INT32, .rank = 1, .sizes = {pairs}}, fixed = {0};
  embed_loop loop = {
      .shape = list,
      .out = *out,
      .in = {*from, embed_new_constant(lowering, &list), embed_new_constant(lowering, &list)},
      .count = 3,
      .walks = {&fixed, &fixed},
      .body = "y[$1] = x0[$2];"};
  for (int64_t i = 0; i < pairs; i++) {
    ((int32_t *)loop.in[1].tensor.data)[i] = places[i].to;
    ((int32_t *)loop.in[2].tensor.data)[i] = places[i].from;
  }
  embed_add_loop(lowering, &loop);
}

// One number if they are all alike, and otherwise a list of them.
static void copy_constants(trace *self, const embed_tensor *out, place *places) {
  int32_t count = 0;
  size_t size = (size_t)wick_item_size(&out->tensor);
  char *list = self->constants;
  bool are_alike = true;
  for (int32_t i = 0, total = (int32_t)wick_numel(&out->tensor); i < total; i++) {
    if (self->numbers[i] != -1) continue;
    char *item = memmove(list + (size_t)count * size, list + (size_t)i * size, size);
    if (out->is_shifted) *item = (char)(*item ^ EMBED_SHIFT);
    are_alike &= memcmp(list, item, size) == 0;
    places[count] = (place){i, count};
    count++;
  }
  for (int32_t i = 0; are_alike && i < count; i++) places[i].from = 0;
  wick_tensor from = {list, out->tensor.dtype, !are_alike, {count}, {1}};
  copy_places(self, out, &(embed_tensor){.tensor = from}, places, count);
}

static int compare_with_source(const void *number, const void *item) {
  const source *s = item;
  int64_t at = *(const int32_t *)number - s->first;
  return (at >= s->count) - (at < 0);
}

static void copy_sources(trace *self, const embed_tensor *out, place *places) {
  int32_t total = (int32_t)wick_numel(&out->tensor);
  int32_t *next = WICK_NEW(&self->arena, int32_t, (size_t)total);
  for (int32_t i = total; i-- > 0;) {
    if (self->numbers[i] < 0) continue;
    source *s = bsearch(&self->numbers[i], self->sources, self->source_count, sizeof(source),
                        compare_with_source);
    next[i] = s->first_place;
    s->first_place = i;
  }
  for (size_t k = 0; k < self->source_count; k++) {
    const source *s = &self->sources[k];
    int64_t count = 0;
    for (int32_t i = s->first_place; i >= 0; i = next[i])
      places[count++] = (place){i, (int32_t)(self->numbers[i] - s->first)};
    copy_places(self, out, &s->value, places, count);
  }
}

static void add_copies(trace *self) {
  embed_lowering *lowering = self->lowering;
  embed_tensor out =
      embed_result(lowering, 0, self->source_count && self->sources->value.is_shifted);
  int64_t total = wick_numel(&out.tensor);
  place *places = WICK_NEW(&self->arena, place, (size_t)total);
  // A copy of the whole target disappears if the target dies here, or is the state being updated.
  const wick_tensor *target = wick_arg_tensor_or_null(lowering->call, 0);
  if (lowering->call->step->op->updates_part && self->source_count &&
      self->sources->tensor == target && wick_same_layout(target, &out.tensor)) {
    embed_copy(lowering, &out, &self->sources->value);
    for (int64_t i = 0; i < total; i++)
      self->numbers[i] = self->numbers[i] == i ? -2 : self->numbers[i];
  }
  copy_sources(self, &out, places);
  copy_constants(self, &out, places);
}

bool embed_lower_move(embed_lowering *self) {
  enum { ACCUMULATE = 3 };
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  if (op == &wick_op_copy) {
    embed_tensor out = embed_result(self, 0, false), from = embed_arg(self, 1);
    embed_copy(self, &out, &from);
    return true;
  }
  const struct mover *mover = movers;
  while (mover < movers + WICK_COUNT(movers) && mover->op != op) mover++;
  if (mover == movers + WICK_COUNT(movers) ||
      (op == &wick_op_index_put && wick_arg_int(call, ACCUMULATE)))
    return false;
  trace work = {.lowering = self, .arena = wick_temporary_arena(self->arena->memory)};
  bool only_moves = true;
  for (int i = 0; only_moves && i < call->step->args.count; i++)
    only_moves = find_sources(&work, wick_arg(call, i), mover->moved >> i & 1);
  bool is_traced = only_moves && find_numbers(&work);
  for (size_t i = 0; i < work.source_count; i++) work.sources[i].tensor->data = NULL;
  if (is_traced) add_copies(&work);
  wick_arena_free(&work.arena);
  return only_moves;
}
