#include "io/records/framing.hpp"

#include <linemill/encoding.hpp>

#include "base/numbers.hpp"
#include "os/machine.hpp"

namespace linemill::records {

// These lists are the stored layouts, and can never change.
LINEMILL_RECORD(Identity, schema_checksum, file_id);
LINEMILL_RECORD(FileHeader, version, schema_size, identity);
LINEMILL_RECORD(BlockHeader, identity, offset, first_record, records, payload_size,
                payload_checksum);

namespace {

constexpr std::size_t kChecksumSize = 4;

// Both headers are a magic, their fields, and a checksum of the two.
template <std::size_t Size, class Header>
std::array<char, Size> seal_header(std::string_view magic, const Header& header) {
  std::array<char, Size> bytes{};
  char* at = Codec<Header>::write(bytes.data() + magic.copy(bytes.data(), Size), header);
  Codec<std::uint32_t>::write(at, crc32c({bytes.data(), at}));
  return bytes;
}

template <std::size_t Size, class Header>
std::optional<Header> parse_header(std::string_view magic, std::string_view bytes) {
  if (bytes.size() < Size || !bytes.starts_with(magic)) return std::nullopt;
  const std::string_view covered = bytes.substr(0, Size - kChecksumSize);
  if (crc32c(covered) != decode<std::uint32_t>(bytes.substr(covered.size(), kChecksumSize))) {
    return std::nullopt;
  }
  return decode<Header>(covered.substr(magic.size()));
}

}  // namespace

FileHeader new_file_header(std::string_view schema) {
  return {
      kVersion, static_cast<std::uint32_t>(schema.size()), {crc32c(schema), os::random_number()}};
}

BlockHeader first_block(const FileHeader& file) {
  return {file.identity, kFileHeaderSize + file.schema_size};
}

BlockHeader block_after(const BlockHeader& block) {
  return {block.identity, block.offset + block.size(), block.first_record + block.records};
}

std::array<char, kFileHeaderSize> seal(const FileHeader& header) {
  return seal_header<kFileHeaderSize>(kFileMagic, header);
}

std::array<char, kBlockHeaderSize> seal(const BlockHeader& header) {
  return seal_header<kBlockHeaderSize>(kBlockMagic, header);
}

std::optional<FileHeader> parse_file_header(std::string_view bytes) {
  return parse_header<kFileHeaderSize, FileHeader>(kFileMagic, bytes);
}

std::optional<BlockHeader> parse_block_header(std::string_view bytes) {
  const auto header = parse_header<kBlockHeaderSize, BlockHeader>(kBlockMagic, bytes);
  // Below this, no sum of two or three of the numbers overflows.
  constexpr std::uint64_t kLimit = std::uint64_t{1} << 62;
  if (!header || (header->offset | header->first_record | header->payload_size) >= kLimit ||
      header->records > header->payload_size ||
      (header->is_end_mark() && (header->payload_size != 0 || header->payload_checksum != 0))) {
    return std::nullopt;
  }
  return header;
}

}  // namespace linemill::records
