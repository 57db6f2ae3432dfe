#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <algorithm>

#include "base/buffer.hpp"
#include "base/numbers.hpp"
#include "io/decode/decoder.hpp"
#include "io/gzip_layout.hpp"

namespace linemill {
namespace {

[[noreturn]] void damaged(std::string_view predicate) {
  throw Damage{"gzip member", std::string(predicate)};
}

std::size_t little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
    value = value << 8 | (*byte & 0xff);
  return value;
}

// 0 if the header is not all there. ISA-L 2.30 cannot read one that arrives in pieces.
std::size_t header_size(std::string_view in) {
  enum Flag { kChecksum = 2, kExtra = 4, kName = 8, kComment = 16, kReserved = 0xe0 };
  if (!gzip::kMagic.starts_with(in.substr(0, 2)))
    throw Damage{"data", "is not gzip, as the rest is"};
  if (in.size() < gzip::kFixedHeaderSize) return 0;
  const int flags = in[3] & 0xff;
  if (in[2] != 8 || (flags & kReserved) != 0) damaged("has a damaged header");

  std::size_t size = gzip::kFixedHeaderSize;
  if ((flags & kExtra) != 0) size += 2 + little_endian(in.substr(size, 2));
  for (const Flag text : {kName, kComment}) {
    if ((flags & text) != 0) size = std::min(in.find('\0', size), in.size()) + 1;
  }
  if (size > kMiB) damaged("has a damaged header");
  if ((flags & kChecksum) == 0) return size <= in.size() ? size : 0;
  if (size + 2 > in.size()) return 0;
  if ((libdeflate_crc32(0, in.data(), size) & 0xffff) != little_endian(in.substr(size, 2))) {
    damaged("has a damaged header");
  }
  return size + 2;
}

class GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(Budget& budget) : memory_(budget), state_(*memory_.reserve(1)) {
    isal_inflate_init(&state_);
  }

  void decode(std::string_view& in, std::span<char>& out) override {
    if (!in_member_) return start_member(in);
    if (status_ >= 0) return inflate(in, out);
    // ISA-L decodes ahead into a buffer of its own, and an error leaves that undelivered.
    const std::size_t size =
        std::min<std::size_t>(state_.tmp_out_valid - state_.tmp_out_processed, out.size());
    if (size == 0)
      damaged(status_ == ISAL_INCORRECT_CHECKSUM ? "fails its checksum" : "is damaged");
    std::copy_n(state_.tmp_out_buffer + state_.tmp_out_processed, size, out.data());
    state_.tmp_out_processed += static_cast<int>(size);
    out = out.subspan(size);
  }

  void finish(std::string_view rest, std::span<char>& /*out*/) override {
    if (in_member_ || !rest.empty()) damaged("is cut short");
  }

  bool is_between_members() const override { return !in_member_; }

 private:
  void start_member(std::string_view& in) {
    // Tapes and some archivers pad a file with zeros, which gzip accepts.
    if (in.starts_with('\0'))
      return in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
    const std::size_t size = header_size(in);
    if (size == 0) return;
    in.remove_prefix(size);
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    in_member_ = true;
  }

  void inflate(std::string_view& in, std::span<char>& out) {
    const std::size_t before = in.size() + out.size();
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = out.size();
    status_ = isal_inflate(&state_);
    in.remove_prefix(in.size() - std::min<std::size_t>(state_.avail_in, in.size()));
    out = out.last(std::min<std::size_t>(state_.avail_out, out.size()));
    // A cut trailer is no error to ISA-L, so only this state ends a member.
    in_member_ = status_ < 0 || state_.block_state != ISAL_BLOCK_FINISH;
    if (in.size() + out.size() == before && status_ < 0) decode(in, out);
  }

  Buffer<inflate_state> memory_;
  inflate_state& state_;
  bool in_member_ = false;
  int status_ = ISAL_DECOMP_OK;
};

// The time and the system that a header names do not matter.
bool has_header(std::string_view in, const gzip::SizedHeader& header) {
  return in.size() >= header.size() && in.starts_with(header.start.substr(0, 4)) &&
         in.substr(gzip::kFixedHeaderSize).starts_with(header.start.substr(gzip::kFixedHeaderSize));
}

Extent measure(std::string_view in) {
  if (in.size() < gzip::kOurs.size()) return {gzip::kOurs.size()};
  for (const gzip::SizedHeader& header : {gzip::kOurs, gzip::kBgzip}) {
    if (!has_header(in, header)) continue;
    const std::size_t size =
        little_endian(in.substr(header.start.size(), header.width)) + header.bias;
    if (size < header.size() + gzip::kTrailerSize) return {};
    return {size, size <= in.size() ? little_endian(in.substr(size - 4, 4)) : 0};
  }
  return {};
}

bool decode_members(std::string_view in, std::span<char> out) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  while (!in.empty()) {
    std::size_t used = 0;
    std::size_t written = 0;
    if (libdeflate_gzip_decompress_ex(decompressor.get(), in.data(), in.size(), out.data(),
                                      out.size(), &used, &written) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    in.remove_prefix(used);
    out = out.subspan(written);
  }
  return out.empty();
}

std::unique_ptr<Decoder> make_decoder(Budget& budget) {
  return std::make_unique<GzipDecoder>(budget);
}

}  // namespace

const Codec kGzip{make_decoder, measure, decode_members};

bool is_bgzip(std::string_view in) {
  return has_header(in, gzip::kBgzip);
}

}  // namespace linemill
