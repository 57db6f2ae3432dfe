#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace linemill {

// The characters of a SET as tr writes it, in order: "a-z", "\t", "\101", "[:digit:]", "[=a=]".
// With `bytes`, each is a byte. Throws a usage Error.
//
// A set that is to pair up with `partner_size` other characters may also hold "[x*N]" and "[x*]".
std::u32string expand_set(std::string_view text, bool bytes,
                          std::optional<std::size_t> partner_size = std::nullopt);

}  // namespace linemill
