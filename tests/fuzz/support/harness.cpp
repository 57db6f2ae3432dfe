#include "harness.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "base/error.hpp"
#include "simd/level.hpp"

namespace linemill::fuzz {
namespace {

constexpr std::string_view kSeparator = "\x1e\x1f";

void write_material(const std::string& folder) {
  std::size_t number = 0;
  for (const std::string& seed : seeds()) {
    std::ofstream(fmt::format("{}/seeds/{}", folder, ++number), std::ios::binary) << seed;
  }
  std::ofstream dictionary(folder + "/dictionary");
  std::vector<std::string_view> all = words();
  all.push_back(kSeparator);
  for (const std::string_view word : all) {
    dictionary << '"';
    for (const char byte : word) dictionary << fmt::format("\\x{:02x}", byte & 0xff);
    dictionary << "\"\n";
  }
}

}  // namespace

std::string Input::of(const std::vector<int>& choices,
                      std::initializer_list<std::string_view> pieces) {
  std::string bytes(choices.begin(), choices.end());
  for (const std::string_view each : pieces) bytes.append(kSeparator).append(each);
  return bytes;
}

std::uint8_t Input::byte() {
  if (choices_.empty()) return 0;
  const std::uint8_t first = choices_[0];
  choices_.remove_prefix(1);
  return first;
}

std::string_view Input::piece() {
  const std::string_view first = rest_.substr(0, rest_.find(kSeparator));
  rest_.remove_prefix(std::min(first.size() + kSeparator.size(), rest_.size()));
  return first;
}

void expect(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "expected: {}\n", printable(what));
  std::abort();
}

void expect_same(std::string_view actual, std::string_view expected, std::string_view what) {
  if (actual == expected) return;
  fmt::print(stderr, "   got: {}\nwanted: {}\n", printable(actual), printable(expected));
  expect(false, what);
}

std::string damaged(std::string bytes, std::string_view edits) {
  for (; edits.size() >= 4 && !bytes.empty(); edits.remove_prefix(4)) {
    const std::size_t at = ((edits[1] & 0xff) << 8 | (edits[2] & 0xff)) % bytes.size();
    switch (edits[0] & 3) {
      case 0:
        bytes[at] = edits[3];
        break;
      case 1:
        bytes.insert(at, 1, edits[3]);
        break;
      case 2:
        bytes.erase(at, 1 + (edits[3] & 0xff));
        break;
      default:
        bytes.resize(at);
    }
  }
  return bytes;
}

void use_cpu_level(std::size_t index) {
  static const std::vector<std::string> levels = simd::levels();
  static std::size_t current = 0;
  // A change has the CPU asked anew what it can do, which is slow in a virtual machine.
  index %= levels.size();
  if (std::exchange(current, index) != index) simd::use_level(levels[index]);
}

Padded::Padded(std::string_view text) : bytes_(text.size() + kPadding) {
  constexpr std::string_view kBait = "\",\n\r\t \\1\xc3";
  text.copy(bytes_.data(), text.size());
  for (std::size_t i = text.size(); i < bytes_.size(); ++i) bytes_[i] = kBait[i % kBait.size()];
}

MemoryFile::MemoryFile(std::string_view bytes) {
  const int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
  expect(descriptor >= 0, "a file in memory");
  file_ = os::File(descriptor, fmt::format("/dev/fd/{}", descriptor));
  if (!bytes.empty()) file_.write_at({bytes}, 0);
}

std::string MemoryFile::bytes() const {
  std::string all(file_.status().st_size, '\0');
  file_.read_at(all, 0);
  return all;
}

}  // namespace linemill::fuzz

// With --write-material=FOLDER, writes the seeds and the dictionary there instead of fuzzing.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  constexpr std::string_view kOption = "--write-material=";
  const std::string_view last = (*arguments)[*count - 1];
  if (!last.starts_with(kOption)) return 0;
  linemill::fuzz::write_material(std::string(last.substr(kOption.size())));
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  linemill::fuzz::Input input({reinterpret_cast<const char*>(data), size});
  linemill::fuzz::check(input);
  return 0;
}
