#pragma once

#include <optional>
#include <vector>

#include "engine/runtime.hpp"
#include "format/snapshot.hpp"
#include "io/input.hpp"

namespace linemill {

// Where the share after the first `done` of `count` begins. The inputs' bytes are divided evenly,
// and each cut moves on to the next record, or to an end of a file that has to be decoded. Both of
// its neighbours find the same place without a word between them.
Place find_boundary(const Job& job, const std::vector<Input>& inputs, unsigned done, unsigned count,
                    Runtime& runtime);

// How many lines, or binary records, its input has above a boundary. Nothing if that takes reading
// much more than people would wait for.
std::optional<std::uint64_t> count_lines_above(const Job& job, const std::vector<Input>& inputs,
                                               Place boundary);

}  // namespace linemill
