#include "io/ordered_writer.hpp"

#include "base/append.hpp"
#include "base/numbers.hpp"

namespace linemill {
namespace {

constexpr std::size_t kBoundary = 64 * kKiB;

}  // namespace

OrderedWriter::Placed OrderedWriter::place(std::string_view text, bool flush,
                                           Buffer<char>& scratch) {
  const std::uint64_t end = held_offset_ + held_size_ + text.size();
  const std::size_t remainder = flush || !destination_.is_regular() ? 0 : end % kBoundary;
  if (remainder > text.size() || end - remainder == held_offset_) {
    hold(text);
    return {};
  }
  std::swap(held_, scratch);
  const Placed placed{
      {scratch.data(), held_size_}, text.substr(0, text.size() - remainder), held_offset_};
  held_offset_ = end - remainder;
  held_size_ = 0;
  hold(text.substr(placed.text.size()));

  if (destination_.atomic() != nullptr) return placed;
  // Others may share this descriptor and its offset, so it is only ever written in order.
  destination_.append({placed.held, placed.text});
  return {};
}

void OrderedWriter::perform(const Placed& placed) {
  if (placed.held.empty() && placed.text.empty()) return;
  destination_.atomic()->write_at({placed.held, placed.text}, placed.offset);
}

std::uint64_t OrderedWriter::flush() {
  perform({{held_.data(), held_size_}, {}, held_offset_});
  return held_offset_ += std::exchange(held_size_, 0);
}

void OrderedWriter::hold(std::string_view text) {
  if (!text.empty()) append_to(held_, held_size_, text);
}

}  // namespace linemill
