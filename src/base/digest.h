// The hash of saved states, and the identity of a model's files. docs/language-models.md defines
// it, and it may never change. It finds accidents, and is no defence against forgery.
#ifndef WICK_BASE_DIGEST_H
#define WICK_BASE_DIGEST_H

#include "base/platform.h"

enum { WICK_DIGEST_BLOCK = 1 << 16 };

// Start from 0. Bytes may come in parts, all but the last of which are whole blocks.
uint64_t wick_digest(uint64_t before, wick_bytes bytes);

#endif
