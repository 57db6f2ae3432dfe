#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace linemill::simd {

// The CPU levels that this build has kernels for and this CPU can run, best first.
std::vector<std::string> levels();

// The level that the kernels run at.
std::string level();

// Makes the kernels run at one of levels(). Not while a job is running.
void use_level(std::string_view name);

}  // namespace linemill::simd
