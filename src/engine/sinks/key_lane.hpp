#pragma once

#include <mutex>
#include <optional>

#include "engine/runtime.hpp"
#include "engine/sinks/spill.hpp"
#include "format/block_framer.hpp"
#include "io/file_writer.hpp"

namespace linemill {

// What all the files of --split-by have in common. Constant once the lanes run, but for the lock.
struct KeyFileForm {
  Packing packing;
  std::string preamble;
  std::string schema;
  std::optional<BinaryFraming> binary;  // if the files are record files
  std::string ending;                   // for a record that has none, if more follows in its file
  // Long records do not multiply by the number of lanes.
  std::mutex long_record;
};

// One thread's means to turn chunks of a spill into files, one after another.
class KeyLane {
 public:
  KeyLane(KeyFileForm& form, std::size_t write_size, Runtime& runtime);

  // Writes all the chunks that have the key of the merger's next one. Throws Abandoned if the job
  // is aborted.
  void fill(Destination& destination, Spill::Merger& merger);

 private:
  void append(std::string_view text) { size_ += text.copy(text_.data() + size_, text.size()); }

  KeyFileForm& form_;
  const std::size_t write_size_;
  Runtime& runtime_;
  std::unique_ptr<Compressor> compressor_;
  FileWriter::Work work_;
  Ticket ticket_;
  Buffer<char> text_;
  Buffer<char> packed_;
  std::size_t size_ = 0;
};

}  // namespace linemill
