#pragma once

namespace executorch::extension::threadpool {

// What a thread loads while it has one of these runs on one thread.
class NoThreadPoolGuard {
 public:
  static bool is_enabled();
  static void set_enabled(bool enabled);

  NoThreadPoolGuard() { set_enabled(true); }
  ~NoThreadPoolGuard() { set_enabled(was_enabled_); }

 private:
  const bool was_enabled_ = is_enabled();
};

}  // namespace executorch::extension::threadpool

namespace torch::executorch::threadpool {
using ::executorch::extension::threadpool::NoThreadPoolGuard;
}
