#include "io/compression.hpp"

#include <libdeflate.h>
#include <strings.h>
#include <zstd.h>

#include <algorithm>
#include <bit>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/gzip_layout.hpp"

namespace linemill {
namespace {

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() && strncasecmp(&path[path.size() - extension.size()],
                                                        extension.data(), extension.size()) == 0;
}

char* put_little_endian(char* to, std::size_t value, std::size_t width) {
  for (; width > 0; --width, value >>= 8) *to++ = static_cast<char>(value & 0xff);
  return to;
}

class FrameCompressor : public Compressor {
 public:
  FrameCompressor(const Packing& packing, Budget& budget)
      : packing_(packing), charge_(budget), packed_(budget) {}

  std::string_view compress(std::string_view text, Position position) final {
    const bool alone = position.first && position.last && text.size() <= packing_.frame_size;
    size_ = 0;
    do {
      const std::string_view frame = text.substr(0, packing_.frame_size);
      text.remove_prefix(frame.size());
      size_ += add_frame(frame, alone);
    } while (!text.empty());
    if (position.last) size_ += file_end().copy(room(file_end().size()), file_end().size());
    return {packed_.data(), size_};
  }

 protected:
  // Writes the frame to room(), and returns its size. It is `alone` if its file has no other.
  virtual std::size_t add_frame(std::string_view text, bool alone) = 0;
  virtual std::string_view file_end() const { return {}; }
  char* room(std::size_t size) { return packed_.reserve(size_ + size, size_) + size_; }

  const Packing packing_;
  Charge charge_;

 private:
  Buffer<char> packed_;
  std::size_t size_ = 0;
};

// libdeflate does not tell its size; these are those of version 1.14, rounded up.
std::uint64_t deflate_memory(int level) {
  return level <= 9 ? 660 * kKiB : 9 * kMiB;
}

class GzipCompressor final : public FrameCompressor {
 public:
  using FrameCompressor::FrameCompressor;

 private:
  bool is_bgzip() const { return packing_.compression == Compression::bgzip; }

  std::size_t add_frame(std::string_view text, bool alone) override {
    if (!state_) {
      charge_.set(deflate_memory(packing_.level));
      state_.reset(libdeflate_alloc_compressor(packing_.level));
      if (!state_) throw std::bad_alloc();
    }
    const gzip::SizedHeader& header = is_bgzip() ? gzip::kBgzip
                                      : alone    ? gzip::kUnsized
                                                 : gzip::kOurs;
    const std::size_t bound = libdeflate_deflate_compress_bound(state_.get(), text.size());
    char* const member = room(header.size() + bound + gzip::kTrailerSize);
    char* at = member + header.size();
    at += libdeflate_deflate_compress(state_.get(), text.data(), text.size(), at, bound);
    at = put_little_endian(at, libdeflate_crc32(0, text.data(), text.size()), 4);
    const std::size_t size = put_little_endian(at, text.size(), 4) - member;
    put_little_endian(std::ranges::copy(header.start, member).out, size - header.bias,
                      header.width);
    return size;
  }

  // An empty member, by which bgzip's readers know that the file was not cut.
  std::string_view file_end() const override {
    return {"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0",
            is_bgzip() ? 28U : 0U};
  }

  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state_{
      nullptr, libdeflate_free_compressor};
};

class ZstdCompressor final : public FrameCompressor {
 public:
  using FrameCompressor::FrameCompressor;

 private:
  std::size_t add_frame(std::string_view text, bool /*alone*/) override {
    if (!state_) {
      state_.reset(ZSTD_createCCtx());
      if (!state_) throw std::bad_alloc();
      ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_compressionLevel, packing_.level);
      ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_checksumFlag, 1);
      // A table of twice the usual size wins back what starting each frame afresh loses.
      if (packing_.level == ZSTD_CLEVEL_DEFAULT)
        ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_hashLog, 18);
    }
    const std::size_t bound = ZSTD_compressBound(text.size());
    const std::size_t size =
        ZSTD_compress2(state_.get(), room(bound), bound, text.data(), text.size());
    if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
    // The library's stable interface tells its size only afterwards.
    charge_.set(ZSTD_sizeof_CCtx(state_.get()));
    return size;
  }

  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> state_{nullptr, ZSTD_freeCCtx};
};

}  // namespace

Compression compression_named(std::string_view path) {
  if (has_extension(path, ".gz")) return Compression::gzip;
  return has_extension(path, ".zst") ? Compression::zstd : Compression::none;
}

Packing Packing::of(Compression compression, unsigned level, std::uint64_t memory) {
  if (compression == Compression::none) return {};
  const bool zstd = compression == Compression::zstd;
  const unsigned highest = zstd ? 22 : 12;
  if (level > highest)
    fail_usage("--level must be from 1 to {} for {}", highest, zstd ? "zstd" : "gzip");

  // A frame starts with no history. At these sizes that costs about one percent.
  const std::size_t usual = zstd ? 8 * kMiB : kMiB;
  constexpr std::size_t kBgzipFrame = 0xff00;
  return {compression,
          level != 0 ? static_cast<int>(level)
          : zstd     ? 3
                     : 6,
          compression == Compression::bgzip ? kBgzipFrame
                                            : std::min(usual, std::bit_floor(memory / 16))};
}

std::uint64_t Packing::worker_memory() const {
  if (compression == Compression::none) return 0;
  const std::uint64_t buffers = 3 * frame_size;
  if (compression != Compression::zstd) return buffers + deflate_memory(level);
  return buffers + 3 * kMiB + (level <= 4 ? 0 : 16 * frame_size);
}

std::unique_ptr<Compressor> Compressor::make(const Packing& packing, Budget& budget) {
  if (packing.compression == Compression::none) return nullptr;
  if (packing.compression == Compression::zstd) {
    return std::make_unique<ZstdCompressor>(packing, budget);
  }
  return std::make_unique<GzipCompressor>(packing, budget);
}

}  // namespace linemill
