// What was packed is known by its sources: a file's constant by its address, and a folded one,
// which does not outlast its graph, by a digest. All that decides a layout is compared exactly.
#include "runtime/packed_weights.h"

#include <string.h>

#include "base/digest.h"
#include "base/table.h"
#include "ops/core/call.h"
#include "ops/fused/layer.h"

enum { SMALLEST_SHARED_CONSTANT = 1024 };

// A node of a digital search tree, which needs no bound on its size.
typedef struct wick_stored_weight {
  uint64_t key;
  struct wick_stored_weight *children[2];
  void *data;  // NULL until it is packed
  int64_t bytes;
  // The part of a step that it was packed for. A folded constant has no step.
  const wick_step *step;
  const wick_operand *operands;
  int part;
} stored_weight;

// Where `key` is, or else belongs.
static stored_weight **find(wick_weight_store *store, uint64_t key) {
  stored_weight **at = &store->root;
  for (uint64_t path = key; *at && (*at)->key != key; path >>= 1) at = &(*at)->children[path & 1];
  return at;
}

static wick_bytes bytes_of(const wick_tensor *t) {
  return (wick_bytes){t->data, (size_t)wick_tensor_span(t)};
}

void *wick_store_constant(wick_weight_store *store, const wick_tensor *constant) {
  wick_bytes given = bytes_of(constant);
  bool is_shared = given.size >= SMALLEST_SHARED_CONSTANT;
  uint64_t key = is_shared ? wick_digest(0, given) : 0;
  stored_weight **at = is_shared ? find(store, key) : NULL;
  const stored_weight *earlier = at ? *at : NULL;
  if (earlier && !earlier->step && earlier->bytes == (int64_t)given.size &&
      memcmp(earlier->data, given.data, given.size) == 0)
    return earlier->data;
  void *copy = wick_arena_data(store->arena, (int64_t)given.size);
  if (!copy) return NULL;
  if (at && !earlier) {
    *at = WICK_NEW(store->arena, stored_weight, 1);
    if (!*at) return NULL;
    **at = (stored_weight){.key = key, .data = copy, .bytes = (int64_t)given.size};
  }
  return memcpy(copy, given.data, given.size);
}

static int part_count(const wick_step *step) {
  return !step->op->pack ? 0 : step->op->packs_each_layer ? step->outs.count : 1;
}

// What one call of the op's `pack` sees.
static wick_step part_of(const wick_step *step, int index) {
  wick_step part = *step;
  if (!step->op->packs_each_layer) return part;
  part.args = (wick_ids){step->args.at + (ptrdiff_t)index * WICK_LAYER_ARGS, WICK_LAYER_ARGS};
  part.outs = (wick_ids){step->outs.at + index, 1};
  part.attributes = (const wick_layer_params *)step->attributes + index;
  return part;
}

static size_t attribute_size(const wick_step *part) {
  return part->op->packs_each_layer ? sizeof(wick_layer_params) : part->op->attribute_size;
}

static bool is_packed_arg(const wick_step *step, int index) {
  return index < step->args.count && wick_arg_is_in(step->op->packed_args, index);
}

static bool is_laid_out_alike(const stored_weight *a, const stored_weight *b) {
  if (!a->step || a->bytes != b->bytes) return false;
  wick_step x = part_of(a->step, a->part), y = part_of(b->step, b->part);
  size_t size = attribute_size(&x);
  bool same = x.op->pack == y.op->pack && size == attribute_size(&y) &&
              (size == 0 || memcmp(x.attributes, y.attributes, size) == 0);
  for (int i = 0; same && i < wick_max(x.args.count, y.args.count); i++) {
    const wick_tensor *s =
        is_packed_arg(&x, i) ? wick_operand_tensor(&a->operands[x.args.at[i]]) : NULL;
    const wick_tensor *t =
        is_packed_arg(&y, i) ? wick_operand_tensor(&b->operands[y.args.at[i]]) : NULL;
    same =
        s && t ? s->dtype == t->dtype && wick_same_shape(s, t) && wick_same_layout(s, t) : s == t;
  }
  return same;
}

typedef struct packer {
  wick_weight_store *store;
  wick_graph *graph;
  uint64_t *digests;  // for each constant outside the files, once it is known
} packer;

