// The folder of `wick run --output`. Once a command has written to it, no output of an earlier one
// is left there to pass for its own. Only files that Wick wrote are ever removed.
#ifndef WICK_CLI_OUTPUT_FOLDER_H
#define WICK_CLI_OUTPUT_FOLDER_H

#include "commands/runner.h"
#include "io/folder.h"
#include "io/tensors/npy.h"

// Writes the last run's outputs into a folder, which is made if need be, and removes older ones.
// `is_one_of_many` marks it as the folder of one run in a batch. `stacks` is NULL, or has for each
// output what `output_folder_stack` has made of it, which then stands in for the last run's.
bool output_folder_save(const runner *finished, const char *folder, bool is_one_of_many,
                        npy_stack *stacks, const arguments *given);

// Adds the last run's outputs, but for the state, to their stacks in `--output`.
bool output_folder_stack(const runner *finished, const bool *is_state, npy_stack *stacks,
                         const arguments *given);

// Removes the rest from `--output`, given the sorted folders of the runs that were saved and of
// those that failed.
bool output_folder_sweep(const path_list *saved, const path_list *failed, const arguments *given);

#endif
