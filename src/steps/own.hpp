#pragma once

#include "steps/stage.hpp"

namespace linemill {

// For a step that filter() or rewrite() made from a program's own code.
std::unique_ptr<Stage> make_own_stage(const Step& step, const StageContext& context);

}  // namespace linemill
