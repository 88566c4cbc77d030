// The passes that hold on every device. They turn an imported graph into the neutral IR.
#ifndef WICK_TRANSFORMS_TRANSFORMS_H
#define WICK_TRANSFORMS_TRANSFORMS_H

#include "ir/pass.h"

extern const wick_pass wick_transforms[];

#endif
