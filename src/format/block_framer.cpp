#include "format/block_framer.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/records/schema.hpp"

namespace linemill {
namespace {

using records::BlockHeader;
using records::kBlockHeaderSize;

// Copies the records of blocks into a Room, each with an ending.
class Unpacker {
 public:
  Unpacker(const records::Type& type, std::uint64_t skip, char eol, BlockFramer::Room& room)
      : type_(type), skip_(skip), eol_(eol), room_(room) {}

  // Takes all of the block's records, or throws and takes none.
  void add(const BlockHeader& block, std::string_view payload) {
    if (crc32c(payload) != block.payload_checksum) fail("its checksum is wrong");
    const std::size_t most = size + payload.size() + block.records;
    if (most > kLargestBatch) fail("it has too many records");
    char* const text = room_.text.data();
    std::uint32_t* const stops = room_.stops.data();
    std::size_t new_size = size;
    std::size_t new_count = count;
    const char* at = payload.data();
    const char* const end = at + payload.size();
    for (std::uint64_t i = 0; i < block.records; ++i) {
      const char* const start = std::exchange(at, records::skip(type_, at, end));
      if (block.first_record + i < skip_) continue;
      copy_padded(text + new_size, {start, at});
      new_size += at - start;
      text[new_size++] = eol_;
      stops[new_count++] = new_size;
    }
    if (at != end) fail("bytes are left over after its records");
    skipped += block.records - (new_count - count);
    size = new_size;
    count = new_count;
  }

  std::size_t size = 0;
  std::size_t count = 0;
  std::uint64_t skipped = 0;

 private:
  const records::Type& type_;
  std::uint64_t skip_;
  char eol_;
  BlockFramer::Room& room_;
};

// The blocks are whole, and frame() has checked their headers.
template <class Visit>
void for_each_block(std::string_view blocks, Visit visit) {
  while (const auto block = records::parse_block_header(blocks)) {
    visit(*block, blocks.substr(kBlockHeaderSize, block->payload_size));
    blocks.remove_prefix(block->size());
  }
}

void assign_records(Batch& batch, std::string_view text, std::span<const std::uint32_t> stops) {
  batch.assign(text);
  batch.find_records([&](std::string_view stretch, std::uint32_t base, std::uint32_t* found) {
    const auto end = std::upper_bound(stops.begin(), stops.end(), base + stretch.size());
    simd::Scan scan{};
    scan.count = std::copy(stops.begin(), end, found) - found;
    scan.ascii = false;
    stops = stops.subspan(scan.count);
    return scan;
  });
}

}  // namespace

BlockFramer::BlockFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget)
    : max_block_(job.max_line),
      skip_(job.skip),
      wants_header_(job.header != Header::absent),
      eol_(ending_byte(job.text.eol)),
      carry_(oversize, gate, budget) {}

void BlockFramer::label(Batch& batch) const {
  batch.layout = layout_;
  batch.framing = framing_;
  batch.set_eol(eol_);
}

void BlockFramer::jump_to(std::uint64_t offset) {
  next_.offset = offset;
  has_jumped_ = true;
}

Turnstile::Turn BlockFramer::frame(Chunk& chunk, bool is_cut, Batch& batch) {
  label(batch);
  std::string fault;
  const std::size_t whole = whole_blocks(chunk.view(), fault);
  const bool may_end = is_cut ? expecting_ != Expecting::payload && gathered_.empty() : has_ended();
  if (fault.empty() && chunk.last && !may_end) fault = "the record file is cut short";
  Turnstile::Turn turn(nullptr, {});
  if (whole > 0) {
    turn = carry_.complete(chunk, whole, batch);
  } else {
    carry_.extend(chunk.view(), batch.ticket);
  }
  if (!fault.empty()) batch.stop_at({0, std::move(fault), {}});
  return turn;
}

// Moves bytes to gathered_, and says whether it now has `size`.
bool BlockFramer::gather(std::string_view& bytes, std::size_t size) {
  const std::string_view piece = bytes.substr(0, size - gathered_.size());
  gathered_ += piece;
  bytes.remove_prefix(piece.size());
  return gathered_.size() == size;
}

