// Runs a listing's file as a microcontroller would, on the listing's inputs.
#ifndef WICK_FUZZ_FIRMWARE_H
#define WICK_FUZZ_FIRMWARE_H

#include "program/listing.h"
#include "readers.h"

// Each gives the elements of every output, with NULL for one that is no tensor, or false if the
// file is refused or the run fails. They last until the next call.
typedef bool firmware_run(const listing *program, const wick_source *file, void **outputs);

firmware_run firmware_load_and_run;

// It goes on past the C source only if WICK_FUZZ_CC is a command that compiles, which is slow.
firmware_run firmware_embed_and_run;

#endif
