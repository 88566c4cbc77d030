// parallel_for uses the session's threads if ET_USE_THREADPOOL is defined. As in ExecuTorch it is
// otherwise one call on this thread, which kernels that keep memory for each thread rely on.
#pragma once

#include <c10/util/irange.h>
#include <executorch/runtime/core/error.h>
#include <executorch/runtime/platform/assert.h>

#include <functional>

namespace wick::et {
using RangeFunction = void(const void *job, int64_t begin, int64_t end);
void run_ranges(int64_t begin, int64_t end, int64_t grain, RangeFunction *function,
                const void *job);
}  // namespace wick::et

namespace executorch::extension {

namespace internal {
constexpr int64_t GRAIN_SIZE = 32768;
}

// Below get_threadpool()->get_thread_count(), and unique among the ranges that run at once.
int64_t get_thread_num();

#ifdef ET_USE_THREADPOOL
inline namespace threaded {
#else
inline namespace serial {
#endif

// Calls `body(first, last)` for ranges of at least `grain` that cover `begin` to `end`.
template <typename Body>
bool parallel_for(int64_t begin, int64_t end, int64_t grain, const Body &body) {
  ET_CHECK_OR_RETURN_FALSE(begin >= 0 && begin <= end && grain > 0,
                           "the range is %" PRId64 " to %" PRId64 " and the grain %" PRId64, begin,
                           end, grain);
#ifdef ET_USE_THREADPOOL
  const auto range = [&](int64_t first, int64_t last) { body(first, last); };
  wick::et::run_ranges(
      begin, end, grain,
      [](const void *job, int64_t first, int64_t last) {
        (*static_cast<decltype(&range)>(job))(first, last);
      },
      &range);
#else
  body(begin, end);
#endif
  return true;
}

}  // inline namespace
}  // namespace executorch::extension

namespace torch::executor {
using ::executorch::extension::get_thread_num;
using ::executorch::extension::parallel_for;
}  // namespace torch::executor
