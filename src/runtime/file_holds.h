// Gives the pages of a model's files back as soon as nothing needs them, so that a weight is not in
// memory both as the file has it and packed. A copied page is then gone for good.
//
// Each page counts its holds. A method holds its constants until it is compiled, a step its weights
// until they are packed, and a program for ever what its runs read. Only pages that lie wholly in a
// dropped range go back, so the tables around the constants stay.
#ifndef WICK_RUNTIME_FILE_HOLDS_H
#define WICK_RUNTIME_FILE_HOLDS_H

#include "import/import.h"
#include "runtime/files.h"

typedef struct wick_file_holds {
  const wick_file *files;
  size_t file_count;
  wick_bytes counts;  // a uint32_t for each page of each file; without them nothing goes back
} wick_file_holds;

enum { WICK_HOLD = 1, WICK_DROP = -1 };

wick_file_holds wick_holds_open(const wick_file *files, size_t file_count);
void wick_holds_close(wick_file_holds *self);

// Whether an address lies in one of the files.
bool wick_holds_cover(const wick_file_holds *self, const void *data);

// `change` is WICK_HOLD or WICK_DROP. Elements that lie in none of the files are ignored.
void wick_holds_change(const wick_file_holds *self, const void *data, int64_t bytes, int change);

// The same for all the constants that a method declares, or only for those that have a name.
void wick_holds_change_method(const wick_file_holds *self, const wick_import *import,
                              const wick_pte_method *method, bool only_named, int change);

#endif
