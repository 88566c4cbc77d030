#include "import/delegates.h"

#include <string.h>

#include "formats/native.h"
#include "import/xnnpack/delegate.h"

// The blobs of a row without functions hold ATen calls, which are inlined (formats/native.h).
static const wick_delegate delegates[] = {
    {"XnnpackBackend", wick_xnnpack_read, wick_xnnpack_find_fault, wick_xnnpack_import},
    {.backend = "CpuBackend"},
    {.backend = "NativeBackend"},
};

static wick_status read_blobs(wick_reader *reader, wick_pte_method *method, uint64_t *items_left) {
  for (size_t i = 0; i < method->delegate_count; i++) {
    wick_pte_delegate *source = &method->delegates[i];
    wick_blob *blob = NULL;
    WICK_READER_NEW(reader, blob, wick_blob, 1);
    source->contents = blob;
    for (const wick_delegate *row = delegates; row < delegates + WICK_COUNT(delegates); row++) {
      if (strcmp(row->backend, source->backend) != 0) continue;
      source->is_inlined = !row->read;
      blob->delegate = row->read ? row : NULL;
    }
    if (blob->delegate) WICK_TRY(blob->delegate->read(reader, source, blob));
    WICK_TRY(wick_reader_spend(reader, items_left, source->item_count));
  }
  return wick_native_inline(method, items_left, reader->arena, reader->error);
}

wick_status wick_import_read_file(wick_bytes file, wick_arena *arena, wick_pte *pte,
                                  wick_error *error) {
  return wick_pte_read(file, read_blobs, arena, pte, error);
}
