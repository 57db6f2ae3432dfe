#include "io/file_writer.hpp"

#include <algorithm>
#include "base/append.hpp"

namespace linemill {

FileWriter::FileWriter(Destination& destination, const Packing& packing, Gate& gate, Budget& budget,
                       const Written& written)
    : writer_(destination, budget, written.size),
      frame_size_(packing.frame_size),
      is_seen_early_(destination.atomic() == nullptr),
      began_empty_(written.size == 0),
      gathered_(budget),
      placing_(gate) {
  if (!written.pending.empty()) append_to(gathered_, gathered_size_, written.pending);
}

void FileWriter::add(os::File::Pieces pieces, Then then, Work& work) {
  work.placed_ = {};
  work.position_.reset();
  if (frame_size_ != 0) return gather(pieces, then, work);
  for (const std::string_view& piece : pieces) {
    writer_.perform(work.placed_);
    const bool flush = then != Then::more && &piece + 1 == pieces.end();
    work.placed_ = writer_.place(piece, flush, work.scratch_);
  }
}

void FileWriter::gather(os::File::Pieces pieces, Then then, Work& work) {
  for (const std::string_view piece : pieces) {
    // Once the output is not small, one step to a whole frame spares the copies of many.
    const std::size_t size = gathered_size_ + piece.size();
    const std::size_t room =
        size > frame_size_ / 32 ? std::max(size, frame_size_ + frame_size_ / 8) : size;
    char* const text = gathered_.reserve(room, gathered_size_);
    gathered_size_ += piece.copy(text + gathered_size_, piece.size());
  }
  // A full frame waits for the byte after it, so that the last frame is always known as such.
  const bool all = then == Then::end || (then == Then::flush && is_seen_early_);
  const std::size_t kept = all || gathered_size_ == 0 ? 0 : (gathered_size_ - 1) % frame_size_ + 1;
  if (kept == gathered_size_ && then != Then::end) return;

  std::swap(gathered_, work.frames_);
  work.frames_size_ = gathered_size_ - kept;
  if (kept > 0) std::copy_n(&work.frames_[work.frames_size_], kept, gathered_.reserve(kept));
  gathered_size_ = kept;
  work.position_ = runs_++;
  work.last_ = then == Then::end;
}

void FileWriter::complete(Work& work, Compressor* compressor, Ticket& ticket) {
  if (work.position_) {
    const std::string_view packed =
        compressor->compress({work.frames_.data(), work.frames_size_},
                             {began_empty_ && *work.position_ == 0, work.last_});
    const auto turn = placing_.enter_at(*work.position_, ticket);
    work.placed_ = writer_.place(packed, work.last_ || is_seen_early_, work.scratch_);
  }
  writer_.perform(work.placed_);
}

}  // namespace linemill
