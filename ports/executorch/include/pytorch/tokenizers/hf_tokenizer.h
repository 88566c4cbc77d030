#pragma once

#include <pytorch/tokenizers/tokenizer.h>

namespace tokenizers {
class HFTokenizer : public FileTokenizer {};
}  // namespace tokenizers
