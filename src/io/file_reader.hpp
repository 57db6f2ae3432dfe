#pragma once

#include <memory>
#include <string_view>

#include "io/reader.hpp"
#include "os/file.hpp"

namespace linemill {

// Reads from the descriptor's current offset: a regular file in parallel, all else in order.
std::unique_ptr<Reader> make_file_reader(os::File file, const ReadContext& context);

// `text` must outlive the reader.
std::unique_ptr<Reader> make_memory_reader(std::string_view text, const ReadContext& context);

}  // namespace linemill
