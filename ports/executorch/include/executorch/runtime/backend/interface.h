// Apps include this for code that is built only with a GPU back end. Wick has no BackendInterface,
// and no set_option.
#pragma once

#include <executorch/runtime/backend/options.h>
