#include "engine/sinks/spill.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/scratch.hpp"

namespace linemill {

Spill::Spill(const std::string& path, std::size_t write_size, Budget& budget)
    : file_(path, false), write_size_(write_size), budget_(budget) {}

void Spill::reduce(std::vector<Segment>& segments, std::size_t memory,
                   const std::function<void()>& check) {
  constexpr std::size_t kSmallestRead = 16 * kKiB;
  const std::size_t most = std::max<std::size_t>(memory / kSmallestRead, 8);
  std::erase_if(segments, [](const Segment& each) { return each.size == 0; });
  while (segments.size() > most) {
    std::vector<Segment> fewer;
    std::span<const Segment> rest = segments;
    // No more text is copied than it takes to get down to `most`.
    while (rest.size() > 1 && fewer.size() + rest.size() > most) {
      const std::size_t surplus = fewer.size() + rest.size() - most;
      const std::size_t count = std::min({most, surplus + 1, rest.size()});
      fewer.push_back(join(rest.first(count), memory, check));
      rest = rest.subspan(count);
    }
    fewer.insert(fewer.end(), rest.begin(), rest.end());
    segments = std::move(fewer);
  }
}

Spill::Segment Spill::join(std::span<const Segment> segments, std::size_t memory,
                           const std::function<void()>& check) {
  Segment joined;
  for (const Segment& each : segments) joined.size += each.size;
  Writer writer(*this, joined.size);
  joined.offset = writer.offset();
  for (Merger merger(*this, segments, memory); merger.chunk() != nullptr;) {
    check();
    writer.begin(*merger.chunk());
    merger.take([&](std::string_view text) { writer.put(text); });
  }
  writer.flush();
  return joined;
}

Spill::Writer::Writer(Spill& spill, std::uint64_t size)
    : spill_(spill), offset_(spill.size_.fetch_add(size)), buffer_(spill.budget_) {
  buffer_.reserve(spill.write_size_);
}

void Spill::Writer::begin(Chunk chunk) {
  if (used_ + sizeof chunk > spill_.write_size_) flush();
  std::memcpy(buffer_.data() + used_, &chunk, sizeof chunk);
  used_ += sizeof chunk;
}

void Spill::Writer::flush(std::string_view more) {
  spill_.file_.write_at({{buffer_.data(), used_}, more}, offset_);
  offset_ += std::exchange(used_, 0) + more.size();
}

Spill::Merger::Merger(Spill& spill, std::span<const Segment> segments, std::size_t memory)
    : spill_(spill), buffers_(spill.budget_) {
  if (segments.empty()) return;
  const std::size_t each = std::min(memory / segments.size(), spill.write_size_);
  char* const buffers = buffers_.reserve(each * segments.size());
  for (std::uint32_t i = 0; i < segments.size(); ++i) {
    cursors_.push_back({segments[i], segments[i].offset, {buffers + i * each, each}, {}, {}});
    enqueue(i);
  }
}

void Spill::Merger::take(const std::function<void(std::string_view)>& use) {
  const std::uint32_t index = first();
  std::ranges::pop_heap(waiting_, std::greater{});
  waiting_.pop_back();
  Cursor& cursor = cursors_[index];
  for (std::size_t left = cursor.chunk.size; left > 0;) {
    const std::string_view text = read(cursor, left);
    use(text);
    left -= text.size();
  }
  enqueue(index);
}

void Spill::Merger::enqueue(std::uint32_t index) {
  Cursor& cursor = cursors_[index];
  if (cursor.buffered.empty() && cursor.unread.size == 0) return;
  char* const bytes = reinterpret_cast<char*>(&cursor.chunk);
  for (std::size_t got = 0; got < sizeof(Chunk);) {
    got += read(cursor, sizeof(Chunk) - got).copy(bytes + got, sizeof(Chunk) - got);
  }
  waiting_.push_back(std::uint64_t{cursor.chunk.key} << 32 | index);
  std::ranges::push_heap(waiting_, std::greater{});
}

std::string_view Spill::Merger::read(Cursor& cursor, std::size_t most) {
  if (cursor.buffered.empty()) refill(cursor);
  const std::string_view text = cursor.buffered.substr(0, most);
  cursor.buffered.remove_prefix(text.size());
  return text;
}

void Spill::Merger::refill(Cursor& cursor) {
  const os::File& file = spill_.file_.file();
  Segment& unread = cursor.unread;
  const std::size_t size = std::min<std::uint64_t>(cursor.buffer.size(), unread.size);
  if (size == 0 || file.read_at(cursor.buffer.first(size), unread.offset) != size) {
    fail("{}: the temporary file is damaged", file.name());
  }
  cursor.buffered = {cursor.buffer.data(), size};
  unread = {unread.offset + size, unread.size - size};

  // ext4 may write pages out before it discards them, and a small spill need never reach the disk.
  const std::uint64_t done = unread.offset - cursor.discarded_to;
  if (spill_.size_ > spill_.budget_.limit() && (done >= spill_.write_size_ || unread.size == 0)) {
    os::try_discard(file, std::exchange(cursor.discarded_to, unread.offset), done);
  }
}

}  // namespace linemill
