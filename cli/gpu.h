// The GPU that --device names, and its pipeline cache.
#ifndef WICK_CLI_GPU_H
#define WICK_CLI_GPU_H

#include "arguments.h"

// Sets `gpu`, unless the device is the CPU.
bool gpu_open(arguments *given);

// Saves the pipeline cache, and closes the GPU.
bool gpu_close(arguments *given);

// The GPU's name, or else the instruction set that the model runs on.
const char *device_name(const arguments *given, const wick_model *model);

#endif
