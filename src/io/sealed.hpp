#pragma once

#include <cstdint>
#include <linemill/encoding.hpp>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "os/file.hpp"

namespace linemill {

// How a value is stored for a later run, or a later release, to read: a magic, a format version, a
// checksum, and the value's bytes.
struct Seal {
  template <class T>
  std::string close(const T& value) const {
    return wrap(encode(value));
  }

  // Reads the value that lies between `from` and `to`. Throws an Error that names the file.
  template <class T>
  T open(const os::File& file, std::uint64_t from, std::uint64_t to) const {
    const std::string bytes = unwrap(file, from, to);
    try {
      return decode<T>(bytes);
    } catch (const Error&) {
      fail_damaged(file.name());
    }
  }

  [[noreturn]] void fail_damaged(std::string_view path) const;
  std::string wrap(std::string_view bytes) const;
  std::string unwrap(const os::File& file, std::uint64_t from, std::uint64_t to) const;

  std::string_view magic;
  std::uint32_t version;
  std::string_view noun;
  std::string_view remedy;  // for one that is damaged
};

}  // namespace linemill
