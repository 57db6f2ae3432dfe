#include "engine/rejects.hpp"

#include <openssl/evp.h>

#include "base/buffer.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/utf8.hpp"
#include "table/escapes.hpp"

namespace linemill {
namespace {

void append_base64(std::string_view bytes, std::string& out) {
  constexpr std::size_t kPiece = 3 * kMiB;
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    const std::string_view piece = bytes.substr(at, kPiece);
    const std::size_t start = out.size();
    out.resize(start + piece.size() / 3 * 4 + 8);
    out.resize(start + EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&out[start]),
                                       reinterpret_cast<const unsigned char*>(piece.data()),
                                       static_cast<int>(piece.size())));
  }
}

}  // namespace

RejectFile::RejectFile(const std::string& path, bool sync, const os::Event& stop,
                       const std::optional<Kept>& kept)
    : destination_(path, sync, &stop) {
  if (AtomicFile* file = destination_.atomic()) file->make_private();
  if (!kept) return;
  copy_ = open_kept(*kept, 0600, path);
  std::string piece(64 * kKiB, '\0');
  while (const std::size_t got = copy_.read_at(piece, size_)) {
    destination_.append({{piece.data(), got}});
    synced_ = size_ += got;
  }
}

// A file's name, or a cell quoted in a reason, may be any bytes.
void RejectFile::add_text(std::string_view text) {
  std::string valid;
  valid.reserve(3 * text.size() + kPadding);
  while (!text.empty()) {
    const Character character = first_character(text);
    valid += is_surrogate(character.code) ? "\xef\xbf\xbd" : text.substr(0, character.size);
    text.remove_prefix(character.size);
  }
  append_json(valid, pending_);
}

void RejectFile::add(std::string_view file, std::uint64_t line, std::string_view reason,
                     std::string_view record) {
  pending_ += R"({"file":)";
  add_text(file);
  pending_ += fmt::format(R"(,"line":{},"reason":)", line);
  add_text(reason);
  if (simd::is_utf8(record)) {
    append_json(record, pending_ += R"(,"record":)");
  } else {
    append_base64(record, pending_ += R"(,"record_base64":")");
    pending_ += '"';
  }
  pending_ += "}\n";
  if (pending_.size() > 64 * kKiB) flush();
}

void RejectFile::flush() {
  if (pending_.empty()) return;
  destination_.append({pending_});
  if (copy_.is_open()) copy_.write_at({pending_}, size_);
  size_ += pending_.size();
  pending_.clear();
}

std::uint64_t RejectFile::save() {
  flush();
  if (copy_.is_open() && size_ > synced_) copy_.sync();
  return synced_ = size_;
}

void RejectFile::seal() {
  flush();
  if (AtomicFile* file = destination_.atomic()) file->complete();
}

Error after_new_rejects(const Error& error) {
  return Error(fmt::format("{}; the file of rejects is new", error.what()), error.kind());
}

}  // namespace linemill
