// The platform layer. An app replaces a function by defining it, or with register_pal.
#pragma once

#include <executorch/runtime/platform/compiler.h>
#include <executorch/runtime/platform/types.h>

#include <cstddef>

extern "C" {

struct et_tick_ratio_t {
  uint64_t numerator, denominator;
};

enum et_pal_log_level_t { kDebug = 'D', kInfo = 'I', kError = 'E', kFatal = 'F', kUnknown = '?' };

void et_pal_init();
ET_NORETURN void et_pal_abort();
et_timestamp_t et_pal_current_ticks();
et_tick_ratio_t et_pal_ticks_to_ns_multiplier();
void et_pal_emit_log_message(et_timestamp_t timestamp, et_pal_log_level_t level,
                             const char *filename, const char *function, size_t line,
                             const char *message, size_t length);

using pal_emit_log_message_method = decltype(&et_pal_emit_log_message);
}

namespace executorch::runtime {

struct PalImpl {
  static PalImpl create(pal_emit_log_message_method emit_log_message, const char *source_filename) {
    return {emit_log_message, source_filename};
  }

  pal_emit_log_message_method emit_log_message = nullptr;
  const char *source_filename = nullptr;
};

bool register_pal(PalImpl impl);

inline et_timestamp_t pal_current_ticks() { return et_pal_current_ticks(); }
inline et_tick_ratio_t pal_ticks_to_ns_multiplier() { return et_pal_ticks_to_ns_multiplier(); }

}  // namespace executorch::runtime
