#pragma once

#include <array>
#include <linemill/encoding.hpp>
#include <string>
#include <string_view>

#include "format/batch.hpp"
#include "io/records/framing.hpp"

namespace linemill {

inline bool holds_binary_records(const Batch& batch) {
  return batch.layout && batch.layout->format == Format::records;
}

// Makes one record file of binary records, which it is given in order. The bytes depend on nothing
// but the schema and the records: a block is cut by its size alone, and the file id is not random.
// Not thread-safe.
class RecordPacker {
 public:
  enum class Then { more, give_up, end };

  // What a file takes besides its blocks of records.
  static std::size_t overhead(std::string_view schema) {
    return records::kFileHeaderSize + schema.size() + records::kBlockHeaderSize;
  }
  // Whether a record goes into a new block, when the current one has `payload` bytes.
  static bool opens_block(std::size_t payload, std::size_t record_size) {
    return payload == 0 || payload + record_size > kBlockBytes;
  }

  // How far a file has come. Checkpoints store it.
  struct State {
    std::uint64_t offset;  // of the open block, or 0 before the file's header
    std::uint64_t first_record;
    std::uint64_t records;
    std::string_view payload;
  };

  // `schema` is a file_schema(), and outlives the packer.
  RecordPacker(std::string_view schema, Budget& budget, const State& state = {});

  // It lasts until the next pack().
  State save() const {
    return {next_.offset, next_.first_record, count_, {payload_.data(), payload_size_}};
  }

  // Returns the file's next bytes, which lie in `out`. After give_up, it has no end mark.
  std::string_view pack(const Lines& lines, Then then, Buffer<char>& out);
  // The same for padded text that holds whole records, each with its spare ending.
  std::string_view pack(std::string_view text, const Framing& framing, Then then,
                        Buffer<char>& out);

  // Once `out` has been written. A worker must not keep the room that a long record took.
  static void release_if_large(Buffer<char>& out) {
    if (out.capacity() > 128 * kBlockBytes) out.release();
  }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

  void begin(Buffer<char>& out);
  void add(std::string_view record, Buffer<char>& out);
  std::string_view finish(Then then, Buffer<char>& out);
  void put(std::string_view bytes, Buffer<char>& out);
  void put_block(std::string_view payload, std::size_t count, Buffer<char>& out);
  void close_block(Buffer<char>& out);

  std::string_view schema_;
  records::BlockHeader next_;  // its offset is 0 until the file's header has been given
  Buffer<char> payload_;
  std::size_t payload_size_ = 0;
  std::size_t count_ = 0;
  std::size_t out_size_ = 0;
};

LINEMILL_RECORD(RecordPacker::State, offset, first_record, records, payload);

// What a sink with one file writes for each batch, in order: text as it is, and binary records as
// a record file. Not thread-safe.
class OutputBytes {
 public:
  explicit OutputBytes(Budget& budget, const RecordPacker::State& state = {})
      : budget_(budget), start_(state) {}

  RecordPacker::State save() const { return packer_ ? packer_->save() : start_; }

  // Only the last piece is large. It may lie in `room`.
  std::array<std::string_view, 3> of(Batch& batch, Buffer<char>& room);

  // Empty unless a record file has been begun.
  std::string_view schema() const { return schema_; }

 private:
  Budget& budget_;
  const RecordPacker::State start_;
  std::string schema_;
  std::optional<RecordPacker> packer_;
};

}  // namespace linemill
