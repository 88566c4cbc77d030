#pragma once

#include <pytorch/tokenizers/tokenizer.h>

namespace tokenizers {
// Give it the tokenizer.model from which a tokenizer.bin was made.
class Llama2cTokenizer : public FileTokenizer {};
}  // namespace tokenizers
