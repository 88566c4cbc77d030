#pragma once

#include <cstdint>

namespace tokenizers {

enum class Error : uint32_t {
  Ok,
  Internal,
  Uninitialized,
  OutOfRange,
  LoadFailure,
  EncodeFailure,
  Base64DecodeFailure,
  ParseFailure,
  DecodeFailure,
  RegexFailure
};

}  // namespace tokenizers
