#pragma once

#include <string>

namespace linemill::remote {

// 256 random bits, as hexadecimal digits.
std::string make_secret();

// The file's bytes, without the blanks and line endings around them.
std::string read_key(const std::string& path);

// First gives a file that is missing a new secret, and mode 0600. Servers that share the file may
// start at the same time.
std::string read_or_make_key(const std::string& path);

}  // namespace linemill::remote
