#include "io/decode/decoding_reader.hpp"

#include <mutex>

#include "base/error.hpp"
#include "io/file_reader.hpp"

namespace linemill {
namespace {

// Whatever a header claims, no chunk is made larger for it than this: one of our own zstd frames.
constexpr std::size_t kLargestMember = 8 * kMiB;

class DecodingReader final : public Reader {
 public:
  // `origin` is where `stored` starts in its input. Without a codec, all is decoded in order.
  DecodingReader(Lookahead stored, std::uint64_t origin, std::unique_ptr<Decoder> decoder,
                 const Codec* codec, std::string name, const ReadContext& context)
      : stored_(std::move(stored)),
        origin_(origin),
        decoder_(std::move(decoder)),
        codec_(codec),
        name_(std::move(name)),
        context_(context) {}

  void claim(Chunk& chunk) override {
    throw_if_damaged();
    chunk.last = chunk.stalled = false;
    const Extent members = members_at_hand();
    chunk.filled = members.stored == 0;
    if (chunk.filled) {
      decode_in_order(chunk);
    } else {
      set_aside(members, chunk);
    }
    chunk.end_offset = offset_ += chunk.bytes.size();
    stall_announced_ = chunk.stalled;
  }

  void fill(Chunk& chunk) override {
    if (!codec_->decode_members(chunk.stored.view(), chunk.bytes)) decode_up_to_damage(chunk);
  }

 private:
  // About a block's worth of the next members, if they give their size and are all there.
  Extent members_at_hand() {
    Extent total;
    if (codec_ == nullptr || !decoder_->is_between_members()) return total;
    const std::size_t largest = std::min(context_.largest_chunk, kLargestMember);
    while (std::max(total.stored, total.plain) < context_.block_size) {
      const std::string_view rest = stored_.bytes().substr(total.stored);
      const Extent next = codec_->measure(rest);
      if (next.stored == 0 || next.stored > 2 * largest || next.plain > largest) break;
      if (next.stored <= rest.size()) {
        total = {total.stored + next.stored, total.plain + next.plain};
      } else if (!stored_.try_extend(total.stored + next.stored)) {
        break;
      }
    }
    return total;
  }

  void set_aside(Extent members, Chunk& chunk) {
    chunk.prepare(members.plain);
    chunk.stored.offset = origin_ + stored_.consumed();
    chunk.stored.size =
        stored_.bytes().copy(chunk.stored.buffer.reserve(members.stored), members.stored);
    stored_.consume(members.stored);
    chunk.last = stored_.bytes().empty() && stored_.ended();
  }

  void decode_in_order(Chunk& chunk) {
    const std::span<char> room = chunk.prepare(context_.block_size + Decoder::kLeastRoom - 1);
    std::span<char> out = room;
    try {
      while (out.size() >= Decoder::kLeastRoom && members_at_hand().stored == 0) {
        if (!decode_some(out) && !get_input(chunk, out)) break;
      }
    } catch (const Damage& damage) {
      mark_damaged(chunk, fmt::format("the {} at byte {} {}", damage.subject,
                                      origin_ + member_start_, damage.predicate));
    }
    chunk.bytes = room.first(room.size() - out.size());
  }

  bool decode_some(std::span<char>& out) {
    std::string_view in = stored_.bytes();
    const std::size_t before = in.size() + out.size();
    const bool was_between = decoder_->is_between_members();
    const auto catch_up = [&] {
      stored_.consume(stored_.bytes().size() - in.size());
      if (decoder_->is_between_members()) member_start_ = stored_.consumed();
    };
    catch_up();
    try {
      decoder_->decode(in, out);
    } catch (const Damage&) {
      catch_up();
      throw;
    }
    catch_up();
    if (in.size() + out.size() == before) return !was_between && decoder_->is_between_members();
    stall_announced_ = false;
    return true;
  }

  // False if the chunk ends here. What has been decoded is passed on before any wait for more.
  bool get_input(Chunk& chunk, std::span<char>& out) {
    if (!stored_.damage().empty()) {
      mark_damaged(chunk, stored_.damage());
    } else if (stored_.ended()) {
      decoder_->finish(stored_.bytes(), out);
      chunk.last = true;
    } else if (stored_.stalled() && !stall_announced_) {
      chunk.stalled = true;
    } else {
      stored_.read_more();
      return true;
    }
    return false;
  }

  // Gives the bytes and the message that reading these members in order would have given.
  void decode_up_to_damage(Chunk& chunk) {
    std::atomic<std::uint64_t> uncounted = 0;
    const ReadContext context = context_.counting_in(uncounted);
    std::shared_ptr<Reader> members = make_memory_reader(chunk.stored.view(), context);
    Chunk piece(context.budget);
    members->read(piece);
    DecodingReader in_order(Lookahead(members, piece, context.budget), chunk.stored.offset,
                            codec_->make_decoder(context.budget), nullptr, name_, context);
    const std::size_t most = chunk.bytes.size() + kLargestMember;
    std::size_t size = 0;
    do {
      in_order.read(piece);
      const std::size_t grown = size + piece.bytes.size();
      piece.view().copy(chunk.buffer.reserve(grown, size) + size, piece.bytes.size());
      size = grown;
      if (size <= most) continue;
      piece.damage = fmt::format("the compressed data from byte {} on is larger than it declares",
                                 chunk.stored.offset);
    } while (!piece.last && piece.damage.empty());
    chunk.bytes = {chunk.buffer.data(), size};
    if (!piece.damage.empty()) mark_damaged(chunk, piece.damage);
  }

  void mark_damaged(Chunk& chunk, const std::string& damage) {
    chunk.last = false;
    const std::lock_guard lock(mutex_);
    chunk.damage = damage_ = damage;
  }

  void throw_if_damaged() {
    const std::lock_guard lock(mutex_);
    if (!damage_.empty()) fail("{}: {}", name_, damage_);
  }

  Lookahead stored_;
  const std::uint64_t origin_;
  const std::unique_ptr<Decoder> decoder_;
  const Codec* const codec_;
  const std::string name_;
  const ReadContext context_;
  std::uint64_t offset_ = 0;
  std::uint64_t member_start_ = 0;
  bool stall_announced_ = false;  // and nothing has been decoded since

  std::mutex mutex_;
  std::string damage_;
};

}  // namespace

std::unique_ptr<Reader> make_decoding_reader(Lookahead stored, std::unique_ptr<Decoder> decoder,
                                             std::string name, const ReadContext& context) {
  return std::make_unique<DecodingReader>(std::move(stored), 0, std::move(decoder), nullptr,
                                          std::move(name), context);
}

std::unique_ptr<Reader> make_decompressing_reader(Lookahead stored, const Codec& codec,
                                                  std::string name, const ReadContext& context) {
  return std::make_unique<DecodingReader>(std::move(stored), 0, codec.make_decoder(context.budget),
                                          &codec, std::move(name), context);
}

}  // namespace linemill
