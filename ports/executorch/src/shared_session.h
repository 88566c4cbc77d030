#pragma once

#include <wick/wick.h>

#include <mutex>

namespace wick::et {

// The session whose threads, and perhaps whose state, all methods of a Module use.
struct SharedSession {
  ~SharedSession() { wick_session_close(session); }

  wick_session *session = nullptr;
  bool shares_state = false;
  bool is_for_one_method = false;  // which then runs in it
  std::mutex turn;                 // apps run different methods on different threads
};

}  // namespace wick::et
