#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// How a key is written in a file's name. No two keys have the same label, and none is a path.
namespace linemill {

std::string label_of_key(std::string_view key);

// Whether some key has this label.
bool is_key_label(std::string_view label);

// The longest label that the `{}` of this template can stand for.
std::size_t room_for_label(const std::string& pattern);

}  // namespace linemill
