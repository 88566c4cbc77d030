// A statement in loops whose sizes and strides are constants, as a function of its own.
#include <stdlib.h>
#include <string.h>

#include "backends/mcu/lower.h"

enum { TENSORS = 1 + EMBED_LOOP_INPUTS };

// Thumb-2 code at -Os, roughly.
enum { FUNCTION_BYTES = 24, LOOP_BYTES = 20, OPERAND_BYTES = 10, ELEMENTARY_BYTES = 330 };

typedef struct axis {
  int64_t size, strides[TENSORS];
  bool is_reduced;
} axis;

typedef struct nest {
  const embed_loop *loop;
  embed_tensor values[TENSORS];
  const char *literals[TENSORS];  // of the inputs that are one number
  axis axes[WICK_MAX_RANK];
  int depth;
} nest;

static const char *literal_of(embed_lowering *self, const embed_tensor *value) {
  const wick_tensor *t = &value->tensor;
  if (value->buffer || !t->data || wick_numel(t) == 0) return NULL;
  for (int64_t i = 0, span = wick_tensor_span(t) / wick_item_size(t); i < span; i++) {
    if (memcmp(t->data, wick_at(t, i), (size_t)wick_item_size(t)) != 0) return NULL;
  }
  embed_text text = embed_text_new(self->arena);
  embed_print_element(&text, t->dtype, t->data);
  return text.at[0] == '-' ? embed_format(self->arena, "(%s)", text.at) : text.at;
}

static bool goes_outside(const axis *a, const axis *b) {
  return !a->is_reduced && (b->is_reduced || llabs(a->strides[0]) > llabs(b->strides[0]));
}

// The output is written in the order of its memory.
static void find_axes(nest *self) {
  const embed_loop *loop = self->loop;
  axis all[WICK_MAX_RANK];
  int count = 0;
  for (int d = 0; d < loop->shape.rank; d++) {
    axis next = {.size = loop->shape.sizes[d], .is_reduced = loop->reduced >> d & 1};
    if (next.size == 1) continue;
    for (int t = 0; t <= loop->count; t++) {
      const wick_tensor *walk = loop->walks[t] ? loop->walks[t] : &self->values[t].tensor;
      if (!self->literals[t]) next.strides[t] = wick_tensor_expand(walk, &loop->shape).strides[d];
    }
    int at = count++;
    for (; at > 0 && goes_outside(&next, &all[at - 1]); at--) all[at] = all[at - 1];
    all[at] = next;
  }
  for (int i = 0; i < count; i++) {
    axis *outer = self->depth ? &self->axes[self->depth - 1] : NULL;
    bool merges = outer && outer->is_reduced == all[i].is_reduced;
    for (int t = 0; merges && t < TENSORS; t++)
      merges = outer->strides[t] == all[i].strides[t] * all[i].size;
    if (merges) all[i].size *= outer->size;
    *(merges ? outer : &self->axes[self->depth++]) = all[i];
  }
}

static void print_index(const nest *self, embed_text *text, int t) {
  size_t start = text->length;
  if (self->loop->starts[t]) embed_print(text, "%" PRId64, self->loop->starts[t]);
  for (int i = 0; i < self->depth; i++) {
    int64_t stride = self->axes[i].strides[t];
    if (stride != 0) embed_print(text, "%si%d", text->length > start ? " + " : "", i);
    if (stride != 0 && stride != 1) embed_print(text, " * %" PRId64, stride);
  }
  if (text->length == start) embed_print(text, "0");
}

static void print_statement(const nest *self, embed_text *text, int indent, const char *statement) {
  if (!statement) return;
  embed_print(text, "%*s", 2 * indent, "");
  for (const char *at = statement; *at; at++) {
    if (*at != '$' && *at != '@') {
      embed_append(text, at, 1);
      if (*at == '\n') embed_print(text, "%*s", 2 * indent, "");
      continue;
    }
    bool is_element = *at++ == '$';
    int t = *at == 'y' ? 0 : 1 + *at - '0';
    if (self->literals[t]) {
      embed_print(text, "%s", self->literals[t]);
      continue;
    }
    // As in the runtime, any byte but 0 is true.
    bool is_truth = is_element && t > 0 && self->values[t].tensor.dtype == WICK_BOOL;
    if (is_element) embed_print(text, is_truth ? "(x%c[" : t ? "x%c[" : "%c[", *at);
    print_index(self, text, t);
    if (is_element) embed_print(text, is_truth ? "] != 0)" : "]");
  }
  embed_print(text, "\n");
}

static void print_loops(const nest *self, embed_text *text, int at, bool has_begun) {
  const embed_loop *loop = self->loop;
  bool begins = !has_begun && (at == self->depth || self->axes[at].is_reduced);
  if (begins) print_statement(self, text, at + 1, loop->before);
  if (at == self->depth) {
    print_statement(self, text, at + 1, loop->body);
  } else {
    embed_print(text, "%*sfor (int32_t i%d = 0; i%d < %" PRId64 "; i%d++) {\n", 2 * at + 2, "", at,
                at, self->axes[at].size, at);
    print_loops(self, text, at + 1, has_begun || begins);
    embed_print(text, "%*s}\n", 2 * at + 2, "");
  }
  if (begins) print_statement(self, text, at + 1, loop->after);
}

// Whether each element of input `t` is read before the output's is written. The compiler may
// reorder accesses of two types, unless one is a byte.
static bool leads(const nest *self, int t) {
  const wick_tensor *in = &self->values[t].tensor, *out = &self->values[0].tensor;
  bool keeps_order = in->dtype == out->dtype || wick_item_size(in) == 1 || wick_item_size(out) == 1;
  for (int i = 0; i < self->depth; i++)
    keeps_order &= self->axes[i].strides[t] == self->axes[i].strides[0];
  return keeps_order && !self->loop->reduced && !self->loop->walks[0] && !self->loop->walks[t] &&
         wick_numel(in) == wick_numel(out);
}

