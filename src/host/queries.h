// Small queries and helpers that the `wick` command, the Python package and text generation need
// beyond wick.h. No header of this folder is installed, and each may change in any release.
#ifndef WICK_HOST_QUERIES_H
#define WICK_HOST_QUERIES_H

#include <stdbool.h>

#include "wick/op.h"

// What a build without the text library says when it is asked for text.
#define WICK_HOST_WITHOUT_TEXT                                                                     \
  "text generation needs Jansson, PCRE2 and utf8proc, which this Wick was built without; install " \
  "libjansson-dev, libpcre2-dev and libutf8proc-dev, and build again"

#define WICK_HOST_WITHOUT_VULKAN                                                            \
  "this Wick was built without its GPU back end; install glslang-tools and libvulkan-dev, " \
  "and build again"

// Replaces whatever is not printable UTF-8 with '?'.
void wick_host_sanitize(char *text);

// Casts `count` dense elements, as PyTorch's `to` does.
void wick_host_convert(void *to, wick_dtype to_dtype, const void *from, wick_dtype from_dtype,
                       size_t count);

// What `threads = 0` stands for.
size_t wick_host_default_threads(void);

// The .pte file as it was loaded, for wick_summary_open. The elements of its constants may be gone.
wick_source wick_host_model_file(const wick_model *model);

// Gives the digest of the .pte file that was loaded, or from index 1 of a .ptd file. False after
// the last. It is known already, unless the file is mapped or was given as bytes.
bool wick_host_digest(const wick_model *model, size_t index, uint64_t *digest);

// Reports each overload of each built-in operator. ops/core/op.h explains the signature's letters.
typedef void wick_operator_report(void *context, const char *name, const char *signature,
                                  size_t output_count);
void wick_host_operators(wick_operator_report *report, void *context);

// Opens a shared library of operators, checks them, and gives its list. It is never closed.
wick_status wick_host_open_library(const char *path, const wick_operator *const **list,
                                   wick_error *error);

#endif
