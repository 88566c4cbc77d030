// A session that holds some inputs must give the very bytes of one that is handed them each time.
#ifndef WICK_FUZZ_HOLDING_H
#define WICK_FUZZ_HOLDING_H

#include "program/contender.h"

// `luck` picks the inputs.
void holding_compare(const listing *program, const wick_source *file, uint64_t luck);

#endif
