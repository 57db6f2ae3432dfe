#pragma once

#include <linemill/records/streams.hpp>

#include "io/records/framing.hpp"
#include "io/records/window.hpp"

namespace linemill::records {

struct Block {
  BlockHeader header;
  std::uint64_t position;  // differs from header.offset only if bytes were inserted or removed
  std::string_view payload;
};

// Walks the intact blocks of a file, or of a range of it, and accounts for every other byte.
//
// A range owns the blocks whose headers start in it, and whatever lies between each of those and
// the next intact header. The range that starts at 0 owns the file's header in the same way. So
// damage has exactly one owner, even where it hides a header from the range that would have had it.
class Scanner {
 public:
  // `expected_schema` stands in for a damaged file header, if the blocks were written with it.
  Scanner(Window& window, const RecordReaderOptions& options, std::string_view expected_schema);

  const std::string& schema() const { return schema_; }
  const Identity& identity() const { return identity_; }
  const std::vector<RecordLoss>& losses() const { return losses_; }

  // The payload is valid until the next call. The end mark is returned like any block. Once this
  // has thrown for damage, it throws again.
  std::optional<Block> next();

  // Throws, or with `recover` lists the loss.
  void lose(RecordLoss loss, std::string_view cause);

  // The end mark that the file ends with, whatever offset it names.
  std::optional<BlockHeader> final_mark();
  // Whether recovery has passed over a later block of this file because it was out of place.
  bool has_strays() const { return has_strays_; }

 private:
  bool read_file_header();
  void do_without_file_header(std::string_view expected_schema);
  void enter_range();

  std::optional<BlockHeader> header_at(std::uint64_t position);
  std::optional<BlockHeader> search(std::uint64_t limit);
  std::optional<BlockHeader> next_header();
  std::optional<std::string_view> take_payload(const BlockHeader& header);
  void refuse_false_headers(std::uint64_t block_end);
  void refuse_trailing_bytes();

  Window& window_;
  RecordReaderOptions options_;
  std::string schema_;
  Identity identity_;
  bool knows_identity_ = false;
  std::vector<RecordLoss> losses_;

  enum class State { blocks, after_end_mark, done };
  State state_ = State::blocks;
  std::uint64_t position_ = 0;
  std::uint64_t next_record_ = 0;

  // How far the end mark is from the offset that it names, modulo 2^64. If bytes were inserted or
  // removed, the blocks after that place have moved by as much.
  std::uint64_t shift_ = 0;
  std::uint64_t searched_through_ = 0;
  bool has_strays_ = false;
};

}  // namespace linemill::records
