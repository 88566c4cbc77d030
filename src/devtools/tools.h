// What the `wick` program and the Python package need beyond wick.h. It is not installed, and may
// change in any release.
#ifndef WICK_DEVTOOLS_TOOLS_H
#define WICK_DEVTOOLS_TOOLS_H

#include <stdbool.h>

#include "wick/op.h"

// What a build without the text library says when it is asked for text.
#define WICK_TOOLS_WITHOUT_TEXT                                                                    \
  "text generation needs Jansson, PCRE2 and utf8proc, which this Wick was built without; install " \
  "libjansson-dev, libpcre2-dev and libutf8proc-dev, and build again"

// Replaces whatever is not printable UTF-8 with '?'.
void wick_tools_sanitize(char *text);

// Casts `count` dense elements, as PyTorch's `to` does.
void wick_tools_convert(void *to, wick_dtype to_dtype, const void *from, wick_dtype from_dtype,
                        size_t count);

// The instruction set that a model runs on, as WICK_CPU names it, and a session's thread count.
const char *wick_tools_isa(const wick_model *model);
size_t wick_tools_threads(const wick_session *session);

// The values of WICK_CPU that select different kernels here, plainest first. Then NULL.
const char *wick_tools_cpu_choice(size_t index);

// What `threads = 0` stands for.
size_t wick_tools_default_threads(void);

// Whether a session's runs depend on those before.
bool wick_tools_has_state(const wick_model *model);

// The .pte file as it was loaded, for wick_summary_open. The elements of its constants may be gone.
wick_source wick_tools_model_file(const wick_model *model);

// Gives the digest of the .pte file that was loaded, or from index 1 of a .ptd file. False after
// the last. It is known already, unless the file is mapped or was given as bytes.
bool wick_tools_digest(const wick_model *model, size_t index, uint64_t *digest);

// Reports each overload of each built-in operator. ops/core/op.h explains the signature's letters.
typedef void wick_operator_report(void *context, const char *name, const char *signature,
                                  size_t output_count);
void wick_tools_operators(wick_operator_report *report, void *context);

// Opens a shared library of operators, checks them, and gives its list. It is never closed.
wick_status wick_tools_open_library(const char *path, const wick_operator *const **list,
                                    wick_error *error);

// One step of a method as a session last ran it.
typedef struct wick_step_info {
  const char *op;            // what runs, such as "wick::conv"
  const char *exported;      // the operator in the file that it stands for
  const char *const *fused;  // the others whose work it does
  size_t fused_count;
  int32_t instruction;
  wick_value input, output;  // the first of each; no data
  double multiplies;         // multiply-adds
  double bytes;              // of its arguments, packed weights and outputs
  double nanoseconds;
} wick_step_info;

// Repeats the last run `runs` times, and reports each step with its median time. That run's inputs
// must still be there, and it may have had no output buffers.
typedef void wick_step_report(void *context, const wick_step_info *step);
wick_status wick_tools_profile(wick_session *session, size_t runs, wick_step_report *report,
                               void *context, wick_error *error);

// The most that a session's threads can do in a nanosecond, measured now with its instruction set.
typedef struct wick_limits {
  double multiplies, integer_multiplies;
  double bytes;  // read from main memory
} wick_limits;
wick_status wick_tools_limits(wick_session *session, wick_limits *limits, wick_error *error);

#endif
