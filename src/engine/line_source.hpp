#pragma once

#include <memory>
#include <vector>

#include "engine/pipeline.hpp"
#include "io/input.hpp"

namespace linemill {

// The job's inputs. Throws if one is missing, or is the same file as the output.
std::vector<Input> inputs_of(const Job& job);

// Reads the course's part of the inputs, one after another. There is at least one input.
std::unique_ptr<Source> make_line_source(std::vector<Input> inputs, const Job& job,
                                         const Course& course, Runtime& runtime);

}  // namespace linemill
