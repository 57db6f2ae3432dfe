#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "os/file.hpp"

// What every libFuzzer target is built on. A target defines the three functions at the end.
namespace linemill::fuzz {

// An input is pieces with a separator between them. Each byte of the first makes one choice, and
// the others are text. Whatever is missing is the first option, or empty.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes), choices_(piece()) {}

  // For seeds.
  static std::string of(const std::vector<int>& choices,
                        std::initializer_list<std::string_view> pieces);

  std::uint8_t byte();
  bool flag() { return byte() % 2 == 1; }
  template <class Option>
  Option one_of(std::initializer_list<Option> options) {
    return std::data(options)[byte() % options.size()];
  }

  std::string_view piece();
  bool has_pieces() const { return !rest_.empty(); }

 private:
  std::string_view rest_;
  std::string_view choices_;
};

// Prints `what` and aborts, which makes libFuzzer save the input.
void expect(bool holds, std::string_view what);
void expect_same(std::string_view actual, std::string_view expected, std::string_view what);

// Each four bytes of `edits` overwrite, insert or remove a byte, or cut the rest off.
std::string damaged(std::string bytes, std::string_view edits);

// The CPU level of the kernels, where 0 is the best and any number is one of them.
void use_cpu_level(std::size_t index);

// Text with just the padding that kernels may touch, filled with bytes that they must not heed.
class Padded {
 public:
  explicit Padded(std::string_view text);
  std::string_view view() const { return {bytes_.data(), bytes_.size() - kPadding}; }

 private:
  std::vector<char> bytes_;
};

// A regular file that is only in memory.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {});
  const os::File& file() const { return file_; }
  const std::string& path() const { return file_.name(); }
  std::string bytes() const;

 private:
  os::File file_;
};

// The inputs that a run starts from.
std::vector<std::string> seeds();
// Tokens that mutations put in.
std::vector<std::string_view> words();
// Any exception that gets out is a finding.
void check(Input& input);

}  // namespace linemill::fuzz
