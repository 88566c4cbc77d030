// The CPU back end: layers with packed weights, which a session runs as steps in its workspace.
#ifndef WICK_BACKENDS_CPU_BACKEND_H
#define WICK_BACKENDS_CPU_BACKEND_H

#include "backends/backend.h"

extern const wick_backend wick_cpu_backend;

#endif
