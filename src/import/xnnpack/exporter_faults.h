// XNNPACK blobs that ExecuTorch's exporter has written wrongly, in ways that the file shows.
#ifndef WICK_IMPORT_XNNPACK_EXPORTER_FAULTS_H
#define WICK_IMPORT_XNNPACK_EXPORTER_FAULTS_H

#include "import/blob.h"

const wick_exporter_fault *wick_xnnpack_find_fault(const wick_import *import,
                                                   const wick_pte_method *method,
                                                   const wick_blob *blob, wick_pte_indices args);

#endif
