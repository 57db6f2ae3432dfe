#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/checksum.hpp"

// The headers of a record file and of its blocks, as docs/record-format.md specifies them. All of
// it works on memory, is safe on any input and is thread-safe.
namespace linemill::records {

inline constexpr std::string_view kFileMagic = "\x89LMR\r\n\x1a\n";
inline constexpr std::string_view kBlockMagic = "\x89LMB";
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::size_t kFileHeaderSize = 32;
inline constexpr std::size_t kBlockHeaderSize = 56;

// What every block repeats from the header of its file.
struct Identity {
  std::uint32_t schema_checksum = 0;
  std::uint64_t file_id = 0;
  bool operator==(const Identity&) const = default;
};

struct FileHeader {
  std::uint32_t version = kVersion;
  std::uint32_t schema_size = 0;  // the schema follows the header, and the first block the schema
  Identity identity;
};

struct BlockHeader {
  Identity identity;
  std::uint64_t offset = 0;  // in the file; a copy of the block inside a field is somewhere else
  std::uint64_t first_record = 0;
  std::uint64_t records = 0;
  std::uint64_t payload_size = 0;
  std::uint32_t payload_checksum = 0;

  bool is_end_mark() const { return records == 0; }
  std::uint64_t size() const { return kBlockHeaderSize + payload_size; }
};

// For a new file, with a random id.
FileHeader new_file_header(std::string_view schema);
// The header of a file's first block, with no records yet.
BlockHeader first_block(const FileHeader& file);
// The same for the block after `block`.
BlockHeader block_after(const BlockHeader& block);

std::array<char, kFileHeaderSize> seal(const FileHeader& header);
std::array<char, kBlockHeaderSize> seal(const BlockHeader& header);

template <std::size_t Size>
std::string_view view_of(const std::array<char, Size>& sealed) {
  return {sealed.data(), Size};
}

// Each is empty unless `bytes` starts with an intact header. Whether a block belongs to this file,
// and at this offset, is for the caller to compare.
std::optional<FileHeader> parse_file_header(std::string_view bytes);
std::optional<BlockHeader> parse_block_header(std::string_view bytes);

}  // namespace linemill::records
