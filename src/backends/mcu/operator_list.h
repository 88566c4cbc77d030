#ifndef WICK_BACKENDS_MCU_OPERATOR_LIST_H
#define WICK_BACKENDS_MCU_OPERATOR_LIST_H

#include "backends/mcu/text.h"
#include "formats/pte.h"

// The texts of the source file that lists a method's operators, and of its header.
const char *embed_write_operator_list(const wick_pte_method *method, const char *name,
                                      wick_arena *arena);
const char *embed_write_operator_header(const char *name, wick_arena *arena);

#endif
