#pragma once

#include <vector>

#include "steps/search/needles.hpp"
#include "steps/search/syntax.hpp"

namespace linemill {

// A text that holds none of the needles and none of the exceptions has no match.
struct Requirement {
  Needles needles;
  // Characters that the needles do not allow for, such as the Kelvin sign in place of a "k", or
  // all that are not ASCII in place of a "\d".
  Needles exceptions;
  // In a text without exceptions, the needles are the pattern's matches.
  bool is_exact = false;
};

// Several for a search to choose from, or none.
std::vector<Requirement> requirements_of(const Syntax& syntax, bool bytes);

}  // namespace linemill
