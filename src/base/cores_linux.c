#include "base/cores_linux.h"

#if WICK_POSIX && defined(__linux__)

#include <stdio.h>

// Every step waits for its last task, so a little core holds up more than it adds.
enum { LITTLE_CORE_PERCENT = 60 };

// The CPUs of the slowest kind, if they are far slower than the fastest and all capacities are
// known. A middle kind always stays.
static int64_t little_cpus(const char *root, const cpu_set_t *allowed) {
  int64_t fastest = 0, slowest = INT32_MAX, count = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, allowed)) continue;
    char name[64];
    long numbers[2];
    snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/cpu_capacity", cpu);
    wick_linux_read_numbers(root, name, numbers);
    int64_t capacity = wick_min(numbers[0], INT32_MAX);
    if (capacity <= 0) return 0;
    count = capacity < slowest ? 1 : count + (capacity == slowest);
    slowest = wick_min(slowest, capacity);
    fastest = wick_max(fastest, capacity);
  }
  return slowest * 100 < fastest * LITTLE_CORE_PERCENT ? count : 0;
}

size_t wick_linux_cpu_count(const char *root, const cpu_set_t *allowed) {
  int64_t count = CPU_COUNT(allowed) - little_cpus(root, allowed);
  return (size_t)wick_max(wick_min(count, wick_cgroup_cpus(root)), 1);
}

#endif
