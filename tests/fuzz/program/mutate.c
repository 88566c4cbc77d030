#include "program/mutate.h"

#include <stdlib.h>

#include "ops/ops.h"
#include "program/draft.h"
#include "program/elements.h"
#include "program/listing.h"

#define ONE_OF(self, ...) \
  ((const char *const[]){ \
      __VA_ARGS__}[draft_pick(self, WICK_COUNT(((const char *const[]){__VA_ARGS__})))])

enum { TRIES = 24 };

static draft work;

static const char *small_size(draft *self) {
  return ONE_OF(self, "0", "1", "1", "2", "2", "3", "3", "4", "5", "7", "8", "9", "16", "17", "32",
                "33", "64", "67", "130");
}

static const char *any_integer(draft *self) {
  if (draft_pick(self, 3))
    return draft_pick(self, 4) ? small_size(self)
                               : ONE_OF(self, "-1", "-1", "-2", "-3", "-128", "127", "255");
  return ONE_OF(self, "31", "-31", "63", "1025", "32767", "-32768", "65536", "1048576",
                "1073741824", "2147483647", "-2147483648", "2147483648", "4294967296", "4294967297",
                "1099511627776", "4611686018427387904", "-4611686018427387904",
                "9223372036854775806", "9223372036854775807", "-9223372036854775807",
                "-9223372036854775808");
}

static const char *any_real(draft *self) {
  if (draft_pick(self, 2))
    return ONE_OF(self, "0.0", "0.5", "1.0", "-1.0", "2.0", "3.0", "6.0", "0.01", "-0.25", "0.3",
                  "100.5");
  return ONE_OF(self, "nan", "inf", "-inf", "-0.0", "1e-45", "1e-320", "1e-10", "3e9", "-3e9",
                "1e19", "-1e19", "3e38", "1e300", "-1e300");
}

static const char *any_dtype(draft *self) {
  const char *name =
      draft_pick(self, 4) ? wick_dtypes[draft_pick(self, WICK_DTYPE_LIMIT)].name : "int64";
  return name ? name : "float32";
}

static const char *any_role(draft *self) {
  return ONE_OF(self, "input", "input", "dynamic", "dynamic", "constant", "constant", "constant",
                "state", "shared");
}

static const char *any_pattern(draft *self) {
  return elements_pattern_names[draft_pick(self, ELEMENTS_PATTERNS)];
}

static const char *any_name(draft *self, const char *signature) {
  static size_t count;
  while (wick_all_ops[count]) count++;
  const wick_op *op = NULL;
  for (size_t i = 0, first = draft_pick(self, count);
       i < count && !(op && (!signature || strcmp(op->signature, signature) == 0)); i++)
    op = wick_all_ops[(first + i) % count];
  const char *name = op ? op->names[draft_pick(self, WICK_COUNT(op->names))] : "";
  return name ? name : op->names[0];
}

static size_t insert_tensor(draft *self, size_t at) {
  at = draft_insert(self, at, "{ %s %s", any_role(self),
                    draft_pick(self, 2) ? "float32" : any_dtype(self));
  for (size_t rank = draft_pick(self, 5); rank > 0; rank--)
    at = draft_insert(self, at, "%zu", 1 + draft_pick(self, 4));
  return draft_insert(self, at, "~ %d 2 }", -(int)draft_pick(self, 3));
}

static size_t insert_argument(draft *self, size_t at, char letter) {
  if (letter >= 'a' && draft_pick(self, 2)) return draft_insert(self, at, "None");
  switch (letter & ~0x20) {
    case 'A': return insert_argument(self, at, "TS"[draft_pick(self, 2)]);
    case 'S': return insert_argument(self, at, "IFB"[draft_pick(self, 3)]);
    case 'I':
      return draft_insert(
          self, at, "%s",
          draft_pick(self, 3) ? ONE_OF(self, "0", "1", "2", "-1") : any_integer(self));
    case 'B': return draft_insert(self, at, "%s", ONE_OF(self, "True", "False"));
    case 'F': return draft_insert(self, at, "%s", any_real(self));
    case 'N':
      return draft_insert(
          self, at, "'%s",
          ONE_OF(self, "none", "tanh", "floor", "trunc", "sum", "prod", "mean", "amax", "amin",
                 "max", "min", "add", "multiply", "left", "right", ""));
    case 'T':
    case 'W':
      return draft_pick(self, 4)
                 ? draft_insert(self, at, "%%%zu", draft_pick(self, 1 + draft_pick(self, 4)))
                 : insert_tensor(self, at);
    default: break;
  }
  at = draft_insert(self, at, "[");
  for (size_t count = draft_pick(self, 5); count > 0; count--)
    at = insert_argument(self, at, "IFTt"[strchr("LDXY", letter & ~0x20) - "LDXY"]);
  return draft_insert(self, at, "]");
}

