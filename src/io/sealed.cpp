#include "io/sealed.hpp"

#include "base/checksum.hpp"

namespace linemill {

void Seal::fail_damaged(std::string_view path) const {
  fail("{}: the {} is damaged; {}", path, noun, remedy);
}

std::string Seal::wrap(std::string_view bytes) const {
  std::string sealed(magic);
  encode(version, sealed);
  encode(crc32c(bytes), sealed);
  return sealed += bytes;
}

std::string Seal::unwrap(const os::File& file, std::uint64_t from, std::uint64_t to) const {
  std::string head(magic.size() + 2 * sizeof(std::uint32_t), '\0');
  if (from > to || to - from < head.size() || file.read_at(head, from) < head.size() ||
      !head.starts_with(magic)) {
    fail_damaged(file.name());
  }
  const auto [stored_version, checksum] =
      decode<std::array<std::uint32_t, 2>>(std::string_view(head).substr(magic.size()));
  if (stored_version > version) {
    fail("{}: the {} has version {}, which needs a newer linemill", file.name(), noun,
         stored_version);
  }
  std::string bytes(to - from - head.size(), '\0');
  if (stored_version != version || file.read_at(bytes, from + head.size()) < bytes.size() ||
      crc32c(bytes) != checksum) {
    fail_damaged(file.name());
  }
  return bytes;
}

}  // namespace linemill
