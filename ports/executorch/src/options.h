#pragma once

#include <wick/wick.h>

namespace wick::et {

// For a load or a session, with the threads that the app has asked for.
wick_options default_options();

}  // namespace wick::et