static bool is_number(const char *word) {
  return strchr("-0123456789ni", *word) && strcmp(word, "->") != 0 && !strstr(word, "int") &&
         strcmp(word, "input") != 0;
}

// Gives the word a new one of its kind, or returns false if it has no kind.
static bool change_word(draft *self, size_t at) {
  const char *word = self->words[at], *name = NULL;
  const wick_op *op = strstr(word, "::") ? wick_op_find(wick_all_ops, word, &name) : NULL;
  if (op) {
    draft_insert(self, at, "%s", any_name(self, op->signature));
  } else if (listing_dtype(word) >= 0) {
    draft_insert(self, at, "%s", any_dtype(self));
  } else if (elements_pattern(word)) {
    draft_insert(self, at, "%s", any_pattern(self));
  } else if (draft_is(self, at - 1, "{")) {
    draft_insert(self, at, "%s", any_role(self));
  } else if (is_number(word) && strpbrk(word, ".en")) {
    draft_insert(self, at, "%s", draft_pick(self, 8) ? any_real(self) : any_integer(self));
  } else if (is_number(word) && draft_pick(self, 4) == 0) {
    draft_insert(self, at, "%lld", (long long)(strtoull(word, NULL, 10) + draft_pick(self, 5) - 2));
  } else if (is_number(word)) {
    draft_insert(self, at, "%s%s", draft_pick(self, 24) ? "" : "?",
                 draft_pick(self, 16) ? any_integer(self) : any_real(self));
  } else if (strchr("%^@?", *word)) {
    draft_insert(self, at, "%c%zu", *word,
                 draft_pick(self, *word == '%' ? 6 : 24) * (*word == '@' ? 4 : 1));
  } else if (strchr("TF'", *word)) {
    insert_argument(self, at, *word == '\'' ? 'N' : 'B');
  } else {
    return false;
  }
  draft_erase(self, at + 1, (size_t)wick_min((int64_t)at + 2, (int64_t)self->count));
  return true;
}

// A size or a dtype must often change wherever it stands.
static bool change_words(draft *self, size_t at) {
  const char *old = self->words[at];
  size_t reach = draft_pick(self, 3), begin = reach == 1 ? draft_line_start(self, at) : 0;
  if (!change_word(self, at)) return false;
  size_t end = reach == 1 ? draft_next_line(self, at) : self->count;
  for (size_t i = begin; reach > 0 && i < end; i++) {
    if (draft_is(self, i, old)) self->words[i] = self->words[at];
  }
  return true;
}

static bool change_length(draft *self, size_t at) {
  size_t opener = at;
  while (opener > 0 && !strchr("[]{}\n", *self->words[opener - 1])) opener--;
  bool is_tensor = draft_is(self, opener - 1, "{");
  if (!(is_tensor ? at >= opener + 2 : draft_is(self, opener - 1, "["))) return false;
  if (is_tensor && draft_pick(self, 3) == 0) {
    if (draft_pick(self, 2)) return draft_insert(self, opener + 2, "^%zu", draft_pick(self, 120));
    while (at < self->count && !strchr("}\n", *self->words[at])) at++;
    while (opener < at && !strchr("~=", *self->words[opener])) opener++;
    draft_erase(self, opener, at);
    return draft_insert(self, opener, "= %s %s %s", any_integer(self), small_size(self),
                        draft_pick(self, 2) ? any_real(self) : "");
  }
  if (draft_pick(self, 2) || !is_number(self->words[at]))
    return draft_insert(self, at, "%s", draft_pick(self, 2) ? "1" : small_size(self));
  draft_erase(self, at, at + 1);
  return true;
}

