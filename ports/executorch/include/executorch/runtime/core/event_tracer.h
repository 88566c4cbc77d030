#pragma once

namespace executorch::runtime {

// None can be made, so a parameter of this type takes only null. See wick_session_profile.
class EventTracer final {
  explicit EventTracer() = delete;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::EventTracer;
}
