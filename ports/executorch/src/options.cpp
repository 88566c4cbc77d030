#include "options.h"

#include <executorch/extension/threadpool/cpuinfo_utils.h>
#include <executorch/extension/threadpool/threadpool.h>

#include <algorithm>

#include "kernels/registry.h"

namespace executorch::extension {

uint32_t cpuinfo::get_num_performant_cores() {
  return static_cast<uint32_t>(wick_default_threads());
}

namespace threadpool {

static thread_local bool is_guarded = false;

bool NoThreadPoolGuard::is_enabled() { return is_guarded; }

void NoThreadPoolGuard::set_enabled(bool enabled) { is_guarded = enabled; }

size_t ThreadPool::get_thread_count() const {
  const size_t count = count_;
  return count ? count : wick_default_threads();
}

bool ThreadPool::_unsafe_reset_threadpool(uint32_t count) {
  if (count) count_ = std::min<size_t>(count, 256);
  return true;
}

ThreadPool *get_threadpool() {
  static ThreadPool pool;
  return &pool;
}

}  // namespace threadpool
}  // namespace executorch::extension

wick_options wick::et::default_options() {
  using namespace executorch::extension::threadpool;
  wick_options options = {};
  options.size = sizeof options;
  options.threads = is_guarded ? 1 : get_threadpool()->get_thread_count();
  options.op_lists = kernel_lists();
  return options;
}
