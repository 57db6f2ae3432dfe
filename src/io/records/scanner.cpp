#include "io/records/scanner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/records/schema.hpp"

namespace linemill::records {
namespace {

constexpr std::string_view kCut = "the file is cut short, or its writer did not close it";

std::string describe(const RecordLoss& loss) {
  const std::string bytes = fmt::format("{} bytes at offset {}", loss.bytes, loss.offset);
  if (!loss.records)
    return fmt::format("{}, and any records after the first {}", bytes, loss.first_record);
  if (*loss.records == 0) return bytes + ", and no records";
  return fmt::format("{}, with {} records after the first {}", bytes, *loss.records,
                     loss.first_record);
}

}  // namespace

Scanner::Scanner(Window& window, const RecordReaderOptions& options,
                 std::string_view expected_schema)
    : window_(window), options_(options) {
  const bool is_whole = options.begin == 0 && options.end >= window.size().value_or(UINT64_MAX);
  if (!is_whole && !window.size()) fail_usage("{}: a range needs a regular file", window.name());
  if (options.begin > options.end) fail_usage("{}: the range ends before it begins", window.name());
  if (!read_file_header()) do_without_file_header(expected_schema);
  if (is_whole) {
    options_.end = UINT64_MAX;
    const auto mark = options.recover ? final_mark() : std::nullopt;
    if (mark) shift_ = *window.size() - kBlockHeaderSize - mark->offset;
  } else if (options.begin > 0 || options.end == 0) {
    enter_range();
  }
}

bool Scanner::read_file_header() {
  const auto header = parse_file_header(window_.peek(0, kFileHeaderSize));
  if (!header) return false;
  if (header->version != kVersion) {
    fail("{}: the file has record format version {}, and this release reads version {}",
         window_.name(), header->version, kVersion);
  }
  identity_ = header->identity;
  knows_identity_ = true;
  if (header->schema_size > kMaxSchemaBytes) return false;
  position_ = first_block(*header).offset;
  schema_ = window_.peek(0, position_).substr(kFileHeaderSize, header->schema_size);
  return schema_.size() == header->schema_size && crc32c(schema_) == identity_.schema_checksum;
}

void Scanner::do_without_file_header(std::string_view expected_schema) {
  const std::size_t usual_size = kFileHeaderSize + expected_schema.size();
  const std::string_view start = window_.peek(0, usual_size);
  const bool has_magic = kFileMagic.starts_with(start.substr(0, kFileMagic.size()));
  const bool is_cut =
      has_magic && start.size() < std::max<std::uint64_t>(position_, kFileHeaderSize);
  const std::string_view cause = is_cut      ? kCut
                                 : has_magic ? "the header (version and schema) is damaged"
                                             : "not a record file, or its first bytes are damaged";
  if (!options_.recover) fail("{}: {}", window_.name(), cause);

  position_ = 0;
  const auto first = search(UINT64_MAX);
  if (!first && !has_magic) fail("{}: not a record file", window_.name());
  if (first && first->identity.schema_checksum != crc32c(expected_schema)) {
    fail("{}: the header is damaged, so only the exact type that wrote the file can recover it",
         window_.name());
  }
  schema_ = expected_schema;
  RecordLoss loss{0, position_, 0, std::nullopt, {}};
  if (first) {
    identity_ = first->identity;
    knows_identity_ = true;
    loss.records = next_record_ = first->first_record;
  } else {
    state_ = State::done;
  }
  if (options_.begin == 0 && options_.end > 0) lose(loss, cause);
}

void Scanner::enter_range() {
  position_ = std::max(position_, options_.begin);
  if (const auto first = search(options_.end)) {
    next_record_ = first->first_record;
  } else {
    state_ = State::done;
  }
}

std::optional<BlockHeader> Scanner::final_mark() {
  const std::uint64_t size = window_.size().value_or(0);
  if (size < kBlockHeaderSize) return std::nullopt;
  const auto mark = parse_block_header(window_.peek(size - kBlockHeaderSize, kBlockHeaderSize));
  return mark && mark->identity == identity_ && mark->is_end_mark() ? mark : std::nullopt;
}

// Other files' blocks inside a field have another identity. This file's own have another offset,
// and records that have been seen already.
std::optional<BlockHeader> Scanner::header_at(std::uint64_t position) {
  const auto header = parse_block_header(window_.peek(position, kBlockHeaderSize));
  if (!header || (knows_identity_ && header->identity != identity_)) return std::nullopt;
  if (header->first_record < next_record_) return std::nullopt;
  if (header->offset == position || header->offset + shift_ == position) return header;
  has_strays_ = has_strays_ || header->first_record > next_record_;
  return std::nullopt;
}

// Moves to the first header that starts before `limit`. With none, stops there or at the file's
// end.
std::optional<BlockHeader> Scanner::search(std::uint64_t limit) {
  while (position_ < limit) {
    const std::string_view bytes = window_.peek(position_, kBlockHeaderSize);
    if (bytes.size() < kBlockHeaderSize) {
      position_ += bytes.size();
      break;
    }
    const std::size_t found = bytes.find(kBlockMagic);
    if (found != 0) {
      position_ += std::min(found, bytes.size() - (kBlockMagic.size() - 1));
    } else if (const auto header = header_at(position_)) {
      return header;
    } else {
      ++position_;
    }
  }
  return std::nullopt;
}

std::optional<BlockHeader> Scanner::next_header() {
  auto header = header_at(position_);
  if (header && header->first_record == next_record_) return header;

  const bool is_cut = window_.peek(position_, kBlockHeaderSize).size() < kBlockHeaderSize;
  const std::string_view cause = is_cut ? kCut : "a block is damaged or out of place";
  RecordLoss loss{position_, 0, next_record_, std::nullopt, {}};
  if (options_.recover) {
    header = search(UINT64_MAX);
    loss.bytes = position_ - loss.offset;
    if (header) loss.records = header->first_record - next_record_;
  }
  lose(loss, cause);
  if (header) next_record_ = header->first_record;
  return header;
}

std::optional<std::string_view> Scanner::take_payload(const BlockHeader& header) {
  const std::uint64_t start = position_;
  std::uint64_t present = window_.size().value_or(UINT64_MAX) - start;
  if (header.size() <= present) {
    const std::string_view block = window_.peek(start, header.size()).substr(0, header.size());
    const std::string_view payload = block.substr(std::min(block.size(), kBlockHeaderSize));
    present = block.size();
    if (present == header.size() && crc32c(payload) == header.payload_checksum) {
      position_ += present;
      next_record_ += header.records;
      return payload;
    }
  }
  const bool is_cut = present < header.size();
  RecordLoss loss{start, present, next_record_, header.records, {}};
  if (shift_ != 0 && start >= searched_through_) {
    // Bytes may be missing from this very block. No byte is gone back to twice, which keeps
    // recovery linear.
    searched_through_ = start + present;
    ++position_;
    next_record_ += header.records;
    const auto following = search(searched_through_);
    loss.bytes = std::min(position_, searched_through_) - start;
    if (following) loss.records = following->first_record - loss.first_record;
  }
  const bool is_last = is_cut && loss.bytes == present;
  if (is_last) loss.records.reset();
  lose(loss, is_last ? kCut : "a block is damaged: its checksum does not match");
  position_ = start + loss.bytes;
  next_record_ = loss.first_record + loss.records.value_or(0);
  if (is_last) state_ = State::done;
  return std::nullopt;
}

// Whoever can read a file can make up a field that passes for one of its blocks. The next range
// would start there, and only this one can tell.
void Scanner::refuse_false_headers(std::uint64_t block_end) {
  const std::uint64_t start = std::exchange(position_, options_.end);
  const std::uint64_t record = std::exchange(next_record_, 0);
  const bool found = search(block_end).has_value();
  const std::uint64_t where = std::exchange(position_, start);
  next_record_ = record;
  if (found) {
    fail("{}: a field imitates a block at offset {}, so the file cannot be read in ranges",
         window_.name(), where);
  }
}

void Scanner::refuse_trailing_bytes() {
  std::uint64_t end = position_;
  while (const std::size_t more = window_.peek(end, 1).size()) {
    end += more;
    if (!options_.recover) break;
  }
  if (end > position_) {
    lose({position_, end - position_, next_record_, std::nullopt, {}}, "bytes follow the end mark");
  }
}

std::optional<Block> Scanner::next() {
  while (state_ == State::blocks) {
    const auto header = next_header();
    if (!header || position_ >= options_.end) break;
    const std::uint64_t start = position_;
    if (start + header->size() > options_.end) refuse_false_headers(start + header->size());
    if (const auto payload = take_payload(*header)) {
      if (header->is_end_mark()) state_ = State::after_end_mark;
      return Block{*header, start, *payload};
    }
  }
  if (state_ == State::after_end_mark) refuse_trailing_bytes();
  state_ = State::done;
  return std::nullopt;
}

void Scanner::lose(RecordLoss loss, std::string_view cause) {
  if (!options_.recover) {
    fail("{}: {} (at offset {}, after {} records)", window_.name(), cause, loss.offset,
         loss.first_record);
  }
  loss.message = printable(fmt::format("{}: {}; lost {}", window_.name(), cause, describe(loss)));
  losses_.push_back(std::move(loss));
}

}  // namespace linemill::records
