#pragma once

#include <executorch/extension/threadpool/threadpool_guard.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace executorch::extension::threadpool {

// How many threads Modules and runners take when they load. Each has a pool of its own.
class ThreadPool final {
 public:
  size_t get_thread_count() const;
  // 0 changes nothing, and more than 256 means 256.
  bool _unsafe_reset_threadpool(uint32_t count);

 private:
  friend ThreadPool *get_threadpool();
  ThreadPool() = default;

  std::atomic<size_t> count_{0};
};

ThreadPool *get_threadpool();

}  // namespace executorch::extension::threadpool

namespace torch::executorch::threadpool {
using ::executorch::extension::threadpool::get_threadpool;
using ::executorch::extension::threadpool::ThreadPool;
}  // namespace torch::executorch::threadpool
