// The microcontroller back end, whose graph lower.h turns into C source.
#ifndef WICK_BACKENDS_MCU_BACKEND_H
#define WICK_BACKENDS_MCU_BACKEND_H

#include "backends/backend.h"

extern const wick_backend wick_mcu_backend;

#endif
