// What generated registrations call. As in an ExecuTorch without its event tracer, they record
// nothing: wick_session_profile times kernels from outside.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/platform/profiler.h>

namespace executorch::runtime {

class EventTracer;

namespace internal {
struct EventTracerProfileOpScope {
  EventTracerProfileOpScope(EventTracer * /*tracer*/, const char * /*name*/) {}
};
inline void event_tracer_log_evalue(EventTracer * /*tracer*/, EValue & /*value*/) {}
}  // namespace internal

}  // namespace executorch::runtime

namespace torch::executor::internal {
using ::executorch::runtime::internal::event_tracer_log_evalue;
using ::executorch::runtime::internal::EventTracerProfileOpScope;
}  // namespace torch::executor::internal
