#pragma once

#include <optional>

#include "base/gate.hpp"
#include "io/compression.hpp"
#include "io/ordered_writer.hpp"

namespace linemill {

// Writes one output from many workers, compressed or not, in two halves: add() in order, then
// complete() in parallel.
//
// Text for compression is gathered into whole frames, so that the bytes do not depend on how it was
// cut. Whoever fills a frame compresses it, and then waits only for the frames before it.
class FileWriter {
 public:
  enum class Then { more, flush, end };

  // What add() leaves for complete(). A worker keeps one, for its memory's sake.
  class Work {
   public:
    explicit Work(Budget& budget) : scratch_(budget), frames_(budget) {}

   private:
    friend class FileWriter;

    Buffer<char> scratch_;
    OrderedWriter::Placed placed_;
    Buffer<char> frames_;
    std::size_t frames_size_ = 0;
    std::optional<std::uint64_t> position_;  // among the file's runs of frames
    bool last_ = false;
  };

  // How far a file has come.
  struct Written {
    std::uint64_t size;
    std::string_view pending;  // text that is not yet in a frame
  };

  FileWriter(Destination& destination, const Packing& packing, Gate& gate, Budget& budget,
             const Written& written = {});

  // Puts the pieces after all that was added before. The last piece, which should be the large one,
  // must last until complete(), and that must follow.
  void add(os::File::Pieces pieces, Then then, Work& work);

  // Thread-safe. `compressor` is the worker's own, made for the same packing.
  void complete(Work& work, Compressor* compressor, Ticket& ticket);

  // For an AtomicFile, while no add() awaits its complete(). The result lasts until the next add().
  Written save() { return {writer_.flush(), {gathered_.data(), gathered_size_}}; }

 private:
  void gather(os::File::Pieces pieces, Then then, Work& work);

  OrderedWriter writer_;
  const std::size_t frame_size_;
  const bool is_seen_early_;  // by a reader, before it is whole
  const bool began_empty_;

  Buffer<char> gathered_;
  std::size_t gathered_size_ = 0;
  std::uint64_t runs_ = 0;
  Turnstile placing_;
};

}  // namespace linemill