static bool change_argument(draft *self, size_t at) {
  const char *name = NULL;
  at = draft_line_start(self, at);
  const wick_op *op = wick_op_find(wick_all_ops, self->words[at++], &name);
  if (!op || !*op->signature) return false;
  size_t index = draft_pick(self, strlen(op->signature));
  for (size_t i = 0; i < index; i++) at = draft_skip(self, at);
  draft_erase(self, at, draft_skip(self, at));
  return insert_argument(self, at, (char)(draft_pick(self, 8) ? op->signature[index] : 't'));
}

static bool insert_call(draft *self, size_t at) {
  const char *name = any_name(self, NULL);
  const wick_op *op = wick_op_find(wick_all_ops, name, &name);
  at = draft_insert(self, draft_next_line(self, at), "%s", name);
  for (const char *letter = op->signature; *letter; letter++)
    at = insert_argument(self, at, *letter);
  return draft_insert(self, at, "\n");
}

#if WICK_ARM
#define VECTOR_MACHINES \
  "machine neon 3 0", "machine i8mm 2 0", "machine i8mm 1 2", "machine dotprod 2 1"
#else
#define VECTOR_MACHINES \
  "machine avx2 3 0", "machine avx512 2 0", "machine avx512 1 2", "machine avxvnni 2 1"
#endif

// What passes fuse, what makes views and barriers, and the statements that are no calls.
static const char *usual_line(draft *self) {
  return ONE_OF(self, "aten::relu.out %0", "aten::add.out %0 %1 1", "aten::mul.out %0 %0",
                "aten::mul.Scalar_out %0 0.5", "aten::hardtanh.out %0 0 6", "aten::sigmoid.out %0",
                "aten::clone.out %0 None", "aten::cat.out [ %0 %1 ] 1",
                "aten::cat.out [ %0 %0 ] -1", "aten::transpose_copy.int_out %0 -1 -2",
                "aten::transpose_copy.int_out %0 0 1", "aten::slice_copy.Tensor_out %0 -1 1 None 2",
                "aten::slice_copy.Tensor_out %0 0 1 None 1", "aten::view_copy.out %0 [ -1 ]",
                "aten::unsqueeze_copy.out %0 0", "aten::expand_copy.out %0 [ 2 -1 -1 -1 ] False",
                "aten::select_copy.int_out %0 0 0", "aten::copy_ %1 %0 False",
                "aten::sym_size.int %0 0", "aten::_local_scalar_dense %0",
                "aten::_to_copy.out %0 False None -> float16",
                "executorch_prim::et_copy_index.tensor { state float32 4 2 } { input float32 2 } 0",
                "move %0 %1", "free %0", "return %0", "return %1 %0", "let %1", "jump False 1",
                "jump %0 0", "jump { input bool = 0 } 3", "resize 2 1", "resize 3 0", "resize 4 2",
                "resize 8 5", "machine scalar 1 0", "machine scalar 2 5", VECTOR_MACHINES);
}

static size_t next_tensor(const draft *self, size_t at) {
  while (at < self->count && !draft_is(self, at, "{")) at++;
  return at;
}

// The place after the sizes of the tensor that opens at `at`.
static size_t end_of_sizes(const draft *self, size_t at) {
  while (at < self->count && !strchr("~=}\n", *self->words[at])) at++;
  return at;
}

// Gives a tensor one more pattern, or masks, pixel levels or small integers in place of its range.
static bool change_elements(draft *self, size_t at) {
  at = next_tensor(self, at);
  size_t begin = end_of_sizes(self, at), end = draft_skip(self, at) - 1;
  if (!draft_is(self, end, "}") || begin > end) return false;
  if (draft_is(self, begin, "~") && draft_pick(self, 2))
    return draft_insert(self, end, "%s", any_pattern(self));
  draft_erase(self, begin, end);
  at = draft_insert(self, begin, "~ %s",
                    ONE_OF(self, "-1 1", "-1 1", "1 1", "0 1 whole", "0 255 whole", "-3 3 whole"));
  return draft_pick(self, 3) == 0 || draft_insert(self, at, "%s", any_pattern(self));
}

