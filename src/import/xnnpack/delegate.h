// XNNPACK's functions in the table of delegates.
#ifndef WICK_IMPORT_XNNPACK_DELEGATE_H
#define WICK_IMPORT_XNNPACK_DELEGATE_H

#include "import/blob.h"
#include "import/executorch/values.h"

wick_status wick_xnnpack_read(wick_reader *reader, wick_pte_delegate *source, wick_blob *blob);
const wick_exporter_fault *wick_xnnpack_find_fault(const wick_import *import,
                                                   const wick_pte_method *method,
                                                   const wick_blob *blob, wick_pte_indices args);
wick_status wick_xnnpack_import(wick_importer *self, const wick_blob *blob, wick_pte_indices args);

#endif