static uint64_t source_key(const packer *self, const wick_ir_value *value) {
  const wick_tensor *t = wick_operand_tensor(&value->operand);
  if (!t) return 0;
  uint64_t key = (uintptr_t)t->data;
  if (!wick_holds_cover(&self->store->holds, t->data)) {
    if (!self->digests[value->id]) self->digests[value->id] = wick_digest(0, bytes_of(t));
    key = self->digests[value->id];
  }
  for (int d = 0; d < t->rank; d++)
    key = wick_mix(wick_mix(key + (uint64_t)t->sizes[d]) + (uint64_t)t->strides[d]);
  return key;
}

static uint64_t part_key(const packer *self, const wick_step *part, int64_t bytes) {
  uint64_t key = wick_digest((uint64_t)bytes, (wick_bytes){part->attributes, attribute_size(part)});
  for (int i = 0; i < part->args.count; i++) {
    if (is_packed_arg(part, i))
      key = wick_mix(key) + source_key(self, wick_graph_value(self->graph, part->args.at[i]));
  }
  return wick_mix(key);
}

static wick_call part_call(const packer *self, const wick_node *node, const wick_step *part) {
  wick_call call = wick_node_call(self->graph, node);
  call.step = part;
  return call;
}

// The entry that holds a part's weights, or will. A new one adds its size to `total`.
static stored_weight *claim(const packer *self, const wick_node *node, stored_weight wanted,
                            int64_t *total) {
  wick_step part = part_of(&node->step, wanted.part);
  wick_call call = part_call(self, node, &part);
  wanted.bytes = wick_round_up(part.op->packed_size(&call), WICK_ALIGNMENT);
  wanted.key = part_key(self, &part, wanted.bytes);
  stored_weight **at = find(self->store, wanted.key);
  if (*at && is_laid_out_alike(*at, &wanted)) return *at;
  stored_weight *entry =
      wick_graph_note_memory(self->graph, WICK_NEW(self->store->arena, stored_weight, 1));
  if (!entry) return NULL;
  *entry = wanted;
  if (!*at) *at = entry;
  *total = wick_size_add(*total, wanted.bytes);
  return entry;
}

static void change_holds(const wick_weight_store *store, const wick_graph *graph,
                         const wick_step *step, int change) {
  for (int i = 0; step->op->pack && i < step->args.count; i++) {
    const wick_tensor *t = wick_operand_tensor(graph->operands[step->args.at[i]]);
    if (t && t->data && is_packed_arg(step, i))
      wick_holds_change(&store->holds, t->data, wick_tensor_span(t), change);
  }
}

void wick_store_hold_weights(const wick_weight_store *store, const wick_graph *graph) {
  for (const wick_node *node = graph->first; node; node = node->next)
    change_holds(store, graph, &node->step, WICK_HOLD);
}

// The new ones make one block, in the order of the steps, so that fetching ahead runs from one
// layer into the next.
wick_status wick_store_pack_weights(wick_weight_store *store, wick_graph *graph, wick_step *steps,
                                    const wick_operand *operands) {
  size_t parts = 0;
  for (const wick_node *node = graph->first; node; node = node->next)
    parts += (size_t)part_count(&node->step);
  if (parts == 0) return WICK_OK;
  packer self = {store, graph, wick_graph_new(graph, (size_t)graph->value_count, sizeof(uint64_t))};
  stored_weight **entries = wick_graph_new(graph, parts, sizeof(stored_weight *));
  const void **places = wick_graph_note_memory(graph, WICK_NEW(store->arena, const void *, parts));
  int64_t total = 0;
  size_t index = 0;
  wick_step *step = steps;
  for (const wick_node *node = graph->first; node; node = node->next, step++) {
    for (int i = 0; graph->status == WICK_OK && i < part_count(step); i++) {
      stored_weight wanted = {.step = step, .operands = operands, .part = i};
      entries[index++] = claim(&self, node, wanted, &total);
    }
  }
  WICK_TRY(graph->status);
  void *block = NULL;
  if (total && !wick_arena_reserve(store->arena, total, &block))
    return wick_memory_failure(store->arena->memory, graph->error);
  if (store->arena->memory->measuring) return WICK_OK;

  char *next = block;
  step = steps;
  for (const wick_node *node = graph->first; node; node = node->next, step++) {
    int count = part_count(step);
    for (int i = 0; i < count; i++) {
      stored_weight *entry = *entries++;
      wick_step part = part_of(&node->step, i);
      if (!entry->data && next) {
        wick_call call = part_call(&self, node, &part);
        step->op->pack(&call, entry->data = next);
        next += entry->bytes;
      }
      places[i] = entry->data;
      change_holds(store, graph, &part, WICK_DROP);
    }
    if (count) step->packed = step->op->packs_each_layer ? (const void *)places : places[0];
    places += count;
  }
  return WICK_OK;
}
