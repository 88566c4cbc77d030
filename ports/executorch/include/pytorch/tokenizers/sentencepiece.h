#pragma once

#include <pytorch/tokenizers/tokenizer.h>

namespace tokenizers {
class SPTokenizer : public FileTokenizer {};
}  // namespace tokenizers
