// How many threads to run by default, from what Linux and Android say in sysfs and control groups.
#ifndef WICK_BASE_CORES_LINUX_H
#define WICK_BASE_CORES_LINUX_H

#include "base/platform.h"

#if WICK_POSIX && defined(__linux__)
#include <sched.h>

// The smallest quota of the process's groups and their ancestors, under cgroups 1 and 2, in whole
// CPUs; INT64_MAX if there is none. `root` goes before /proc and /sys, and is "" but in tests.
int64_t wick_cgroup_cpus(const char *root);

// Reads two numbers from the start of the file `folder`/`name`. One that is not there reads as 0.
void wick_linux_read_numbers(const char *folder, const char *name, long numbers[2]);

// Counts the allowed CPUs that are worth using, up to that quota.
size_t wick_linux_cpu_count(const char *root, const cpu_set_t *allowed);
#endif

#endif
