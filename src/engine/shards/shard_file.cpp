#include "engine/shards/shard_file.hpp"

namespace linemill {

Manifest Manifest::of(const os::File& file) {
  std::string tail(sizeof(std::uint64_t), '\0');
  const std::uint64_t size = file.status().st_size;
  if (size < tail.size() || file.read_at(tail, size - tail.size()) < tail.size()) {
    kShardSeal.fail_damaged(file.name());
  }
  const auto start = decode<std::uint64_t>(tail);
  auto manifest = kShardSeal.open<Manifest>(file, start, size - tail.size());
  const Sequel& sequel = manifest.job.sequel;
  if (manifest.share.frames_size != start || sequel.eol > Eol::nul || sequel.to_eol > ToEol::crlf ||
      sequel.format > Format::records || sequel.to > Format::records ||
      manifest.job.paths.size() != manifest.job.inputs.size()) {
    kShardSeal.fail_damaged(file.name());
  }
  return manifest;
}

std::string Manifest::trailer() const {
  return kShardSeal.close(*this) + encode(share.frames_size);
}

}  // namespace linemill
