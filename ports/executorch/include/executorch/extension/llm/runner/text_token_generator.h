// Apps include this beside the runner. Wick has no TextTokenGenerator: see TextLLMRunner::generate.
#pragma once

#include <executorch/extension/llm/runner/stats.h>
#include <pytorch/tokenizers/tokenizer.h>
