#include "io/read_ahead.hpp"

#include "io/file_reader.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

// Reading it early cannot be noticed, as it could if it were a pipe or shared an offset.
bool is_own_file(const Input& input) {
  return os::is_regular(input.status) && input.path != "-" && !os::descriptor_named(input.path);
}

}  // namespace

ReadAhead::ReadAhead(std::span<const Input> inputs, const ReadContext& context,
                     std::string encoding, unsigned threads)
    : inputs_(inputs), context_(context), encoding_(std::move(encoding)) {
  if (threads == 1 || !std::ranges::all_of(inputs, is_own_file)) return;
  while (slots_.size() < std::size_t{2} * threads) slots_.emplace_back(context.budget);
}

void ReadAhead::read_after(std::size_t index, Chunk& room) {
  index += slots_.size();
  if (slots_.empty() || index >= inputs_.size() || inputs_[index].size() >= context_.block_size)
    return;
  try {
    read(index, room);
  } catch (const std::exception&) {
    // Its turn will meet the same trouble, and report it in the right place.
    room.last = false;
  }
  room.damage.clear();
}

void ReadAhead::read(std::size_t index, Chunk& room) {
  std::atomic<std::uint64_t> bytes_read = 0;
  OpenInput open = open_input(inputs_[index], context_.counting_in(bytes_read), room, encoding_);
  if (!room.last) return;
  open.reader = make_memory_reader({}, context_);

  const std::lock_guard lock(mutex_);
  Slot& slot = slots_[index % slots_.size()];
  slot.index = index;
  slot.open = std::move(open);
  slot.bytes_read = bytes_read;
  std::swap(slot.text, room);
}

OpenInput ReadAhead::open(std::size_t index, Chunk& first) {
  if (!slots_.empty()) {
    const std::lock_guard lock(mutex_);
    if (Slot& slot = slots_[index % slots_.size()]; slot.index == index) {
      slot.index.reset();
      std::swap(slot.text, first);
      context_.bytes_read += slot.bytes_read;
      return std::move(slot.open);
    }
  }
  return open_input(inputs_[index], context_, first, encoding_);
}

}  // namespace linemill
