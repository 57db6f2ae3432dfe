#include "io/key_label.hpp"

#include <algorithm>
#include <charconv>
#include <climits>

#include "base/error.hpp"
#include "os/paths.hpp"

namespace linemill {

std::string label_of_key(std::string_view key) {
  if (key.empty()) return "%";
  std::string label;
  for (const char each : key) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte < ' ' || byte == 0x7f || byte == '/' || byte == '%' ||
        (byte == '.' && label.empty())) {
      label += fmt::format("%{:02X}", byte);
    } else {
      label += each;
    }
  }
  return label;
}

bool is_key_label(std::string_view label) {
  std::string key;
  for (std::size_t at = 0; at < label.size(); ++at) {
    auto byte = static_cast<unsigned char>(label[at]);
    if (byte == '%' && at + 2 < label.size()) {
      std::from_chars(&label[at + 1], &label[at + 1] + 2, byte, 16);
      at += 2;
    }
    key += static_cast<char>(byte);
  }
  return label == "%" || label_of_key(key) == label;
}

std::size_t room_for_label(const std::string& pattern) {
  constexpr std::size_t kLongest = NAME_MAX + std::string_view("{}").size();
  return kLongest - std::min(kLongest, os::name_of(pattern).size());
}

}  // namespace linemill
