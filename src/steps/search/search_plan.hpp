#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "steps/search/requirements.hpp"

namespace linemill {

// The passes over a text that mark every place where one requirement's needles may start.
struct SearchPlan {
  using Pass = std::vector<simd::Probe>;

  const Requirement* requirement = nullptr;
  // Either a pass for each needle, or one for them all.
  std::vector<Pass> needles;
  std::vector<simd::GroupProbe> together;
  std::vector<Pass> exceptions;
};

// The plan that would be fastest on text like the sample, which is padded and not empty.
SearchPlan plan_search(std::span<const Requirement> requirements, std::string_view sample);

}  // namespace linemill
