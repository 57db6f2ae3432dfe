#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "io/decode/decoder.hpp"

namespace linemill {
namespace {

constexpr std::string_view kNeedsMemory =
    "needs a longer window than memory allows; raise --memory";

using Context = std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)>;

Context make_context() {
  Context context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return context;
}

[[noreturn]] void damaged(std::string_view predicate) {
  throw Damage{"zstd frame", std::string(predicate)};
}

class ZstdDecoder final : public Decoder {
 public:
  explicit ZstdDecoder(Budget& budget) : charge_(budget) {
    const ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    const int affordable = static_cast<int>(std::bit_width(budget.limit() - 1));
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           std::clamp(affordable, bounds.lowerBound, bounds.upperBound));
  }

  // A call that fails does not say what it wrote. So calls that write get no input, and cannot.
  void decode(std::string_view& in, std::span<char>& out) override {
    if (in_frame_) {
      const std::size_t written = step(in.substr(0, 0), out).written;
      out = out.subspan(written);
      if (written > 0 || !in_frame_) return;
    }
    if (in.empty()) return;
    in_frame_ = true;
    in.remove_prefix(step(in, out.first(0)).used);
    charge_window();
  }

  void finish(std::string_view /*rest*/, std::span<char>& /*out*/) override {
    if (in_frame_) damaged("is cut short");
  }

  bool is_between_members() const override { return !in_frame_; }

 private:
  struct Moved {
    std::size_t used;
    std::size_t written;
  };

  Moved step(std::string_view in, std::span<char> out) {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &target, &source);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error:
        in_frame_ = result != 0;
        return {source.pos, target.pos};
      case ZSTD_error_frameParameter_windowTooLarge:
      case ZSTD_error_memory_allocation:
        damaged(kNeedsMemory);
      case ZSTD_error_prefix_unknown:
        throw Damage{"data", "is not zstd, as the rest is"};
      case ZSTD_error_dictionary_wrong:
        damaged("needs a dictionary; decompress it with zstd -D");
      case ZSTD_error_checksum_wrong:
        damaged("fails its checksum");
      default:
        damaged("is damaged");
    }
  }

  // By now the window has its addresses, but no more than one block of it has been touched.
  void charge_window() {
    try {
      charge_.set(ZSTD_sizeof_DCtx(context_.get()));
    } catch (const Error&) {
      in_frame_ = true;
      damaged(kNeedsMemory);
    }
  }

  Context context_ = make_context();
  Charge charge_;
  bool in_frame_ = false;
};

Extent measure(std::string_view in) {
  constexpr std::size_t kLongestHeader = 18;
  const unsigned long long plain = ZSTD_getFrameContentSize(in.data(), in.size());
  if (plain == ZSTD_CONTENTSIZE_ERROR) return {in.size() < kLongestHeader ? kLongestHeader : 0};
  if (plain == ZSTD_CONTENTSIZE_UNKNOWN) return {};
  const std::size_t stored = ZSTD_findFrameCompressedSize(in.data(), in.size());
  if (ZSTD_isError(stored) == 0) return {stored, plain};
  // Only a walk over all its blocks finds a frame's end.
  if (ZSTD_getErrorCode(stored) != ZSTD_error_srcSize_wrong) return {};
  return {in.size() + in.size() / 8 + 1, plain};
}

bool decode_members(std::string_view in, std::span<char> out) {
  return ZSTD_decompressDCtx(make_context().get(), out.data(), out.size(), in.data(), in.size()) ==
         out.size();
}

std::unique_ptr<Decoder> make_decoder(Budget& budget) {
  return std::make_unique<ZstdDecoder>(budget);
}

}  // namespace

const Codec kZstd{make_decoder, measure, decode_members};

}  // namespace linemill
