// Records runs as an ETDump, the profile that ExecuTorch's Inspector reads.
#ifndef WICK_DEVTOOLS_ETDUMP_H
#define WICK_DEVTOOLS_ETDUMP_H

#include "wick/wick.h"

typedef struct wick_etdump wick_etdump;

// Outputs are recorded too, in a debug buffer of at most `debug_bytes`, unless that is 0. The
// session must outlive the record. On failure `*etdump` is NULL.
wick_status wick_etdump_open(wick_session *session, int64_t load_nanoseconds, size_t debug_bytes,
                             wick_etdump **etdump, wick_error *error);

// NULL is ignored.
void wick_etdump_close(wick_etdump *etdump);

// Stands in for wick_session_run. A run that fails leaves no record.
wick_status wick_etdump_run(wick_etdump *etdump, const char *method, const wick_value *inputs,
                            size_t input_count, wick_error *error);

typedef struct wick_etdump_files {
  const void *profile, *debug_buffer;
  size_t profile_bytes, debug_bytes;
} wick_etdump_files;

// Gives the files of all runs so far. They live until the next call with `etdump`.
wick_status wick_etdump_finish(wick_etdump *etdump, wick_etdump_files *files, wick_error *error);

#endif
