// wick_ptd_write: checks the caller's tensors, and writes the tables and then the elements.
#include "base/error.h"
#include "formats/ptd_writer.h"
#include "ops/core/copy.h"
#include "runtime/training/tensor_set.h"

enum { LEAST_ALIGNMENT = 16, MOST_ALIGNMENT = 65536 };

// ExecuTorch compares dim orders, so the caller's strides count even for sizes of 1. Of two
// dimensions with one stride, the inner one has that size.
static bool find_dense_order(const wick_tensor *tensor, const int64_t *strides, int *order) {
  for (int d = 0; d < tensor->rank; d++) {
    int at = d;
    for (; at > 0; at--) {
      int before = order[at - 1];
      if (strides[before] != strides[d] ? strides[before] > strides[d] : tensor->sizes[d] == 1)
        break;
      order[at] = before;
    }
    order[at] = d;
  }
  wick_tensor dense = *tensor;
  wick_tensor_lay_out(&dense, order);
  bool is_dense = true;
  for (int d = 0; d < tensor->rank; d++) is_dense &= dense.strides[d] == strides[d];
  return is_dense;
}

static bool lay_out(wick_ptd_entry *entry, wick_tensor *tensor, const int64_t *strides,
                    wick_arena *arena) {
  if (strides && wick_numel(tensor) && find_dense_order(tensor, strides, entry->order)) return true;
  for (int d = 0; d < tensor->rank; d++) entry->order[d] = d;
  if (wick_tensor_is_contiguous(tensor)) return true;
  wick_tensor given = *tensor;
  wick_tensor_lay_out(tensor, NULL);
  tensor->data = wick_arena_data(arena, wick_tensor_bytes(tensor));
  if (tensor->data) wick_copy(&(wick_cpu_context){.threads.hook.workers = 1}, tensor, &given);
  return tensor->data;
}

static wick_status write_file(const wick_named_tensor *tensors, size_t count, size_t alignment,
                              wick_byte_writer *write, void *context, wick_arena *arena,
                              wick_error *error) {
  wick_tensor_set set;
  WICK_TRY(wick_tensor_set_read(tensors, count, arena, &set, error));
  wick_ptd_entry *entries = WICK_NEW(arena, wick_ptd_entry, count);
  const char *zeros = WICK_NEW(arena, char, alignment);
  bool has_room = entries && zeros;
  for (size_t i = 0; has_room && i < count; i++) {
    entries[i].key = set.names[i];
    entries[i].tensor = &set.tensors[i];
    has_room = lay_out(&entries[i], &set.tensors[i], tensors[i].value.strides, arena);
  }
  wick_bytes part = has_room ? wick_ptd_head(entries, count, alignment, arena) : (wick_bytes){0};
  if (!part.data) return wick_memory_failure(arena->memory, error);
  for (size_t i = 0;; i++) {
    size_t padding = (0 - part.size) & (alignment - 1);
    WICK_CHECK(error,
               !(part.size && write(context, part.data, part.size)) &&
                   !(padding && write(context, zeros, padding)),
               WICK_IO_ERROR, "the .ptd file could not be written");
    if (i == count) return WICK_OK;
    part = (wick_bytes){set.tensors[i].data, (size_t)wick_tensor_bytes(&set.tensors[i])};
  }
}

wick_status wick_ptd_write(const wick_named_tensor *tensors, size_t count, size_t alignment,
                           wick_byte_writer *write, void *context, wick_error *error) {
  WICK_CHECK(error, write, WICK_BAD_ARGUMENT, "the writer is NULL");
  WICK_CHECK(error, alignment <= MOST_ALIGNMENT && !(alignment & (alignment - 1)),
             WICK_BAD_ARGUMENT, "the alignment %zu is no power of two up to 65536", alignment);
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_status status =
      write_file(tensors, count, alignment < LEAST_ALIGNMENT ? LEAST_ALIGNMENT : alignment, write,
                 context, arena, error);
  wick_arena_free(arena);
  return status;
}
