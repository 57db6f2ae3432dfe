#include "simd/level.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/level.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace linemill::simd::HWY_NAMESPACE {

const char* level_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace linemill::simd::HWY_NAMESPACE

#if HWY_ONCE
namespace linemill::simd {
namespace {

const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
  return all;
}

}  // namespace

HWY_EXPORT(level_name);

std::vector<std::string> levels() {
  std::vector<std::string> names;
  for (const auto target : targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

std::string level() {
  return HWY_DYNAMIC_DISPATCH(level_name)();
}

void use_level(std::string_view name) {
  for (const auto target : targets()) {
    // Better targets have lower bits.
    if (name == hwy::TargetName(target)) return hwy::DisableTargets(target - 1);
  }
  fail_usage("no CPU level '{}' here; choose from {}", name, fmt::join(levels(), ", "));
}

}  // namespace linemill::simd
#endif
