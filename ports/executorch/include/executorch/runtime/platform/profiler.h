// As in an ExecuTorch that is built without its profiler.
#pragma once

#ifdef PROFILING_ENABLED
#error "Wick has no EXECUTORCH_SCOPE_PROF profiler; see wick_session_profile"
#endif

#define EXECUTORCH_SCOPE_PROF(name) ((void)(name))
