#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace linemill::os {

// The CPUs that this process's affinity mask and cgroups allow.
unsigned usable_cpus();

// The machine's memory, or less if a cgroup says so.
std::uint64_t usable_memory();

// How many files this process may have open.
std::size_t descriptor_limit();

// The most memory that this process has had resident.
std::uint64_t peak_memory();

// How long the calling thread has run.
std::chrono::duration<double> thread_cpu_time();

std::uint64_t random_number();

// The tightest limits on a process's cgroup and on those above it, in version 1 or 2.
struct CgroupLimits {
  std::optional<unsigned> cpus;
  std::optional<std::uint64_t> memory;
};
CgroupLimits read_cgroup_limits(const std::string& membership_file, const std::string& mount);

}  // namespace linemill::os
