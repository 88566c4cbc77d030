// Writes one method as a .pte file.
#ifndef WICK_FUZZ_PTE_WRITER_H
#define WICK_FUZZ_PTE_WRITER_H

#include "formats/pte.h"

// AddressSanitizer is told that the gaps after the constants may not be read. The caller frees the
// file's bytes.
wick_source pte_write(const wick_pte_method *method);

#endif
