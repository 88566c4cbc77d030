// How many threads to run by default, from what Linux and Android say in sysfs.
#ifndef WICK_BASE_CORES_LINUX_H
#define WICK_BASE_CORES_LINUX_H

#include "base/platform.h"

#if WICK_POSIX && defined(__linux__)
#include <sched.h>

// Counts the allowed CPUs that are worth using, up to the quota. `root` is as in cgroup_linux.h.
size_t wick_linux_cpu_count(const char *root, const cpu_set_t *allowed);
#endif

#endif
