// The platform layer's defaults, which give way to an app's own definitions.
#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

ET_WEAK void et_pal_init() { et_pal_current_ticks(); }

ET_WEAK void et_pal_abort() { std::abort(); }

ET_WEAK et_timestamp_t et_pal_current_ticks() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

ET_WEAK et_tick_ratio_t et_pal_ticks_to_ns_multiplier() { return {1, 1}; }

ET_WEAK void et_pal_emit_log_message(et_timestamp_t timestamp, et_pal_log_level_t level,
                                     const char *filename, const char * /*function*/, size_t line,
                                     const char *message, size_t /*length*/) {
  const uint64_t micros = timestamp / 1000, seconds = micros / 1000000;
  std::fprintf(stderr,
               "%c %02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%06" PRIu64 " executorch:%s:%zu] %s\n",
               level, seconds / 3600, seconds / 60 % 60, seconds % 60, micros % 1000000, filename,
               line, message);
}

void executorch::runtime::runtime_init() { et_pal_init(); }
