// The default thread count, on a mock of /proc and /sys.
#include "base/cores_linux.h"
#include "support/test.h"

#ifdef __linux__

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static void put(const char *root, const char *name, const char *text) {
  char path[256];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = strchr(path + strlen(root), '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  REQUIRE(file);
  fprintf(file, "%s\n", text);
  fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

// `capacities` has a word for each CPU, and "-" for one with no file. Bit i of `mask` allows CPU i.
static size_t count_on(const char *capacities, unsigned mask, const char *quota) {
  char root[] = "/tmp/wick-sysfs-XXXXXX", word[16], name[64];
  REQUIRE(mkdtemp(root));
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int cpu = 0, used = 0; sscanf(capacities, "%15s%n", word, &used) == 1; cpu++) {
    capacities += used;
    snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/cpu_capacity", cpu);
    if (strcmp(word, "-") != 0) put(root, name, word);
    if (mask >> cpu & 1) CPU_SET(cpu, &allowed);
  }
  if (quota && strchr(quota, ' ')) put(root, "sys/fs/cgroup/cpu.max", quota);
  if (quota && !strchr(quota, ' ')) {
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota);
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  }
  size_t count = wick_linux_cpu_count(root, &allowed);
  assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
  return count;
}

static const char phone[] = "160 160 160 160 498 498 1024 1024";

TEST(little_cores_are_left_out_and_middle_ones_kept) {
  assert_int_equal(count_on(phone, 0xFF, NULL), 4);
  assert_int_equal(count_on("1024 1024 400 400 400 400", 0xFF, NULL), 2);
  assert_int_equal(count_on("1024 1024 790 790 790 790", 0xFF, NULL), 6);
  assert_int_equal(count_on("1024 1024 1024", 0xFF, NULL), 3);
}

TEST(only_allowed_cores_count) {
  assert_int_equal(count_on(phone, 0x07, NULL), 3);
  assert_int_equal(count_on(phone, 0x33, NULL), 2);
}

TEST(all_cores_count_unless_all_capacities_are_known) {
  assert_int_equal(count_on("- - - -", 0xFF, NULL), 4);
  assert_int_equal(count_on("160 1024 -", 0xFF, NULL), 3);
  assert_int_equal(count_on("160 1024 junk", 0xFF, NULL), 3);
}

TEST(a_quota_caps_the_count) {
  assert_int_equal(count_on(phone, 0xFF, "250000 100000"), 3);
  assert_int_equal(count_on(phone, 0xFF, "600000 100000"), 4);
  assert_int_equal(count_on(phone, 0xFF, "max 100000"), 4);
  assert_int_equal(count_on(phone, 0xFF, "50000"), 1);
  assert_int_equal(count_on(phone, 0xFF, "-1"), 4);
}

// `files` has names and contents in turn.
static int64_t quota_of(const char *groups, const char *mounts, const char *const *files) {
  char root[] = "/tmp/wick-cgroup-XXXXXX";
  REQUIRE(mkdtemp(root));
  put(root, "proc/self/cgroup", groups);
  if (mounts) put(root, "proc/self/mountinfo", mounts);
  for (; *files; files += 2) put(root, files[0], files[1]);
  int64_t cpus = wick_cgroup_cpus(root);
  assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
  return cpus;
}

#define FILES(...) ((const char *[]){__VA_ARGS__, NULL})
#define UNIFIED "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"

TEST(the_smallest_quota_of_a_group_and_its_ancestors_counts) {
  const char *const *files =
      FILES("sys/fs/cgroup/a.slice/cpu.max", "300000 100000",                 //
            "sys/fs/cgroup/a.slice/tight.service/cpu.max", "15000 10000",     //
            "sys/fs/cgroup/a.slice/loose.service/cpu.max", "800000 100000",   //
            "sys/fs/cgroup/a.slice/loose.service/x:y/cpu.max", "max 100000",  //
            "sys/fs/cgroup/b.slice/cpu.max", "max 100000");
  assert_int_equal(quota_of("0::/a.slice/tight.service", UNIFIED, files), 2);
  assert_int_equal(quota_of("0::/a.slice/tight.service", NULL, files), 2);
  assert_int_equal(quota_of("0::/a.slice/loose.service/x:y", UNIFIED, files), 3);
  assert_int_equal(quota_of("0::/b.slice", UNIFIED, files), INT64_MAX);
  assert_int_equal(quota_of("0::/", UNIFIED, files), INT64_MAX);
}

TEST(version_1_is_read_where_its_cpu_controller_is_mounted) {
  const char *mounts =
      "31 27 0:3 / /set rw - cgroup cgroup rw,cpuset\n"
      "32 27 0:4 / /my\\040groups rw - cgroup cgroup rw,cpuacct,cpu\n" UNIFIED;
  const char *const *files = FILES("my groups/a/cpu.cfs_quota_us", "200000",  //
                                   "my groups/a/cpu.cfs_period_us", "50000",  //
                                   "my groups/a/b/cpu.cfs_quota_us", "-1",    //
                                   "set/a/cpu.cfs_quota_us", "1", "set/a/cpu.cfs_period_us", "1");
  assert_int_equal(quota_of("4:cpuacct,cpu:/a/b\n3:cpuset:/c\n0::/d", mounts, files), 4);
  assert_int_equal(quota_of("4:cpuacct,cpu:/c\n3:cpuset:/a\n0::/a", mounts, files), INT64_MAX);
}

TEST(a_container_sees_its_own_group_at_the_mount) {
  char mounts[10000];
  snprintf(mounts, sizeof mounts, "1 0 0:1 / / rw - overlay overlay %09000d\n%s", 0,
           "2 1 0:2 /pod\\134x2d /other rw - cgroup2 none rw\n"
           "3 1 0:2 /pod\\134x2d1 /inside rw - cgroup2 none rw");
  const char *const *files =
      FILES("inside/cpu.max", "6 1", "inside/job/cpu.max", "5 1", "other/cpu.max", "1 1");
  assert_int_equal(quota_of("0::/pod\\x2d1", mounts, files), 6);
  assert_int_equal(quota_of("0::/pod\\x2d1/job", mounts, files), 5);
}

#endif

TEST(this_machine_has_a_count) { assert_in_range(wick_platform_cpu_count(), 1, 8192); }

int main(void) {
  const struct CMUnitTest tests[] = {
#ifdef __linux__
      cmocka_unit_test(little_cores_are_left_out_and_middle_ones_kept),
      cmocka_unit_test(only_allowed_cores_count),
      cmocka_unit_test(all_cores_count_unless_all_capacities_are_known),
      cmocka_unit_test(a_quota_caps_the_count),
      cmocka_unit_test(the_smallest_quota_of_a_group_and_its_ancestors_counts),
      cmocka_unit_test(version_1_is_read_where_its_cpu_controller_is_mounted),
      cmocka_unit_test(a_container_sees_its_own_group_at_the_mount),
#endif
      cmocka_unit_test(this_machine_has_a_count),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