// A constant is stored in a dtype that C has, and without the gaps of a view.
static embed_tensor compact(embed_lowering *self, const embed_tensor *value, wick_dtype fallback) {
  const wick_tensor *t = &value->tensor;
  if (value->buffer || (embed_c_type(t->dtype) && wick_tensor_span(t) <= wick_tensor_bytes(t)))
    return *value;
  return embed_cast_constant(self, t, embed_c_type(t->dtype) ? t->dtype : fallback);
}

embed_step *embed_add_loop(embed_lowering *self, const embed_loop *loop) {
  nest work = {.loop = loop, .values = {loop->out}};
  int operand_count = 1;
  for (int t = 1; t <= loop->count; t++) {
    const embed_tensor *given = &loop->in[t - 1];
    work.values[t] = loop->walks[t] ? *given : compact(self, given, loop->out.tensor.dtype);
    work.literals[t] = loop->walks[t] ? NULL : literal_of(self, &work.values[t]);
    operand_count += !work.literals[t];
  }
  find_axes(&work);
  embed_step *step = embed_add_step(self, operand_count);
  embed_text text = embed_text_new(self->arena);
  embed_print(&text, "(%s *y", embed_c_type(loop->out.tensor.dtype));
  for (int t = 0, at = 0; t <= loop->count; t++) {
    if (work.literals[t]) continue;
    embed_operand *operand = &step->operands[at++];
    *operand = embed_operand_of(self->firmware, &work.values[t]);
    operand->leads = t > 0 && leads(&work, t);
    if (t) embed_print(&text, ", const %s *x%d", embed_c_type(work.values[t].tensor.dtype), t - 1);
  }
  step->operands[0].is_whole &= !loop->walks[0];
  embed_print(&text, ") {\n");
  print_loops(&work, &text, 0, false);
  embed_print(&text, loop->can_fail ? "  return 0;\n}\n" : "}\n");
  int64_t bytes = FUNCTION_BYTES + LOOP_BYTES * work.depth + OPERAND_BYTES * (loop->count + 1) +
                  (strstr(text.at, "wick_function") ? ELEMENTARY_BYTES : 0);
  step->can_fail = loop->can_fail;
  step->function = embed_define(
      self->firmware,
      (embed_definition){.name = "loop",
                         .before = loop->can_fail ? "WICK_MICRO int " : "WICK_MICRO void ",
                         .after = text.at,
                         .code_bytes = bytes});
  return step;
}

void embed_map(embed_lowering *self, const embed_tensor *out, wick_dtype compute,
               const char *expression, const embed_tensor *in, int count) {
  embed_loop loop = {.shape = out->tensor, .out = *out, .count = count};
  embed_text text = embed_text_new(self->arena);
  const char *type = embed_c_type(compute);
  for (int i = 0; i < count; i++) {
    bool is_cast = !in[i].buffer && (!embed_c_type(in[i].tensor.dtype) || in[i].tensor.rank == 0);
    loop.in[i] = is_cast ? embed_cast_constant(self, &in[i].tensor, compute) : in[i];
    embed_print(&text, "%s %c = ", i ? "," : type, 'a' + i);
    if (loop.in[i].tensor.dtype != compute) embed_print(&text, "(%s)", type);
    embed_print(&text, "$%d", i);
  }
  wick_dtype dtype = out->tensor.dtype;
  if (dtype == WICK_BOOL) {
    embed_print(&text, ";\n$y = (%s) != 0;", expression);
  } else {
    bool truncates = compute == WICK_FLOAT32 && wick_item_size(&out->tensor) < 4;
    embed_print(&text, ";\n$y = (%s)%s(%s);", embed_c_type(dtype), truncates ? "(int32_t)" : "",
                expression);
  }
  loop.body = text.at;
  embed_add_loop(self, &loop);
}

void embed_copy(embed_lowering *self, const embed_tensor *to, const embed_tensor *from) {
  wick_dtype dtype = to->tensor.dtype;
  embed_tensor source = *from;
  if (wick_numel(&to->tensor) == 0) return;
  if (!source.buffer) source = embed_cast_constant(self, &source.tensor, dtype);
  if (source.tensor.dtype != dtype) {
    embed_map(self, to, source.tensor.dtype, "a", &source, 1);
    return;
  }
  embed_step *step = embed_add_loop(
      self, &(embed_loop){
                .shape = to->tensor, .out = *to, .in = {source}, .count = 1, .body = "$y = $0;"});
  step->is_copy = source.buffer && step->operands[0].is_whole && step->operands[1].is_whole &&
                  step->operands[1].leads;
}

embed_tensor embed_arrange(embed_lowering *self, embed_tensor value, const wick_tensor *like) {
  if (value.buffer && wick_same_shape(&value.tensor, like) && wick_same_layout(&value.tensor, like))
    return value;
  wick_tensor wanted = *like;
  wanted.dtype = value.tensor.dtype;
  embed_tensor copy = embed_new_tensor(self->firmware, &wanted);
  copy.is_shifted = value.is_shifted;
  embed_copy(self, &copy, &value);
  return copy;
}

const char *embed_function(embed_lowering *self, int function, const char *argument) {
  embed_need_source(self->firmware, "kernels/micro/functions.h");
  return embed_format(self->arena, "wick_function(%d, %s)", function, argument);
}
