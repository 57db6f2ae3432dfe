#pragma once

#include "api/pass.hpp"

namespace linemill {

// The states that a shard's stages have where its share begins.
//
// A seeded sample needs the number of the records before the share, and a conversion may need the
// first of them. For these, the steps run on the earlier input, for as long as that takes.
std::vector<std::string> states_at(Place place, Job job, const Control& control);

}  // namespace linemill
