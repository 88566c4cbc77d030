// Apps include this beside the runner. Wick has no TextPrefiller: see TextLLMRunner::prefill.
#pragma once

#include <executorch/extension/llm/runner/util.h>
