#pragma once

#include <linemill/records/schema.hpp>
#include <memory>
#include <string>

#include "format/carry.hpp"
#include "io/records/framing.hpp"

namespace linemill {

// In a batch, each binary record is followed by the batch's eol byte, so that steps and the wire
// can treat it as any other. Whatever writes a file leaves that byte out.
class BinaryFraming final : public Framing {
 public:
  explicit BinaryFraming(records::Type record_type) : type(std::move(record_type)) {}

  std::size_t first_record_size(std::string_view text) const override {
    return records::skip(type, text.data(), text.data() + text.size()) - text.data() + 1;
  }

  const records::Type type;
};

// Whether the batch began with binary records, which are counted instead of lines.
inline bool began_binary(const Batch& batch) {
  return dynamic_cast<const BinaryFraming*>(batch.framing.get()) != nullptr;
}

// Turns the chunks of record files into batches. Only frame() needs order, and it reads no more
// than the headers.
class BlockFramer {
 public:
  // A worker's memory for the records of its batch.
  struct Room {
    explicit Room(Budget& budget) : text(budget), stops(budget) {}

    Buffer<char> text;
    Buffer<std::uint32_t> stops;
  };

  BlockFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget);

  // Each chunk goes to read_top() and, if that is true, to frame(): one at a time, in order.
  // Takes the file's header and its schema off the chunk.
  bool read_top(Chunk& chunk, Batch& batch);
  // Gives the batch whole blocks, and a stop if what follows them is wrong. A chunk that `is_cut`
  // ends with a block, and is the last though the file goes on. See Carry for the result.
  [[nodiscard]] Turnstile::Turn frame(Chunk& chunk, bool is_cut, Batch& batch);

  // Gives the batch its layout, if that is known.
  void label(Batch& batch) const;
  // The blocks before `offset` will not be seen.
  void jump_to(std::uint64_t offset);
  std::size_t carried() const { return carry_.size(); }
  bool has_ended() const { return expecting_ == Expecting::nothing; }

  // Checks the blocks and replaces them with their records. Thread-safe.
  void finish(Batch& batch, Room& room) const;

 private:
  enum class Expecting { file_header, schema, block_header, payload, nothing };

  bool gather(std::string_view& bytes, std::size_t size);
  void adopt_schema(std::string_view name);
  std::size_t whole_blocks(std::string_view bytes, std::string& fault);
  std::string enter_block();

  const std::uint64_t max_block_;
  const std::uint64_t skip_;
  const bool wants_header_;
  const char eol_;
  Carry carry_;
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const BinaryFraming> framing_;

  // Of the current input.
  Expecting expecting_ = Expecting::file_header;
  std::string gathered_;  // of a header or the schema
  records::FileHeader file_;
  records::BlockHeader next_;
  bool has_jumped_ = false;  // so next_ does not know its first record
  std::uint64_t payload_left_ = 0;
};

}  // namespace linemill
