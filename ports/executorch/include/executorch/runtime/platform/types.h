#pragma once

#include <cstdint>

using et_timestamp_t = uint64_t;
