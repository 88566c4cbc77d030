// XNNPACK blobs that ExecuTorch's exporter has written wrongly, in ways that the file shows.
#ifndef WICK_IMPORT_XNNPACK_EXPORTER_FAULTS_H
#define WICK_IMPORT_XNNPACK_EXPORTER_FAULTS_H

#include "import/import.h"

typedef struct wick_exporter_fault {
  const char *problem, *remedy;
} wick_exporter_fault;

// NULL if the instruction is no call of such a blob.
const wick_exporter_fault *wick_exporter_fault_find(const wick_import *import,
                                                    const wick_pte_method *method,
                                                    const wick_pte_instruction *call);

#endif
