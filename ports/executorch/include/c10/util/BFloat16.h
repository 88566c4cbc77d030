#pragma once

#include <wick_executorch/float16.h>
