// What the harnesses share.
#ifndef WICK_FUZZ_HARNESS_H
#define WICK_FUZZ_HARNESS_H

#include "base/common.h"
#include "base/platform.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Reports a finding that no sanitizer sees, and aborts.
_Noreturn void fuzz_fail(const char *format, ...) WICK_PRINTF(1, 2);
#define FUZZ_REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(__VA_ARGS__))

// Where calls report their failures.
extern wick_error fuzz_error;

// A failure must have come with its status and one line of text.
bool fuzz_succeeded(wick_status status);

// Options that keep any file within a few megabytes and a moment, as a careful user's would.
typedef struct fuzz_setup {
  wick_options options;
  wick_allocator allocator;
  wick_thread_hook hook;  // its workers take turns on the calling thread
  uint8_t dirt;           // what new memory holds
  int64_t live_bytes, polls_left, deadline;
} fuzz_setup;

void fuzz_setup_init(fuzz_setup *self, size_t workers, uint8_t dirt);

// Gives the next load or run its allowance of steps and time.
void fuzz_setup_renew(fuzz_setup *self);

// All that its allocator gave must have come back.
void fuzz_require_released(const fuzz_setup *setup);

uint64_t fuzz_hash(wick_bytes bytes);

// A heap block of exactly that size, which the caller frees.
uint8_t *fuzz_copy(wick_bytes bytes);

// Cuts `*rest` at the first `marker`, and gives what came before. Without one it gives all.
wick_bytes fuzz_take_until(wick_bytes *rest, const char *marker);

// Writes a file into a folder that lasts as long as the process, or removes it if `bytes` is empty.
// Its path is good until the next call.
const char *fuzz_write_file(const char *name, wick_bytes bytes);

size_t fuzz_element_count(const wick_value *tensor);

// Reads every byte, for the sanitizer to see. The tensor is dense.
void fuzz_touch(const wick_value *value);

#endif
