#include "os/machine.hpp"

#include <sched.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/numbers.hpp"
#include "os/call.hpp"

namespace linemill::os {
namespace {

// Empty if it cannot be read. A C++ stream would first set up the locales, a cost to every job.
std::string read_kernel_file(const std::string& path) {
  std::string text;
  std::FILE* const file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return text;
  for (int byte = 0; (byte = getc_unlocked(file)) != EOF;) text += static_cast<char>(byte);
  std::fclose(file);
  return text;
}

// Removes what stands before the first of `ends` from `text`, and that end too.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// The file's `index`th word as a number. "max" and "-1", which mean no limit, are none.
std::optional<std::uint64_t> read_number(const std::string& path, int index = 0) {
  const std::string text = read_kernel_file(path);
  std::string_view rest = text;
  for (int i = 0; i < index; ++i) take_until(rest, " ");
  return parse_count(take_until(rest, " \n"));
}

template <class T>
void tighten(std::optional<T>& limit, std::optional<std::uint64_t> value) {
  if (value && (!limit || *value < *limit)) limit = static_cast<T>(*value);
}

std::optional<std::uint64_t> cpus_of(const std::string& quota_file, const std::string& period_file,
                                     int period_index) {
  const auto quota = read_number(quota_file);
  const auto period = quota ? read_number(period_file, period_index) : std::nullopt;
  if (!period || *period == 0) return std::nullopt;
  return (*quota + *period - 1) / *period;
}

const CgroupLimits& own_cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
  return limits;
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& membership_file, const std::string& mount) {
  CgroupLimits limits;
  const std::string membership = read_kernel_file(membership_file);
  for (std::string_view rest = membership; !rest.empty();) {
    take_until(rest, ":");  // the hierarchy's number
    const std::string controllers(take_until(rest, ":"));
    std::string group(take_until(rest, "\n"));
    const std::string root = mount + '/' += controllers;
    const std::string listed = ',' + controllers + ',';
    if (group == "/") group.clear();
    for (;; group.resize(group.rfind('/'))) {
      const std::string folder = root + group + '/';
      if (controllers.empty()) {
        tighten(limits.cpus, cpus_of(folder + "cpu.max", folder + "cpu.max", 1));
        tighten(limits.memory, read_number(folder + "memory.max"));
      } else if (listed.find(",cpu,") != std::string::npos) {
        tighten(limits.cpus, cpus_of(folder + "cpu.cfs_quota_us", folder + "cpu.cfs_period_us", 0));
      } else if (listed.find(",memory,") != std::string::npos) {
        tighten(limits.memory, read_number(folder + "memory.limit_in_bytes"));
      }
      if (!group.starts_with('/')) break;
    }
  }
  return limits;
}

unsigned usable_cpus() {
  cpu_set_t set;
  const unsigned cpus = sched_getaffinity(0, sizeof set, &set) == 0
                            ? CPU_COUNT(&set)
                            : std::thread::hardware_concurrency();
  return std::max(1U, std::min(cpus, own_cgroup_limits().cpus.value_or(cpus)));
}

std::uint64_t usable_memory() {
  const std::uint64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(physical, own_cgroup_limits().memory.value_or(physical));
}

std::size_t descriptor_limit() {
  return sysconf(_SC_OPEN_MAX);
}

std::uint64_t peak_memory() {
  // getrusage would also count what the parent had resident before it executed this program.
  constexpr std::string_view kLabel = "\nVmHWM:";
  const std::string status = read_kernel_file("/proc/self/status");
  const std::size_t at = status.find(kLabel);
  if (at == std::string::npos) return 0;
  return std::strtoull(&status[at + kLabel.size()], nullptr, 10) * kKiB;
}

std::chrono::duration<double> thread_cpu_time() {
  timespec time{};
  require("clock_gettime", "the thread's clock",
          [&] { return ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time); });
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  require("draw", "random number", [&] { return getrandom(&number, sizeof number, 0); });
  return number;
}

}  // namespace linemill::os
