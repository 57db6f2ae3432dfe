#pragma once

#include <memory>
#include <string_view>

#include "io/reader.hpp"
#include "os/file.hpp"

namespace linemill {

// Reads a regular file in parallel, all else in order. A descriptor that others share is read from
// its offset, and left at what was used.
std::unique_ptr<Reader> make_file_reader(os::File file, bool is_shared, const ReadContext& context);

// `text` must outlive the reader.
std::unique_ptr<Reader> make_memory_reader(std::string_view text, const ReadContext& context);

}  // namespace linemill
