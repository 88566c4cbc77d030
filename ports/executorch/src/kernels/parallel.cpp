#include <executorch/extension/threadpool/threadpool.h>
#include <executorch/runtime/kernel/thread_parallel_interface.h>

#include <atomic>
#include <cstdio>

#include "kernels/bridge.h"

namespace {

thread_local int64_t thread_number = 0;

struct Ranges {
  int64_t begin, end, length;
  wick::et::RangeFunction *function;
  const void *job;
  std::atomic<bool> has_failed{false};
  char failure[sizeof(wick_error::message)] = "";  // the first
};

// Nothing may be thrown through Wick's threads.
void run_range(void *job, size_t task, size_t /*worker*/) {
  Ranges &ranges = *static_cast<Ranges *>(job);
  const wick_operator_call *outer = std::exchange(wick::et::current_call(), nullptr);
  const int64_t outer_number = std::exchange(thread_number, static_cast<int64_t>(task));
  const int64_t first = ranges.begin + thread_number * ranges.length;
  const int64_t last = first + std::min(ranges.length, ranges.end - first);
  wick::et::CheckTrap trap;
  if (!wick::et::survives(trap, [&] { ranges.function(ranges.job, first, last); }) &&
      !ranges.has_failed.exchange(true))
    std::snprintf(ranges.failure, sizeof ranges.failure, "%s", trap.message());
  thread_number = outer_number;
  wick::et::current_call() = outer;
}

}  // namespace

int64_t executorch::extension::get_thread_num() { return thread_number; }

void wick::et::run_ranges(int64_t begin, int64_t end, int64_t grain, RangeFunction *function,
                          const void *job) {
  const wick_operator_call *call = current_call();
  const auto threads =
      static_cast<int64_t>(executorch::extension::threadpool::get_threadpool()->get_thread_count());
  const int64_t length = std::max(grain, (end - begin - 1) / threads + 1);
  if (begin == end) return;
  if (!call || length >= end - begin) return function(job, begin, end);
  Ranges ranges{begin, end, length, function, job};
  call->parallel(call, run_range, &ranges, static_cast<size_t>((end - begin - 1) / length + 1));
  if (!ranges.has_failed) return;
  ET_LOG(Fatal, "%s", ranges.failure);
  executorch::runtime::runtime_abort();
}
