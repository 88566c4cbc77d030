#include "runtime/file_holds.h"

#include "import/blob.h"

enum { PAGE = 4096 };  // the system's may be larger

static size_t page_count(const wick_file *file) {
  return file->kind == WICK_FILE_BORROWED ? 0 : file->bytes.size / PAGE + 1;
}

wick_file_holds wick_holds_open(const wick_file *files, size_t file_count) {
  size_t bytes = 0;
  for (size_t i = 0; i < file_count; i++) bytes += page_count(&files[i]) * sizeof(uint32_t);
  const uint8_t *counts = bytes ? wick_platform_take_pages(bytes) : NULL;
  return (wick_file_holds){files, file_count, {counts, counts ? bytes : 0}};
}

void wick_holds_close(wick_file_holds *self) { wick_platform_free_pages(self->counts); }

static void give_back(const wick_file *file, size_t first_page, size_t end_page) {
  wick_bytes range = {file->bytes.data + first_page * PAGE, (end_page - first_page) * PAGE};
  if (file->kind == WICK_FILE_MAPPED) {
    wick_platform_release_pages(range);
  } else {
    wick_platform_discard_pages(range);
  }
}

static void change_in_file(const wick_file *file, uint32_t *counts, size_t begin, size_t end,
                           int change) {
  for (size_t page = begin / PAGE; page * PAGE < end; page++) {
    if (counts[page] < UINT32_MAX) counts[page] += (uint32_t)change;  // a full count sticks
  }
  if (change == WICK_HOLD) return;
  for (size_t page = (begin + PAGE - 1) / PAGE; page < end / PAGE; page++) {
    size_t first = page;
    while (page < end / PAGE && counts[page] == 0) page++;
    if (page > first) give_back(file, first, page);
  }
}

bool wick_holds_cover(const wick_file_holds *self, const void *data) {
  for (const wick_file *file = self->files; file < self->files + self->file_count; file++) {
    if ((uintptr_t)data - (uintptr_t)file->bytes.data < file->bytes.size) return true;
  }
  return false;
}

void wick_holds_change(const wick_file_holds *self, const void *data, int64_t bytes, int change) {
  uint32_t *counts = (uint32_t *)self->counts.data;
  for (size_t i = 0; counts && bytes > 0 && i < self->file_count; i++) {
    const wick_file *file = &self->files[i];
    size_t offset = (uintptr_t)data - (uintptr_t)file->bytes.data;
    if (page_count(file) && offset < file->bytes.size) {
      int64_t end = wick_min((int64_t)offset + bytes, (int64_t)file->bytes.size);
      change_in_file(file, counts, offset, (size_t)end, change);
    }
    counts += page_count(file);
  }
}

static void change_stored(const wick_file_holds *self, const wick_import *import,
                          wick_stored stored, int change) {
  wick_bytes bytes = wick_import_bytes(import, stored);
  wick_holds_change(self, bytes.data, (int64_t)bytes.size, change);
}

void wick_holds_change_method(const wick_file_holds *self, const wick_import *import,
                              const wick_pte_method *method, bool only_named, int change) {
  if (!self->counts.data) return;
  for (size_t i = 0; i < method->value_count; i++) {
    if (method->values[i].kind != WICK_PTE_TENSOR) continue;
    const wick_pte_tensor *declared = method->values[i].tensor;
    if (!only_named || declared->name)
      change_stored(self, import, wick_pte_stored(declared), change);
  }
  for (size_t i = 0; !only_named && i < method->delegate_count; i++) {
    const wick_blob *blob = method->delegates[i].contents;
    for (size_t w = 0; w < blob->weight_count; w++)
      change_stored(self, import, blob->weights[w].stored, change);
  }
}