// One more run, with a size that some tensor has lowered: everywhere, or in one input or dimension.
static bool insert_resize(draft *self, size_t at) {
  at = next_tensor(self, at);
  size_t first = at + 3, end = end_of_sizes(self, at);
  if (first >= end || !draft_is(self, at + 1, "dynamic")) return false;
  size_t dim = draft_pick(self, end - first), bound = strtoull(self->words[first + dim], NULL, 10);
  size_t size = draft_pick(self, bound);
  int input = draft_pick(self, 2) ? -1 : (int)draft_pick(self, 3);
  return draft_insert(self, self->count, "resize %zu %zu %d %d\n", bound, size, input,
                      draft_pick(self, 2) ? -1 : (int)dim);
}

// Makes the tensor at `at` a view of another, which gives the call that reads it strides.
static bool make_view(draft *self, size_t at) {
  at = next_tensor(self, at);
  if (at == self->count) return false;
  size_t start = draft_line_start(self, at), end = draft_skip(self, at);
  char tensor[256];
  draft part = {.count = end - at};
  memcpy((void *)part.words, (void *)(self->words + at), part.count * sizeof *part.words);
  int length = (int)draft_finish(&part, (uint8_t *)tensor, sizeof tensor);
  draft_erase(self, at, end);
  draft_insert(self, at, "%%0");
  const char *const views[][2] = {{"aten::slice_copy.Tensor_out", "-1 0 None 2"},
                                  {"aten::transpose_copy.int_out", "-1 -2"},
                                  {"aten::slice_copy.Tensor_out", "0 1 None 1"},
                                  {"aten::clone.out", "None"},
                                  {"aten::neg.out", ""}};
  const char *const *view = views[draft_pick(self, WICK_COUNT(views))];
  return draft_insert(self, start, "%s %.*s %s\n", view[0], length, tensor, view[1]);
}

static bool change_outputs(draft *self, size_t at) {
  at = draft_next_line(self, at) - 1;
  size_t arrow = draft_line_start(self, at);
  while (arrow < at && !draft_is(self, arrow, "->")) arrow++;
  if (arrow == at) draft_insert(self, at, "->");
  at = (size_t)wick_min((int64_t)arrow + 1, (int64_t)self->count);
  size_t kind = draft_pick(self, 6);
  if (kind == 0) return insert_argument(self, at, 'T');
  if (kind == 1)
    return draft_insert(self, at, "@%zu", 4 * draft_pick(self, 1 + draft_pick(self, 64)));
  return kind < 4 ? draft_insert(self, at, "^%zu", draft_pick(self, 24))
                  : draft_insert(self, at, "%s", any_dtype(self));
}

static bool change(draft *self) {
  size_t at = draft_pick(self, self->count), kind = draft_pick(self, 38);
  if (kind < 15) return change_words(self, at);
  if (kind < 19) return change_length(self, at);
  if (kind < 22) return change_argument(self, at);
  if (kind < 24) return insert_call(self, at);
  if (kind < 28) return draft_insert(self, draft_next_line(self, at), "%s\n", usual_line(self));
  if (kind < 29) return make_view(self, draft_line_start(self, at));
  if (kind < 30) return change_outputs(self, at);
  if (kind < 34) return change_elements(self, draft_line_start(self, at));
  if (kind < 36) return insert_resize(self, draft_line_start(self, at));
  draft_erase(self, draft_line_start(self, at), draft_next_line(self, at));
  return true;
}

size_t listing_mutate(uint8_t *text, size_t size, size_t most, unsigned seed) {
  draft_start(&work, (wick_bytes){text, size}, seed);
  for (int i = 0; i < TRIES && work.count > 0 && !change(&work); i++) continue;
  return draft_finish(&work, text, most);
}

size_t listing_cross(wick_bytes first, wick_bytes second, uint8_t *text, size_t most,
                     unsigned seed) {
  if (seed % 4) return listing_mutate(memcpy(text, first.data, first.size), first.size, most, seed);
  draft_start(&work, first, seed);
  size_t at = draft_next_line(&work, draft_pick(&work, work.count));
  if (draft_pick(&work, 2)) draft_erase(&work, at, work.count);
  size_t end = draft_insert(&work, at, "%.*s\n", (int)second.size,
                            second.size ? (const char *)second.data : "");
  while (at < end && !draft_is(&work, at, "{")) at++;
  draft_erase(&work, at, at < end ? draft_skip(&work, at) : at);
  if (at < end) draft_insert(&work, at, "%%0");
  return draft_finish(&work, text, most);
}