bool BlockFramer::read_top(Chunk& chunk, Batch& batch) {
  const std::string_view name = batch.input_name;
  if (batch.starts_input) expecting_ = Expecting::file_header;
  std::string_view bytes = chunk.view();
  if (expecting_ == Expecting::file_header && gather(bytes, records::kFileHeaderSize)) {
    const auto header = records::parse_file_header(std::exchange(gathered_, {}));
    if (header && header->version != records::kVersion) {
      fail("{}: the record file has version {}, which needs a newer linemill", name,
           header->version);
    }
    if (!header || header->schema_size > records::kMaxSchemaBytes) {
      fail("{}: the record file's header is damaged", name);
    }
    file_ = *header;
    next_ = records::first_block(file_);
    expecting_ = Expecting::schema;
  }
  if (expecting_ == Expecting::schema && gather(bytes, file_.schema_size)) {
    adopt_schema(name);
    expecting_ = Expecting::block_header;
  }
  chunk.bytes = chunk.bytes.last(bytes.size());
  const bool is_past_top = expecting_ > Expecting::schema;
  if (!is_past_top && chunk.last) fail("{}: the record file is cut short", name);
  return is_past_top;
}

void BlockFramer::adopt_schema(std::string_view name) {
  std::string schema = std::exchange(gathered_, {});
  if (crc32c(schema) != file_.identity.schema_checksum) {
    fail("{}: the record file's schema is damaged", name);
  }
  if (layout_) {
    if (schema == layout_->schema) return;
    fail("{}: the schema differs from that of {}", name, layout_->input_name);
  }
  try {
    framing_ = std::make_shared<BinaryFraming>(records::parse_schema(schema));
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  const bool is_bare = framing_->type.kind != records::Kind::record;
  Layout layout;
  layout.format = Format::records;
  layout.schema = std::move(schema);
  layout.columns = is_bare ? std::vector<std::string>{"value"} : framing_->type.names;
  layout.wants_header = wants_header_ && !is_bare;
  layout.input_name = name;
  layout_ = std::make_shared<const Layout>(std::move(layout));
}

// How many of the bytes belong to blocks that end in them, up to the first fault.
std::size_t BlockFramer::whole_blocks(std::string_view bytes, std::string& fault) {
  std::size_t whole = 0;
  for (std::string_view rest = bytes; !rest.empty() && fault.empty();) {
    if (expecting_ == Expecting::nothing) {
      fault = "bytes follow the end mark; name record files one by one instead of joining them";
    } else if (expecting_ == Expecting::payload) {
      const std::size_t size = std::min<std::uint64_t>(payload_left_, rest.size());
      rest.remove_prefix(size);
      payload_left_ -= size;
      if (payload_left_ > 0) break;
      expecting_ = Expecting::block_header;
      whole = bytes.size() - rest.size();
    } else if (gather(rest, kBlockHeaderSize)) {
      fault = enter_block();
      if (expecting_ == Expecting::nothing) whole = bytes.size() - rest.size();
    }
  }
  return whole;
}

// Takes the gathered header. Returns what is wrong with it, if anything.
std::string BlockFramer::enter_block() {
  const auto block = records::parse_block_header(gathered_);
  gathered_.clear();
  if (block && std::exchange(has_jumped_, false)) next_.first_record = block->first_record;
  if (!block || block->identity != next_.identity || block->offset != next_.offset ||
      block->first_record != next_.first_record) {
    return fmt::format("the block at byte {} is damaged: its header is wrong", next_.offset);
  }
  if (block->payload_size > max_block_) {
    return fmt::format("its block is larger than {}; raise --max-line", format_size(max_block_));
  }
  payload_left_ = block->payload_size;
  expecting_ = block->is_end_mark() ? Expecting::nothing : Expecting::payload;
  next_ = records::block_after(*block);
  return {};
}

void BlockFramer::finish(Batch& batch, Room& room) const {
  const std::string_view blocks = batch.original();
  if (blocks.empty()) return;
  std::optional<Stop> stop = batch.stop();
  batch.assign({});

  // A header's count is at most the size of its payload, which has arrived.
  std::size_t count = 0;
  for_each_block(blocks,
                 [&](const BlockHeader& block, std::string_view) { count += block.records; });
  room.text.reserve(blocks.size() + count);
  room.stops.reserve(count);

  Unpacker unpacker(framing_->type, skip_, eol_, room);
  std::uint64_t offset = 0;
  try {
    for_each_block(blocks, [&](const BlockHeader& block, std::string_view payload) {
      offset = block.offset;
      unpacker.add(block, payload);
    });
  } catch (const Error& error) {
    stop = Stop{0, fmt::format("the block at byte {} is damaged: {}", offset, error.what()), {}};
  }
  assign_records(batch, {room.text.data(), unpacker.size}, {room.stops.data(), unpacker.count});
  batch.lines_skipped = unpacker.skipped;
  if (!stop) return;
  stop->place = unpacker.count;
  batch.stop_at(std::move(*stop));
}

}  // namespace linemill
