#include "import/delegates.h"

#include <string.h>

#include "formats/native.h"
#include "formats/vulkan.h"
#include "import/xnnpack/delegate.h"

static const wick_delegate delegates[] = {
    {"XnnpackBackend", wick_xnnpack_read, wick_xnnpack_find_fault, .import = wick_xnnpack_import},
    {"CpuBackend", .inline_blob = wick_native_inline},
    {"NativeBackend", .inline_blob = wick_native_inline},
    {"VulkanBackend", .inline_blob = wick_vulkan_inline},
};

static const wick_delegate *row_of(const wick_pte_delegate *source) {
  for (const wick_delegate *row = delegates; row < delegates + WICK_COUNT(delegates); row++) {
    if (strcmp(row->backend, source->backend) == 0) return row;
  }
  return NULL;
}

static wick_status inline_by_row(wick_inliner *inliner, const wick_pte_delegate *source,
                                 wick_pte_indices args) {
  return row_of(source)->inline_blob(inliner, source, args);
}

static wick_status read_blobs(wick_reader *reader, wick_pte_method *method, uint64_t *items_left) {
  for (size_t i = 0; i < method->delegate_count; i++) {
    wick_pte_delegate *source = &method->delegates[i];
    wick_blob *blob = NULL;
    WICK_READER_NEW(reader, blob, wick_blob, 1);
    source->contents = blob;
    const wick_delegate *row = row_of(source);
    source->is_inlined = row && row->inline_blob;
    blob->delegate = source->is_inlined ? NULL : row;
    if (blob->delegate) WICK_TRY(blob->delegate->read(reader, source, blob));
    WICK_TRY(wick_reader_spend(reader, items_left, source->item_count));
  }
  return wick_inline_blobs(method, inline_by_row, items_left, reader->arena, reader->error);
}

wick_status wick_import_read_file(wick_bytes file, wick_arena *arena, wick_pte *pte,
                                  wick_error *error) {
  return wick_pte_read(file, read_blobs, arena, pte, error);
}
